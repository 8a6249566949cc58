import {
  asSentence,
  type Card,
  type SensorSnapshot,
  type Step,
  type StopReason,
  tracingWorkload,
  workName,
} from "@burnwatch/contract";
import { workloads } from "../registry.ts";
import { Job, type JobContext, type Rank } from "./job.ts";
import { Schedule } from "./schedule.ts";
import { SensorGuard } from "./sensor-guard.ts";
import type { StartLine } from "./start-line.ts";
import { SweepLimit } from "./sweep-limit.ts";
import { accountOf, type Halt, type Outcome } from "./worker.ts";

export interface CardContext extends JobContext {
  force: boolean;
  refusals?: ReadonlyMap<string, string>;
  startLine: StartLine;
}

/** What came of the multi-GPU jobs: the time to count as spent, and why the card must stop if they have shown that. */
export type Loan = { seconds: number; fault?: Halt };

/** Several reads of the sensors. */
const aftermathSeconds = 1.5;

/** The most that a card gets, beyond the run's time, for tracing a wrong result. */
const tracingSeconds = 8;

const afterSleep = (message: string): Halt => ({ reason: "suspended", message: `After the host slept: ${message}` });

/** Guards one card, and takes it through its own steps as a job of one rank, until it is done or something halts it. */
export class CardRun implements Rank {
  #onHalt = () => {};
  readonly halted = new Promise<void>((resolve) => {
    this.#onHalt = resolve;
  });
  readonly #guard: SensorGuard;
  readonly #job: Job;
  readonly #schedule: Schedule;
  readonly #sweep = new SweepLimit();
  #admitted = false;
  /** It was loaded by force, beside work that the driver may not list. */
  #wasOccupied = false;
  #kernelFaults = 0;
  #errors: "none" | "untraced" | "traced" = "none";
  #onTick = () => {};
  #halt: Halt | undefined;

  constructor(
    readonly card: Card,
    private readonly context: CardContext,
  ) {
    this.#guard = new SensorGuard(card, context.thresholds);
    const emit: JobContext["emit"] = (event) => {
      this.#sweep.observe(event);
      if (event.type === "mismatch" && this.#errors !== "traced") this.#errors = event.location ? "traced" : "untraced";
      context.emit(event);
    };
    const onPauseEnded = (seconds: number) => context.emit({ type: "load-paused", uuid: card.uuid, seconds });
    this.#job = new Job("own", [card], { ...context, emit }, onPauseEnded);
    this.#schedule = new Schedule(context.plan);
  }

  get isHalted(): boolean {
    return this.#halt !== undefined;
  }

  get isBlind(): boolean {
    return this.#admitted && !this.#halt && this.#guard.isBlind(this.context.clock.awake());
  }

  get isShared(): boolean {
    return this.#wasOccupied || this.#guard.isShared;
  }

  /** `lend` gives the card to the multi-GPU jobs first. Ends when the card has stopped and its worker is gone. */
  async run(lend: () => Promise<Loan>): Promise<StopReason> {
    try {
      await this.#admit();
      const { seconds, fault } = await lend();
      this.#schedule.spendOnMultiGpuWork(seconds);
      if (fault) this.#fault(fault);
      for (const step of this.#schedule.steps()) {
        if (this.#halt) break;
        await this.#runStep(step);
        if (this.#errors === "untraced" && !this.#halt) await this.#trace(step);
      }
      this.context.startLine.leave(this.card.uuid);
      const halt = await this.#finalHalt();
      this.context.emit({ type: "card-stopped", uuid: this.card.uuid, ...halt });
      return halt.reason;
    } finally {
      await this.#job.worker.end();
      if (this.#halt?.reason === "crashed" || this.#kernelFaults > 0) await this.#hearSensors();
    }
  }

  sensed(snapshot: SensorSnapshot): void {
    this.#guard.sensed(snapshot, this.context.clock.awake());
    this.tick();
  }

  /** Call this several times a second. */
  tick(): void {
    const danger = this.#admitted ? this.#guard.danger(this.#job.pausedSeconds) : undefined;
    const halt = this.#guard.lost ?? danger ?? this.#job.worker.trouble();
    if (halt) this.halt(halt);
    this.#job.follow([this]);
    this.#onTick();
  }

  /** The first reason stands. */
  halt(halt: Halt): void {
    if (this.#halt) return;
    this.#halt = this.#job.isExcused(halt.reason) ? afterSleep(halt.message) : halt;
    void this.#job.stop();
    this.#onHalt();
    this.context.startLine.leave(this.card.uuid);
  }

  #nextTick(): Promise<void> {
    return new Promise((resolve) => {
      this.#onTick = resolve;
    });
  }

  /** To its worker, a card that leaves the bus looks like a fault of ours. The run lasts until the sensors can tell. */
  async #hearSensors(): Promise<void> {
    const { clock } = this.context;
    const until = clock.awake() + aftermathSeconds;
    while (!this.#guard.lost && clock.awake() < until) await this.#nextTick();
  }

  async #admit(): Promise<void> {
    if (!this.#job.worker.reachesCard) {
      return this.halt({ reason: "unreachable", message: "No backend that may be used reaches this card." });
    }
    const { clock, force, refusals } = this.context;
    const refusal = refusals?.get(this.card.uuid);
    if (refusal) return this.halt({ reason: "busy", message: refusal });
    while (!this.#halt && this.#guard.awaitsSensors(clock.awake())) await this.#nextTick();
    const { unread } = this.#guard;
    if (unread) return this.halt(unread);
    while (!this.#halt && this.#guard.occupancy && !this.#guard.isSettled(clock.awake())) {
      this.#job.worker.vacate();
      await this.#nextTick();
    }
    const { occupancy } = this.#guard;
    if (occupancy && !force) this.halt({ reason: "busy", message: occupancy });
    this.#wasOccupied = occupancy !== undefined;
    this.#admitted = true;
    this.#job.follow([this]);
  }

  /** `hasBegun` is for a second try at a step whose start the other cards have left behind. */
  async #runStep(step: Step, hasBegun = false): Promise<void> {
    const { clock, emit, plan, startLine } = this.context;
    const { uuid } = this.card;
    const refusal = hasBegun ? undefined : this.#sweep.refusal(step);
    if (refusal) return this.#skip(step, "unsupported", refusal);
    const setUpAt = this.#job.awake();
    const prepared = await this.#prepare(step);
    if (prepared?.type !== "prepared") {
      return this.#failed(step, prepared, "setting up") === "retry" ? this.#runStep(step, hasBegun) : undefined;
    }
    const { comparable, inStep } = workloads.find(({ name }) => name === step.workload) ?? {};
    const together =
      inStep && !this.#halt
        ? !hasBegun && (await startLine.wait(uuid, step, clock.awake())) && !this.#job.isPaused
        : undefined;
    if (this.#halt) return;

    const loadAt = this.#job.awake();
    this.#schedule.spendOnSetUp(loadAt - setUpAt);
    const { elapsedSeconds } = this.#schedule;
    const index = plan.steps.indexOf(step);
    emit({ type: "work-started", uuid, step: index, work: prepared.work, elapsedSeconds, comparable, together });
    this.#sweep.begin(prepared.work);
    const ran = await this.#job.worker.run(step, this.#schedule.secondsFor(step));
    const next = this.#failed(step, ran, "running");
    this.#endWork(ran);
    // The second try gets the step's whole time, since a fault may take as long to come again.
    if (next === "retry") return this.#runStep(step, true);
    this.#schedule.spendOnLoad(this.#job.awake() - loadAt);
  }

  /** A desktop may need the memory that a pattern would hold. */
  #prepare(step: Step): Promise<Outcome> {
    return this.#job.worker.prepare(
      step.retention && this.#guard.mayDriveDisplay ? { ...step, retention: false } : step,
    );
  }

  #endWork(ran: Outcome): void {
    const { completed = false, covered = false, reach } = ran?.type === "ran" ? ran : {};
    this.context.emit({ type: "work-ended", uuid: this.card.uuid, completed, covered, reach });
  }

  /** Tries once to place a wrong result, while the card is as hot as it was. The card has failed whatever comes of it. */
  async #trace({ seconds, retention }: Step): Promise<void> {
    this.#errors = "traced";
    const { emit, plan } = this.context;
    const planned = plan.steps.findIndex(({ workload, problem }) => workload === tracingWorkload && !problem);
    const step = { workload: tracingWorkload, variant: "", seconds, required: false, retention };
    const prepared = await this.#prepare(step);
    if (prepared?.type !== "prepared" || this.#halt) return;
    const { elapsedSeconds } = this.#schedule;
    const index = planned < 0 ? plan.steps.length : planned;
    emit({ type: "work-started", uuid: this.card.uuid, step: index, work: prepared.work, elapsedSeconds });
    const ran = await this.#job.worker.run(step, Math.min(seconds, tracingSeconds));
    this.#endWork(ran);
    if (ran?.type !== "failed" || ran.reason !== "kernel-fault") this.#failed(step, ran, "running");
  }

  /** Deals with an outcome that is a failure, and says whether the step is to be tried again. */
  #failed(step: Step, outcome: Outcome, doing: string): "retry" | undefined {
    const during = (what: string) => asSentence(`While ${doing} ${workName(step)}, ${what}`);
    if (outcome?.type === "died") this.#fault({ reason: "crashed", message: during(`the worker ${outcome.account}`) });
    if (outcome?.type !== "failed") return undefined;
    const { reason, message } = outcome;
    if (reason === "kernel-fault")
      return this.#kernelFault(step, outcome.status, during(`a kernel faulted: ${message}`));
    if (reason === "unsupported" || reason === "set-up") {
      this.#skip(step, this.#sweep.continues(step) ? "unsupported" : reason, message);
    } else this.#fault({ reason, message: during(`${accountOf[reason]}: ${message}`) });
    return undefined;
  }

  #kernelFault(step: Step, status: number, message: string): "retry" | undefined {
    const { emit, plan } = this.context;
    if (this.#job.isExcused("kernel-fault")) this.#fault(afterSleep(message));
    else {
      emit({ type: "kernel-fault", uuid: this.card.uuid, step: plan.steps.indexOf(step), status, message });
      if (++this.#kernelFaults === 1 && !this.#halt) return "retry";
      this.#fault({ reason: "crashed", message });
    }
    return undefined;
  }

  #skip(step: Step, reason: "unsupported" | "set-up", message: string): void {
    this.#schedule.drop(step);
    this.context.startLine.drop(this.card.uuid, step);
    const index = this.context.plan.steps.indexOf(step);
    this.context.emit({ type: "step-skipped", uuid: this.card.uuid, step: index, reason, message });
  }

  /** Queued work is checked during a stop. Its fault outranks a reason for stopping that blames no card. */
  #fault(halt: Halt): void {
    if (this.#halt?.reason === "interrupted" || this.#halt?.reason === "unprotected") this.#halt = undefined;
    this.halt(halt);
  }

  async #finalHalt(): Promise<Halt> {
    this.#halt ??= { reason: "completed", message: "The run's time is over." };
    this.#job.follow([this]);
    if (this.#halt.reason !== "interrupted" || (await this.#job.stop())) return this.#halt;
    return { reason: "stalled", message: "The run was stopped while the card or its worker was not answering." };
  }
}
