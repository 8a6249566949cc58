// `npm run test:gpu` runs the GPU suite on this host's first card. With --build-only it leaves the suite in
// .gpu-test, from where `node --test .gpu-test/*.test.js` runs it on any host that has the product's dependencies.
import { rmSync } from "node:fs";
import { bundle } from "./bundle.mjs";
import { root, run } from "./project.mjs";

const suites = ["cuda", "webgpu", "ranks", "training"].map((name) => `${name}.test`);
rmSync(`${root}/.gpu-test`, { recursive: true, force: true });
await bundle(
  suites.map((suite) => `packages/kernels/gpu-test/${suite}.ts`),
  ".gpu-test",
);
if (!process.argv.includes("--build-only")) {
  run(process.execPath, ["--test", "--test-concurrency=1", ...suites.map((suite) => `.gpu-test/${suite}.js`)]);
}
