import { sum, UsageError } from "@burnwatch/contract";
import { SetupError, UnsupportedError } from "@burnwatch/kernels";
import { mebibytes } from "@burnwatch/kernels/device/arena.ts";
import { arithmeticPeak, type Peak } from "@burnwatch/kernels/device/peaks.ts";
import type { Prepared, Setting, Workload } from "@burnwatch/kernels/workloads/workload.ts";
import { checkConvolutions } from "./checks/convolutions.ts";
import { checkOperations } from "./checks/operations.ts";
import { takeFingerprint } from "./checks/trace.ts";
import { flopsOf } from "./graph/operations.ts";
import type { Precision } from "./graph/program.ts";
import type { Program } from "./graph/tape.ts";
import { totalBytes } from "./memory.ts";
import type { Network } from "./networks.ts";
import { type Layout, layOut, prepareTrainer } from "./trainer.ts";
import { trainInTrials } from "./trials.ts";

/** For the libraries' own needs and the allocator's rounding. */
const reserveShare = 0.08;

/** Of the memory, where the driver does not say what is free. */
const likelyFreeShare = 0.6;

function parseBatch(text: string, { largestBatch }: Network): number {
  const batch = /^\d+$/.test(text.trim()) ? Number(text) : 0;
  if (batch < 1 || batch > largestBatch)
    throw new UsageError(`training takes a batch of 1 to ${largestBatch}, not "${text}"`);
  return batch;
}

/** Lays out the batch that is asked for. Throws `SetupError`, with the need and the largest batch that fits, if it does not. */
export async function fitted<Laid extends Layout>(
  setting: Setting,
  network: Network,
  layoutFor: (batch: number) => Laid,
) {
  const { device, request } = setting;
  const known = await device.freeBytes();
  const isFlexible = network.burnsIn && !request.problem;
  const free = known ?? (device.adapter.memoryBytes ?? Number.POSITIVE_INFINITY) * (isFlexible ? likelyFreeShare : 1);
  const needOf = ({ slots }: Layout) => totalBytes(slots) * (1 + reserveShare);
  const largestBuffer = ({ slots }: Layout) => Math.max(...slots.map(({ bytes }) => bytes));
  const fits = (layout: Layout) => needOf(layout) <= free && largestBuffer(layout) <= device.maxBufferBytes;
  let batch = request.problem ? parseBatch(request.problem, network) : network.usualBatch(setting);
  let layout = layoutFor(batch);
  while (!fits(layout) && isFlexible && batch > 1) {
    batch /= 2;
    layout = layoutFor(batch);
  }
  if (fits(layout)) return { ...layout, batch };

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
  // A card that is too small for the model is not at fault, and nor is its host.
  throw new (isFlexible ? UnsupportedError : SetupError)(
    `a batch of ${batch} needs ${need}; ${fitting ? `--batch ${fitting} is the largest that fits` : "no batch fits"}`,
  );
}

/** The rate at which the model's products alone would use all of the card's arithmetic. */
function peakOf({ hardware }: Setting, { operations, amount }: Program, precision: Precision): Peak {
  const { peak, peakPerClock } = arithmeticPeak(hardware, precision);
  const flopsEach = sum(operations.map(flopsOf)) / amount;
  return peak && peakPerClock ? { peak: peak / flopsEach, peakPerClock: peakPerClock / flopsEach } : {};
}

async function prepare(setting: Setting, network: Network): Promise<Prepared> {
  const { unchecked, variant } = setting.request;
  const precision = variant as Precision;
  const engine = await network.openEngine(setting, precision);
  const layout = await fitted(setting, network, (batch) => layOut(engine, network.derive(batch, precision)));
  const outcomes = unchecked
    ? []
    : await checkOperations(setting, engine, network.deriveMiniature(precision), precision);
  const trainer = await prepareTrainer(setting, layout);
  if (!unchecked) outcomes.push(...(await checkConvolutions(setting, trainer, precision)));
  return {
    ...(network.burnsIn && peakOf(setting, layout.program, precision)),
    fingerprint: network.burnsIn && !unchecked ? await takeFingerprint(setting, engine, trainer) : undefined,
    run: await trainInTrials(setting, trainer, outcomes),
    amountPerRepeat: layout.program.amount,
    problem: String(layout.batch),
    implementationVersion: engine.version,
  };
}

export const training = (name: string, title: string, network: Network): Workload => ({
  name: `train-${name}`,
  description: `Training steps of ${title}: forward, backward and ${network.optimizer}`,
  unit: network.unit,
  traits: { kind: "training" },
  variants: network.precisions,
  comparable: true,
  inStep: false,
  sweep: network.sweep.map(String),
  implementations: network.implementations,
  checkProblem: (text) => parseBatch(text, network),
  prepare: (setting) => prepare(setting, network),
});
