import { workName } from "@burnwatch/contract";
import { ExporterState } from "@burnwatch/exporter";
import { makePlan } from "@burnwatch/runner";
import { recordAfter } from "../../packages/daemon/src/probing/records.ts";
import { exposition } from "../../packages/exporter/src/exposition.ts";
import { h100, type WorkloadProfile } from "../../packages/simulator/src/models.ts";
import { soundCards } from "../../packages/simulator/src/scenarios.ts";
import { simulate } from "../../packages/simulator/src/simulate.ts";
import { noJournal, trial } from "../../packages/simulator/src/trial.ts";

const plainText = "text/plain; version=0.0.4; charset=utf-8";

/** The scrapes of eight simulated H100 that loop every step of the `standard` profile. */
export async function scrapesOfSoak(durationSeconds: number, scrapeSeconds: number): Promise<string[]> {
  const plan = makePlan({ mode: "burn", cards: [], profile: "standard", durationSeconds });
  // Work that the model lacks gives the same series as any other.
  const work = plan.steps.map((step) => [workName(step), h100.work[step.workload] ?? h100.work["gemm-fp32"]]);
  const model = { ...h100, work: Object.fromEntries(work) as Record<string, WorkloadProfile> };
  const state = new ExporterState("0.0.0");
  const scrapes: Promise<string>[] = [];
  await simulate({
    scenario: (random) => soundCards(8, model, random),
    seed: 1,
    plan,
    version: state.version,
    journal: noJournal,
    judgementSeconds: scrapeSeconds,
    onEvent(event) {
      state.apply(event);
      if (event.type === "judgement") scrapes.push(exposition(state, plainText));
    },
  }).report;
  return Promise.all(scrapes);
}

/** A scrape of a daemon whose eight cards have had two good probes. Fake cards are too unsteady to give those. */
export async function scrapeOfProbes(): Promise<string> {
  const { report } = await trial((random) => soundCards(8, h100, random), 1);
  const record = recordAfter(recordAfter(undefined, "ok", report, 0), "ok", report, 3600);
  const state = new ExporterState("0.0.0");
  const cards = report.cards.map((identity) => ({ identity, state: "up" as const, sources: [], readings: {} }));
  state.sensed({ sources: [], cards, host: {} });
  const probes = { everySeconds: 3600, statusOf: () => ({ running: false, skips: {}, record }) };
  state.daemon = { driver: "held", runs: () => [], probes };
  return exposition(state, plainText);
}
