import {
  type Card,
  type Conditions,
  conditionsOf,
  type EventOf,
  readingsOf,
  type SensorSnapshot,
  type StreamEvent,
  type Work,
  workIdentity,
} from "@burnwatch/contract";
import { type Span, type Track, Tracks } from "./tracks.ts";

export const throttles = ["power-cap", "heat", "brake"] as const;
export type Throttle = (typeof throttles)[number];

/** A snapshot stands for the time since the last, unless the silence was longer than a summary's window. */
const longestSilenceSeconds = 35;
/** A summary's one snapshot is a single instant, so it shows only where no sample gives the mean. */
const summaryWeight = 1e-6;
const faultyStops = ["lost", "hung", "overheat"];

/** All that is charted of one card. */
export interface CardTimeline {
  card: Card;
  clockHertz: Track;
  temperatureCelsius: Track;
  powerWatts: Track;
  /** The share of each slot. */
  throttled: Record<Throttle, Track>;
  /** 1 in a slot with a failed check, or in which the card broke down. */
  faults: Track;
  rates: Map<string, { work: Work; track: Track }>;
  running?: { work: Work; track: Track };
  /** The latest that were read, and when. */
  conditions: Conditions;
  sensedAt?: number;
  /** Of the latest sample. */
  rate?: { work: Work; value: number };
}

/** Folds events into what the charts show, in memory that does not grow with time. */
export class Timeline {
  readonly tracks: Tracks;
  readonly cards = new Map<string, CardTimeline>();
  seconds = 0;
  #sensedAt = 0;

  /** Without a window it keeps everything, in ever less detail. */
  constructor(private readonly windowSeconds?: number) {
    this.tracks = new Tracks(windowSeconds);
  }

  get span(): Span {
    return { from: Math.max(0, this.seconds - (this.windowSeconds ?? this.seconds)), to: Math.max(this.seconds, 1) };
  }

  watch(card: Card): void {
    if (this.cards.has(card.uuid)) return;
    const track = (keeps?: "highest") => this.tracks.create(keeps);
    this.cards.set(card.uuid, {
      card,
      clockHertz: track(),
      temperatureCelsius: track("highest"),
      powerWatts: track(),
      throttled: { "power-cap": track(), heat: track(), brake: track() },
      faults: track("highest"),
      rates: new Map(),
      conditions: {},
    });
  }

  add(event: StreamEvent): void {
    if (event.type === "judgement") return;
    this.#reach(event.t);
    if (event.type === "header") for (const card of event.plan.cards) this.watch(card);
    if (event.type === "sensors") this.sensed(event, event.t, (event.merged ?? 1) > 1);
    const line = "uuid" in event ? this.cards.get(event.uuid) : undefined;
    if (!line) return;
    if (event.type === "work-started") this.#startWork(line, event.work);
    if (event.type === "sample") this.#addSample(line, event);
    if (event.type === "work-ended" || event.type === "card-stopped") line.running = undefined;
    if (event.type === "mismatch" || (event.type === "card-stopped" && faultyStops.includes(event.reason))) {
      this.#addFault(line, event.t);
    }
  }

  sensed(snapshot: SensorSnapshot, t: number, isSummary = false): void {
    this.#reach(t);
    const from = t - this.#sensedAt <= longestSilenceSeconds ? this.#sensedAt : t - 1;
    this.#sensedAt = t;
    for (const line of this.cards.values()) {
      const conditions = conditionsOf(readingsOf(line.card, snapshot));
      if (Object.values(conditions).some((value) => value !== undefined)) {
        line.conditions = conditions;
        line.sensedAt = t;
      }
      this.#addConditions(line, { from, to: t }, conditions, isSummary ? summaryWeight : 1);
    }
  }

  #reach(t: number): void {
    this.seconds = Math.max(this.seconds, t);
    this.tracks.reach(t);
  }

  #startWork(line: CardTimeline, work: Work): void {
    const key = workIdentity(work);
    line.running = line.rates.get(key) ?? { work, track: this.tracks.create() };
    line.rates.set(key, line.running);
  }

  #addSample(line: CardTimeline, sample: EventOf<"sample">): void {
    const { t, amount, seconds, wallSeconds, conditions, highest } = sample;
    const span = { from: t - wallSeconds, to: t };
    if (sample.errors > 0) this.#addFault(line, t);
    if (conditions) {
      const temperatureCelsius = highest?.temperatureCelsius ?? conditions.temperatureCelsius;
      this.#addConditions(line, span, { ...conditions, temperatureCelsius }, 1);
    }
    if (!line.running || amount <= 0 || seconds <= 0) return;
    line.rate = { work: line.running.work, value: amount / seconds };
    this.tracks.add(line.running.track, span, amount / seconds);
  }

  #addConditions(line: CardTimeline, span: Span, conditions: Conditions, weight: number): void {
    for (const key of ["clockHertz", "temperatureCelsius", "powerWatts"] as const) {
      this.tracks.add(line[key], span, conditions[key], weight);
    }
    if (conditions.throttle === undefined) return;
    for (const throttle of throttles) {
      this.tracks.add(line.throttled[throttle], span, Number(conditions.throttle === throttle), weight);
    }
  }

  #addFault(line: CardTimeline, t: number): void {
    this.tracks.add(line.faults, { from: t - 0.001, to: t + 0.001 }, 1);
  }
}
