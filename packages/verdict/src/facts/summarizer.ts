import {
  addCounted,
  type Card,
  type Conditions,
  cardsOfEvent,
  conditionsOf,
  type EventOf,
  median,
  type RecordedEvent,
  readingsOf,
  sensorsOf,
  sum,
} from "@burnwatch/contract";
import { safetyMargin } from "../safety.ts";
import { processesOn } from "./neighbours.ts";
import { Stretches, typicalRateOf } from "./pace.ts";
import { ReadingTally } from "./reading-tally.ts";
import { isHostLate, stallSeconds } from "./step-tally.ts";

/** A run's beginning, where the cards warm up, is never summarized. */
export const detailSeconds = 600;
const windowSeconds = 30;

/** The judge and the disk hear of these at once. */
const urgentTypes: RecordedEvent["type"][] = ["mismatch", "kernel-fault", "card-stopped", "pause", "end"];

const isOwnSample = (event: RecordedEvent): event is EventOf<"sample"> => event.type === "sample" && "uuid" in event;

interface BufferedSample {
  sample: EventOf<"sample">;
  conditions: Conditions;
}

function merge(buffered: BufferedSample[]): RecordedEvent[] {
  const last = buffered.at(-1);
  if (!last) return [];
  const total = (key: "amount" | "seconds" | "wallSeconds" | "hostSeconds" | "checks" | "errors") =>
    sum(buffered.map(({ sample }) => sample[key] ?? 0));
  function over(key: Exclude<keyof Conditions, "throttle">, figure: (values: number[]) => number) {
    const values = buffered.flatMap(({ conditions }) => conditions[key] ?? []);
    return values.length > 0 ? figure(values) : undefined;
  }
  const mean = (values: number[]) => sum(values) / values.length;
  const most = (values: number[]) => Math.max(...values);
  return [
    {
      ...last.sample,
      merged: buffered.length,
      amount: total("amount"),
      seconds: total("seconds"),
      wallSeconds: total("wallSeconds"),
      hostSeconds: total("hostSeconds") || undefined,
      counted: buffered.map(({ sample }) => sample.counted).reduce(addCounted),
      checks: total("checks"),
      errors: total("errors"),
      medianRate: median(buffered.flatMap(({ sample }) => typicalRateOf(sample) || [])) ?? 0,
      conditions: {
        throttle: last.conditions.throttle,
        clockHertz: over("clockHertz", mean),
        memoryClockHertz: over("memoryClockHertz", mean),
        temperatureCelsius: over("temperatureCelsius", mean),
        powerWatts: over("powerWatts", mean),
      },
      highest: { temperatureCelsius: over("temperatureCelsius", most), powerWatts: over("powerWatts", most) },
    },
  ];
}

/** One card's samples of one step, in groups that the judge need not tell apart. */
class SampleGroups {
  readonly #groups = new Map<string, BufferedSample[]>();
  readonly #stretches: Stretches<BufferedSample>;

  constructor(stretchSeconds: number) {
    this.#stretches = new Stretches(stretchSeconds, (band, stretch) => {
      for (const buffered of stretch) {
        const { sample, conditions } = buffered;
        const rate = sample.warmUp ? `warm-up ${sample.seconds >= stallSeconds}` : band;
        const key = `${rate} ${conditions.throttle} ${isHostLate(sample)}`;
        this.#groups.set(key, [...(this.#groups.get(key) ?? []), buffered]);
      }
    });
  }

  add(buffered: BufferedSample): void {
    this.#stretches.add(buffered);
  }

  take(): RecordedEvent[] {
    this.#stretches.close();
    const events = [...this.#groups.values()].flatMap(merge);
    this.#groups.clear();
    return events;
  }
}

/**
 * Shrinks a long run's events: in each window it merges the samples, keeps one snapshot with the facts of all, and
 * passes all else on. The judge hears only what comes out of it, also live, so that a replay gives the very same report.
 */
export class Summarizer {
  readonly #cards: Map<string, { card: Card; readings: ReadingTally; samples: SampleGroups }>;
  #window: RecordedEvent[] = [];
  #windowEnd = detailSeconds + windowSeconds;
  #snapshot: EventOf<"sensors"> | undefined;
  #bufferedSnapshots = 0;
  #setting = "";
  #seq = 0;

  constructor(private readonly header: EventOf<"header">) {
    const { plan, thresholds } = header;
    const watch = (card: Card) => ({
      card,
      readings: new ReadingTally(card, header),
      samples: new SampleGroups(thresholds.speedSeconds),
    });
    this.#cards = new Map(plan.cards.map((card) => [card.uuid, watch(card)]));
  }

  /** Gives the events that are ready to be judged and recorded. */
  add(event: RecordedEvent): RecordedEvent[] {
    const isBlind = isOwnSample(event) && event.t - (this.#snapshot?.t ?? 0) > this.header.thresholds.staleSeconds;
    const isInDetail = event.t < detailSeconds;
    if (event.type === "sensors") this.#snapshot = event;
    const uuids = cardsOfEvent(event, this.header.plan);
    for (const [uuid, { readings }] of this.#cards) {
      if (isInDetail && event.type === "sensors") readings.skip(event);
      else if (!isBlind && (uuids?.includes(uuid) ?? true)) readings.add(event);
    }
    if (isInDetail) {
      this.#seq = event.seq;
      return [event];
    }
    this.#buffer(event, isBlind);
    const isNews = event.type === "sensors" ? this.#changesSetting(event) : urgentTypes.includes(event.type);
    return isNews || event.t >= this.#windowEnd ? this.#closeWindow(event.t) : [];
  }

  /** Samples are judged by the snapshot before them, so a window ends where that would mislead. */
  #changesSetting(snapshot: EventOf<"sensors">): boolean {
    const before = this.#setting;
    const cards = [...this.#cards.values()].map(({ card }) => [
      sensorsOf(card, snapshot)?.state,
      processesOn(card, snapshot),
      safetyMargin(card, readingsOf(card, snapshot), this.header.thresholds) === undefined,
    ]);
    this.#setting = JSON.stringify([snapshot.host.onBattery, cards]);
    return this.#setting !== before;
  }

  #buffer(event: RecordedEvent, isBlind: boolean): void {
    const own = "uuid" in event ? this.#cards.get(event.uuid) : undefined;
    const isLoad = isOwnSample(event) && event.wallSeconds - event.seconds <= this.header.thresholds.pauseSeconds;
    if (event.type === "sensors") this.#bufferedSnapshots++;
    else if (isLoad && !isBlind && own && this.#snapshot) {
      own.samples.add({ sample: event, conditions: conditionsOf(readingsOf(own.card, this.#snapshot)) });
    } else this.#window.push(...(own?.samples.take() ?? []), event);
  }

  #closeWindow(t: number): RecordedEvent[] {
    const cards = [...this.#cards];
    for (const [, { samples }] of cards) this.#window.push(...samples.take());
    if (this.#snapshot && this.#bufferedSnapshots > 0) {
      const summary = Object.fromEntries(cards.map(([uuid, { readings }]) => [uuid, readings.takeSummary()]));
      this.#window.push({ ...this.#snapshot, merged: this.#bufferedSnapshots, summary });
    }
    const events = this.#window.sort((first, second) => first.seq - second.seq);
    this.#window = [];
    this.#bufferedSnapshots = 0;
    this.#windowEnd = t + windowSeconds;
    return events.map((event) => {
      this.#seq += event.merged ?? 1;
      return { ...event, seq: this.#seq };
    });
  }
}
