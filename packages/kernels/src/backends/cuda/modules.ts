import { type Adapter, UnsupportedError } from "../../api.ts";
import { type PtxModule, ptxModules } from "../../generated/index.ts";

/** The PTX of `module` that suits a card best. A target that ends in "a" runs on that architecture alone. */
function bestFor(module: string, architecture: number): PtxModule {
  const targets = ptxModules[module] ?? [];
  const best = targets.findLast(({ target }) =>
    target.endsWith("a") ? target === `${architecture}a` : Number(target) <= architecture,
  );
  if (!best) throw new UnsupportedError(`compute capability ${(architecture / 10).toFixed(1)} lacks the instructions`);
  return best;
}

/** Whether the driver's compiler is of this release of CUDA, or a later one. */
export const hasCuda = ({ driver }: Adapter, release: string) =>
  String(driver).localeCompare(`CUDA ${release}`, "en", { numeric: true }) >= 0;

/** FP8 by `mma` came with PTX 8.4, and so with CUDA 12.4 and driver 550. All else of ours is PTX 8.0. */
export const loadsFp8ByMma = (adapter: Adapter) => hasCuda(adapter, "12.4");

export const ptxFor = async (module: string, architecture: number): Promise<string> =>
  (await bestFor(module, architecture).load()).default;

/** The threads and the shared memory that a kernel's CUDA source asks for. */
export function launchOf(module: string, architecture: number, kernel: string) {
  const launch = bestFor(module, architecture).launches?.[kernel];
  if (!launch) throw new Error(`${module}.cu states no launch for ${kernel}.`);
  return launch;
}
