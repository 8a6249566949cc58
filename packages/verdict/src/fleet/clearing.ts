// What it takes for a later run, or a reset, to clear what an earlier run found.
import {
  type CardReport,
  type Header,
  hasPassed,
  type ReadingFacts,
  type Report,
  type RunFacts,
  sum,
  totalLoadSeconds,
  workName,
} from "@burnwatch/contract";
import { noFacts } from "../facts/card-tally.ts";
import { Readings } from "../readings.ts";

const shortestRetestSeconds = 10;
/** Two runs of one command are never quite as long. */
const sameLengthRatio = 0.9;

/** How hard a run tried a card, or would have if a fault had not cut it short. */
export interface Search {
  seconds: number;
  /** As `--workload` spells them. */
  works: string[];
  /** Planned and not done. A retest that plans it too is enough, since the card may be unable to do it. */
  missed?: string[];
}

const namesOf = (works: Parameters<typeof workName>[0][]): string[] => [...new Set(works.map(workName))];

/** The search that a later run must equal. One with no facts is taken to have planned what its cards did. */
export function searchOf({ facts, cards }: Report, card: CardReport): Search {
  const { steps = [], joint = [], durationSeconds, rounds } = facts?.header.plan ?? {};
  const works = namesOf(card.results);
  const reached = [...works, ...namesOf(card.coverage.skipped)];
  const missed = namesOf(steps.filter(({ standIn }) => !standIn)).filter((name) => !reached.includes(name));
  // The card stands idle while other cards do their jobs, and will in a retest too.
  const idle = sum(joint.filter((step) => !step.cards.includes(card.uuid)).map(({ seconds }) => seconds));
  const planned = rounds ? 0 : (durationSeconds ?? 0) - idle;
  const loadSeconds = Math.max(...cards.map(({ coverage }) => coverage.loadSeconds));
  const longest = totalLoadSeconds({ ...card.coverage, loadSeconds });
  return { seconds: Math.max(shortestRetestSeconds, planned, longest), works, missed };
}

/** What a run really did, which is nothing unless it was whole. */
export function searchDoneBy(card: CardReport): Search {
  const { coverage, results } = card;
  const seconds = hasPassed(card) ? totalLoadSeconds(coverage) - coverage.sharedSeconds : 0;
  return { seconds, works: namesOf(results), missed: namesOf(coverage.skipped) };
}

type Start = Pick<Report, "order"> & { startedAt: number };

/** By a counter that both runs read if there is one, since a host's wall clock may have been wrong. */
export function isLater(one: Start, other: Start): boolean {
  // A counter stands still where each run gets a fresh copy of the state folder.
  const leads = Object.entries(one.order ?? {}).map(([name, count]) => count - (other.order?.[name] ?? count));
  return (leads.find(Boolean) ?? one.startedAt - other.startedAt) > 0;
}

/** Whether a whole run was as long as an earlier one and did the same work, and so would have met its fault again. */
export const isAsSearching = (later: Search, earlier: Search): boolean =>
  later.seconds >= sameLengthRatio * earlier.seconds &&
  earlier.works.every((work) => later.works.includes(work)) &&
  (earlier.missed ?? []).every((work) => later.works.includes(work) || later.missed?.includes(work));

type Stated = Pick<Header, "expectations"> & { plan: Pick<Header["plan"], "expectGpus"> };

/** The fields of the expectations that a run was judged by. `--expect-gpus` states the count too. */
export const expectedIn = ({ expectations = {}, plan }: Stated): string[] => [
  ...Object.keys(expectations),
  ...(plan.expectGpus ? ["count"] : []),
];

/** They count from the driver's start, or stay set until a reset. */
const resetPaths = ["energyJoules", "eccErrors.uncorrectable", "eccErrors.correctable", "remapPending"] as const;

/** Whether the card was reset between the end of one time and the start of a later one. */
export function wasReset(earlier: ReadingFacts, later: ReadingFacts): boolean {
  const [before, after] = [new Readings(earlier), new Readings(later)];
  const isSettled = (readings: Readings, end: "firstAt" | "lastAt") =>
    readings.of("recoveryAction.none")?.[end] === readings.of("recoveryAction")?.[end];
  if (!isSettled(after, "firstAt")) return false;
  const fell = resetPaths.some((path) => (after.of(path)?.first ?? Number.NaN) < (before.of(path)?.last ?? 0));
  return fell || (after.ever("recoveryAction") && !isSettled(before, "lastAt"));
}

/** All that the above reads of a run's facts, since those of a whole fleet do not fit in memory. */
export function factsForClearing({ facts, verdict, cards }: Report): RunFacts | undefined {
  if (!facts || verdict === "pass") return undefined;
  const mayNeedReset = ({ findings }: CardReport) => findings.some(({ blame }) => blame === "card-or-driver");
  return {
    ...facts,
    header: { ...facts.header, references: undefined, expectations: { count: facts.header.expectations?.count } },
    cards: cards.map((card, index) => (mayNeedReset(card) && facts.cards[index]) || noFacts()),
    jobs: [],
  };
}
