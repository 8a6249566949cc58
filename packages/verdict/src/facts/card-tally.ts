import {
  type Card,
  type CardFacts,
  type CardReadings,
  conditionsOf,
  type EventOf,
  type Header,
  type RecordedEvent,
  readingsOf,
  sensorsOf,
  workName,
} from "@burnwatch/contract";
import { safetyMargin } from "../safety.ts";
import { hasOwnPace } from "../speed/model.ts";
import { Neighbours } from "./neighbours.ts";
import { noReadings } from "./reading-facts.ts";
import { ReadingTally } from "./reading-tally.ts";
import { StepTally } from "./step-tally.ts";
import { LoadConfirmation } from "./twins.ts";

/** The facts of a card of which nothing is known. */
export const noFacts = (): CardFacts => ({
  readings: noReadings(),
  sources: [],
  steps: [],
  skipped: [],
  kernelFaults: [],
  loadSeconds: 0,
  sharedSeconds: 0,
  unprotectedSeconds: 0,
  pauses: 0,
  pausedSeconds: 0,
  unaccountedSeconds: 0,
  unloadedSeconds: 0,
  visits: 0,
  neighboursVisible: false,
  unconfirmed: false,
  outOfStep: [],
});

/** A round's start and end reach the run this much apart from its samples, on a busy host. */
const roundSlackSeconds = 0.25;

const addOnce = <Item>(items: Item[], item: Item) => items.includes(item) || items.push(item);

/** Folds one card's events into facts. Their size depends on the plan, not on the length of the run. */
export class CardTally {
  readonly neighbours: Neighbours;
  readonly #facts = noFacts();
  readonly #steps = new Map<number, StepTally>();
  readonly #readings: ReadingTally;
  readonly #confirmation: LoadConfirmation;
  /** The latest step to have been started. */
  #started: EventOf<"work-started"> | undefined;
  /** The part of that round which samples and pauses have accounted for. */
  #accountedSeconds = 0;
  /** How much of the run's duration was spent when the latest round ended. Jobs of several cards spend an unknown part. */
  #elapsedSeconds: number | undefined;
  #sensed = { t: 0, readings: {} as CardReadings, onBattery: false };
  #wasShared = false;
  #resumedAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly card: Card,
    private readonly header: Header,
    ownPids: ReadonlySet<number>,
  ) {
    this.#elapsedSeconds = header.plan.joint?.length ? undefined : 0;
    this.neighbours = new Neighbours(card, ownPids);
    this.#readings = new ReadingTally(card, header);
    this.#confirmation = new LoadConfirmation(card, header.plan);
  }

  /** Takes the events of this card, of its multi-GPU jobs and of the whole run. */
  add(event: RecordedEvent): void {
    const facts = this.#facts;
    this.#readings.add(event);
    this.#confirmation.add(event);
    if (event.type === "work-started") facts.firstLoadAt ??= event.t;
    if ("job" in event) return;
    switch (event.type) {
      case "sensors":
        this.#sensed = { t: event.t, readings: readingsOf(this.card, event), onBattery: event.host.onBattery ?? false };
        this.neighbours.sensed(event);
        for (const source of sensorsOf(this.card, event)?.sources ?? []) addOnce(facts.sources, source);
        break;
      case "worker-started":
        this.neighbours.workerStarted(event);
        facts.deadWorker ??= event.predecessor;
        break;
      case "step-skipped":
        facts.skipped = facts.skipped.filter(({ step }) => step !== event.step);
        facts.skipped.push({ step: event.step, reason: event.reason, message: event.message });
        break;
      case "work-started":
        this.#startWork(event);
        break;
      case "sample":
        this.#addSample(event);
        break;
      case "mismatch":
        facts.firstMismatch ??= { t: event.t, step: this.#started?.step, check: event.check, message: event.message };
        facts.location ??= event.location;
        facts.operation ??= event.operation;
        break;
      case "kernel-fault":
        facts.kernelFaults.push({ t: event.t, step: event.step, status: event.status, message: event.message });
        break;
      case "pause":
        this.#resumedAt = event.t;
        this.#accountedSeconds += event.seconds;
        break;
      case "load-paused":
        facts.pauses++;
        facts.pausedSeconds += event.seconds;
        this.#accountedSeconds += event.seconds;
        break;
      case "work-ended":
        this.#endWork(event);
        break;
      case "card-stopped":
        facts.stopped ??= { t: event.t, reason: event.reason, message: event.message };
        if (event.reason === "completed" && !this.header.plan.rounds)
          this.#reach(this.header.plan.durationSeconds ?? 0);
        break;
    }
  }

  facts(): CardFacts {
    return {
      ...structuredClone(this.#facts),
      readings: this.#readings.facts(),
      steps: [...this.#steps.values()].map((step) => step.facts()),
      neighboursVisible: this.neighbours.visible,
      unconfirmed: this.#confirmation.isMissing,
    };
  }

  #reach(elapsedSeconds: number): void {
    const gap = elapsedSeconds - (this.#elapsedSeconds ?? elapsedSeconds);
    if (gap > this.header.thresholds.pauseSeconds) this.#facts.unloadedSeconds += gap;
    this.#elapsedSeconds = undefined;
  }

  #startWork(event: EventOf<"work-started">): void {
    const { step, work } = event;
    this.#reach(event.elapsedSeconds);
    this.#started = event;
    this.#accountedSeconds = 0;
    this.neighbours.workStarted(event);
    if (event.together === false) addOnce(this.#facts.outOfStep, workName(work));
    if (this.#steps.has(step)) return;
    const comparable = hasOwnPace(this.card) && event.comparable === true && !this.header.plan.steps[step]?.unchecked;
    this.#steps.set(step, new StepTally({ step, work, comparable }, this.header.thresholds));
  }

  #endWork(event: EventOf<"work-ended">): void {
    this.neighbours.workEnded();
    if (!this.#started) return;
    const { step, work, t, elapsedSeconds } = this.#started;
    const seconds = event.t - t;
    this.#elapsedSeconds = elapsedSeconds + seconds;
    this.#steps.get(step)?.endRound(event, work.memoryBytes);
    if (event.completed)
      this.#facts.unaccountedSeconds += Math.max(0, seconds - this.#accountedSeconds - roundSlackSeconds);
  }

  #addSample(sample: EventOf<"sample">): void {
    const facts = this.#facts;
    const { thresholds } = this.header;
    const { t, merged, seconds, wallSeconds } = sample;
    const step = this.#started && this.#steps.get(this.#started.step);
    step?.addChecks(sample);
    this.#accountedSeconds += wallSeconds;
    const spansPause = wallSeconds > thresholds.pauseSeconds * (merged ?? 1) && t - wallSeconds < this.#resumedAt;
    if (!step || spansPause || (!merged && wallSeconds - seconds > thresholds.pauseSeconds)) return;

    const readings = merged || t - this.#sensed.t <= thresholds.staleSeconds ? this.#sensed.readings : {};
    const { powerLimitWatts, defaultPowerLimitWatts } = readings;
    const conditions = { ...(sample.conditions ?? conditionsOf(readings)), powerLimitWatts, defaultPowerLimitWatts };
    const shared = this.neighbours.presentAt(t);
    step.addSpeed({ sample, conditions, shared, onBattery: this.#sensed.onBattery });
    facts.loadSeconds += wallSeconds;
    if (shared) facts.sharedSeconds += wallSeconds;
    if (shared && !this.#wasShared) facts.visits++;
    this.#wasShared = shared;
    if (!safetyMargin(this.card, readings, thresholds)) facts.unprotectedSeconds += wallSeconds;
  }
}
