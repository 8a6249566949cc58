import {
  type CardInRun,
  type CardReport,
  type ComparedRun,
  currentRuns,
  type FleetVerdict,
  type HostProblem,
  type Recommendation,
  worstVerdict,
} from "@burnwatch/contract";
import { gpusExpected } from "../missing-gpus.ts";
import { isLater } from "./clearing.ts";
import { decide } from "./decide.ts";
import { departureOf, othersInSlot } from "./departure.ts";

/** A card with no UUID of its own is known only by its slot, which may come to hold another model. */
const identityOf = ({ run, card }: CardInRun): string =>
  JSON.stringify([card.uuid, card.model, card.kind === "gpu" ? "" : run.host]);

const startOf = ({ report: { order, startedAt } }: ComparedRun) => ({ order, startedAt: Date.parse(startedAt) });

/** The driver could not say which card this is, as when it was lost before the start. */
const isNameless = ({ uuid, results }: CardReport): boolean => uuid.startsWith("SLOT-") && results.length === 0;

/** In a host's runs, the newest first, a nameless card is the one that last had its slot, or else the next to have it. */
function withLostCardsNamed(runs: ComparedRun[]): ComparedRun[] {
  return runs.map((run, index) => {
    if (!run.report.cards.some(isNameless)) return run;
    const nearest = [...runs.slice(index + 1), ...runs.slice(0, index).toReversed()];
    const named = run.report.cards.filter((card) => !isNameless(card));
    const isHere = ({ uuid }: CardReport) => named.some((card) => card.uuid === uuid);
    // Two hosts may have one name, but then they share no card.
    const known = nearest
      .flatMap(({ report: { cards } }) => (named.length === 0 || cards.some(isHere) ? cards : []))
      .filter((card) => !isNameless(card) && !isHere(card));
    const cards = run.report.cards.map((card) => {
      const { uuid, model, serial } =
        (isNameless(card) && card.pci && known.find(({ pci }) => pci === card.pci)) || card;
      return { ...card, uuid, model, serial };
    });
    return { ...run, report: { ...run.report, cards } };
  });
}

/** A copy of a run is not a second run, and so proves nothing again. */
export function newestFirst(given: ComparedRun[]): ComparedRun[] {
  const keyOf = ({ host, report }: ComparedRun) => JSON.stringify([host, report.startedAt, report.cards[0]?.uuid]);
  const byClock = given.toSorted((a, b) => Date.parse(b.report.startedAt) - Date.parse(a.report.startedAt));
  const runs = [...new Map(byClock.map((run) => [keyOf(run), run])).values()];
  // Counters order only a host's own runs, so those change places among themselves.
  const byHost = new Map<string, ComparedRun[]>();
  for (const run of runs) {
    const own = byHost.get(run.host) ?? [];
    const place = own.findIndex((other) => isLater(startOf(run), startOf(other)));
    byHost.set(run.host, own.toSpliced(place < 0 ? own.length : place, 0, run));
  }
  const named = new Map([...byHost].map(([host, own]) => [host, withLostCardsNamed(own)]));
  return runs.flatMap(({ host }) => named.get(host)?.shift() ?? []);
}

/** Each card as each of its runs found it, in the order of the runs. */
function runsByCard(runs: ComparedRun[]): [CardInRun, ...CardInRun[]][] {
  const cards = new Map<string, [CardInRun, ...CardInRun[]]>();
  for (const seen of runs.flatMap((run) => run.report.cards.map((card) => ({ run, card })))) {
    const known = cards.get(identityOf(seen));
    if (known) known.push(seen);
    else cards.set(identityOf(seen), [seen]);
  }
  return [...cards.values()];
}

/** Each card once, as its latest run found it. */
export const latestCards = (runs: ComparedRun[]): CardReport[] =>
  runsByCard(newestFirst(runs)).map(([{ card }]) => card);

function problemsOf({ host, report }: ComparedRun): HostProblem[] {
  const idle = report.untested.filter(
    ({ reason }, index) => reason === "unbound" || (report.cards.length === 0 && index === 0),
  );
  return [
    ...report.findings.map(
      ({ severity, message }): HostProblem => ({ host, verdict: severity, action: "fix the host", reason: message }),
    ),
    ...idle.map(({ message }): HostProblem => ({ host, verdict: "untested", action: "fix the host", reason: message })),
  ];
}

/** A missing card stays missing until a later run of its host has found as many, or has been given a count of its own. */
function cardsStillMissing(run: ComparedRun, later: ComparedRun[]): HostProblem[] {
  const { host, report } = run;
  const missing = report.findings.find(({ kind, blame }) => kind === "lost" && blame === "host");
  if (!missing) return [];
  const { plan, expectations } = report.facts?.header ?? {};
  const needed = Math.max((report.gpusFound ?? 0) + 1, gpusExpected(plan?.expectGpus, expectations));
  const settles = (each: ComparedRun) => (each.report.gpusFound ?? 0) >= needed || each.expected?.includes("count");
  if (later.some((each) => each.host === host && settles(each))) return [];
  const reason = `Earlier, on ${report.startedAt.slice(0, 10)}: ${missing.message}`;
  return [{ host, verdict: missing.severity, action: "fix the host", reason }];
}

/** A run on the CPU or a software adapter can pass, and says nothing of the host's GPUs. */
function hostsWithoutGpuRun(runs: ComparedRun[]): HostProblem[] {
  const loading = runs.filter(({ report }) => report.cards.length > 0);
  const tested = loading.filter(({ report }) => report.cards.some(({ kind }) => kind === "gpu"));
  const hosts = new Set(loading.map(({ host }) => host));
  for (const { host } of tested) hosts.delete(host);
  const reason = "Its runs loaded the CPU, and tested no GPU.";
  return [...hosts].map((host) => ({ host, verdict: "untested", action: "fix the host", reason }));
}

/** Says what to do with every card, over all of its runs. `silent` are the hosts that gave no report. */
export function recommend(given: ComparedRun[], silent: { host: string; reason: string }[]): FleetVerdict {
  const runs = newestFirst(given);
  const histories = runsByCard(runs);
  const firstRuns = new Map(histories.map((history) => [identityOf(history[0]), history.at(-1)?.run]));
  const byHost = new Map<string, ComparedRun[]>();
  for (const run of runs) byHost.set(run.host, [...(byHost.get(run.host) ?? []), run]);
  const cards = histories.map(([last, ...earlier]): Recommendation => {
    const ofHost = byHost.get(last.run.host) ?? [];
    const later = ofHost.slice(0, ofHost.indexOf(last.run));
    const departure = departureOf(last, later);
    const isNew = (card: CardInRun) => later.some((run) => run === firstRuns.get(identityOf(card)));
    const inSlot = othersInSlot(last, ofHost.slice(later.length + 1));
    const decision = decide(last, earlier, inSlot, departure && { ...departure, isNew });
    return { ...last, earlier, ...decision, hasLeft: departure !== undefined };
  });
  const current = new Set(currentRuns(runs));
  const hostProblems = [
    ...runs.flatMap((run, index) =>
      current.has(run) ? problemsOf(run) : cardsStillMissing(run, runs.slice(0, index)),
    ),
    ...hostsWithoutGpuRun(runs),
    ...silent.map((each): HostProblem => ({ ...each, verdict: "untested", action: "retest" })),
  ];
  return {
    verdict: worstVerdict([...cards, ...hostProblems].map(({ verdict }) => verdict)),
    runs,
    cards,
    hostProblems,
  };
}
