import { setImmediate, setTimeout } from "node:timers/promises";
import koffi from "koffi";
import { type Adapter, SetupError, UnsupportedError } from "../../api.ts";
import { mebibytes } from "../../device/arena.ts";
import { type Device, type Link, pendingRead, type Readback } from "../../device/device.ts";
import { type DeviceBuffer, inOrder, type Kernel } from "../../device/kernel.ts";
import { enter, inContext } from "./context.ts";
import { CudaError, type Driver, receiveHandle, receiveInt } from "./driver.ts";
import { ptxFor } from "./modules.ts";
import { ReadRing, ringBytes } from "./read-ring.ts";
import { StarvationMeter, untimedEvent } from "./starvation.ts";

export interface CudaBuffer extends DeviceBuffer {
  address: bigint;
  /** What a kernel is given in place of the address. */
  tensorMap?: { hostAddress: bigint };
}

export const addressOf = (buffer: DeviceBuffer) => (buffer as CudaBuffer).address;

/** It goes when the whole is freed. */
export const partOf = (whole: DeviceBuffer, offset: number, bytes: number): CudaBuffer => ({
  address: addressOf(whole) + BigInt(offset),
  bytes,
  free() {},
});

const nonBlockingStream = 1;
const maxDynamicSharedBytes = 8;
const sharedBytesAllowed = 97;
const launchKey = { end: 0n, buffer: 1n, size: 2n };
/** With nothing else queued the card idles until the host notices, so a short submission is watched without a pause. */
const watchMilliseconds = 20;

/** Freeing fails only after an earlier error, which is the one to report. */
export function quietly(free: () => void): void {
  try {
    free();
  } catch {}
}

/** The driver alone knows how it pads before a tensor map, so such a kernel's arguments go one by one. */
function pointersTo(packed: ArrayBuffer, buffers: CudaBuffer[], params: number[]): BigUint64Array {
  const at = (offset: number) => koffi.address(packed) + BigInt(offset);
  return BigUint64Array.of(
    ...buffers.map(({ tensorMap }, index) => tensorMap?.hostAddress ?? at(8 * index)),
    ...params.map((_, index) => at(8 * buffers.length + 4 * index)),
  );
}

/** One stream in a context on a card. */
export class CudaDevice implements Device {
  readonly maxBufferBytes = Number.POSITIVE_INFINITY;
  readonly architecture: number;
  /** Its calls are made in this device's context. */
  readonly driver: Driver;
  hostSeconds = 0;
  /** While its work goes into a graph, CUDA allows no question about the stream. */
  isCapturing = false;
  private readonly stream: bigint;
  private readonly starvation: StarvationMeter;
  private readonly pinned: bigint;
  private readonly ring = new ReadRing();
  private readonly modules = new Map<string, bigint>();
  readonly maxSharedBytes: number;
  private inFlight = 0;
  private start: bigint | undefined;
  private marker: bigint | undefined;
  private second: CudaDevice | undefined;
  private arrivals: (() => void)[] = [];

  constructor(
    readonly adapter: Adapter,
    private readonly unbound: Driver,
    readonly card: number,
    readonly context = receiveHandle((target) => unbound.cuDevicePrimaryCtxRetain(target, card)),
  ) {
    const driver = inContext(unbound, context);
    this.driver = driver;
    this.architecture = adapter.hardware?.architecture ?? 0;
    this.maxSharedBytes = receiveInt((value) => driver.cuDeviceGetAttribute(value, sharedBytesAllowed, card));
    this.pinned = receiveHandle((address) => driver.cuMemAllocHost_v2(address, ringBytes));
    this.stream = receiveHandle((stream) => driver.cuStreamCreate(stream, nonBlockingStream));
    this.starvation = new StarvationMeter(driver, this.stream);
  }

  /** The stream, for queueing work. The first use in a submission starts its timer. */
  queue(launches = 1): bigint {
    this.enter();
    this.startTimer();
    if (!this.isCapturing) this.starvation.beforeLaunch(launches);
    return this.stream;
  }

  /** A library meets a card's fault as a status that says nothing. The driver's own says what it was. */
  throwIfFaulted(): void {
    if (!this.isCapturing) this.driver.cuStreamQuery(this.stream);
  }

  /** Makes this the card that a library such as cuBLAS works on. */
  enter(): void {
    enter(this.unbound, this.context);
  }

  /** The same card and memory, with a stream whose work runs beside this one's. */
  secondStream(): CudaDevice {
    this.second ??= new CudaDevice(this.adapter, this.unbound, this.card, this.context);
    return this.second;
  }

  /** An event for all that is queued so far. It serves until the next mark. */
  mark(): bigint {
    this.marker ??= receiveHandle((target) => this.driver.cuEventCreate(target, untimedEvent));
    this.driver.cuEventRecord(this.marker, this.queue());
    return this.marker;
  }

  /** Holds later work back until a mark is reached, which may be another card's. The host does not wait. */
  waitFor(mark: bigint): void {
    this.driver.cuStreamWaitEvent(this.queue(), mark, 0);
  }

  async allocate(bytes: number): Promise<CudaBuffer> {
    try {
      const address = receiveHandle((target) => this.driver.cuMemAlloc_v2(target, bytes));
      return { bytes, address, free: () => quietly(() => this.driver.cuMemFree_v2(address)) };
    } catch (error) {
      if (!(error instanceof CudaError)) throw error;
      throw new SetupError(`too little free memory for ${mebibytes(bytes)} more: ${error.message}`);
    }
  }

  async compile<Reads extends string, Writes extends string, Params extends string>(
    kernel: Kernel<Reads, Writes, Params>,
  ) {
    if (!kernel.cuda) throw new UnsupportedError(`${kernel.name} does not run on CUDA`);
    const { driver } = this;
    const { sharedBytes = 0 } = kernel.cuda;
    if (sharedBytes > this.maxSharedBytes) throw new UnsupportedError(`${kernel.name} needs more shared memory`);
    const { cuda } = kernel;
    const module = this.loadModule("ptx" in cuda ? cuda.ptx : await ptxFor(cuda.module, this.architecture));
    const entry = receiveHandle((target) => driver.cuModuleGetFunction(target, module, kernel.name));
    if (sharedBytes > 0) driver.cuFuncSetAttribute(entry, maxDynamicSharedBytes, sharedBytes);

    // The arguments go as one packed buffer: 64-bit addresses, then 32-bit params.
    const packed = new ArrayBuffer(256);
    const size = new BigUint64Array(new ArrayBuffer(8));
    const extra = BigUint64Array.of(
      launchKey.buffer,
      koffi.address(packed),
      launchKey.size,
      koffi.address(size),
      launchKey.end,
    );
    return (blocks: number, args: Record<string, unknown>) => {
      const { buffers, params } = inOrder<CudaBuffer>(kernel, args);
      new BigUint64Array(packed).set(buffers.map(addressOf));
      new Uint32Array(packed, 8 * buffers.length).set(params);
      size[0] = BigInt(8 * buffers.length + 4 * params.length);
      const given = buffers.some(({ tensorMap }) => tensorMap)
        ? [pointersTo(packed, buffers, params), null]
        : [null, extra];
      driver.cuLaunchKernel(entry, blocks, 1, 1, kernel.threads, 1, 1, sharedBytes, this.queue(), ...given);
    };
  }

  async freeBytes(): Promise<number> {
    return Number(receiveHandle((free) => this.driver.cuMemGetInfo_v2(free, new BigUint64Array(1))));
  }

  write(buffer: DeviceBuffer, data: Float32Array, offset = 0): void {
    const target = addressOf(buffer) + BigInt(offset);
    this.driver.cuMemcpyHtoDAsync_v2(target, koffi.address(data), data.byteLength, this.queue());
  }

  clear(buffer: DeviceBuffer): void {
    this.driver.cuMemsetD8Async(addressOf(buffer), 0, buffer.bytes, this.queue());
  }

  read(buffer: DeviceBuffer, offset: number, bytes: number): Readback {
    const place = this.ring.take(bytes);
    const landing = this.pinned + BigInt(place.offset);
    this.driver.cuMemcpyDtoHAsync_v2(landing, addressOf(buffer) + BigInt(offset), bytes, this.queue());
    const [readback, complete] = pendingRead();
    this.arrivals.push(() => {
      complete(koffi.view(landing, bytes).slice(0));
      place.release();
    });
    return readback;
  }

  async submit(): Promise<number> {
    const { driver, arrivals } = this;
    const start = this.startTimer();
    const end = this.recordEvent();
    this.hostSeconds = this.starvation.end();
    this.start = undefined;
    this.arrivals = [];
    // Polling keeps the worker answering its parent even when the kernel never ends.
    const watchUntil = performance.now() + watchMilliseconds;
    this.inFlight++;
    try {
      while (!driver.cuEventQuery(end)) {
        await (this.inFlight === 1 && performance.now() < watchUntil ? setImmediate() : setTimeout(2));
      }
    } finally {
      this.inFlight--;
    }
    for (const arrive of arrivals) arrive();
    const milliseconds = new Float32Array(1);
    driver.cuEventElapsedTime(milliseconds, start, end);
    driver.cuEventDestroy_v2(start);
    driver.cuEventDestroy_v2(end);
    return (milliseconds[0] as number) / 1000;
  }

  async openLink(bytes: number): Promise<Link> {
    const { driver } = this;
    const host = receiveHandle((address) => driver.cuMemAllocHost_v2(address, bytes));
    return {
      timesUploads: true,
      toHost: (source) => {
        driver.cuMemcpyDtoHAsync_v2(host, addressOf(source), bytes, this.queue());
        return this.submit();
      },
      toCard: (target) => {
        driver.cuMemcpyHtoDAsync_v2(addressOf(target), host, bytes, this.queue());
        return this.submit();
      },
      free: () => quietly(() => driver.cuMemFreeHost(host)),
    };
  }

  /** Releasing the context would wait for a hung kernel. It goes with the process. */
  close(): void {}

  private startTimer(): bigint {
    this.start ??= this.starvation.begin(() => this.recordEvent());
    return this.start;
  }

  private recordEvent(): bigint {
    const event = receiveHandle((target) => this.driver.cuEventCreate(target, 0));
    this.driver.cuEventRecord(event, this.stream);
    return event;
  }

  private loadModule(ptx: string): bigint {
    const module = this.modules.get(ptx) ?? receiveHandle((target) => this.driver.cuModuleLoadData(target, ptx));
    this.modules.set(ptx, module);
    return module;
  }
}
