// Run from the project's root.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { unlessUnsupported } from "../../kernels/gpu-test/suites.ts";
import { exercise, openDevice } from "../../kernels/test/support/exercise.ts";
import { gpt2, miniatureGpt } from "../src/graph/transformer.ts";
import { trainingWorkloads } from "../src/index.ts";
import { transformer } from "../src/networks.ts";
import { healthyErrors, withSetting } from "../test/support/training.ts";
import { transformerErrors, waysOn } from "../test/support/transformer.ts";
import { saveStep, startPytorch } from "./agreement.ts";

const pytorch = startPytorch();
const folders = {
  32: mkdtempSync(join(tmpdir(), "burnwatch-step-")),
  4: mkdtempSync(join(tmpdir(), "burnwatch-step-")),
};

const asItIs = { architecture: undefined, driver: undefined };
const cases = [
  ...waysOn.cuda.map((way) => ({ ...way, backend: "cuda" as const, ...asItIs })),
  { implementation: "ptx", precision: "bf16", backend: "cuda", ...asItIs, architecture: 80 } as const,
  { implementation: "cublas", precision: "bf16", backend: "cuda", ...asItIs, driver: "CUDA 12.4" } as const,
  ...waysOn.webgpu.map((way) => ({ ...way, backend: "webgpu" as const, ...asItIs })),
];

for (const { backend, architecture, driver, ...way } of cases) {
  const { implementation, precision } = way;
  const older = architecture ? " as on Ampere" : driver ? ` as on ${driver}` : "";
  describe(`${implementation} in ${precision}${older}`, async () => {
    const device = await openDevice(backend, architecture);
    if (driver) device.adapter.driver = driver;
    after(() => device.close());

    test("every operation agrees with float64, with odd numbers of tiles", (context) =>
      unlessUnsupported(context, async () => {
        // All tensors are read at once, and those of three sequences in FP32 are more than CUDA's reads have room for.
        const batch = backend === "cuda" && precision === "fp32" ? 1 : 3;
        const errors = await transformerErrors(device, way, { ...miniatureGpt, length: 384, words: 600 }, batch);
        assert.deepEqual(
          errors.filter(({ error }) => !(error < healthyErrors[precision])),
          [],
        );
      }));

    test("GPT-2's loss, gradients and update agree with PyTorch's", (context) =>
      unlessUnsupported(context, async () => {
        const batch = precision === "bf16" && Number(device.adapter.memoryBytes) > 2 ** 36 ? 32 : 4;
        await withSetting(device, precision, (setting) =>
          saveStep({ ...setting, implementation }, transformer(gpt2), batch, folders[batch]),
        );
        const { update } = await pytorch.assertAgrees(folders[batch], "train-gpt2", precision, (answer) =>
          context.diagnostic(answer),
        );
        assert.ok(update < 1e-3, "AdamW with clipping");
      }));

    test("a checked load runs clean, with the same fingerprint twice", (context) =>
      unlessUnsupported(context, async () => {
        const load = () =>
          exercise(device, { workload: "train-gpt2", variant: precision, implementation }, 2, trainingWorkloads);
        const [first, again] = [await load(), await load()];
        context.diagnostic(`${Math.round(again.amount / again.seconds)} tokens/s at a batch of ${again.work.problem}`);
        assert.deepEqual([...first.mismatches, ...again.mismatches], []);
        assert.ok(first.work.fingerprint);
        assert.deepEqual(again.work.fingerprint?.digests, first.work.fingerprint.digests);
      }));
  });
}

after(() => {
  pytorch.stop();
  for (const folder of Object.values(folders)) rmSync(folder, { recursive: true });
});
