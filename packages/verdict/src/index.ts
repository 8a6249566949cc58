export * from "./alerts.ts";
export { checkHost } from "./check.ts";
export { factsOf } from "./facts/format-1.ts";
export { JobTally } from "./facts/job-tally.ts";
export { Neighbours, processesOn, settlingSeconds } from "./facts/neighbours.ts";
export { RunTally } from "./facts/run-tally.ts";
export { SensorWindow } from "./facts/sensor-window.ts";
export { detailSeconds, Summarizer } from "./facts/summarizer.ts";
export {
  expectedIn,
  factsForClearing,
  isAsSearching,
  type Search,
  searchDoneBy,
  searchOf,
  wasReset,
} from "./fleet/clearing.ts";
export { type HostRate, hostReference, latestHostRates } from "./fleet/host-rates.ts";
export { FleetMedians, isDataCentreCard } from "./fleet/medians.ts";
export { latestCards, newestFirst, recommend } from "./fleet/recommend.ts";
export { judge, judgeSensors } from "./judge.ts";
export { describeLocation } from "./location.ts";
export { missingGpus } from "./missing-gpus.ts";
export { Readings } from "./readings.ts";
export { ruleOf, rules } from "./rules/index.ts";
export { loweredRatio, type Rule } from "./rules/rule.ts";
export { lostToSensors, safetyMargin } from "./safety.ts";
export { fastestFirst, historyDepth } from "./speed/compare.ts";
