export { workloads } from "@burnwatch/kernels";
export { type DiscoveryOptions, discover } from "./discovery/discover.ts";
export type { Discovery, FoundCard } from "./discovery/found-card.ts";
export { selectCards } from "./discovery/select-cards.ts";
export { makePlan, type PlanOptions } from "./make-plan.ts";
export { numberCards } from "./number-cards.ts";
export { replayRecording } from "./replay.ts";
export { type Run, type RunOptions, startRun } from "./run/start-run.ts";
export { expandWorkName } from "./work-names.ts";
