import { rmSync } from "node:fs";
import { bundle } from "../../../scripts/bundle.mjs";
import { root } from "../../../scripts/project.mjs";

export async function setup(): Promise<void> {
  const outdir = `${root}/node_modules/.cache/sensors-test`;
  rmSync(outdir, { recursive: true, force: true });
  await bundle({ sampler: "packages/sensors/src/sampler/main.ts", index: "packages/sensors/src/index.ts" }, outdir);
}
