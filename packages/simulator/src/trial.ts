// One simulated run, in memory. bench/verdicts.ts makes thousands.
import type { CardReport, RecordedEvent, Report, ScenarioName, Step, Thresholds } from "@burnwatch/contract";
import type { Journal } from "@burnwatch/runner";
import { makePlan } from "@burnwatch/runner";
import type { Scenario } from "./scenarios.ts";
import { type SimulationOptions, simulate } from "./simulate.ts";

/** A card's findings in short, such as `slow/heat thermal-throttle/heat`. */
export const findingsOf = ({ findings }: CardReport): string =>
  findings.map(({ kind, cause }) => (cause ? `${kind}/${cause}` : kind)).join(" ");

/** What each scenario must give, by card. Every other card must have no finding. */
export const expectedFindings: Record<ScenarioName, Record<number, string>> = {
  healthy: {},
  "power-capped": {},
  training: {},
  "slow-card": { 3: "slow/unexplained" },
  thermal: { 0: "slow/heat thermal-throttle/heat" },
  "power-limited": { 2: "slow/power-limit restricted" },
  "wrong-results": { 1: "wrong-results" },
  "bad-sm": { 2: "wrong-results" },
  "lost-card": { 2: "lost" },
  "shared-card": { 1: "shared" },
  "slow-link": { 2: "link-degraded" },
  fleet: {
    2: "slow/power-limit restricted",
    3: "slow/unexplained",
    4: "shared",
    5: "wrong-results",
    6: "lost",
    7: "slow/heat thermal-throttle/heat",
  },
};

export const noJournal: Journal = { record() {}, withNotes: (report) => report, close: async (report) => report };

interface TrialOptions extends Pick<SimulationOptions, "tickSeconds"> {
  durationSeconds?: number;
  /** Without this, the run is judged only when a card errs or stops. */
  judgementSeconds?: number;
  thresholds?: Partial<Thresholds>;
  /** In place of the default profile's. */
  steps?: Step[];
}

export interface Trial {
  report: Report;
  events: RecordedEvent[];
  /** By card, when it first had a finding, to the next judgement. That includes a finding that it has since lost. */
  firstFoundAt: Map<number, number>;
}

/** A run of over a minute is sampled once a second, unless `tickSeconds` is given. */
export async function trial(scenario: Scenario, seed: number, options: TrialOptions = {}): Promise<Trial> {
  const { durationSeconds = 60, judgementSeconds = Number.POSITIVE_INFINITY, thresholds, steps } = options;
  const { tickSeconds = durationSeconds > 60 ? 1 : undefined } = options;
  const plan = makePlan({ mode: "burn", cards: [], durationSeconds });
  const events: RecordedEvent[] = [];
  const firstFoundAt = new Map<number, number>();
  const { report } = simulate({
    scenario,
    seed,
    thresholds,
    plan: { ...plan, steps: steps ?? plan.steps },
    version: "1.2.3",
    journal: noJournal,
    judgementSeconds,
    tickSeconds,
    onEvent(event) {
      if (event.type !== "judgement") return void events.push(event);
      for (const { gpu, findings } of event.report.cards) {
        if (findings.length > 0 && !firstFoundAt.has(gpu)) firstFoundAt.set(gpu, event.t);
      }
    },
  });
  return { report: await report, events, firstFoundAt };
}
