import { z } from "zod";

/** Every limit that a run is stopped or judged by. A recording's header holds the ones that applied. */
export const thresholdsSchema = z.object({
  /** The load stops this near to the card's own shutdown temperature. */
  shutdownMarginCelsius: z.number(),
  /** The load also stops at this core temperature. */
  maxTemperatureCelsius: z.number().optional(),
  /** Sensor readings that are older than this no longer protect a card. */
  staleSeconds: z.number(),
  /** A live worker has waited this long for its card. */
  hungSeconds: z.number(),
  /** One of our own processes has been silent for this long. */
  stalledSeconds: z.number(),
  /** The most that setting one step up may take, with tuning. */
  setUpSeconds: z.number(),
  /** The most that a step is extended by, to finish each of its checks once. */
  extensionSeconds: z.number(),
  /** The most that a card waits for the others, before a step that all should begin together. */
  inStepSeconds: z.number(),
  /** A standstill of this length is a pause, and is not judged. */
  pauseSeconds: z.number(),
  /** Another process has computed on the card for this long. */
  sharedSeconds: z.number(),
  /** The share of the run that must have been undisturbed load. */
  undisturbedRatio: z.number(),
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
};
