import { join } from "node:path";
import type { SensorSnapshot, StreamEvent } from "@burnwatch/contract";
import { openNodeNetwork, type Run, startRun } from "@burnwatch/runner";
import { readHostInventory } from "@burnwatch/sensors";
import { readBaseline } from "../baseline-file.ts";
import { chooseCards, findCards, leftOutOf } from "../cards.ts";
import { exitStatus } from "../exit.ts";
import { readExpectations } from "../expecting.ts";
import { FaultRecords } from "../fault-records.ts";
import { interrupted } from "../interruption.ts";
import { tell } from "../output.ts";
import { newRunDirectory, samplerEntry, stateDirectory, version, workerEntry } from "../places.ts";
import { planFor, planWithCards, rendezvousOf } from "../planning.ts";
import { saveReportFiles } from "../report-files.ts";
import { RunDisplay } from "../run-display.ts";
import { RunOnHost } from "../run-on-host.ts";
import { withSensors } from "../sensing.ts";
import type { Configuration } from "../settings/resolve.ts";

/** `run` and `bench`: loads the cards, serves metrics meanwhile, and prints the report. */
export async function run(
  mode: "burn" | "bench",
  configuration: Configuration,
  interruption: AbortSignal,
): Promise<number> {
  const { settings } = configuration;
  const plan = planFor(mode, configuration);
  const rendezvous = rendezvousOf(plan, configuration);
  const baseline = await readBaseline(configuration);
  const expectations = await readExpectations(configuration);
  const runDirectory = settings.out ?? newRunDirectory();
  let listener: (snapshot: SensorSnapshot) => void = () => {};
  let latest: SensorSnapshot | undefined;
  function onSnapshot(snapshot: SensorSnapshot): void {
    latest = snapshot;
    listener(snapshot);
  }

  const host = new RunOnHost(configuration);
  return withSensors(configuration, { pace: "load", onSnapshot }, async (sensors) => {
    const finding = findCards(configuration, sensors.first, { forRun: true });
    // The HTTP server loads while the drivers are being asked.
    const metrics = await (await import("../run-metrics.ts")).serveRunMetrics(configuration, runDirectory, host);
    const found = await Promise.race([finding, interrupted(interruption)]);
    if (!found) {
      tell("Stopped before any card was loaded.");
      return exitStatus.untested;
    }

    const cards = chooseCards(found, configuration);
    const chosen = cards.map(({ card }) => card);
    const refusals = await host.claim(chosen);
    const display = new RunDisplay(settings);
    const records = new FaultRecords(runDirectory, settings.sysfs);
    const running: Run = startRun({
      plan: await planWithCards(plan, chosen, configuration, rendezvous?.partners),
      network: rendezvous && (await openNodeNetwork(rendezvous)),
      cards,
      refusals,
      discovered: found.cards,
      leftOut: leftOutOf(found, configuration),
      problems: found.problems,
      workerEntry,
      version,
      runDirectory,
      needsDirectory: settings.out !== undefined,
      cacheDirectory: join(stateDirectory(), "tuning"),
      historyDirectory: settings.history ? join(stateDirectory(), "history") : undefined,
      orderDirectory: join(stateDirectory(), "order"),
      baseline,
      expectations,
      thresholds: settings.threshold,
      force: settings.force ?? false,
      maxTemperatureCelsius: settings["max-temp"],
      firstSnapshot: latest ?? found.snapshot,
      readInventory: () => readHostInventory(samplerEntry),
      onEvent(event: StreamEvent) {
        if (event.type === "header" && cards.length > 0) tell(metrics.notice);
        metrics.state.apply(event);
        if (event.type === "judgement") host.publish(metrics.status());
        if (event.type === "judgement") records.judged(event.report);
        display.onEvent(event);
      },
    });
    listener = running.sensed;
    void interrupted(interruption).then(running.stop);
    const report = await running.report;
    host.finish();
    const status = await display.finish(report, runDirectory);
    await saveReportFiles(runDirectory, report, metrics.state.history.whole, settings);

    listener = (snapshot) => metrics.state.sensed(snapshot);
    sensors.setPace("idle");
    await Promise.all([records.close(report), metrics.linger(interruption)]);
    return status;
  }).finally(() => host.finish());
}
