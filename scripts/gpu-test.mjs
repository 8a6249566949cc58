// `npm run test:gpu` runs the GPU suite on this host's first card. With --build-only it leaves the suite in
// .gpu-test, from where `node --test .gpu-test/*.test.js` runs it on any host that has the product's dependencies.
import { rmSync } from "node:fs";
import { bundle } from "./bundle.mjs";
import { root, run } from "./project.mjs";

/** @type {Record<string, string>} */
const packageOf = {
  cuda: "kernels",
  webgpu: "kernels",
  ranks: "training",
  training: "training",
  transformer: "training",
};
const suites = Object.keys(packageOf);
rmSync(`${root}/.gpu-test`, { recursive: true, force: true });
await bundle(
  suites.map((suite) => ({ in: `packages/${packageOf[suite]}/gpu-test/${suite}.test.ts`, out: `${suite}.test` })),
  ".gpu-test",
);
if (!process.argv.includes("--build-only")) {
  run(process.execPath, ["--test", "--test-concurrency=1", ...suites.map((suite) => `.gpu-test/${suite}.test.js`)]);
}
