import { join } from "node:path";
import { defaultThresholds, type SensorSnapshot } from "@burnwatch/contract";
import { runsIn } from "@burnwatch/daemon/host";
import type { Prober, ProberOptions } from "@burnwatch/daemon/probing";
import { CardUsers } from "@burnwatch/daemon/users";
import { HostWatch, Ledger } from "@burnwatch/daemon/watch";
import { type DaemonState, ExporterState, health, hostVerdict } from "@burnwatch/exporter";
import type { Logger } from "pino";
import { type Announcement, announce, listenBesideRuns, trustedGroupOf } from "../daemon-on-host.ts";
import { DriverHold } from "../driver-hold.ts";
import { exitStatus } from "../exit.ts";
import { readExpectations } from "../expecting.ts";
import { interrupted } from "../interruption.ts";
import { listen } from "../listening.ts";
import { createLog } from "../log.ts";
import { stateDirectory, version, workerEntry } from "../places.ts";
import { openRuntime, openRuntimeIfPossible } from "../runtime.ts";
import { type Sensors, withSensors } from "../sensing.ts";
import type { Configuration } from "../settings/resolve.ts";

/** Publishes and judges the sensors and the host's runs, and probes if asked to, until it is stopped. */
export async function serve(configuration: Configuration, interruption: AbortSignal): Promise<number> {
  process.exitCode = exitStatus.ok;
  const { settings } = configuration;
  const log = createLog(settings["log-level"]);
  const runtime = openRuntimeIfPossible(configuration, "read", (reason) =>
    log.warn(`${reason} Runs on this host are not published.`),
  );
  const users = new CardUsers(log, settings["pod-resources"]);
  const daemon: DaemonState = { driver: "held", users, runs: runsIn(runtime, trustedGroupOf(configuration)) };
  const hold = new DriverHold(daemon, log);
  const expectations = await readExpectations(configuration);
  const limits = { thresholds: { ...defaultThresholds, ...settings.threshold }, expectations };
  const ledger = new Ledger({ directory: join(stateDirectory(), "failures"), log });
  const probeOf = (uuid: string) => daemon.probes?.statusOf(uuid).record;
  const watch = new HostWatch({ limits, ledger, runs: daemon.runs, probeOf, log });
  const state = new ExporterState(version, settings["expect-gpus"] ?? expectations?.count);
  state.daemon = daemon;
  state.watch = watch;
  state.limits = limits;
  const startProber = await prepareProbes(configuration, {
    limits,
    log,
    cardOf: (card) => state.cardOf(card),
    onReport: (report) => watch.probed(report),
  });

  const logChanges = changeLogger(log);
  let prober: Prober | undefined;
  let announcement: Announcement | undefined;
  function onSnapshot(snapshot: SensorSnapshot): void {
    hold.sensed();
    state.sensed(snapshot);
    prober?.sensed(snapshot);
    void users.sensed(snapshot);
    logChanges(health(state).problems);
    announcement?.update(hostVerdict(state));
  }

  await withSensors(configuration, { pace: "idle", onSnapshot }, async (sensors) => {
    prober = startProber?.(sensors);
    daemon.probes = prober;
    hold.begin({ sensors, prober });
    announcement = runtime && announce(runtime, settings.listen.port, log);
    try {
      const server = await listenBesideRuns(runtime, () =>
        listen(state, configuration, (message) => log.error(message)),
      );
      log.info(`Serving metrics at ${server.url}/metrics and live charts at ${server.url}/`);
      await interrupted(interruption);
      server.close();
    } finally {
      announcement?.withdraw();
      announcement = undefined;
      await prober?.pause();
      await ledger.saved;
    }
  });
  return exitStatus.ok;
}

/** Undefined unless probes are asked for. They need the locks, so a runtime directory that fails is an error. */
async function prepareProbes(
  configuration: Configuration,
  options: Pick<ProberOptions, "limits" | "log" | "cardOf" | "onReport">,
) {
  const { log } = options;
  const { "probe-every": everySeconds, "probe-veto": vetoProgram } = configuration.settings;
  if (vetoProgram && !everySeconds) log.warn("--probe-veto has no effect: there are no probes without --probe-every.");
  if (!everySeconds) return undefined;
  const runtime = openRuntime(configuration, "write");
  const { Prober } = await import("@burnwatch/daemon/probing");
  const places = { runtime, workerEntry, stateDirectory: join(stateDirectory(), "probes") };
  return ({ setPace }: Sensors) => new Prober({ ...places, ...options, everySeconds, vetoProgram, version, setPace });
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
