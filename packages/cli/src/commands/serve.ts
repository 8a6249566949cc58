import type { SensorSnapshot } from "@burnwatch/contract";
import { ExporterState, health } from "@burnwatch/exporter";
import type { Logger } from "pino";
import { exitStatus } from "../exit-status.ts";
import { interrupted } from "../interruption.ts";
import { listen } from "../listening.ts";
import { createLog } from "../log.ts";
import { version } from "../places.ts";
import { withSensors } from "../sensing.ts";
import type { Configuration } from "../settings/resolve.ts";

/** Publishes the sensors until it is stopped. */
export async function serve(configuration: Configuration, interruption: AbortSignal): Promise<number> {
  process.exitCode = exitStatus.ok;
  const log = createLog(configuration.settings["log-level"]);
  const state = new ExporterState(version, configuration.settings["expect-gpus"]);
  const logChanges = changeLogger(log);
  function onSnapshot(snapshot: SensorSnapshot): void {
    state.sensed(snapshot);
    logChanges(health(state).problems);
  }
  await withSensors(configuration, { pace: "idle", onSnapshot }, async () => {
    const server = await listen(state, configuration, (message) => log.error(message));
    log.info(`Serving metrics at ${server.url}/metrics and live charts at ${server.url}/`);
    await interrupted(interruption);
    server.close();
  });
  return exitStatus.ok;
}

/** Logs a problem when it begins and when it ends, and not in between. */
function changeLogger(log: Logger): (problems: string[]) => void {
  let before: string[] = [];
  return (problems) => {
    for (const problem of problems) if (!before.includes(problem)) log.warn(problem);
    for (const problem of before) if (!problems.includes(problem)) log.info(`No longer so: ${problem}`);
    before = problems;
  };
}
