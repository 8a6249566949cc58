import type { CardReport, Report, Verdict } from "@burnwatch/contract";
import { formatTime, formatUtc } from "../figures.ts";
import type { Timeline } from "../timeline/timeline.ts";

/** What the report and the live page show of a run. */
export interface RunView {
  report: Report;
  /** From the run's start. */
  timeline: Timeline;
  /** All that burnwatch could have run. */
  workloads: readonly string[];
  isRunning?: boolean;
  /** There is no run, and the report is what `serve` knows. */
  isWatching?: boolean;
}

/** The card's load has not ended, so what is unchecked may still come. */
export function isUnderTest({ uuid, untested }: CardReport, { timeline, isRunning = false }: RunView): boolean {
  const reason = timeline.cards.get(uuid)?.log.stopped?.reason;
  return isRunning && (reason === "completed" || (!reason && untested.length === 0));
}

/** A card with nothing against it has earned nothing until the run ends. */
export function badgeStateOf({ verdict, findings, untested }: CardReport, { isRunning }: RunView): Verdict | "testing" {
  if (!isRunning || verdict === "fail" || untested.length > 0) return verdict;
  return findings.length > 0 ? "warn" : "testing";
}

/** A time of the run, with the clock's time to find it by in the host's logs. */
export const formatMoment = (t: number, { timeline }: RunView): string =>
  `${formatTime(t)} (${formatUtc(timeline.startedAt + Math.round(t) * 1000).slice("yyyy-mm-dd ".length)})`;
