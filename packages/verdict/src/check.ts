// The checklist from one look at the sensors, and from what a daemon on the host has seen over time.
import {
  type Card,
  type CardReport,
  type ChecklistItem,
  type Finding,
  type Header,
  type HostVerdict,
  hostWideId,
  noGpuMessage,
  type Report,
  type SensorSnapshot,
  sensorsOf,
  type UntestedReason,
  worstVerdict,
} from "@burnwatch/contract";
import { alertOf } from "./alerts.ts";
import { rowsOf } from "./checklist.ts";
import type { Evidence } from "./evidence.ts";
import { unreadOf } from "./expectations.ts";
import { SensorWindow } from "./facts/sensor-window.ts";
import { gapsIn } from "./gaps.ts";
import { sensorEvidence, verdictOf } from "./judge.ts";
import { gpusExpected, missingGpus } from "./missing-gpus.ts";
import { rowContents } from "./rows/index.ts";
import type { RowContent } from "./rows/row.ts";
import { findingsOn, ruleOf } from "./rules/index.ts";

export interface CheckOptions extends Pick<Header, "thresholds" | "expectations"> {
  expectGpus?: number;
  /** What each daemon of the host has against it. */
  daemons: HostVerdict[];
}

export type HostCheck = Pick<Report, "verdict" | "gpusFound" | "leftOut" | "findings" | "untested" | "notes" | "cards">;

type Judged = Pick<HostVerdict, "verdict" | "findings">;
type Doubt = UntestedReason & { items: ChecklistItem[] };

const sensedItems: ChecklistItem[] = ["identity", "memory", "cooling", "power", "links", "driver"];
/** What is expected of these can be read only under load. */
const loadedItems: ChecklistItem[] = ["speed", "links"];

/** A finding fails only where its daemon would page for it. */
const findingsFrom = ({ verdict, findings }: Judged): Finding[] =>
  findings.map(({ severity = "warn", message, ...finding }) => ({
    ...finding,
    severity: verdict === "fail" ? severity : "warn",
    message: message ?? `\`burnwatch serve\` alerts on ${alertOf(finding)}.`,
  }));

/** Each rule once, the failures first. Of two that are as grave, the first stays. */
function distinct(findings: Finding[]): Finding[] {
  const sorted = findings.toSorted((one, other) => Number(other.severity === "fail") - Number(one.severity === "fail"));
  return sorted.filter((each) => sorted.find(({ kind, rule }) => kind === each.kind && rule === each.rule) === each);
}

/** What keeps rows from passing, though it is no finding. */
function doubtsOn(evidence: Evidence, snapshot: SensorSnapshot): Doubt[] {
  const { card, readings } = evidence;
  const state = sensorsOf(card, snapshot)?.state;
  if (state === "lost" || state === "stale") {
    const advice = "`burnwatch devices` shows the state of the sensors.";
    return [{ reason: "unwatched", message: "Its sensors do not answer.", advice, items: sensedItems }];
  }
  const isHot =
    (readings.ever("while.heat.active") && !readings.ever("while.heat.atTarget")) ||
    (readings.of("safetyMarginCelsius")?.least ?? 1) <= 0;
  const advice = "One look cannot tell whether that lasts. `burnwatch serve` and `burnwatch run` can.";
  const doubts: (Doubt | false)[] = [
    isHot && { reason: "unwatched", message: "It is at a temperature limit now.", advice, items: ["cooling"] },
    readings.ever("while.brake.active") && {
      ...{ reason: "unwatched", message: "A power brake slows it now.", advice },
      items: ["power"],
    },
    ...unreadOf(evidence).map(
      ({ item, expected }): Doubt | false =>
        !loadedItems.includes(item) && {
          reason: "unread",
          message: `The sensors do not show ${expected}.`,
          items: [item],
        },
    ),
  ];
  return doubts.filter((doubt) => doubt !== false);
}

/** The rows of a run, without what only its load or its length would show. */
function contentsWithoutLoad(isWatched: boolean): typeof rowContents {
  const changed =
    (item: ChecklistItem, change: (content: RowContent, evidence: Evidence) => Partial<RowContent>) =>
    (...known: Parameters<typeof rowContents.identity>) => {
      const content = rowContents[item](...known);
      return { ...content, ...change(content, known[0]) };
    };
  const needsLoad = { got: ["no load"], isCovered: false };
  return {
    ...rowContents,
    results: changed("results", () => needsLoad),
    speed: () => ({ expected: "the rates of its model", ...needsLoad }),
    cooling: changed("cooling", () => ({ missing: ["under load"] })),
    links: changed("links", ({ got, missing = [], isCovered }) =>
      isCovered ? { got, missing: [...missing, "PCIe under load"] } : needsLoad,
    ),
    driver: changed("driver", (_, { readings }) => ({
      got: [readings.ever("recoveryAction.none") && "no call for a reset", isWatched && "watched by serve"],
      isCovered: isWatched || readings.ever("recoveryAction"),
      missing: [!isWatched && "earlier XIDs"],
    })),
  };
}

function checkCard(evidence: Evidence, snapshot: SensorSnapshot, known: Judged[]): CardReport {
  const { card, readings } = evidence;
  const findings = distinct([...known.flatMap(findingsFrom), ...findingsOn(evidence)]);
  const doubts = doubtsOn(evidence, snapshot);
  const isFound = (item: ChecklistItem) => findings.some((finding) => ruleOf(finding)?.item === item);
  const untested = doubts.filter(({ items }) => !items.some(isFound)).map(({ items: _, ...reason }) => reason);
  const coverage = {
    ...{ loadSeconds: 0, sharedSeconds: 0, unprotectedSeconds: 0, memoryBytes: 0, memoryTestedBytes: 0 },
    ...{ skipped: [], references: [], neighboursVisible: false },
    memoryTotalBytes: readings.of("memoryBytes.total")?.last,
    sensors: sensorsOf(card, snapshot)?.sources ?? [],
    notes: sensorsOf(card, snapshot)?.state === "asleep" ? ["It is asleep, and was not woken."] : [],
  };
  const unread = unreadOf(evidence).map(({ item, expected }) => ({ item, name: expected, isLost: false }));
  const checklist = rowsOf(evidence, {
    ...{ findings, coverage },
    gaps: [...gapsIn(evidence), ...unread],
    unchecked: new Set(doubts.flatMap(({ items }) => items)),
    contents: contentsWithoutLoad(known.some(({ verdict }) => verdict !== "untested")),
  });
  const isChecked = checklist.every(({ state }) => state !== "unchecked");
  const verdict = worstVerdict([verdictOf(findings, untested), isChecked ? "pass" : "untested"]);
  return { ...card, verdict, checklist, findings, untested, results: [], coverage };
}

function untestedOnHost({ cards, sources, leftOut = [] }: SensorSnapshot): UntestedReason[] {
  const problems = sources.flatMap(({ problem }) => problem ?? []);
  return [
    ...(cards.length === 0 ? [{ reason: "no-cards" as const, message: noGpuMessage(problems) }] : []),
    ...problems.map(({ message, advice }) => ({ reason: "set-up" as const, message, advice })),
    ...leftOut
      .filter(({ reason }) => reason === "unbound")
      .map(({ model, pci, message }) => ({ reason: "unbound" as const, message: `${model} (${pci}): ${message}` })),
  ];
}

/** Judges a host with no load. A lost card has no UUID, so a daemon's cards are also known by their slots. */
export function checkHost(snapshot: SensorSnapshot, options: CheckOptions): HostCheck {
  const { daemons, thresholds, expectations, expectGpus } = options;
  const sensed = snapshot.cards.map(({ identity }, gpu) => {
    const card: Card = { ...identity, gpu, kind: "gpu" };
    const moment = new SensorWindow(thresholds);
    moment.add(card, snapshot, 0);
    return { card, readings: moment.facts() };
  });
  const watched = daemons.flatMap(({ cards }) => cards);
  const knownOf = (card: Card) => watched.filter(({ uuid, pci }) => [uuid, pci].includes(hostWideId(card)));
  const cards = sensorEvidence(sensed, options).map((each) => checkCard(each, snapshot, knownOf(each.card)));

  const seen = sensed.flatMap(({ card }) => knownOf(card));
  const unseen = watched
    .filter((card) => !seen.includes(card))
    .flatMap((card) =>
      findingsFrom(card).map((each) => ({ ...each, message: `GPU ${card.gpu} (${card.uuid}): ${each.message}` })),
    );
  const missing = missingGpus(cards.length, gpusExpected(expectGpus, expectations), snapshot.sources);
  const findings = [...distinct([...missing, ...daemons.flatMap(findingsFrom)]), ...unseen];
  const untested = untestedOnHost(snapshot);
  const alone = "No `burnwatch serve` runs here, so earlier errors and failed runs are not known.";
  return {
    verdict: worstVerdict([verdictOf(findings, untested), ...cards.map(({ verdict }) => verdict)]),
    gpusFound: cards.length,
    leftOut: snapshot.leftOut,
    findings,
    untested,
    notes: daemons.length > 0 ? [] : [alone],
    cards,
  };
}
