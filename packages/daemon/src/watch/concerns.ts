// What a card's runs and probes still say of it, beside the failures that the ledger keeps.
import type { FindingStatus, HostRun, ProbeRecord } from "@burnwatch/contract";
import { alertOf, isEvent, outcomeAlerts, probeWarningSeconds, ruleOf, warningSeconds } from "@burnwatch/verdict";
import { findingsIn, type RunResult } from "../host/run-failures.ts";

export interface Concerns {
  /** They page if they are failures. */
  findings: FindingStatus[];
  /** Alerts that never page. */
  tickets: string[];
}

/** What one run says of one card, or of one of its MIG slices. */
export interface CardInRun {
  run: HostRun;
  result: RunResult;
  slice?: string;
}

const ageOf = (at: number): number => Date.now() / 1000 - at;

/** Takes the oldest first, and gives the latest on the card, or on each of its slices. */
export const latestOf = (runs: CardInRun[]): CardInRun[] => [
  ...new Map(runs.map((each) => [each.slice, each])).values(),
];

export function concernsOfRun({ run, result }: CardInRun, hasOpenFailure: boolean): Concerns {
  if (run.ended && ageOf(run.startedAt + run.elapsedSeconds) > warningSeconds) return { findings: [], tickets: [] };
  // The ledger has a trusted run's failures from its end, until they are cleared.
  const isInLedger = run.isTrusted && run.ended;
  const findings = findingsIn(result).filter(({ severity }) => !isInLedger || severity === "warn");
  const tickets = [
    ...(run.isTrusted ? [] : findings.map(alertOf)),
    ...(result.verdict === "fail" && (!isInLedger || hasOpenFailure) ? [outcomeAlerts.failed] : []),
    ...(result.verdict === "untested" && run.ended ? [outcomeAlerts.untested] : []),
  ];
  return { findings: run.isTrusted ? findings : [], tickets };
}

/** A probe's events are in the ledger. What can pass again, as a low rate can, must show twice in a row. */
function lastingIn({ findings = [], previousFindings = [] }: ProbeRecord): FindingStatus[] {
  return findings.flatMap((finding) => {
    if (!ruleOf(finding)?.pendingSeconds) return isEvent(finding) ? [] : finding;
    const before = previousFindings.find(({ kind }) => kind === finding.kind && kind !== "shared");
    return before ? { ...finding, severity: before.severity === "fail" ? finding.severity : "warn" } : [];
  });
}

export function concernsOfProbe(probe: ProbeRecord, hasOpenFailure: boolean): Concerns {
  const isRecent = ageOf(probe.at) <= probeWarningSeconds;
  const hasFailed = probe.outcome !== "ok" && probe.outcome !== "wrong-results";
  return {
    findings: lastingIn(probe).filter(({ severity }) => isRecent || severity === "fail"),
    tickets: isRecent && hasFailed && hasOpenFailure ? [outcomeAlerts.probeFailed] : [],
  };
}
