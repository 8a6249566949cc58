// How findings become alerts: which of them wait, which stand until they are cleared, and which one pages.
import {
  type CardReport,
  type CardStatus,
  type FindingStatus,
  hasPassed,
  type Report,
  type SlowLimits,
  type Thresholds,
  workName,
} from "@burnwatch/contract";
import { isAsSearching, type Search, searchDoneBy, searchOf } from "./fleet/clearing.ts";
import { gpusExpected } from "./missing-gpus.ts";
import { Readings } from "./readings.ts";
import { ruleOf } from "./rules/index.ts";
import type { Rule } from "./rules/rule.ts";

/** A fault's signs come from several sources, and its cause may be the last to be read. */
const symptomSeconds = 30;
/** A finished run's warnings alert for this long. */
export const warningSeconds = 3600;
/** A busy card is not probed, so its last probe may be from before a repair. */
export const probeWarningSeconds = 86_400;

/** The alerts that a host raises for what became of a run or a probe, and not for a rule. */
export const outcomeAlerts = {
  runFailed: "RunFailed",
  failed: "BurnInFailed",
  untested: "BurnInUntested",
  probeFailed: "ProbeFailed",
} as const;

export const pendingOf = ({ pendingSeconds, isSymptom }: Rule): number =>
  pendingSeconds ?? (isSymptom ? symptomSeconds : 0);

/** The alert of a finding. One whose rule is unknown here still has an alert that Prometheus knows. */
export function alertOf(finding: FindingStatus): string {
  return finding.rule === outcomeAlerts.runFailed ? finding.rule : (ruleOf(finding)?.name ?? outcomeAlerts.failed);
}

/** A failure that has happened for good, so that nothing later in its run takes it back. */
export function isEvent(finding: FindingStatus): boolean {
  const rule = ruleOf(finding);
  return finding.severity === "fail" && rule?.standsUntil !== undefined && rule.pendingSeconds === undefined;
}

/** The failure of a card that pages: the first, but a symptom that is still pending gives way to its cause. */
export function pagingFailure<Failure extends FindingStatus & { since: number }>(failures: Failure[]) {
  const turnOf = (failure: Failure) => {
    const rule = ruleOf(failure);
    return failure.since + (rule?.isSymptom ? pendingOf(rule) : 0);
  };
  return failures.toSorted((first, second) => turnOf(first) - turnOf(second))[0];
}

/** Whether a finished run clears a failure, which was met by this search. */
export const clears = (later: Pick<CardStatus, "done" | "findings">, { kind }: FindingStatus, search?: Search) =>
  later.done !== undefined &&
  (search === undefined || isAsSearching(later.done, search)) &&
  later.findings.every((each) => each.kind !== kind);

/** What it takes to clear the card's failures in this run, and what the run has done to clear earlier ones. */
export function searchesOn(report: Report, card: CardReport): Pick<CardStatus, "search" | "done"> {
  return { search: searchOf(report, card), done: hasPassed(card) ? searchDoneBy(card) : undefined };
}

/** The same for a failure that is no one card's, which takes as many cards and the same work between them. */
export function searchesOnHost(report: Report): Pick<CardStatus, "search" | "done"> {
  const { plan, expectations } = report.facts?.header ?? {};
  const upTo = (count: number, what: string) => Array.from({ length: count }, (_, index) => `${index + 1} ${what}`);
  const jobs = new Set(plan?.joint?.map((step) => `${workName(step)} on ${step.cards.length}`));
  const searchWith = (gpus = 0): Search => ({
    seconds: 0,
    works: [...jobs, ...upTo(report.cards.length, "loaded"), ...upTo(gpus, "found")],
  });
  return {
    search: searchWith(gpusExpected(plan?.expectGpus, expectations)),
    done: hasPassed(report) ? searchWith(report.gpusFound) : undefined,
  };
}

/** The limits that this card's rates are judged by, beside other hosts' cards. */
export function slowLimitsOn(report: Report, card: CardReport, thresholds: Thresholds): SlowLimits {
  const { slowWarnRatio, slowFailRatio, cappedWarnRatio, cappedFailRatio } = thresholds;
  const facts = report.facts?.cards[report.cards.indexOf(card)];
  // As in a run, a card does not fail for time that another process or a display may have taken.
  const mayFail = facts?.neighboursVisible && !new Readings(facts.readings).ever("displayActive");
  return {
    warn: { any: Math.min(slowWarnRatio, slowFailRatio), capped: Math.min(cappedWarnRatio, cappedFailRatio) },
    fail: mayFail ? { any: slowFailRatio, capped: cappedFailRatio } : undefined,
  };
}
