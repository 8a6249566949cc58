import { setTimeout as sleep } from "node:timers/promises";
import { type Plan, type SensorSnapshot, type Step, type StopReason, workName } from "@burnwatch/contract";
import type { FoundCard } from "../discovery/found-card.ts";
import { asSentence } from "../wording.ts";
import { CardWorker, type Outcome, type WorkerContext } from "./card-worker.ts";
import type { Halt } from "./halt.ts";
import { Schedule } from "./schedule.ts";
import { SensorGuard } from "./sensor-guard.ts";
import { SweepLimit } from "./sweep-limit.ts";

export interface CardContext extends WorkerContext {
  plan: Plan;
  force: boolean;
}

/** Takes one card through the plan, until it is done or something halts it. */
export class CardRun {
  readonly #guard: SensorGuard;
  readonly #worker: CardWorker;
  readonly #schedule: Schedule;
  readonly #sweep = new SweepLimit();
  #admitted = false;
  #halt: Halt | undefined;
  #answering: Promise<boolean> | undefined;

  constructor(
    private readonly found: FoundCard,
    private readonly context: CardContext,
  ) {
    this.#guard = new SensorGuard(found.card, context.thresholds);
    this.#worker = new CardWorker(found, {
      ...context,
      emit: (event) => {
        this.#sweep.observe(event);
        context.emit(event);
      },
    });
    this.#schedule = new Schedule(context.plan);
  }

  /** Ends when the card has stopped and its worker is gone. */
  async run(): Promise<StopReason> {
    try {
      await this.#admit();
      for (const step of this.#schedule.steps()) {
        if (this.#halt) break;
        await this.#runStep(step);
      }
      const halt = await this.#finalHalt();
      this.context.emit({ type: "card-stopped", uuid: this.found.card.uuid, ...halt });
      return halt.reason;
    } finally {
      await this.#worker.end();
    }
  }

  sensed(snapshot: SensorSnapshot): void {
    this.#guard.sensed(snapshot, this.context.clock.awake());
    this.tick();
  }

  /** Call this several times a second. */
  tick(): void {
    const danger = this.#admitted ? this.#guard.danger(this.context.clock.awake()) : undefined;
    const halt = this.#guard.lost ?? danger ?? this.#worker.trouble();
    if (halt) this.halt(halt);
  }

  /** The first reason stands. */
  halt(halt: Halt): void {
    if (this.#halt) return;
    // Sleep can cost a healthy card its context, or leave a kernel unfinished.
    const afterPause = this.context.clock.secondsSincePause() < 2 * this.context.thresholds.hungSeconds;
    const excused = afterPause && (halt.reason === "lost" || halt.reason === "hung");
    this.#halt = excused ? { reason: "suspended", message: `After the host stood still: ${halt.message}` } : halt;
    this.#answering = this.#worker.stop();
  }

  async #admit(): Promise<void> {
    if (this.found.adapters.length === 0) {
      return this.halt({ reason: "unreachable", message: "No backend that may be used reaches this card." });
    }
    const { clock, force } = this.context;
    while (!this.#halt && !this.#guard.occupants(clock.awake())) await sleep(50);
    const occupants = this.#guard.occupants(clock.awake()) ?? [];
    if (occupants.length > 0 && !force) {
      this.halt({ reason: "busy", message: `Another process is computing on this card (id ${occupants.join(", ")}).` });
    }
    this.#admitted = true;
  }

  async #runStep(step: Step): Promise<void> {
    const { clock, emit, plan } = this.context;
    const { uuid } = this.found.card;
    const refusal = this.#sweep.refusal(step);
    if (refusal) return this.#skip(step, "unsupported", refusal);
    const setUpAt = clock.awake();
    const prepared = await this.#worker.prepare(step);
    if (prepared?.type !== "prepared") return this.#failed(step, prepared, "setting up");
    if (this.#halt) return;

    const loadAt = clock.awake();
    this.#schedule.spendOnSetUp(loadAt - setUpAt);
    const { elapsedSeconds } = this.#schedule;
    emit({ type: "work-started", uuid, step: plan.steps.indexOf(step), work: prepared.work, elapsedSeconds });
    this.#sweep.begin(prepared.work);
    const ran = await this.#worker.run(step, this.#schedule.secondsFor(step));
    this.#schedule.spendOnLoad(clock.awake() - loadAt);
    const { completed, covered } = ran?.type === "ran" ? ran : { completed: false, covered: false };
    emit({ type: "work-ended", uuid, completed, covered });
    if (ran?.type !== "ran") this.#failed(step, ran, "running");
  }

  #failed(step: Step, outcome: Outcome, doing: string): void {
    const during = `While ${doing} ${workName(step)}`;
    if (outcome?.type === "died") {
      this.#fault({ reason: "crashed", message: asSentence(`${during}, the worker ${outcome.account}`) });
    }
    if (outcome?.type !== "failed") return;
    const { reason, message } = outcome;
    if (reason === "lost" || reason === "crashed") {
      const what = reason === "lost" ? "the driver lost the card" : "the worker failed";
      this.#fault({ reason, message: asSentence(`${during}, ${what}: ${message}`) });
    } else {
      this.#skip(step, this.#sweep.continues(step) ? "unsupported" : reason, message);
    }
  }

  #skip(step: Step, reason: "unsupported" | "set-up", message: string): void {
    this.#schedule.drop(step);
    const index = this.context.plan.steps.indexOf(step);
    this.context.emit({ type: "step-skipped", uuid: this.found.card.uuid, step: index, reason, message });
  }

  /** Stopping is how an endless run passes, so a fault that shows during the stop must outrank it. */
  #fault(halt: Halt): void {
    if (this.#halt?.reason === "interrupted") this.#halt = undefined;
    this.halt(halt);
  }

  async #finalHalt(): Promise<Halt> {
    this.#halt ??= { reason: "completed", message: "The run's time is over." };
    if (this.#halt.reason !== "interrupted" || (await this.#answering)) return this.#halt;
    return { reason: "stalled", message: "The run was stopped while the card or its worker was not answering." };
  }
}
