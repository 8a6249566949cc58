import { z } from "zod";
import { checklistRowSchema, severities } from "./finding.ts";
import { type CardReport, cardReportSchema, type Report, reportSchema, resultSchema, type Verdict } from "./report.ts";

/** What to do about a card, from the mildest to the gravest. */
export const actions = ["keep", "retest", "fix the host", "return"] as const;
export type Action = (typeof actions)[number];

export interface Decision {
  verdict: Verdict;
  action: Action;
  /** Empty for a card with nothing against it. */
  reason: string;
}

const comparedResultSchema = resultSchema.omit({
  burst: true,
  delivered: true,
  references: true,
  peak: true,
  shareOfPeak: true,
  shareOfPeakAtClock: true,
  secondsPerRepeat: true,
  amountPerUnitCycle: true,
  repeated: true,
});

/** A report without the parts that no comparison reads, since those of a whole fleet are held at once. */
export const comparedReportSchema = reportSchema.omit({ facts: true }).extend({
  cards: cardReportSchema
    .extend({
      /** Only the rows that are evidence against the card. */
      checklist: z.preprocess(
        (rows) => (Array.isArray(rows) ? rows.filter((row) => severities.includes(row?.state)) : []),
        checklistRowSchema.array(),
      ),
      results: comparedResultSchema.array(),
    })
    .array(),
});

/** One of the runs that are compared. */
export interface ComparedRun {
  directory: string;
  host: string;
  report: Report;
  /** The fields of the expectations that it was judged by. */
  expected?: string[];
}

/** A card as one run found it. */
export interface CardInRun {
  run: ComparedRun;
  card: CardReport;
}

/** A card over all of its runs. `run` and `card` are the latest. */
export interface Recommendation extends CardInRun, Decision {
  /** From the newest to the oldest. */
  earlier: CardInRun[];
  /** What earlier runs found and a later one has cleared, as sentences. */
  cleared: string[];
  /** A later run found its slot empty, or another card in it. */
  hasLeft: boolean;
}

/** What is wrong with a host and with none of its cards: it gave no report, or a card is missing. */
export interface HostProblem extends Decision {
  host: string;
}

export interface FleetVerdict {
  verdict: Verdict;
  /** From the newest to the oldest. */
  runs: ComparedRun[];
  cards: Recommendation[];
  hostProblems: HostProblem[];
}

/** Whether a name that a user typed means this host, with or without its domain. */
export function namesHost(name: string, host: string): boolean {
  const [typed, known] = [name.toLowerCase(), host.toLowerCase()];
  return typed === known || typed === known.split(".")[0] || typed.split(".")[0] === known;
}

/** Of runs from the newest to the oldest, those that no newer one replaces. Two hosts may have one name. */
export function currentRuns(runs: ComparedRun[]): ComparedRun[] {
  const seen = new Set<string>();
  return runs.filter(({ host, report }) => {
    const cards = report.cards.map(({ uuid, model }) => JSON.stringify([host, uuid, model]));
    const isReplaced = cards.length === 0 ? seen.has(host) : cards.some((card) => seen.has(card));
    for (const key of [host, ...cards]) seen.add(key);
    return !isReplaced;
  });
}
