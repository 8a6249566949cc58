import { setTimeout } from "node:timers/promises";
import koffi from "koffi";
import { type Adapter, SetupError, UnsupportedError } from "../../api.ts";
import { mebibytes } from "../../device/arena.ts";
import { type Device, pendingRead, type Readback, roundUp } from "../../device/device.ts";
import { type DeviceBuffer, inOrder, type Kernel } from "../../device/kernel.ts";
import { CudaError, type Driver, receiveHandle } from "./driver.ts";
import { ptxFor } from "./modules.ts";

interface CudaBuffer extends DeviceBuffer {
  address: bigint;
}

export const addressOf = (buffer: DeviceBuffer) => (buffer as CudaBuffer).address;

const nonBlockingStream = 1;
const maxDynamicSharedBytes = 8;
const launchKey = { end: 0n, buffer: 1n, size: 2n };
/** Reads land in pinned memory, used as a ring. It holds many times what the slices in flight can read. */
const ringBytes = 2 ** 25;

/** One stream on a card's primary context. */
export class CudaDevice implements Device {
  readonly maxBufferBytes = Number.POSITIVE_INFINITY;
  readonly architecture: number;
  private readonly stream: bigint;
  private readonly ring: bigint;
  private ringUsed = 0;
  private readonly modules = new Map<string, bigint>();
  private start: bigint | undefined;
  private arrivals: (() => void)[] = [];

  constructor(
    readonly adapter: Adapter,
    readonly driver: Driver,
    device: number,
  ) {
    this.architecture = adapter.hardware?.architecture ?? 0;
    driver.cuCtxSetCurrent(receiveHandle((context) => driver.cuDevicePrimaryCtxRetain(context, device)));
    this.ring = receiveHandle((address) => driver.cuMemAllocHost_v2(address, ringBytes));
    this.stream = receiveHandle((stream) => driver.cuStreamCreate(stream, nonBlockingStream));
  }

  /** The stream, for queueing work. The first use in a submission starts its timer. */
  queue(): bigint {
    this.start ??= this.recordEvent();
    return this.stream;
  }

  async allocate(bytes: number): Promise<CudaBuffer> {
    try {
      const address = receiveHandle((target) => this.driver.cuMemAlloc_v2(target, bytes));
      return { bytes, address, free: () => this.free(address) };
    } catch (error) {
      if (!(error instanceof CudaError)) throw error;
      throw new SetupError(`too little free memory for ${mebibytes(bytes)} more: ${error.message}`);
    }
  }

  async compile(kernel: Kernel) {
    if (!kernel.cuda) throw new UnsupportedError(`${kernel.name} does not run on CUDA`);
    const { driver } = this;
    const { sharedBytes = 0 } = kernel.cuda;
    const module = await this.loadModule(kernel.cuda.module);
    const entry = receiveHandle((target) => driver.cuModuleGetFunction(target, module, kernel.name));
    if (sharedBytes > 0) driver.cuFuncSetAttribute(entry, maxDynamicSharedBytes, sharedBytes);

    // The arguments go as one packed block: 64-bit addresses, then 32-bit params.
    const block = new ArrayBuffer(256);
    const size = new BigUint64Array(new ArrayBuffer(8));
    const extra = BigUint64Array.of(
      launchKey.buffer,
      koffi.address(block),
      launchKey.size,
      koffi.address(size),
      launchKey.end,
    );
    return (groups: number, args: Record<string, unknown>) => {
      const { buffers, params } = inOrder<CudaBuffer>(kernel, args);
      new BigUint64Array(block).set(buffers.map(addressOf));
      new Uint32Array(block, 8 * buffers.length).set(params);
      size[0] = BigInt(8 * buffers.length + 4 * params.length);
      driver.cuLaunchKernel(entry, groups, 1, 1, kernel.threads, 1, 1, sharedBytes, this.queue(), null, extra);
    };
  }

  clear(buffer: DeviceBuffer): void {
    this.driver.cuMemsetD8Async(addressOf(buffer), 0, buffer.bytes, this.queue());
  }

  read(buffer: DeviceBuffer, offset: number, bytes: number): Readback {
    if (bytes > ringBytes / 8) throw new RangeError(`A read of ${bytes} bytes is too large.`);
    if (this.ringUsed + bytes > ringBytes) this.ringUsed = 0;
    const landing = this.ring + BigInt(this.ringUsed);
    this.ringUsed += roundUp(bytes, 64);
    this.driver.cuMemcpyDtoHAsync_v2(landing, addressOf(buffer) + BigInt(offset), bytes, this.queue());
    const [readback, complete] = pendingRead();
    this.arrivals.push(() => complete(koffi.view(landing, bytes).slice(0)));
    return readback;
  }

  async submit(): Promise<number> {
    const { driver, arrivals } = this;
    const start = this.start ?? this.recordEvent();
    const end = this.recordEvent();
    this.start = undefined;
    this.arrivals = [];
    // Polling keeps the worker answering its parent even when the kernel never ends.
    while (!driver.cuEventQuery(end)) await setTimeout(2);
    for (const arrive of arrivals) arrive();
    const milliseconds = new Float32Array(1);
    driver.cuEventElapsedTime(milliseconds, start, end);
    driver.cuEventDestroy_v2(start);
    driver.cuEventDestroy_v2(end);
    return (milliseconds[0] as number) / 1000;
  }

  /** Releasing the context would wait for a hung kernel. It goes with the process. */
  close(): void {}

  private free(address: bigint): void {
    try {
      this.driver.cuMemFree_v2(address);
    } catch {
      // Freeing fails only after an earlier error, which is the one to report.
    }
  }

  private recordEvent(): bigint {
    const event = receiveHandle((target) => this.driver.cuEventCreate(target, 0));
    this.driver.cuEventRecord(event, this.stream);
    return event;
  }

  private async loadModule(name: string): Promise<bigint> {
    const ptx = await ptxFor(name, this.architecture);
    const module = this.modules.get(name) ?? receiveHandle((target) => this.driver.cuModuleLoadData(target, ptx));
    this.modules.set(name, module);
    return module;
  }
}
