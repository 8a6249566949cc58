// What the simulated week needs of the packages, in one bundle.
export { ExporterState, startServer } from "../../packages/exporter/src/index.ts";
export { makePlan, replayRecording } from "../../packages/runner/src/index.ts";
export { RunFiles } from "../../packages/runner/src/recording/run-files.ts";
export { h100 } from "../../packages/runner/src/simulation/models.ts";
export { soundCards, withFault } from "../../packages/runner/src/simulation/scenarios.ts";
export { simulate } from "../../packages/runner/src/simulation/simulate.ts";
