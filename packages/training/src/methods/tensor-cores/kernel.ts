import type { CudaDevice } from "@burnwatch/kernels/backends/cuda/device.ts";
import { launchOf } from "@burnwatch/kernels/backends/cuda/modules.ts";
import type { Kernel } from "@burnwatch/kernels/device/kernel.ts";

const typed = <Name extends string>(names: readonly Name[]) =>
  Object.fromEntries(names.map((name) => [name, ""])) as Record<Name, string>;

/** A kernel that only CUDA has, with the launch that its source states. */
export function cudaKernel<Reads extends string, Writes extends string, Params extends string>(
  { architecture }: CudaDevice,
  module: string,
  name: string,
  { reads, writes, params }: { reads: readonly Reads[]; writes: readonly Writes[]; params: readonly Params[] },
): Kernel<Reads, Writes, Params> {
  const { threads, sharedBytes } = launchOf(module, architecture, name);
  return { name, threads, reads: typed(reads), writes: typed(writes), params, cuda: { module, sharedBytes } };
}
