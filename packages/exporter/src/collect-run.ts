import {
  type Card,
  causesByKind,
  type Finding,
  findingKinds,
  implementationMajorOf,
  type Result,
  runMetrics,
  sum,
  throughputMetrics,
  verdicts,
  workloadMetrics,
} from "@burnwatch/contract";
import { cardLabels, type Scrape } from "./scrape.ts";
import { now, type RunState, type Tally, workKey } from "./state.ts";

/** A card that has sent nothing for this long has no current rate. */
const rateLifeSeconds = 5;

const timestamp = (run: RunState, t: number) => Date.parse(run.header.startedAt) / 1000 + t;

/** Adds a run's progress, and each card's work, findings and verdict. */
export function collectRun(scrape: Scrape, run: RunState): void {
  const { mode, durationSeconds, cards } = run.header.plan;
  scrape.add(runMetrics.active, !run.ended, { mode });
  scrape.add(runMetrics.start, timestamp(run, 0));
  if (run.ended) scrape.add(runMetrics.end, timestamp(run, run.elapsedSeconds));
  if (durationSeconds !== null) {
    scrape.add(runMetrics.duration, durationSeconds);
    scrape.add(runMetrics.progress, Math.min(1, run.elapsedSeconds / durationSeconds));
  }
  scrape.addStates(runMetrics.verdict, verdicts, run.report?.verdict ?? "untested");
  for (const card of cards) collectCardInRun(scrape.labelled(cardLabels(card)), run, card);
}

function collectCardInRun(scrape: Scrape, run: RunState, { uuid }: Card): void {
  const judged = run.report?.cards.find((card) => card.uuid === uuid);
  scrape.addStates(runMetrics.cardVerdict, verdicts, judged?.verdict ?? "untested");
  collectFindings(scrape, judged?.findings ?? []);

  const tallies = [...run.tallies.values()].filter((tally) => tally.uuid === uuid);
  collectPlannedErrors(scrape, run, tallies);
  for (const tally of tallies) {
    const result = judged?.results.find((each) => workKey(uuid, each) === workKey(uuid, tally.work));
    collectWork(scrape, run, tally, result);
  }
}

function collectFindings(scrape: Scrape, findings: Finding[]): void {
  for (const kind of findingKinds) {
    for (const cause of causesByKind[kind] ?? [undefined]) {
      const found = findings.some((each) => each.kind === kind && each.cause === cause);
      scrape.add(runMetrics.finding, found, { kind, cause: cause ?? "" });
    }
  }
}

/**
 * A work's own series begin when the card has chosen its problem, which can be moments before the first error.
 * These have only labels that the plan gives, so they are scraped at 0 first, and `increase()` sees that error.
 */
function collectPlannedErrors(scrape: Scrape, run: RunState, tallies: Tally[]): void {
  const { steps, mode } = run.header.plan;
  const distinctSteps = new Map(steps.map((step) => [`${step.workload} ${step.variant}`, step]));
  for (const { workload, variant } of distinctSteps.values()) {
    const ofStep = tallies.filter(({ work }) => work.workload === workload && work.variant === variant);
    scrape.add(runMetrics.errors, sum(ofStep.map(({ errors }) => errors)), { workload, variant, mode });
  }
}

function collectWork(card: Scrape, run: RunState, tally: Tally, result?: Result): void {
  const { sustained, references = {} } = result ?? {};
  const { workload, variant, problem, implementation, unit, peak } = tally.work;
  const scrape = card.labelled({ workload, variant, problem, implementation, mode: run.header.plan.mode });
  const throughput = throughputMetrics[unit];
  const running = run.running.get(tally.uuid) === tally;
  scrape.add(workloadMetrics.running, running);
  scrape.add(workloadMetrics.seconds, tally.seconds);
  scrape.add(workloadMetrics.checks, tally.checks);
  scrape.add(workloadMetrics.errors, tally.errors);
  scrape.add(workloadMetrics.memory, tally.work.memoryBytes);
  scrape.add(throughput.total, tally.amount);
  scrape.add(throughput.peak, peak);
  if (running) scrape.add(throughput.rate, currentRate(tally));
  if (sustained !== undefined && tally.measuredAt !== undefined) {
    scrape.add(throughput.sustained, sustained);
    scrape.add(workloadMetrics.sustainedAt, timestamp(run, tally.measuredAt));
    scrape.add(workloadMetrics.sustainedClock, result?.clockHertz);
    scrape.add(workloadMetrics.sustainedPower, result?.powerWatts);
    if (result?.speed === "steady") collectComparable(scrape, result);
    for (const [reference, rate] of Object.entries(references)) {
      scrape.add(workloadMetrics.referenceRatio, sustained / rate, { reference });
    }
  }
}

/** Rate and clock come again with the labels of like cards, since joining those on is slow in a large fleet. */
function collectComparable(scrape: Scrape, result: Result): void {
  const likeness = {
    implementation_major: implementationMajorOf(result) ?? "",
    default_power_limit: String(result.defaultPowerLimitWatts ?? ""),
  };
  scrape.add(workloadMetrics.comparable, 1, likeness);
  scrape.add(workloadMetrics.comparableRate, result.sustained, likeness);
  scrape.add(workloadMetrics.comparableClock, result.clockHertz, likeness);
}

function currentRate({ recent, sampledAt }: Tally): number | undefined {
  const seconds = sum(recent.map((sample) => sample.seconds));
  // A large problem on a slow card gives long samples, and then the next one is not late so soon.
  if (seconds === 0 || now() - sampledAt > rateLifeSeconds + seconds) return undefined;
  return sum(recent.map((sample) => sample.amount)) / seconds;
}
