// Run from the project's root.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import type { Device } from "@burnwatch/kernels/device/device.ts";
import { unlessUnsupported } from "../../kernels/gpu-test/suites.ts";
import { openDevice } from "../../kernels/test/support/exercise.ts";
import { inception3, resnet50, vgg16 } from "../src/graph/models.ts";
import { convolutional } from "../src/networks.ts";
import { everyBody, healthyErrors, precisionsOn, withSetting, worstOperation } from "../test/support/training.ts";
import { saveStep, startPytorch } from "./agreement.ts";

const devices = [await openDevice("cuda"), await openDevice("webgpu")];
const pytorch = startPytorch();

for (const model of [resnet50, vgg16, inception3]) {
  describe(`${model.name} agrees with PyTorch`, () => {
    const folder = mkdtempSync(join(tmpdir(), "burnwatch-step-"));
    after(() => rmSync(folder, { recursive: true }));
    for (const device of devices) {
      for (const precision of precisionsOn[device.adapter.backend]) {
        test(`on ${device.adapter.backend} in ${precision}`, (context) =>
          unlessUnsupported(context, async () => {
            await withSetting(device, precision, (setting) => saveStep(setting, convolutional(model), 32, folder));
            await pytorch.assertAgrees(folder, `train-${model.name}`, precision, (answer) =>
              context.diagnostic(answer),
            );
          }));
      }
    }
  });
}

describe("every operation agrees with float64", () => {
  const [cuda] = devices as [Device];
  const cases = [
    ...precisionsOn.cuda.map((precision) => ({
      name: `${precision} as tuned`,
      device: cuda,
      precision,
      body: undefined,
    })),
    ...devices.flatMap((device) => everyBody(device).map((each) => ({ ...each, device }))),
  ];
  for (const { name, device, precision, body } of cases) {
    test(`${device.adapter.backend}: ${name}`, (context) =>
      unlessUnsupported(context, async () => {
        const { kind, error } = await worstOperation(device, precision, body);
        assert.ok(error < healthyErrors[precision], `${kind} is off by ${error}`);
      }));
  }
});

after(() => {
  pytorch.stop();
  for (const device of devices) device.close();
});
