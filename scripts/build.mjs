import { rmSync } from "node:fs";
import { bundle } from "./bundle.mjs";
import { root } from "./project.mjs";

rmSync(`${root}/dist`, { recursive: true, force: true });
await bundle(
  {
    burnwatch: "packages/cli/src/main.ts",
    worker: "packages/runner/src/worker/main.ts",
    sampler: "packages/sensors/src/sampler/main.ts",
  },
  "dist",
);
