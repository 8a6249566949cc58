// Shared with the GPU suite, so nothing here may need vitest.
import type { Implementation } from "@burnwatch/contract";
import type { Device } from "@burnwatch/kernels/device/device.ts";
import { operationErrors } from "../../src/checks/operations.ts";
import type { Precision } from "../../src/graph/program.ts";
import { miniatureGpt, type Transformer } from "../../src/graph/transformer.ts";
import { transformer } from "../../src/networks.ts";
import { parallelTraining } from "../../src/parallel/workload.ts";
import { withSetting } from "./training.ts";

export interface Way {
  implementation: Implementation;
  precision: Precision;
}

const ways = (implementation: Implementation, ...precisions: Precision[]): Way[] =>
  precisions.map((precision) => ({ implementation, precision }));

export const waysOn = {
  cuda: [...ways("ptx", "bf16", "fp32"), ...ways("cublas", "bf16", "fp16", "fp32")],
  webgpu: ways("wgsl", "fp16", "fp32"),
};

/** The least that the kernels take. */
export const tinyGpt: Transformer = { ...miniatureGpt, length: 128 };

export const tinyWorkload = parallelTraining(
  "tiny",
  "a tiny transformer",
  { ...transformer(tinyGpt), deriveMiniature: (precision) => transformer(tinyGpt).derive(1, precision) },
  { bucketBytes: 2 ** 18, mostSteps: 2 },
);

/** Each operation's distance from float64. */
export const transformerErrors = (
  device: Device,
  { implementation, precision }: Way,
  model = miniatureGpt,
  batch = 1,
) =>
  withSetting(device, precision, async (given) => {
    const [setting, network] = [{ ...given, implementation }, transformer(model)];
    return operationErrors(setting, await network.openEngine(setting, precision), network.derive(batch, precision));
  });
