import { blocksFor } from "@burnwatch/kernels/device/device.ts";
import type { DeviceBuffer, Kernel } from "@burnwatch/kernels/device/kernel.ts";
import { geometry } from "@burnwatch/kernels/generated/geometry.ts";
import { elementsOf, type FloatType, type Operation, type OperationOf, type Tensor } from "../graph/operations.ts";
import type { Task } from "../tasks.ts";

export const blockThreads = geometry.training.BLOCK_THREADS;

type Source<Reads extends string, Writes extends string, Params extends string> = Pick<
  Kernel<Reads, Writes, Params>,
  "reads" | "writes" | "params"
> & { main: string; declarations?: string; sharedBytes?: number; threads?: number; module?: string };

/** A kernel of training.cu, unless it names its module. Its WGSL may use `Quad`, which is four stored numbers. */
export function trainingKernel<Reads extends string, Writes extends string, const Params extends string>(
  name: string,
  {
    main,
    declarations = "",
    sharedBytes,
    threads = blockThreads,
    module = "training",
    ...signature
  }: Source<Reads, Writes, Params>,
  stored: FloatType = "f32",
): Kernel<Reads, Writes, Params> {
  if (stored === "bf16") return { ...signature, name, threads, cuda: { module: "training-bf16", sharedBytes } };
  return {
    ...signature,
    name,
    threads,
    cuda: { module, sharedBytes },
    wgsl: { enable: enableFor(stored), declarations: `alias Quad = vec4<${stored}>;\n${declarations}`, main },
  };
}

const enableFor = (stored: Tensor["type"]) => (stored === "f16" ? "enable f16;" : "");

/** Defines a kernel for each type, and gives the one that suits a tensor. */
export function forEachType<Reads extends string, Writes extends string, const Params extends string>(
  name: string,
  source: Source<Reads, Writes, Params>,
) {
  const inType = (type: FloatType) => trainingKernel(`${name}_${type}`, source, type);
  const kernels = { f32: inType("f32"), f16: inType("f16"), bf16: inType("bf16") };
  return ({ type }: Tensor) => kernels[type as FloatType];
}

export const quadsOf = (tensor: Tensor) => elementsOf(tensor) / 4;

/** For a kernel that strides over `count` quads. */
export const blocksOver = (count: number) => blocksFor(count, { threads: blockThreads });

export const eachQuad = (body: string) => /* wgsl */ `for (var index = thread; index < p.count; index += threads) {
      ${body}
    }`;

/** The task that launches a kernel once. */
export function launching<Reads extends string, Writes extends string, Params extends string>(
  kernel: Kernel<Reads, Writes, Params>,
  blocks: number,
  tensors: NoInfer<Record<Reads | Writes, Tensor>>,
  params: NoInfer<Record<Params, number>>,
): Task {
  const named = <Name extends Reads | Writes>(names: Record<Name, string>) => Object.keys(names) as Name[];
  const [reads, writes] = [named(kernel.reads), named(kernel.writes)];
  return {
    reads: reads.map((name) => tensors[name]),
    writes: writes.map((name) => tensors[name]),
    launch: [blocks, ...Object.values<number>(params)],
    async bind({ compile, bufferOf }) {
      const launch = await compile(kernel);
      const buffers = Object.fromEntries([...reads, ...writes].map((name) => [name, bufferOf(tensors[name])]));
      const args = { ...(buffers as Record<Reads | Writes, DeviceBuffer>), ...params };
      return { run: () => launch(blocks, args) };
    },
  };
}

/** Turns operations of these kinds into tasks. */
export type Lowerings<Kinds extends Operation["kind"]> = { [Kind in Kinds]: (operation: OperationOf<Kind>) => Task[] };
