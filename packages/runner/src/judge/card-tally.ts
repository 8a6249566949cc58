import {
  type Card,
  type CardReadings,
  type EventOf,
  type RecordedEvent,
  readingsOf,
  sensorsOf,
  type Thresholds,
  temperatureOf,
  workName,
} from "@burnwatch/contract";
import { safetyMargin } from "../safety.ts";
import { Neighbours } from "./neighbours.ts";
import { ResultTally } from "./result-tally.ts";
import { highest } from "./series.ts";

/** What one card has done so far. Its size depends on the plan, not on the length of the run. */
export class CardTally {
  /** By step. */
  readonly results = new Map<number, ResultTally>();
  readonly skipped = new Map<number, EventOf<"step-skipped">>();
  /** Steps that once ran for all of their time, and whether they ever made every kind of check then. */
  readonly completed = new Map<number, { covered: boolean }>();
  readonly sources = new Set<string>();
  /** Work that should have begun together with the other cards, and once did not. */
  readonly outOfStep = new Set<string>();
  readonly neighbours: Neighbours;
  stopped: EventOf<"card-stopped"> | undefined;
  /** The latest step to have been started. */
  started: EventOf<"work-started"> | undefined;
  /** How a worker ended that was then replaced. */
  deadWorker: string | undefined;
  firstLoadAt: number | undefined;
  loadSeconds = 0;
  sharedSeconds = 0;
  unprotectedSeconds = 0;
  memoryTestedBytes = 0;
  memoryTotalBytes: number | undefined;
  maxTemperatureCelsius: number | undefined;
  maxPowerWatts: number | undefined;
  powerLimitWatts: number | undefined;
  #sensed: { t: number; readings: CardReadings } | undefined;

  constructor(
    readonly card: Card,
    private readonly thresholds: Thresholds,
    ownPids: ReadonlySet<number>,
  ) {
    this.neighbours = new Neighbours(card, ownPids);
  }

  /** Takes this card's events and those of the whole run. */
  add(event: RecordedEvent): void {
    switch (event.type) {
      case "sensors":
        this.#addSensors(event);
        break;
      case "worker-started":
        this.neighbours.workerStarted(event);
        this.deadWorker ??= event.predecessor;
        break;
      case "step-skipped":
        this.skipped.set(event.step, event);
        break;
      case "work-started":
        this.started = event;
        this.firstLoadAt ??= event.t;
        this.neighbours.workStarted(event);
        if (event.together === false) this.outOfStep.add(workName(event.work));
        if (!this.results.has(event.step)) this.results.set(event.step, new ResultTally(event.work));
        break;
      case "sample":
        this.#addSample(event);
        break;
      case "work-ended":
        this.neighbours.workEnded();
        if (event.covered && this.started?.work.workload === "memtest") {
          this.memoryTestedBytes = Math.max(this.memoryTestedBytes, this.started.work.memoryBytes);
        }
        if (this.started) this.results.get(this.started.step)?.endRound(event.completed);
        if (event.completed && this.started && !this.completed.get(this.started.step)?.covered) {
          this.completed.set(this.started.step, { covered: event.covered });
        }
        break;
      case "card-stopped":
        this.stopped ??= event;
        break;
    }
  }

  #addSensors(event: EventOf<"sensors">): void {
    const readings = readingsOf(this.card, event);
    this.#sensed = { t: event.t, readings };
    this.neighbours.sensed(event);
    this.memoryTotalBytes ??= readings.memoryBytes?.total;
    for (const source of sensorsOf(this.card, event)?.sources ?? []) this.sources.add(source);
    if (this.firstLoadAt === undefined || this.stopped) return;
    this.maxTemperatureCelsius = highest(this.maxTemperatureCelsius, temperatureOf(readings));
    this.maxPowerWatts = highest(this.maxPowerWatts, readings.powerWatts);
    this.powerLimitWatts = readings.powerLimitWatts ?? this.powerLimitWatts;
  }

  #addSample(sample: EventOf<"sample">): void {
    const result = this.started && this.results.get(this.started.step);
    result?.addChecks(sample);
    const stoodStill = sample.wallSeconds - sample.seconds > this.thresholds.pauseSeconds;
    if (!result || stoodStill) return;

    const fresh = this.#sensed && sample.t - this.#sensed.t <= this.thresholds.staleSeconds ? this.#sensed : undefined;
    const readings = fresh?.readings ?? {};
    const shared = this.neighbours.presentAt(sample.t);
    result.addSpeed(sample, readings, shared);
    this.loadSeconds += sample.wallSeconds;
    if (shared) this.sharedSeconds += sample.wallSeconds;
    if (!safetyMargin(readings, this.thresholds)) this.unprotectedSeconds += sample.wallSeconds;
  }
}
