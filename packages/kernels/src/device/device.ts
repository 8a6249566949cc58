import type { Adapter } from "../api.ts";
import type { Arguments, DeviceBuffer, Kernel } from "./kernel.ts";

/** Queues one run of a compiled kernel on `blocks` blocks of threads. */
export type Launch<Buffers extends string, Params extends string> = (
  blocks: number,
  args: Arguments<Buffers, Params>,
) => void;

/** Gives the bytes of a queued read, once the submission that holds it has finished. */
export type Readback = () => ArrayBuffer;

/** All that a workload needs of a backend. Launches, clears and reads are queued, and run in order. */
export interface Device {
  readonly adapter: Adapter;
  readonly maxBufferBytes: number;
  /** Of a CPU: how many threads it works on, and that in words. `library` is the one in use, if any is. */
  readonly threads?: number;
  describe?(library?: string): string;
  /** Throws `SetupError` when the memory is not there. */
  allocate(bytes: number): Promise<DeviceBuffer>;
  /** Throws `UnsupportedError` when the kernel has no source for this backend or asks too much of the card. */
  compile<Reads extends string, Writes extends string, Params extends string>(
    kernel: Kernel<Reads, Writes, Params>,
  ): Promise<Launch<Reads | Writes, Params>>;
  /** What this process could still allocate. Undefined where the driver does not say. */
  freeBytes(): Promise<number | undefined>;
  clear(buffer: DeviceBuffer): void;
  /** Must come before a submission's other work. */
  write(buffer: DeviceBuffer, data: Float32Array<ArrayBuffer>, offset?: number): void;
  /** `offset` and `bytes` are multiples of 4. */
  read(buffer: DeviceBuffer, offset: number, bytes: number): Readback;
  /** Ends a submission. Resolves, when the card has finished it, to the seconds that it took by the card's timer. */
  submit(): Promise<number>;
  /**
   * Of the last submission, as soon as it is sent: the most that the card may have waited for the host while its timer
   * ran. Absent where a submission reaches the card in one piece.
   */
  readonly hostSeconds?: number;
  /** Takes `bytes` of pinned host memory. Absent where there is no link to cross. */
  openLink?(bytes: number): Promise<Link>;
  close(): void;
}

/** The way between the card and pinned host memory. Each transfer resolves to its seconds by the card's timer. */
export interface Link {
  /** False where the driver keeps its "host" buffer on the card, so that `toCard` times a copy within the card. */
  timesUploads: boolean;
  toHost(source: DeviceBuffer): Promise<number>;
  /** Brings back what `toHost` took. */
  toCard(target: DeviceBuffer): Promise<number>;
  free(): void;
}

/** WebGPU's limit, which CUDA kernels keep to as well. Kernels stride over whatever does not fit. */
export const maxBlocks = 65535;

export const blocksFor = (threads: number, kernel: { threads: number }) =>
  Math.min(maxBlocks, Math.ceil(threads / kernel.threads));

export const roundUp = (value: number, step: number) => Math.ceil(value / step) * step;

/** A readback and the function that completes it. */
export function pendingRead(): [Readback, (bytes: ArrayBuffer) => void] {
  let result: ArrayBuffer | undefined;
  const readback = () => {
    if (!result) throw new Error("A read was used before its submission had finished.");
    return result;
  };
  const complete = (bytes: ArrayBuffer) => {
    result = bytes;
  };
  return [readback, complete];
}
