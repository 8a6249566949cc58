import { UsageError } from "@burnwatch/contract";
import { SetupError } from "@burnwatch/kernels";
import { mebibytes } from "@burnwatch/kernels/device/arena.ts";
import type { Prepared, Setting, Workload } from "@burnwatch/kernels/workloads/workload.ts";
import { checkConvolutions } from "./checks/convolutions.ts";
import { checkOperations } from "./checks/operations.ts";
import type { Layer } from "./graph/layers.ts";
import { deriveProgram, type Precision, precisions } from "./graph/program.ts";
import { totalBytes } from "./memory.ts";
import type { Engine } from "./tasks.ts";
import { type Layout, layOut, prepareTrainer } from "./trainer.ts";
import { trainInTrials } from "./trials.ts";

/** Keeps every tensor under 2^31 elements, which is cuDNN's limit. */
const largestBatch = 512;

/** For the libraries' own needs and the allocator's rounding. */
const reserveShare = 0.08;

function parseBatch(text: string): number {
  const batch = /^\d+$/.test(text.trim()) ? Number(text) : 0;
  if (batch < 1 || batch > largestBatch)
    throw new UsageError(`training takes a batch of 1 to ${largestBatch}, not "${text}"`);
  return batch;
}

export const batchOf = ({ device, request }: Setting) =>
  request.problem ? parseBatch(request.problem) : { gpu: 32, cpu: 8, software: 1 }[device.adapter.kind];

/** The backends' engines are loaded on demand, since CUDA's touches native code. */
export async function openEngine(setting: Setting, precision: Precision): Promise<Engine> {
  const { backend } = setting.device.adapter;
  if (backend === "cuda") return (await import("./engines/cuda.ts")).cudaEngine(setting, precision);
  if (backend === "webgpu") return (await import("./engines/webgpu.ts")).webGpuEngine(setting, precision);
  return (await import("./engines/cpu.ts")).cpuEngine(setting, precision);
}

/** Throws `SetupError`, with the need and the largest batch that fits, if this one does not. */
export async function fitted<Laid extends Layout>(
  { device }: Setting,
  batch: number,
  layoutFor: (batch: number) => Laid,
) {
  const free = (await device.freeBytes()) ?? device.adapter.memoryBytes ?? Number.POSITIVE_INFINITY;
  const needOf = ({ slots }: Layout) => totalBytes(slots) * (1 + reserveShare);
  const largestBuffer = ({ slots }: Layout) => Math.max(...slots.map(({ bytes }) => bytes));
  const fits = (layout: Layout) => needOf(layout) <= free && largestBuffer(layout) <= device.maxBufferBytes;
  const layout = layoutFor(batch);
  if (fits(layout)) return layout;

  let [fitting, tooLarge] = [0, batch];
  while (tooLarge - fitting > 1) {
    const middle = (fitting + tooLarge) >> 1;
    if (fits(layoutFor(middle))) fitting = middle;
    else tooLarge = middle;
  }
  const need =
    needOf(layout) > free
      ? `${mebibytes(needOf(layout))} of memory, and ${mebibytes(free)} is free`
      : `a buffer of ${mebibytes(largestBuffer(layout))}, which is more than ${device.adapter.backend} allows here`;
  throw new SetupError(
    `a batch of ${batch} needs ${need}; ${fitting ? `--batch ${fitting} is the largest that fits` : "no batch fits"}`,
  );
}

async function prepare(setting: Setting, model: Layer): Promise<Prepared> {
  const { request } = setting;
  const precision = request.variant as Precision;
  const batch = batchOf(setting);
  const engine = await openEngine(setting, precision);
  const layout = await fitted(setting, batch, (size) =>
    layOut(engine, deriveProgram({ model, batch: size, precision })),
  );
  const outcomes = request.unchecked ? [] : await checkOperations(setting, engine, precision);
  const trainer = await prepareTrainer(setting, layout);
  if (!request.unchecked) outcomes.push(...(await checkConvolutions(setting, trainer, precision)));
  const run = await trainInTrials(setting, trainer, batch, outcomes);
  return { run, amountPerRepeat: batch, problem: String(batch), implementationVersion: engine.version };
}

export const training = (name: string, title: string, model: () => Layer): Workload => ({
  name: `train-${name}`,
  description: `Training steps of ${title}: forward, backward and SGD with momentum`,
  unit: "image/s",
  traits: { kind: "training" },
  variants: precisions,
  comparable: true,
  inStep: false,
  sweep: [4, 8, 16, 32, 64, 128].map(String),
  implementations: ["cudnn", "wgsl", "blas", "js"],
  checkProblem: parseBatch,
  prepare: (setting) => prepare(setting, model()),
});
