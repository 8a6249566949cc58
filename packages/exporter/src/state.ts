import {
  type AlertStatus,
  type Card,
  type CardIdentity,
  type CardUser,
  defaultThresholds,
  type EventOf,
  type Header,
  type HostRun,
  nowSeconds,
  type ProbeStatus,
  type Report,
  type SensorSnapshot,
  type StreamEvent,
  type Work,
  workIdentity,
} from "@burnwatch/contract";
import { History } from "./history.ts";

/** The wall clock's time at which `nowSeconds` was 0. It moves when the clock is set, or the host sleeps. */
export const wallOrigin = (): number => Date.now() / 1000 - nowSeconds();

/** Samples come about four a second. */
const samplesInRate = 4;

/** All that one card has done of one work, over every round. */
export interface Tally {
  uuid: string;
  work: Work;
  amount: number;
  seconds: number;
  checks: number;
  errors: number;
  /** The latest samples of this round. */
  recent: EventOf<"sample">[];
  /** When the last of them was received. */
  sampledAt: number;
  /** The run's time at the last sample after warm-up. */
  measuredAt?: number;
}

export interface RunState {
  header: EventOf<"header">;
  /** As it was at the header. */
  wallOrigin: number;
  /** The run's time at the latest event. */
  elapsedSeconds: number;
  ended: boolean;
  /** The report is the final one. */
  judged: boolean;
  /** By `workKey`. */
  tallies: Map<string, Tally>;
  /** What each card is looping now, by UUID. */
  running: Map<string, Tally>;
  report?: Report;
}

/** Tells apart the series of one card's works. */
export const workKey = (uuid: string, work: Work): string => uuid + workIdentity(work);

/** What only `serve` knows. */
export interface DaemonState {
  /** Unless it is held, the last snapshot says only which cards there were. It is `returning` until the next. */
  driver: "held" | "released" | "returning";
  /** Of other processes on the host, the oldest first. */
  runs(): HostRun[];
  users?: { isKubeletUp?: boolean; of(uuid: string): CardUser[] };
  probes?: { everySeconds: number; statusOf(uuid: string): ProbeStatus };
}

/** Judges the host's cards as time goes on. */
export interface Watch {
  sensed(snapshot: SensorSnapshot, cards: Card[]): void;
  alerts(): AlertStatus[];
}

/** What is known now, for scrapes and health checks to read. */
export class ExporterState {
  sensors?: { snapshot: SensorSnapshot; receivedAt: number };
  run?: RunState;
  daemon?: DaemonState;
  watch?: Watch;
  /** What `serve` expects of the cards. */
  limits: Pick<Header, "thresholds" | "expectations"> = { thresholds: defaultThresholds };
  history = new History();
  /** For a run's pages: where its files go, and all that burnwatch could have run. */
  runDirectory?: string;
  workloads: readonly string[] = [];
  /** The `gpu` label of each card, by UUID. A card keeps its number for the life of the process. */
  readonly numbers = new Map<string, number>();

  constructor(
    readonly version: string,
    readonly expectGpus?: number,
  ) {}

  /** Takes a snapshot from outside a run, or from after its end. */
  sensed(snapshot: SensorSnapshot): void {
    this.keep(snapshot);
    this.history.sensed(snapshot, this.cardsOf(snapshot), nowSeconds());
  }

  private cardsOf({ cards }: SensorSnapshot): Card[] {
    return cards.map(({ identity }) => this.cardOf(identity));
  }

  cardOf(identity: CardIdentity): Card {
    return { ...identity, gpu: this.numbers.get(identity.uuid) ?? 0, kind: "gpu" };
  }

  private keep(snapshot: SensorSnapshot): void {
    this.sensors = { snapshot, receivedAt: nowSeconds() };
    const taken = new Set(this.numbers.values());
    for (const { identity } of snapshot.cards) {
      if (this.numbers.has(identity.uuid)) continue;
      let free = 0;
      while (taken.has(free)) free++;
      taken.add(free);
      this.numbers.set(identity.uuid, free);
    }
    this.watch?.sensed(snapshot, this.cardsOf(snapshot));
  }

  /** Takes the next event of a run. */
  apply(event: StreamEvent): void {
    if (event.type === "header") this.begin(event);
    if (event.type === "sensors") this.keep(event);
    this.history.apply(event);
    if (this.run) advance(this.run, event);
  }

  private begin(header: EventOf<"header">): void {
    this.run = {
      header,
      wallOrigin: wallOrigin(),
      elapsedSeconds: 0,
      ended: false,
      judged: false,
      tallies: new Map(),
      running: new Map(),
    };
    this.history = new History();
    // The plan's numbers are those of the report, so other cards fit in around them.
    this.numbers.clear();
    for (const card of header.plan.cards.filter(isGpu)) this.numbers.set(card.uuid, card.gpu);
    if (this.sensors) this.keep(this.sensors.snapshot);
  }
}

export const lacksDriver = ({ daemon }: ExporterState): boolean => daemon !== undefined && daemon.driver !== "held";

export const isGpu = (card: Card): boolean => card.kind === "gpu";

function advance(run: RunState, event: StreamEvent): void {
  if (!run.ended) run.elapsedSeconds = event.t;
  // A multi-GPU job's figures are no one card's, and come with the judgement.
  if ("job" in event) return;
  switch (event.type) {
    case "work-started":
      startWork(run, event);
      break;
    case "sample":
      addSample(run, event);
      break;
    case "work-ended":
    case "card-stopped":
      run.running.delete(event.uuid);
      break;
    case "judgement":
      run.report = event.report;
      run.judged = event.final;
      break;
    case "end":
      run.ended = true;
      run.running.clear();
      break;
  }
}

function startWork(run: RunState, { uuid, work }: EventOf<"work-started">): void {
  const key = workKey(uuid, work);
  const earlierRounds = run.tallies.get(key) ?? { amount: 0, seconds: 0, checks: 0, errors: 0 };
  const tally = { ...earlierRounds, uuid, work, recent: [], sampledAt: nowSeconds() };
  run.tallies.set(key, tally);
  run.running.set(uuid, tally);
}

function addSample(run: RunState, sample: EventOf<"sample">): void {
  const tally = run.running.get(sample.uuid);
  if (!tally) return;
  tally.amount += sample.amount;
  tally.seconds += sample.seconds;
  tally.checks += sample.checks;
  tally.errors += sample.errors;
  tally.recent = [...tally.recent, sample].slice(-samplesInRate);
  tally.sampledAt = nowSeconds();
  if (!sample.warmUp) tally.measuredAt = sample.t;
}
