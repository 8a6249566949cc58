export * from "./api.ts";
export { survey } from "./backends/backends.ts";
export { workerEnvironment } from "./backends/environment.ts";
export { cacheChoices } from "./device/tuning.ts";
export { openDeviceContext } from "./device-context.ts";
export { allReduceSizes, meetingId } from "./ranks/all-reduce.ts";
export { checkRequest, workloads } from "./workloads/registry.ts";
