import type { Launch } from "@burnwatch/kernels/device/device.ts";
import type { DeviceBuffer, Kernel } from "@burnwatch/kernels/device/kernel.ts";
import type { Operation, Tensor } from "./graph/operations.ts";

/** What a task is set up with, once every tensor has its memory. */
export interface Bindings {
  bufferOf(tensor: Tensor): DeviceBuffer;
  /** Compiles each kernel once. */
  compile<Reads extends string, Writes extends string, Params extends string>(
    kernel: Kernel<Reads, Writes, Params>,
  ): Promise<Launch<Reads | Writes, Params>>;
}

export interface Ready {
  /** Queues the work. */
  run(): void;
  /** A tensor that was set aside for the task, and that it turns out not to touch. */
  spare?: Tensor;
}

/** One launch or library call. It is described without touching the card, so that memory can be planned first. */
export interface Task {
  reads: Tensor[];
  writes: Tensor[];
  /** The blocks and params of a kernel, where they are known before it is set up. */
  launch?: number[];
  bind(bindings: Bindings): Promise<Ready>;
}

/** A backend's way to do the operations. */
export interface Engine {
  /** Of the library behind it. */
  version?: string;
  lower(operation: Operation): Task[];
  /** The methods that it has chosen so far, on which the bits of its results depend. */
  choices(): string[];
  /** A buffer within another. Absent where kernels cannot use two parts of one buffer at once. */
  partOf?(buffer: DeviceBuffer, offset: number, bytes: number): DeviceBuffer;
  /** Makes one replayable unit of work in which each part waits only for those in its `after`. */
  record?(parts: { run(): void; after: number[] }[]): () => void;
}

/** For each task, the earlier ones that must finish before it, since one of the two writes what the other uses. */
export function dependencies<Buffer>(tasks: { reads: Buffer[]; writes: Buffer[] }[]): number[][] {
  const uses = new Map<Buffer, { writer: number[]; readers: number[] }>();
  const usesOf = (buffer: Buffer) => uses.get(buffer) ?? { writer: [], readers: [] };
  return tasks.map(({ reads, writes }, task) => {
    const writers = [...reads, ...writes].flatMap((buffer) => usesOf(buffer).writer);
    const after = new Set([...writers, ...writes.flatMap((buffer) => usesOf(buffer).readers)]);
    for (const buffer of reads) uses.set(buffer, { ...usesOf(buffer), readers: [...usesOf(buffer).readers, task] });
    for (const buffer of writes) uses.set(buffer, { writer: [task], readers: [] });
    return [...after];
  });
}
