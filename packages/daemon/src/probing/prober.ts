import {
  type Card,
  type CardIdentity,
  messageOf,
  nowSeconds,
  type ProbeStatus,
  type Report,
  type SensorSnapshot,
} from "@burnwatch/contract";
import type { FoundCard } from "@burnwatch/runner";
import { discover, saveHistory } from "@burnwatch/runner";
import { Attempt, type Attempted, type AttemptOptions, historyDirectoryOf, restingPace } from "./attempt.ts";
import { obstacleOn, type Skip } from "./other-users.ts";
import { outcomeOf, readRecord, recordAfter, saveRecord } from "./records.ts";
import { ProbeSchedule } from "./schedule.ts";

const nameOf = ({ gpu, uuid }: Card) => `GPU ${gpu} (${uuid})`;

export interface ProberOptions extends AttemptOptions {
  /** Numbers a card as the metrics do. */
  cardOf(identity: CardIdentity): Card;
  /** Takes the report of each probe that began. */
  onReport(report: Report): void;
  log: Record<"info" | "warn" | "error", (message: string) => void>;
}

/** Probes the idle cards, one at a time, so that a host's power and the cards' conditions stay the same. */
export class Prober {
  readonly #schedules = new Map<string, ProbeSchedule>();
  readonly #lastSkips = new Map<string, string>();
  readonly #leaving = new Set<Promise<unknown>>();
  #current: { attempt: Attempt; done: Promise<void> } | undefined;
  #reachable: FoundCard[] = [];
  #paused = false;

  constructor(private readonly options: ProberOptions) {
    options.setPace(restingPace(options));
  }

  get everySeconds(): number {
    return this.options.everySeconds;
  }

  statusOf(uuid: string): ProbeStatus {
    const { skips = {}, record } = this.#schedules.get(uuid) ?? {};
    const attempt = this.#current?.attempt;
    return { running: attempt?.card.uuid === uuid && attempt.loading, skips, record };
  }

  /** Takes every snapshot of the sensors. */
  sensed(snapshot: SensorSnapshot): void {
    this.#current?.attempt.sensed(snapshot);
    const ready: { card: Card; schedule: ProbeSchedule }[] = [];
    for (const sensed of snapshot.cards) {
      const card = this.options.cardOf(sensed.identity);
      const schedule = this.#scheduleOf(card);
      const obstacle = obstacleOn(sensed, snapshot.host);
      schedule.sensed(!obstacle, nowSeconds());
      if (this.#paused || this.#current?.attempt.card.uuid === card.uuid) continue;
      if (obstacle && schedule.obstructed(obstacle.reason, nowSeconds())) this.#logSkip(card, obstacle);
      if (schedule.isReady(nowSeconds())) ready.push({ card, schedule });
    }
    const [next] = ready.sort((first, second) => first.schedule.dueAt - second.schedule.dueAt);
    if (next && !this.#current) this.#begin(next.card, snapshot);
  }

  /** Ends any probe and begins no other. Resolves once none of their processes is left. */
  async pause(): Promise<void> {
    this.#paused = true;
    this.#current?.attempt.cancel();
    await this.#current?.done;
    await Promise.all(this.#leaving);
  }

  /** The driver may be another one by now, and the cards may have been busy meanwhile. */
  resume(): void {
    this.#paused = false;
    this.#reachable = [];
    for (const schedule of this.#schedules.values()) schedule.sensed(false, nowSeconds());
  }

  #scheduleOf({ uuid }: Card): ProbeSchedule {
    const schedule =
      this.#schedules.get(uuid) ?? new ProbeSchedule(this.options.everySeconds, nowSeconds(), this.#read(uuid));
    this.#schedules.set(uuid, schedule);
    return schedule;
  }

  #read(uuid: string) {
    try {
      return readRecord(this.options.stateDirectory, uuid);
    } catch (error) {
      this.options.log.warn(messageOf(error));
      return undefined;
    }
  }

  #begin(card: Card, snapshot: SensorSnapshot): void {
    const attempt = new Attempt(card, this.options);
    const done = attempt
      .make(() => this.#find(card, snapshot))
      .catch((error): Attempted => ({ skip: { reason: "unfinished", message: `${messageOf(error)}.` } }))
      .then((attempted) => this.#conclude(card, attempted))
      .catch((error) => this.options.log.error(`The probe of ${nameOf(card)} was not saved: ${messageOf(error)}.`))
      .finally(() => {
        this.#current = undefined;
        const gone: Promise<unknown> = attempt.gone.then(() => this.#leaving.delete(gone));
        this.#leaving.add(gone);
      });
    this.#current = { attempt, done };
  }

  /** Starting CUDA takes seconds on a large host, so it is asked again only for a card that it has not shown. */
  async #find({ uuid }: Card, snapshot: SensorSnapshot): Promise<FoundCard | undefined> {
    const known = () => this.#reachable.find(({ card, adapters }) => card.uuid === uuid && adapters.length > 0);
    if (known()) return known();
    const { workerEntry } = this.options;
    const discovery = await discover({
      workerEntry,
      backend: "cuda",
      allowSoftware: false,
      sensed: Promise.resolve(snapshot),
    });
    this.#reachable = discovery.cards;
    return known();
  }

  async #conclude(card: Card, { report, skip }: Attempted): Promise<void> {
    const { log, stateDirectory } = this.options;
    const schedule = this.#scheduleOf(card);
    if (report) this.options.onReport(report);
    const [judged] = report?.cards ?? [];
    const outcome = judged && outcomeOf(judged, skip !== undefined);
    if (!report || !judged || !outcome) {
      const why = skip ?? { reason: "unfinished", message: judged?.untested[0]?.message ?? "It measured no rate." };
      schedule.skipped(why.reason, nowSeconds());
      return this.#logSkip(card, why);
    }

    const record = recordAfter(schedule.record, outcome, report, Date.now() / 1000);
    schedule.probed(record, nowSeconds());
    this.#lastSkips.delete(card.uuid);
    const account = [
      `The probe of ${nameOf(card)} ended: ${outcome}.`,
      ...judged.findings.map(({ message }) => message),
    ];
    log[outcome === "ok" ? "info" : "error"](account.join(" "));
    await saveRecord(stateDirectory, card.uuid, record);
    if (outcome === "ok") await saveHistory(historyDirectoryOf(this.options), report);
  }

  /** A reason that lasts is logged once. */
  #logSkip(card: Card, { reason, message }: Skip): void {
    if (this.#lastSkips.get(card.uuid) === message) return;
    this.#lastSkips.set(card.uuid, message);
    this.options.log[reason === "unfinished" ? "warn" : "info"](`No probe of ${nameOf(card)}: ${reason}. ${message}`);
  }
}
