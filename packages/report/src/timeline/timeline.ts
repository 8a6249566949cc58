import {
  type Card,
  type CardReadings,
  type Conditions,
  cardsOfEvent,
  conditionsOf,
  type EventOf,
  type Header,
  type RecordedEvent,
  readingsOf,
  type SensorSnapshot,
  type StopReason,
  type StreamEvent,
  type Work,
  workIdentity,
} from "@burnwatch/contract";
import { loweredRatio, Neighbours } from "@burnwatch/verdict";
import { CardLog } from "./card-log.ts";
import { allMarks, type Mark } from "./marks.ts";
import { type Span, type Track, Tracks } from "./tracks.ts";

/** A snapshot stands for the time since the last, unless the silence was longer than a summary's window. */
const longestSilenceSeconds = 35;
/** A summary's one snapshot is a single instant, so it shows only where no sample gives the mean. */
const summaryWeight = 1e-6;
const faultyStops: StopReason[] = ["lost", "hung", "ecc", "overheat"];

/** All that is known of one card over time. */
export interface CardTimeline {
  card: Card;
  clockHertz: Track;
  temperatureCelsius: Track;
  powerWatts: Track;
  /** The share of each slot, or 1 for a mark that is an event. */
  marks: Record<Mark, Track>;
  rates: Map<string, { work: Work; track: Track }>;
  running?: { work: Work; track: Track };
  /** By the latest readings, its power limit is under the default or the one expected. */
  hasLoweredLimit: boolean;
  neighbours: Neighbours;
  log: CardLog;
}

/** Folds events into what the pages show, in memory that does not grow with time. */
export class Timeline {
  readonly tracks: Tracks;
  readonly cards = new Map<string, CardTimeline>();
  seconds = 0;
  /** When its time was 0, in milliseconds since 1970. */
  startedAt = Date.now();
  #header: Header | undefined;
  #sensedAt = 0;
  readonly #ownPids = new Set<number>();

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
      marks: Object.fromEntries(allMarks.map((mark) => [mark, track()])) as Record<Mark, Track>,
      rates: new Map(),
      hasLoweredLimit: false,
      neighbours: new Neighbours(card, this.#ownPids),
      log: new CardLog(this.#header?.plan.steps),
    });
  }

  add(event: StreamEvent): void {
    if (event.type === "judgement") return;
    this.#reach(event.t);
    if (event.type === "header") this.#begin(event);
    if (event.type === "worker-started") this.#ownPids.add(event.pid);
    if (event.type === "sensors") {
      this.sensed(event, event.t, (event.merged ?? 1) > 1);
      for (const { neighbours } of this.cards.values()) neighbours.sensed(event);
    }
    for (const uuid of cardsOfEvent(event, this.#header?.plan ?? {}) ?? []) {
      const line = this.cards.get(uuid);
      if (line) this.#addToCard(line, event);
    }
  }

  sensed(snapshot: SensorSnapshot, t: number, isSummary = false): void {
    this.#reach(t);
    const span = { from: t - this.#sensedAt <= longestSilenceSeconds ? this.#sensedAt : t - 1, to: t };
    this.#sensedAt = t;
    for (const line of this.cards.values()) {
      const readings = readingsOf(line.card, snapshot);
      const conditions = conditionsOf(readings);
      line.hasLoweredLimit = this.#isLowered(readings);
      line.log.sensed(readings, conditions, t);
      this.#addConditions(line, span, conditions, isSummary ? summaryWeight : 1);
      if (faultyStops.some((reason) => reason === line.log.stopped?.reason))
        this.tracks.add(line.marks.broken, { from: Math.max(span.from, line.log.stopped?.t ?? 0), to: t }, 1);
    }
  }

  #begin(header: Header): void {
    this.#header = header;
    this.startedAt = Date.parse(header.startedAt);
    for (const card of header.plan.cards) this.watch(card);
  }

  #isLowered({ powerLimitWatts = Number.POSITIVE_INFINITY, defaultPowerLimitWatts = 0 }: CardReadings): boolean {
    return powerLimitWatts < loweredRatio * (this.#header?.expectations?.powerLimitWatts ?? defaultPowerLimitWatts);
  }

  #reach(t: number): void {
    this.seconds = Math.max(this.seconds, t);
    this.tracks.reach(t);
  }

  #addToCard(line: CardTimeline, event: RecordedEvent): void {
    line.log.add(event);
    if ("job" in event) {
      if (event.type === "sample")
        this.tracks.add(line.marks.joint, { from: event.t - event.wallSeconds, to: event.t }, 1);
      return;
    }
    switch (event.type) {
      case "worker-started":
        line.neighbours.workerStarted(event);
        break;
      case "work-started":
        line.neighbours.workStarted(event);
        this.#startWork(line, event.work);
        break;
      case "sample":
        this.#addSample(line, event);
        break;
      case "mismatch":
        this.#addEvent(line.marks.wrong, event.t);
        break;
      case "work-ended":
        line.neighbours.workEnded();
        line.running = undefined;
        break;
      case "card-stopped":
        line.running = undefined;
        if (faultyStops.includes(event.reason)) this.#addEvent(line.marks.broken, event.t);
        break;
    }
  }

  #startWork(line: CardTimeline, work: Work): void {
    const key = workIdentity(work);
    line.running = line.rates.get(key) ?? { work, track: this.tracks.create() };
    line.rates.set(key, line.running);
  }

  #addSample(line: CardTimeline, sample: EventOf<"sample">): void {
    const { t, amount, seconds, wallSeconds, conditions, highest } = sample;
    const span = { from: t - wallSeconds, to: t };
    if (sample.errors > 0) this.#addEvent(line.marks.wrong, t);
    const isShared = line.neighbours.presentAt(t);
    this.tracks.add(line.marks.shared, span, Number(isShared));
    if (isShared) line.log.showed("CardShared", span.from);
    if (line.hasLoweredLimit) line.log.showed("PowerLimitLowered", span.from);
    if (conditions) {
      const temperatureCelsius = highest?.temperatureCelsius ?? conditions.temperatureCelsius;
      this.#addConditions(line, span, { ...conditions, temperatureCelsius }, 1);
    }
    if (line.running && amount > 0 && seconds > 0) this.tracks.add(line.running.track, span, amount / seconds);
  }

  #addConditions(line: CardTimeline, span: Span, conditions: Conditions, weight: number): void {
    for (const key of ["clockHertz", "temperatureCelsius", "powerWatts"] as const) {
      this.tracks.add(line[key], span, conditions[key], weight);
    }
    const { throttle } = conditions;
    if (throttle === undefined) return;
    // A laptop lowers its limit at rest.
    const isLimited = line.hasLoweredLimit && (throttle === "power-cap" || line.running !== undefined);
    const active = {
      "power-cap": throttle === "power-cap" && !isLimited,
      limit: isLimited,
      heat: throttle === "heat",
      brake: throttle === "brake",
    };
    for (const mark of ["power-cap", "limit", "heat", "brake"] as const) {
      this.tracks.add(line.marks[mark], span, Number(active[mark]), weight);
    }
  }

  #addEvent(track: Track, t: number): void {
    this.tracks.add(track, { from: t - 0.001, to: t + 0.001 }, 1);
  }
}
