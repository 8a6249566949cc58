import { freemem } from "node:os";
import { setImmediate } from "node:timers/promises";
import { counted } from "@burnwatch/contract";
import { type Adapter, UnsupportedError } from "../../api.ts";
import type { Device, Readback } from "../../device/device.ts";
import { type Arguments, bufferNames, type DeviceBuffer, inOrder, type Kernel } from "../../device/kernel.ts";
import { Pool } from "./pool.ts";

interface HostBuffer extends DeviceBuffer {
  words: Uint32Array;
}

export const wordsOf = (buffer: unknown): Uint32Array => (buffer as HostBuffer).words;

/** The rest of a buffer from `offset` on. It goes when the whole is freed. */
export const restOf = (whole: DeviceBuffer, offset: number): HostBuffer => ({
  words: wordsOf(whole).subarray(offset / 4),
  bytes: whole.bytes - offset,
  free() {},
});

/** A process has one set of threads, however many devices it opens. */
let sharedPool: Pool | undefined;

/** Runs each kernel as it is queued: on every core if the WebAssembly module has it, and else its JavaScript on this thread. */
export class CpuDevice implements Device {
  readonly maxBufferBytes = 2 ** 31;
  readonly threads: number;
  private readonly pool: Pool;
  private busyMilliseconds = 0;

  constructor(readonly adapter: Adapter) {
    sharedPool ??= new Pool();
    this.pool = sharedPool;
    this.threads = sharedPool.threads;
  }

  /** What a figure of this CPU was made with. */
  describe(library?: string): string {
    return `${counted(this.threads, "thread")} of ${this.adapter.model}, with ${library ?? "WebAssembly SIMD"}`;
  }

  async allocate(bytes: number): Promise<HostBuffer> {
    const words = this.pool.heap.take(bytes);
    return { bytes, words, free: () => this.pool.heap.release(words) };
  }

  async compile<Reads extends string, Writes extends string, Params extends string>(
    kernel: Kernel<Reads, Writes, Params>,
  ) {
    const { name, threads, js } = kernel;
    if (!js && !this.pool.has(name)) throw new UnsupportedError(`${name} does not run on the CPU`);
    return (blocks: number, args: Record<string, unknown>) => {
      const { buffers, params } = inOrder<HostBuffer>(kernel, args);
      const views = bufferNames(kernel).map((each) => [each, wordsOf(args[each])]);
      this.timed(() => {
        if (js) js({ ...args, ...Object.fromEntries(views) } as Arguments<Reads | Writes, Params, Uint32Array>);
        else this.pool.run(name, blocks, threads, [...buffers.map(({ words }) => words.byteOffset), ...params]);
      });
    };
  }

  /** Counts the work towards this submission's time. */
  timed(work: () => void): void {
    const start = performance.now();
    work();
    this.busyMilliseconds += performance.now() - start;
  }

  async freeBytes(): Promise<number> {
    return Math.min(freemem(), this.pool.heap.freeBytes);
  }

  clear(buffer: DeviceBuffer): void {
    wordsOf(buffer).fill(0);
  }

  write(buffer: DeviceBuffer, data: Float32Array, offset = 0): void {
    wordsOf(buffer).set(new Uint32Array(data.buffer, data.byteOffset, data.length), offset / 4);
  }

  read(buffer: DeviceBuffer, offset: number, bytes: number): Readback {
    const copy = new Uint32Array(wordsOf(buffer).subarray(offset / 4, (offset + bytes) / 4));
    return () => copy.buffer;
  }

  async submit(): Promise<number> {
    const seconds = this.busyMilliseconds / 1000;
    this.busyMilliseconds = 0;
    await setImmediate();
    return seconds;
  }

  close(): void {}
}
