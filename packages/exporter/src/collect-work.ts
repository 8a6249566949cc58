import {
  type MetricDefinition,
  type Mode,
  runMetrics,
  type SlowLimits,
  type Sustained,
  throughputMetrics,
  type WorkProgress,
  type WorkStatus,
  workloadMetrics,
} from "@burnwatch/contract";
import type { Scrape } from "./scrape.ts";

export function labelledWork(card: Scrape, { work }: WorkStatus, mode: Mode): Scrape {
  const { workload, variant, problem, implementation } = work;
  return card.labelled({ workload, variant, problem, implementation, mode });
}

export function collectReferenceRatios(
  scrape: Scrape,
  metric: MetricDefinition,
  { rate, references }: Sustained,
): void {
  for (const [reference, expected] of Object.entries(references)) scrape.add(metric, rate / expected, { reference });
}

/** Adds what runs and probes alike publish of a work. */
export function collectWork(scrape: Scrape, { work, sustained }: WorkStatus): void {
  const throughput = throughputMetrics[work.unit];
  scrape.add(throughput.peak, work.peak);
  scrape.add(workloadMetrics.memory, work.memoryBytes);
  if (!sustained) return;
  scrape.add(throughput.sustained, sustained.rate);
  scrape.add(workloadMetrics.sustainedAt, sustained.at);
  scrape.add(workloadMetrics.sustainedClock, sustained.clockHertz);
  scrape.add(workloadMetrics.sustainedPower, sustained.powerWatts);
  collectReferenceRatios(scrape, workloadMetrics.referenceRatio, sustained);
}

export function collectComparable(scrape: Scrape, { sustained }: WorkStatus): void {
  const likeness = sustained?.likeness;
  if (!likeness) return;
  // Rate and clock come again with the labels of model and settings, since joining those on is slow in a large fleet.
  scrape.add(workloadMetrics.comparable, 1, likeness);
  scrape.add(workloadMetrics.comparableRate, sustained.overall ?? sustained.rate, likeness);
  scrape.add(workloadMetrics.comparableClock, sustained.clockHertz, likeness);
  scrape.add(workloadMetrics.comparableCap, sustained.powerCapWatts, likeness);
}

export function collectSlowLimits(card: Scrape, limits: SlowLimits | undefined, mode: Mode): void {
  for (const [verdict, byLoss] of Object.entries(limits ?? {})) {
    card.labelled({ mode, verdict }).addEach(runMetrics.slowLimit, byLoss);
  }
}

export function collectProgress(scrape: Scrape, progress: WorkProgress): void {
  const throughput = throughputMetrics[progress.work.unit];
  scrape.add(workloadMetrics.running, progress.running);
  scrape.add(workloadMetrics.seconds, progress.seconds);
  scrape.add(workloadMetrics.checks, progress.checks);
  scrape.add(workloadMetrics.errors, progress.errors);
  scrape.add(throughput.total, progress.amount);
  scrape.add(throughput.rate, progress.rate);
  collectWork(scrape, progress);
}
