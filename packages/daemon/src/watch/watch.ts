// Judges a host's cards as time goes on, from their sensors, runs and probes, and says what to alert on.
import { readFileSync } from "node:fs";
import {
  type AlertStatus,
  asSensed,
  type Card,
  type FindingStatus,
  findingStatusOf,
  type Header,
  type HostRun,
  nowSeconds,
  type ProbeRecord,
  type Report,
  type SensorSnapshot,
  sensorsOf,
} from "@burnwatch/contract";
import {
  alertOf,
  clears,
  isEvent,
  judgeSensors,
  outcomeAlerts,
  ruleOf,
  type Search,
  SensorWindow,
  searchOf,
  wasReset,
} from "@burnwatch/verdict";
import { failuresIn, hostResultOf } from "../host/run-failures.ts";
import { type CardInRun, concernsOfProbe, concernsOfRun, latestOf } from "./concerns.ts";
import type { Ledger, Log } from "./ledger.ts";
import { WatchedCard } from "./watched-card.ts";

export { Ledger } from "./ledger.ts";

/** Snapshots come every 5 s at rest, and many times a second under a probe or a run. */
const pace = { readSeconds: 0.9, judgeSeconds: 4 };
/** Others' work met the failure, so no run can repeat it. Any whole run of this length clears it. */
const searchOfSensors: Search = { seconds: 30, works: [] };
/** Holds the failures that are no one card's. */
const host: Card = { uuid: "host", model: "host", vendor: "other", gpu: -1, kind: "cpu" };

export interface WatchOptions {
  limits: Pick<Header, "thresholds" | "expectations">;
  ledger: Ledger;
  /** The oldest first. */
  runs(): HostRun[];
  probeOf?(uuid: string): ProbeRecord | undefined;
  log?: Log;
  boot?: string;
}

type WatchedInRun = CardInRun & { watched: WatchedCard };

function bootId(): string | undefined {
  try {
    return readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  } catch {
    return undefined;
  }
}

export class HostWatch {
  readonly #watched = new Map<string, WatchedCard>();
  readonly #boot: string | undefined;
  #sensed: Card[] = [];
  #readAt = Number.NEGATIVE_INFINITY;
  #judgedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly options: WatchOptions) {
    this.#boot = options.boot ?? bootId();
    for (const { card, readings } of options.ledger.entries()) this.#watch(card).lastReadings = readings;
  }

  /** Takes every snapshot, with its cards as the metrics name them. */
  sensed(snapshot: SensorSnapshot, cards: Card[]): void {
    const now = nowSeconds();
    this.#sensed = cards;
    if (now - this.#readAt < pace.readSeconds) return;
    this.#readAt = now;
    const isDue = now - this.#judgedAt >= pace.judgeSeconds;
    const answering = cards.filter((card) => sensorsOf(card, snapshot)?.state === "up");
    for (const card of isDue ? answering : []) this.#lookForRepair(card, snapshot);
    for (const card of cards) this.#watch(card).sensed(snapshot, now);
    if (!isDue) return;
    this.#judgedAt = now;
    this.#judgeSensors(cards, answering);
    this.alerts();
  }

  /** A probe is too brief to clear anything. */
  probed(report: Report): void {
    for (const card of report.cards) {
      const failures = card.findings.map(findingStatusOf).filter(isEvent);
      this.#enter(this.#watch(asSensed(card, this.#sensed)), failures, searchOf(report, card));
    }
  }

  alerts(): AlertStatus[] {
    const { ledger } = this.options;
    for (const { card } of ledger.entries()) {
      if (ledger.wasDeleted(card.uuid)) this.#clear(card.uuid, "its file was deleted");
    }
    const inRuns = this.options.runs().flatMap((run) => this.#take(run));
    const isShown = ({ card }: WatchedCard) => this.#sensed.some(({ uuid }) => uuid === card.uuid);
    return [...this.#watched.values()].flatMap((watched) => {
      const own = inRuns.filter((each) => each.watched === watched);
      const status = this.#statusOf(watched, own);
      return isShown(watched) || own.length > 0 || status.alerts.length > 0 ? status : [];
    });
  }

  #watch(card: Card): WatchedCard {
    const watched = this.#watched.get(card.uuid) ?? new WatchedCard(card, this.options.limits.thresholds);
    this.#watched.set(card.uuid, watched);
    watched.card = card;
    return watched;
  }

  #enter(watched: WatchedCard, failures: FindingStatus[], search = searchOfSensors, slice?: string): void {
    const state = { card: watched.card, boot: this.#boot, readings: watched.lastReadings };
    for (const each of failures)
      this.options.ledger.enter(state, { ...each, since: watched.sinceOf(each), search, slice });
  }

  #clear(...clearing: Parameters<Ledger["clear"]>): void {
    if (this.options.ledger.clear(...clearing)) this.#watched.get(clearing[0])?.forgetReadings();
  }

  /** Clears the failures of a card that has been reset, or of the one that this card has replaced. */
  #lookForRepair(card: Card, snapshot: SensorSnapshot): void {
    const watched = this.#watch(card);
    const moment = new SensorWindow(this.options.limits.thresholds);
    moment.add(card, snapshot, 0);
    const [before, now] = [watched.lastReadings, moment.facts()];
    watched.lastReadings = now;
    for (const { card: failed, failures, boot } of this.options.ledger.entries()) {
      const isGone = !this.#sensed.some(({ uuid }) => uuid === failed.uuid);
      if (isGone && failed.pci && failed.pci === card.pci) this.#clear(failed.uuid, `${card.uuid} has its slot now`);
      // A reset that left one failure standing would only make that one page anew.
      const mayClear =
        failed.uuid === card.uuid && failures.every((each) => ruleOf(each)?.standsUntil === "pass-or-reset");
      if (mayClear && (boot !== this.#boot || (before && wasReset(before, now))))
        this.#clear(card.uuid, "the card was reset");
    }
  }

  #judgeSensors(cards: Card[], answering: Card[]): void {
    const sensed = cards.map((card) => ({ card, readings: this.#watch(card).facts() }));
    const found = judgeSensors(sensed, this.options.limits);
    const failed = this.options.ledger.entries().map(({ card }) => card);
    for (const [index, card] of cards.entries()) {
      // A card that is still lost after a restart has no UUID, and is the one that failed in its slot.
      const isKnown =
        !answering.includes(card) && failed.some(({ uuid, pci }) => uuid !== card.uuid && pci && pci === card.pci);
      const watched = this.#watch(card);
      watched.findings = isKnown ? [] : (found[index] ?? []).map(findingStatusOf);
      this.#enter(watched, watched.findings.filter(isEvent));
    }
  }

  /** Enters a trusted run's events at once, since the host may not live to its end, and all else when it has ended. */
  #take(run: HostRun): WatchedInRun[] {
    const { ledger } = this.options;
    const inRun: WatchedInRun[] = run.cards.map((result) => {
      // A MIG slice may be gone tomorrow, so its failure is its board's.
      const board = this.#sensed.find(({ uuid }) => uuid === result.card.board);
      const watched = this.#watch(board ?? asSensed(result.card, this.#sensed));
      return { run, result, watched, slice: board && result.card.uuid };
    });
    inRun.push({ run, result: hostResultOf(run), watched: this.#watch(host) });
    if (!run.isTrusted || ledger.hasTaken(run.id)) return inRun;
    for (const { result, watched, slice } of run.ended ? inRun : []) {
      const isOnIt = (failed?: string) => !failed || !slice || failed === slice;
      this.#clear(
        watched.card.uuid,
        "it has passed a run",
        (each) => isOnIt(each.slice) && clears(result, each, each.search),
      );
    }
    for (const { result, watched, slice } of inRun) {
      this.#enter(
        watched,
        failuresIn(result).filter((each) => run.ended || isEvent(each)),
        result.search,
        slice,
      );
    }
    if (run.ended) ledger.take(run.id);
    return inRun;
  }

  #statusOf(watched: WatchedCard, runs: CardInRun[]): AlertStatus {
    const { ledger, probeOf, log } = this.options;
    const card = watched.card.uuid === host.uuid ? undefined : watched.card;
    const uncleared = ledger.failuresOf(watched.card.uuid);
    const [latest, trusted] = [latestOf(runs), latestOf(runs.filter(({ run }) => run.isTrusted))];
    const concerns = [...new Set([...trusted, ...latest])].map((each) => concernsOfRun(each, uncleared.length > 0));
    const probe = card && probeOf?.(card.uuid);
    if (probe && !trusted.some(({ run, result }) => result.done && run.startedAt > probe.at)) {
      concerns.push(concernsOfProbe(probe, uncleared.length > 0));
    }
    const current = [...watched.findings, ...concerns.flatMap(({ findings }) => findings)];
    const tickets = concerns.flatMap((each) => each.tickets).filter((name) => card || name === outcomeAlerts.runFailed);
    const findings = [...uncleared, ...current, ...latest.flatMap(({ result }) => result.findings)];
    const alerts = watched.alertOn(uncleared, { findings: current, tickets }, (name, severity) => {
      const { message = "" } = findings.find((each) => alertOf(each) === name) ?? {};
      const about = card ? `GPU ${card.gpu} (${card.uuid})` : "the host";
      log?.[severity === "page" ? "error" : "warn"](`${name} on ${about} calls for a ${severity}. ${message}`.trim());
    });
    return { card, findings, rows: watched.rows, alerts };
  }
}
