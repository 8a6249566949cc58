import { UnsupportedError } from "../../api.ts";
import { ptxModules } from "../../generated/index.ts";

/** The PTX of `module` that suits a card best. A target that ends in "a" runs on that architecture alone. */
export async function ptxFor(module: string, architecture: number): Promise<string> {
  const targets = ptxModules[module] ?? [];
  const best = targets.findLast(({ target }) =>
    target.endsWith("a") ? target === `${architecture}a` : Number(target) <= architecture,
  );
  if (!best) throw new UnsupportedError(`compute capability ${(architecture / 10).toFixed(1)} lacks the instructions`);
  return (await best.load()).default;
}
