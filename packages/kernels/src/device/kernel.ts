/** Card memory. Its size is a multiple of 16 bytes. */
export interface DeviceBuffer {
  readonly bytes: number;
  free(): void;
}

/** Values by name: one for each of a kernel's buffers and parameters. */
export type Arguments<Buffers extends string, Params extends string, Buffer = DeviceBuffer> = Record<Buffers, Buffer> &
  Record<Params, number>;

/** Params are 32-bit words, so a float goes as its bits. */
export const floatBits = (value: number) => new Uint32Array(Float32Array.of(value).buffer)[0] as number;

/** A function that runs on the card, in each backend's language. A backend whose source is missing cannot run it. */
export interface Kernel<Reads extends string = string, Writes extends string = string, Params extends string = string> {
  name: string;
  /** Threads in a block. */
  threads: number;
  /** Buffers that it only reads, each with its WGSL element type. */
  reads: Record<Reads, string>;
  writes: Record<Writes, string>;
  /** Unsigned 32-bit values. */
  params: readonly Params[];
  /** The `.cu` file or the PTX that holds a function of this name. It takes the reads, the writes and the params, in order. */
  cuda?: ({ module: string } | { ptx: string }) & { sharedBytes?: number };
  /**
   * `main` is the entry point's body. It sees the buffers by name, the params in `p`, and `thread`, `threads`, `lane`
   * and `block`. `enable` lists directives, which must precede all else, and `builtins` further inputs.
   */
  wgsl?: { enable?: string; builtins?: string; declarations?: string; main: string };
  /** For a kernel that no `.wasm.cpp` file exports under this name. It runs on one thread of the CPU. */
  js?(args: Arguments<Reads | Writes, Params, Uint32Array>): void;
}

/** Infers a kernel's argument names from its definition. */
export const defineKernel = <Reads extends string, Writes extends string, const Params extends string>(
  kernel: Kernel<Reads, Writes, Params>,
) => kernel;

type Signature = Pick<Kernel, "reads" | "writes" | "params">;

export const bufferNames = (kernel: Signature) => [...Object.keys(kernel.reads), ...Object.keys(kernel.writes)];

/** A kernel's arguments in the order of its definition, as a backend binds them. */
export function inOrder<Buffer>(kernel: Signature, args: Record<string, unknown>) {
  return {
    buffers: bufferNames(kernel).map((name) => args[name] as Buffer),
    params: kernel.params.map((name) => args[name] as number),
  };
}
