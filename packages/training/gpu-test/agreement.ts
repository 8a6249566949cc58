// Holds one step against PyTorch's. It needs a Python with torchvision, as TEST_PYTHON or python3.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { bytesOf, type Tensor } from "../src/graph/operations.ts";
import type { Precision } from "../src/graph/program.ts";
import type { Network } from "../src/networks.ts";
import { layOut, prepareTrainer } from "../src/trainer.ts";

const chunkBytes = 2 ** 22;

/** Of the loss, as a share of it. */
const lossTolerances: Record<Precision, number> = { fp32: 2e-6, tf32: 5e-4, fp16: 5e-4, bf16: 4e-3 };

/**
 * Rounding tips a few ReLUs, and a deep network makes much of that in its gradients. So the tolerance for those is this
 * many times PyTorch's own distance from float64 in the same precision. Winograd's method costs FP32 some more.
 */
const timesPytorch: Record<Precision, number> = { fp32: 5, tf32: 2, fp16: 2, bf16: 2 };

/** Takes one step, and saves what it made. The first call for a folder also saves what the step started from. */
export async function saveStep(setting: Setting, network: Network, batch: number, folder: string) {
  const { device, request } = setting;
  const precision = request.variant as Precision;
  const program = network.derive(batch, precision);
  const gradients = program.parameters.map(({ gradient }) => gradient);
  const weights = program.parameters.map((parameter) => parameter.weights);
  const trainer = await prepareTrainer(
    setting,
    layOut(await network.openEngine(setting, precision), program, gradients),
  );
  async function save(kind: string, tensors: Tensor[]) {
    for (const name of readdirSync(folder).filter((each) => each.startsWith(kind))) rmSync(join(folder, name));
    for (const [index, tensor] of tensors.entries()) {
      for (let offset = 0; offset < bytesOf(tensor); offset += chunkBytes) {
        const chunk = device.read(
          trainer.bindings.bufferOf(tensor),
          offset,
          Math.min(chunkBytes, bytesOf(tensor) - offset),
        );
        await device.submit();
        appendFileSync(join(folder, `${kind}-${String(index).padStart(3, "0")}.${tensor.type}`), Buffer.from(chunk()));
      }
    }
  }
  trainer.reset(1);
  trainer.draw(2);
  if (readdirSync(folder).length === 0) {
    await save("weights", weights);
    await save(
      "batch",
      program.batch.map(({ tensor }) => tensor),
    );
  }
  for (const part of trainer.parts) part();
  const losses = trainer.read(program.losses);
  await save("gradient", gradients);
  await save("updated", weights);
  const loss = losses().reduce((sum, each) => sum + each) / program.amount;
  const [lossScale] = program.operations.flatMap((operation) =>
    "lossScale" in operation ? [operation.lossScale] : [],
  );
  writeFileSync(join(folder, "step.json"), JSON.stringify({ loss, lossScale }));
}

export function startPytorch() {
  const python = spawn(process.env.TEST_PYTHON ?? "python3", ["bench/versus-pytorch/agreement.py"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const answers = createInterface({ input: python.stdout })[Symbol.asyncIterator]();
  return {
    /** Judges the step that a folder holds. */
    async assertAgrees(folder: string, workload: string, precision: Precision, tell: (answer: string) => void) {
      python.stdin.write(`${folder} ${workload} ${precision}\n`);
      const answer = (await answers.next()).value;
      tell(answer);
      const { ours, pytorch, largest, update } = JSON.parse(answer);
      assert.ok(pytorch.gradient < 0.1, "the reference is firm enough to tell right from wrong");
      assert.ok(ours.loss < lossTolerances[precision], "loss");
      assert.ok(ours.gradient < timesPytorch[precision] * pytorch.gradient, "all gradients together");
      assert.ok(ours.worstTensor < timesPytorch[precision] * pytorch.worstTensor, "the worst gradient");
      assert.ok(largest < 65504 / 16, "scaled gradients stay far from FP16's limit");
      return { update };
    },
    stop: () => python.stdin.end(),
  };
}
