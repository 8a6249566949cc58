// The one judge. A run, its replay, `compare` and `serve` all come here with their facts.

import {
  type Card,
  type CardFacts,
  type CardReport,
  type Finding,
  type Header,
  inSeconds,
  type LeftOut,
  type ReadingFacts,
  type Report,
  type Result,
  type RunFacts,
  type UntestedReason,
  type Verdict,
  worstVerdict,
} from "@burnwatch/contract";
import { checklistOf } from "./checklist.ts";
import { coverageOf } from "./coverage.ts";
import type { Evidence, Subject } from "./evidence.ts";
import { unreadExpectations } from "./expectations.ts";
import { noFacts } from "./facts/card-tally.ts";
import { tiesAmong } from "./fingerprints.ts";
import { type HostReference, slowBesideHosts } from "./fleet/host-rates.ts";
import { gapsIn } from "./gaps.ts";
import { gpusExpected, missingGpus } from "./missing-gpus.ts";
import { blameFor } from "./multi-gpu/blame.ts";
import { jobsOf, linksOf, resultsOfKind, scalingOf } from "./multi-gpu/jobs.ts";
import { namesOf } from "./multi-gpu/names.ts";
import { judgeNodes } from "./multi-gpu/nodes.ts";
import { Readings } from "./readings.ts";
import { findingsOn, ruleOf } from "./rules/index.ts";
import { type Comparison, compareSpeeds, type FleetMedian, referenceRates } from "./speed/compare.ts";
import { loadsCpu, unboundCards, untestedInRun, untestedOn } from "./untested.ts";

const subjectOf = (card: Card, facts: CardFacts): Subject => ({ card, facts, readings: new Readings(facts.readings) });

const peersOf = (subject: Subject, all: Subject[]): Subject[] =>
  all.filter((other) => other !== subject && other.card.model === subject.card.model);

export const verdictOf = (findings: Finding[], untested: UntestedReason[]): Verdict =>
  worstVerdict([...findings.map(({ severity }) => severity), untested.length > 0 ? "untested" : "pass"]);

function withReferences(comparison: Comparison): Result {
  const references = referenceRates(comparison);
  return Object.keys(references).length > 0 ? { ...comparison.result, references } : comparison.result;
}

/** What unconfirmed work found belongs to the run, since it may have been the twin's. */
function findingsApart(evidence: Evidence): { card: Card; findings: Finding[]; ofRun: Finding[] } {
  const { card, facts } = evidence;
  const all = findingsOn(evidence);
  const ofTwins = all.filter((finding) => facts.unconfirmed && ruleOf(finding)?.isOfWork);
  const where = `On ${namesOf([card])} or its twin`;
  return {
    card,
    findings: all.filter((finding) => !ofTwins.includes(finding)),
    ofRun: ofTwins.map((finding) => ({ ...finding, blame: "unknown", message: `${where}: ${finding.message}` })),
  };
}

const placeOf = ({ model, pci, uuid }: LeftOut): string => `${model} (${pci ?? uuid})`;

function notesOn({ header, pausedSeconds, carried }: RunFacts): string[] {
  const { plan, notes = [], simulated, leftOut = [] } = header;
  if (carried) return carried.notes;
  const blocking = unboundCards(header);
  return [
    ...notes,
    simulated && "These cards are simulated. This run tests no hardware.",
    loadsCpu(plan) && "This run loads the CPU. It does not test any GPU.",
    pausedSeconds > 0 &&
      `The host slept or burnwatch was stopped for ${inSeconds(pausedSeconds)}. That time is not judged.`,
    ...leftOut
      .filter((card) => card.reason !== "not-selected" && !blocking.includes(card))
      .map((card) => `${placeOf(card)} was not tested: ${card.message}`),
  ].filter((note) => typeof note === "string");
}

/** The report that follows from a run's facts. `fleet` and `hosts` give more references, for speed and for links. */
export function judge(facts: RunFacts, fleet?: FleetMedian, hosts?: HostReference): Report {
  const { header, carried } = facts;
  const { plan, thresholds, expectations } = header;
  const subjects = plan.cards.map((card, index) => subjectOf(card, facts.cards[index] ?? noFacts()));
  const speeds = compareSpeeds(subjects, header, fleet);
  const allJobs = jobsOf(facts);
  const nodes = judgeNodes(
    allJobs.filter(({ step }) => step.partner),
    thresholds.slowLinkRatio,
    facts.ended,
  );
  // Nothing that another node does can make this one's driver lose a card.
  const jobs = allJobs.filter(({ step, end }) => !step.partner || end?.ending === "lost");
  const [links, scaling] = [linksOf(jobs, subjects, thresholds.slowLinkRatio), scalingOf(jobs, subjects)];
  const allReduce = resultsOfKind(jobs, "all-reduce");
  const multiGpu = { cards: plan.cards, host: facts.host, links, allReduce, nodes: nodes?.results };
  const slowRates = hosts && slowBesideHosts(multiGpu, hosts, thresholds.slowLinkRatio);
  const judged = subjects.map((subject, index) => {
    const evidence: Evidence = {
      ...subject,
      ...{ plan, thresholds, expectations, links, nodes },
      slowBesideHosts: slowRates?.filter(({ cards }) => cards.includes(subject.card.uuid)),
      peers: peersOf(subject, subjects),
      comparisons: speeds[index] ?? [],
      jobs: jobs.filter(({ step }) => step.cards.includes(subject.card.uuid)),
    };
    return { evidence, ...findingsApart(evidence) };
  });
  const blame = blameFor(jobs, judged);
  const ties = tiesAmong(judged.map(({ evidence }) => evidence));
  const ofAllCards = untestedInRun(facts);

  const cards = judged.map(({ evidence, card, findings }): CardReport => {
    const { firstLoadAt } = evidence.facts;
    const gaps = gapsIn(evidence);
    const untested = [
      ...untestedOn(evidence, findings, gaps, header),
      ...blame.untestedOf(card.uuid),
      ...ties.untestedOf(card.uuid),
      ...(nodes?.untested ?? []),
      ...unreadExpectations(evidence),
    ];
    const coverage = coverageOf(evidence, header, blame.notesOn(card.uuid));
    const checklist = checklistOf(evidence, { findings, untested: [...ofAllCards, ...untested], coverage }, gaps);
    const isChecked = checklist.every(({ state }) => state !== "unchecked");
    return {
      ...card,
      verdict: worstVerdict([verdictOf(findings, [...ofAllCards, ...untested]), isChecked ? "pass" : "untested"]),
      checklist,
      findings,
      untested,
      results: evidence.comparisons.map(withReferences),
      coverage,
      startupSeconds: firstLoadAt === undefined ? undefined : header.processSeconds + firstLoadAt,
    };
  });

  const ofTwins = judged.flatMap(({ ofRun }) => ofRun);
  const findings = [
    ...blame.runFindings,
    ...ties.runFindings,
    ...(nodes?.findings ?? []),
    ...missingGpus(header.gpusFound, gpusExpected(header.plan.expectGpus, header.expectations)),
    ...ofTwins,
    ...(carried?.findings ?? []),
  ];
  const unbound = unboundCards(header).map(
    (card): UntestedReason => ({ reason: "unbound", message: `${placeOf(card)}: ${card.message}` }),
  );
  const untested = [...ofAllCards, ...unbound];
  return {
    format: 1,
    verdict: worstVerdict([verdictOf(findings, untested), ...cards.map(({ verdict }) => verdict)]),
    version: header.version,
    mode: plan.mode,
    simulated: header.simulated,
    startedAt: header.startedAt,
    order: header.order,
    seconds: facts.seconds,
    host: facts.host,
    gpusFound: header.gpusFound,
    leftOut: header.leftOut,
    findings,
    untested,
    notes: [...notesOn(facts), ...(nodes?.notes ?? [])],
    cards,
    scaling: scaling.length > 0 ? scaling : carried?.scaling,
    links: links.length > 0 ? links : carried?.links,
    allReduce: allReduce.length > 0 ? allReduce : undefined,
    fullLoad: resultsOfKind(jobs, "full-load").at(-1),
    nodes: nodes?.results,
    facts,
  };
}

/** What there is to judge of each of a host's cards, where no work was done. */
export function sensorEvidence(
  sensed: { card: Card; readings: ReadingFacts }[],
  { thresholds, expectations }: Pick<Header, "thresholds" | "expectations">,
): Evidence[] {
  const subjects = sensed.map(({ card, readings }) => subjectOf(card, { ...noFacts(), readings }));
  const plan = { mode: "burn" as const, cards: sensed.map(({ card }) => card), steps: [], durationSeconds: null };
  const noWork = { plan, thresholds, expectations, comparisons: [], jobs: [], links: [] };
  return subjects.map((subject) => ({ ...subject, ...noWork, peers: peersOf(subject, subjects) }));
}

/** What the same rules find from the sensors alone, for each of a host's cards. */
export const judgeSensors = (...sensed: Parameters<typeof sensorEvidence>): Finding[][] =>
  sensorEvidence(...sensed).map(findingsOn);
