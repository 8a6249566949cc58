import { z } from "zod";

const seconds = z.number().positive();
const ratio = z.number().positive().max(1);

/** Every limit that a run is stopped or judged by. A recording's header holds the ones that applied. */
export const thresholdsSchema = z.object({
  shutdownMarginCelsius: z
    .number()
    .positive()
    .describe("How near to the card's own shutdown temperature the load stops"),
  maxTemperatureCelsius: z.number().optional().describe("A core temperature at which the load also stops"),
  staleSeconds: seconds.describe(
    "The age at which readings are too old to judge by. The load pauses at 0.3 of it, and ends at 6 times it",
  ),
  hungSeconds: seconds.describe("How long a live worker may wait for a kernel"),
  stalledSeconds: seconds.describe("How long one of burnwatch's own processes may be silent"),
  setUpSeconds: seconds.describe("How long setting one step up may take, with tuning"),
  extensionSeconds: seconds.describe("How much a step may be extended, to finish each of its checks once"),
  inStepSeconds: seconds.describe("How long a card waits for the others, before a step that all begin together"),
  pauseSeconds: seconds.describe("A standstill of this length is a pause, and is neither counted nor judged"),
  sharedSeconds: seconds.describe("How long another process may compute on the card before it counts as shared"),
  undisturbedRatio: ratio.describe("The share of the run for which the card must be loaded and have no other user"),
  speedSeconds: seconds.describe("The least undisturbed load after warm-up on which speed is judged"),
  unsteadyRatio: ratio.describe("A rate whose quartiles lie further apart than this is unsteady"),
  slowWarnRatio: ratio.describe("The loss against a reference that warns"),
  slowFailRatio: ratio.describe("The loss against a reference that fails"),
  cappedWarnRatio: ratio.describe("The loss that warns, where it is all clock at an equal power cap"),
  cappedFailRatio: ratio.describe("The loss that fails, where it is all clock at an equal power cap"),
  slowSpellRatio: ratio.describe("The loss against a card's usual rate that counts, where its clock explains the loss"),
  slowSpellSeconds: seconds.describe("The total time of slow spells that warns"),
  throttleSeconds: seconds.describe("How long throttling must last to warn"),
  throttleWarnRatio: ratio.describe("The share of the load for which throttling must also last to warn"),
  throttleFailRatio: ratio.describe("Throttling fails once it has cost this share of the run's work"),
  heldClockRatio: ratio.describe("An unthrottled clock under this share of its highest counts as held down"),
  linkSeconds: seconds.describe("How long PCIe may stay below what it can do under load"),
  slowLinkRatio: ratio.describe("The loss that warns, for a link between two cards or nodes against its reference"),
});
export type Thresholds = z.infer<typeof thresholdsSchema>;

export const defaultThresholds: Thresholds = {
  // Healthy AMD cards hold their hotspot 5 degrees under shutdown.
  shutdownMarginCelsius: 2,
  staleSeconds: 10,
  hungSeconds: 30,
  stalledSeconds: 30,
  setUpSeconds: 180,
  extensionSeconds: 30,
  inStepSeconds: 60,
  pauseSeconds: 5,
  // The list of processes is read once a second, and one read proves little.
  sharedSeconds: 2,
  undisturbedRatio: 0.5,
  speedSeconds: 4,
  unsteadyRatio: 0.1,
  slowWarnRatio: 0.05,
  slowFailRatio: 0.1,
  // Healthy chips need different power for the same clock: they differ by 8% on average, and by up to 22%.
  cappedWarnRatio: 0.08,
  cappedFailRatio: 0.25,
  // Far more than a sound card loses between cold and hot.
  slowSpellRatio: 0.25,
  slowSpellSeconds: 30,
  throttleSeconds: 3,
  throttleWarnRatio: 0.01,
  throttleFailRatio: 0.1,
  // Healthy GeForce cards boost to about 0.8 of the highest clock that they name.
  heldClockRatio: 0.7,
  linkSeconds: 5,
  // One NVLink bridge missing out of three costs a third.
  slowLinkRatio: 0.25,
};
