// What to do about a card, from all of its runs.
import {
  type Action,
  actions,
  type Blame,
  type CardInRun,
  type CardReport,
  type ComparedRun,
  type Decision,
  type Finding,
  hasPassed,
  type MultiGpuResult,
  type UntestedReason,
  workName,
  worstVerdict,
} from "@burnwatch/contract";
import { disagreement } from "../rules/disagreement.ts";
import { ruleOf } from "../rules/index.ts";
import { unexpectedCard } from "../rules/unexpected.ts";
import { immovable } from "../speed/explain.ts";
import { isAsSearching, searchDoneBy, searchOf, wasReset } from "./clearing.ts";
import type { Departure } from "./departure.ts";

const actionByBlame: Record<Blame, Action> = {
  card: "return",
  "card-or-slot": "retest",
  "card-or-driver": "retest",
  host: "fix the host",
  unknown: "retest",
};
/** Our worker's failure may have been the card's, so a run that ended so is not simply forgotten. */
const lastingReasons: UntestedReason["reason"][] = ["crashed", "stalled"];

/** Release 0.1.0 did not say whose fault a finding was. A failure then goes by its kind, and a warning proves nothing. */
function blameOf(finding: Finding): Blame {
  const usual = ruleOf(finding)?.blame ?? "unknown";
  return finding.blame ?? (finding.severity === "warn" && usual === "card" ? "unknown" : usual);
}

const placeOf = ({ run, card }: CardInRun): string => `${run.host} ${card.pci ?? `GPU ${card.gpu}`}`;
const dayOf = ({ report }: ComparedRun): string => report.startedAt.slice(0, 10);
const when = (seen: CardInRun): string => `on ${dayOf(seen.run)} in ${placeOf(seen)}`;

function readingsIn({ run: { report }, card }: CardInRun) {
  return report.facts?.cards[report.cards.indexOf(card)]?.readings;
}

function hasBeenReset(earlier: CardInRun, later: CardInRun): boolean {
  const [before, after] = [readingsIn(earlier), readingsIn(later)];
  const boots = [earlier, later].map(({ run }) =>
    Object.keys(run.report.order ?? {}).find((name) => name.startsWith("boot ")),
  );
  const wasRebooted = placeOf(earlier) !== placeOf(later) || (boots.every(Boolean) && boots[0] !== boots[1]);
  return wasRebooted || Boolean(before && after && wasReset(before, after));
}

/**
 * The run in another slot from which heat or a degraded link has followed the card. Two slots can both be bad, so another
 * card must have been sound in this one, and before, since the host may have been repaired after. A room can be hot for a
 * day, so the card's neighbours must be sound.
 */
function followedFrom(finding: Finding, latest: CardInRun, earlier: CardInRun[], inSlot: CardInRun[]) {
  const { mayFollowCard, item } = ruleOf(finding) ?? {};
  if (!mayFollowCard) return undefined;
  const hasIt = ({ findings }: CardReport) =>
    findings.some((each) => ruleOf(each)?.mayFollowCard && ruleOf(each)?.item === item);
  const search = searchOf(latest.run.report, latest.card);
  const clearsSlot = (other: CardInRun) =>
    other.card.model === latest.card.model &&
    other.card.checklist.some((row) => row.item === item && row.state === "pass") &&
    isAsSearching(searchDoneBy(other.card), search) &&
    hasRedone(other, finding);
  if (!inSlot.some(clearsSlot) || latest.run.report.cards.filter(hasIt).length > 1) return undefined;
  return earlier.find((each) => hasIt(each.card) && placeOf(each) !== placeOf(latest));
}

/** A fault is the card's once it has come again with the other suspect ruled out: in another slot, or after a reset. */
function earlierProof(finding: Finding, latest: CardInRun, earlier: CardInRun[]): CardInRun | undefined {
  const blame = blameOf(finding);
  const hadIt = earlier.filter(({ card }) =>
    card.findings.some((each) => each.kind === finding.kind && blameOf(each) === blame),
  );
  if (blame === "card-or-driver") return hadIt.find((each) => hasBeenReset(each, latest));
  if (blame !== "card-or-slot") return undefined;
  return hadIt.find((each) => immovable.test(latest.card.model) || placeOf(each) !== placeOf(latest));
}

/** Whether a run found the same of the card in the same slot, so that its words would add nothing. */
const foundAlike = (other: CardInRun, finding: Finding, seen: CardInRun): boolean =>
  placeOf(other) === placeOf(seen) &&
  other.card.findings.some(
    (each) =>
      each.kind === finding.kind &&
      ruleOf(each) === ruleOf(finding) &&
      each.severity === finding.severity &&
      blameOf(each) === blameOf(finding),
  );

function decideLatest(latest: CardInRun, earlier: CardInRun[], inSlot: CardInRun[]): Decision[] {
  const found = latest.card.findings.map((finding): Decision => {
    const { severity: verdict, message } = finding;
    const proof = earlierProof(finding, latest, earlier);
    if (proof) return { verdict, action: "return", reason: `${message} It had the same fault ${when(proof)}.` };
    const followed = followedFrom(finding, latest, earlier, inSlot);
    if (followed) {
      const reason = `${message} It had such a fault ${when(followed)} too, and another card had been sound in its new slot.`;
      return { verdict, action: "return", reason };
    }
    const again = earlier.some((each) => foundAlike(each, finding, latest)) ? " An earlier run found that too." : "";
    return { verdict, action: actionByBlame[blameOf(finding)], reason: message + again };
  });
  const untested = [...latest.card.untested, ...latest.run.report.untested].filter(
    ({ reason }) => reason !== "unbound",
  );
  return [
    ...found,
    ...untested.map(({ message }): Decision => ({ verdict: "untested", action: "retest", reason: message })),
  ];
}

/** The jobs of several cards that this one took part in, each with its size and its path between the cards. */
const multiGpuWorkOf = ({ run: { report }, card }: CardInRun): string[] =>
  [report.scaling, report.links, report.allReduce, report.fullLoad]
    .flatMap((jobs) => jobs ?? [])
    .filter(({ cards }) => cards.includes(card.uuid))
    .map((job) => [workName(job), job.cards.length, job.exchange].join());

/** Whether a run has ended the multi-GPU work that showed a finding. */
function hasRedone({ run: { report }, card }: CardInRun, { jobs = [] }: Finding): boolean {
  const done = [report.links, report.allReduce, report.nodes].flatMap(
    (results): Partial<MultiGpuResult>[] => results ?? [],
  );
  return jobs.every((name) =>
    done.some(({ workload, cards, sustained }) => workload === name && sustained && cards?.includes(card.uuid)),
  );
}

/** Whether the card passed beside another of its model that did the same work. Otherwise nothing was compared. */
function hasAgreed({ run: { report }, card }: CardInRun): boolean {
  const workOf = ({ results }: CardReport) =>
    results.map((result) => [workName(result), result.problem, result.implementation]).join();
  const isWitness = (each: CardReport) =>
    each.uuid !== card.uuid && each.model === card.model && hasPassed(each) && workOf(each) === workOf(card);
  return hasPassed(card) && report.cards.some(isWitness);
}

interface Concern extends Pick<Decision, "verdict"> {
  message: string;
  isCleared: boolean;
  isProof?: boolean;
  finding?: Finding;
}

/** Faults of work that was this card's or another's. They stand until a retest has done the same work. */
function unplacedFaults(seen: CardInRun, retests: CardInRun[]): Concern[] {
  const reasons = seen.card.untested.map(({ reason }) => reason);
  const isImplicated = reasons.includes("implicated");
  if (!isImplicated && !reasons.includes("unconfirmed")) return [];
  const redone = retests.flatMap(multiGpuWorkOf);
  const isCleared =
    multiGpuWorkOf(seen).every((job) => redone.includes(job)) && (isImplicated ? redone : retests).length > 0;
  function isSettled(finding: Finding): boolean {
    if (finding.kind === disagreement.kind) return retests.some(hasAgreed);
    return finding.jobs ? retests.some((each) => hasRedone(each, finding)) : isCleared;
  }
  return seen.run.report.findings
    .filter(({ blame, jobs }) => blame !== "host" || jobs)
    .map((finding) => ({ verdict: finding.severity, message: finding.message, isCleared: isSettled(finding) }));
}

/** A later run undoes no proof against the card. It clears the rest if it was as long, and of the same work. */
function concernsFrom(seen: CardInRun, later: CardInRun[]): Concern[] {
  const { findings, untested } = seen.card;
  const needed = searchOf(seen.run.report, seen.card);
  const retests = later.filter((each) => isAsSearching(searchDoneBy(each.card), needed));
  const steady = retests.flatMap(({ card }) =>
    card.results
      .filter(({ speed, references }) => speed === "steady" || (speed === "short" && references))
      .map(workName),
  );
  const expectsAsMuch = ({ run }: CardInRun) =>
    (seen.run.expected ?? []).every((field) => run.expected?.includes(field));
  const found = findings
    .filter(({ kind }) => kind !== "shared")
    .map((finding): Concern => {
      const { severity, message, loss, kind } = finding;
      const isProof = blameOf(finding) === "card";
      const looked =
        kind === "unexpected" ? retests.filter(expectsAsMuch) : retests.filter((each) => hasRedone(each, finding));
      const isGone = looked.some(({ card }) => card.findings.every((each) => each.kind !== kind));
      const isCleared = !isProof && isGone && (!loss || steady.includes(workName(loss)));
      return { verdict: severity, message, isProof, isCleared, finding };
    });
  const broke = untested
    .filter(({ reason }) => lastingReasons.includes(reason))
    .map(({ message }): Concern => ({ verdict: "untested", message, isCleared: retests.length > 0 }));
  return [...found, ...broke, ...unplacedFaults(seen, retests)];
}

export interface Gone extends Departure {
  /** Whether a card had no run before this one. One that had was only swapped in, and the other may yet be retested. */
  isNew(card: CardInRun): boolean;
}

/** A card that has gone can have no second run. A new card that is sound in its slot rules the other suspect out. */
function afterDeparture(
  seen: CardInRun,
  uncleared: Finding[],
  action: Action,
  { absentFrom, successors, isNew }: Gone,
): { action: Action; story: string } {
  const isWrongCard = ({ rule }: Finding) => rule === unexpectedCard.name;
  const doubtful = uncleared.filter((each) => blameOf(each).startsWith("card-or-") || isWrongCard(each));
  const search = searchOf(seen.run.report, seen.card);
  // The right model does other work than the wrong one, and no work is needed to tell them apart.
  const needed = doubtful.some(isWrongCard) ? { seconds: search.seconds, works: [] } : search;
  const replacement = successors.findLast(
    (each) =>
      isNew(each) &&
      isAsSearching(searchDoneBy(each.card), needed) &&
      each.card.findings.every(({ kind }) => doubtful.every((finding) => finding.kind !== kind)),
  );
  const hasStayedLost = absentFrom && immovable.test(seen.card.model) && doubtful.some(({ kind }) => kind === "lost");
  const successor = replacement ?? successors[0];
  const story = [
    absentFrom && `On ${dayOf(absentFrom)} the host no longer found it.`,
    successor && `On ${dayOf(successor.run)} another card ${replacement ? "passed in" : "had"} its slot.`,
  ];
  const isProven = doubtful.length > 0 && (replacement ?? hasStayedLost);
  // The host is sound now, so what was laid at its door is for a run elsewhere to clear.
  const otherwise = replacement && action === "fix the host" ? "retest" : action;
  return { action: isProven ? "return" : otherwise, story: story.filter(Boolean).join(" ") };
}

/** From the card's latest run, its earlier ones with the newest first, and the other cards that had its slot before. */
export function decide(
  latest: CardInRun,
  earlier: CardInRun[],
  inSlot: CardInRun[],
  gone?: Gone,
): Decision & { cleared: string[] } {
  const concerns = earlier.flatMap((seen, index) =>
    concernsFrom(seen, [latest, ...earlier.slice(0, index)]).map((concern) => ({
      ...concern,
      isRepeated: concern.finding !== undefined && foundAlike(latest, concern.finding, seen),
      reason: `Earlier, ${when(seen)}: ${concern.message}`,
    })),
  );
  const open = concerns
    .filter(({ isCleared, isRepeated }) => !isCleared && !isRepeated)
    .map(({ verdict, isProof, reason }): Decision => ({ verdict, action: isProof ? "return" : "retest", reason }));
  const decisions = [...decideLatest(latest, earlier, inSlot), ...open].sort(
    (first, second) => actions.indexOf(second.action) - actions.indexOf(first.action),
  );
  const verdict = worstVerdict([latest.card.verdict, ...decisions.map((each) => each.verdict)]);
  const uncleared = [
    ...latest.card.findings,
    ...concerns.flatMap(({ isCleared, finding }) => (!isCleared && finding) || []),
  ];
  const action = decisions[0]?.action ?? (verdict === "pass" ? "keep" : "retest");
  const since = gone && decisions.length > 0 ? afterDeparture(latest, uncleared, action, gone) : undefined;
  return {
    verdict,
    action: since?.action ?? action,
    reason: [...decisions.map(({ reason }) => reason), ...(since ? [since.story] : [])].join(" "),
    cleared: concerns.filter(({ isCleared }) => isCleared).map(({ reason }) => reason),
  };
}
