import { defaultThresholds, hostName } from "@burnwatch/contract";
import { verdictsOfDaemons } from "@burnwatch/daemon/host";
import { formatReport } from "@burnwatch/report";
import { checkHost } from "@burnwatch/verdict";
import { trustedGroupOf } from "../daemon-on-host.ts";
import { exitStatus, statusOf } from "../exit.ts";
import { readExpectations } from "../expecting.ts";
import { interrupted } from "../interruption.ts";
import { print, printJson, tell, useColor } from "../output.ts";
import { version } from "../places.ts";
import { openRuntimeIfPossible } from "../runtime.ts";
import { withSensors } from "../sensing.ts";
import type { Configuration } from "../settings/resolve.ts";

/** Gives each card's checklist with no load, from the sensors and from what the host's daemon knows. */
export async function check(configuration: Configuration, interruption: AbortSignal): Promise<number> {
  const { settings } = configuration;
  const startedAt = new Date().toISOString();
  const expectations = await readExpectations(configuration);
  const trustedGroup = trustedGroupOf(configuration);
  const runtime = openRuntimeIfPossible(configuration, "read", tell);
  const snapshot = await withSensors(configuration, { pace: "idle" }, (sensors) =>
    Promise.race([sensors.first, interrupted(interruption)]),
  );
  if (!snapshot) return exitStatus.untested;

  const checked = checkHost(snapshot, {
    thresholds: { ...defaultThresholds, ...settings.threshold },
    expectations,
    expectGpus: settings["expect-gpus"],
    daemons: runtime ? verdictsOfDaemons(runtime, trustedGroup) : [],
  });
  // With no mode and no length it is no run's report, and `compare` cannot take it for one.
  const result = { format: 1 as const, version, startedAt, host: { hostname: hostName() }, ...checked };
  const look = { color: useColor(), columns: process.stdout.columns || undefined };
  if (settings.json) printJson(result);
  else print(formatReport({ ...result, mode: "burn", seconds: 0 }, look));
  return statusOf(checked.verdict, settings["fail-on"]);
}
