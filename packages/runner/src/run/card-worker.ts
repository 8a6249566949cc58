import { randomInt } from "node:crypto";
import { type Step, type Thresholds, workRequestSchema } from "@burnwatch/contract";
import { workerEnvironment } from "@burnwatch/kernels";
import { within } from "../deadline.ts";
import type { FoundCard } from "../discovery/found-card.ts";
import type { Answer, Command, Progress } from "../worker/protocol.ts";
import { type Death, WorkerProcess } from "../worker-process.ts";
import type { RunClock } from "./clock.ts";
import type { NewEvent } from "./event-stream.ts";
import type { Halt } from "./halt.ts";
import { Watchdog } from "./watchdog.ts";

/** How long queued work gets to end after a stop. With the worker's exit, this keeps a stop under 3 s. */
const drainSeconds = 1.2;
const longestWarmUpSeconds = 5;

export interface WorkerContext {
  workerEntry: string;
  cacheDirectory: string;
  thresholds: Thresholds;
  clock: RunClock;
  emit(event: NewEvent): void;
}

/** Undefined when the command was cut short. */
export type Outcome = Answer | Death | undefined;

/** One card's worker under watch. Its progress goes into the event stream. */
export class CardWorker {
  #process: WorkerProcess | undefined;
  #watchdog: Watchdog | undefined;
  #safeWebgpu = false;
  #abandon = () => {};
  #pending: Promise<Outcome> = Promise.resolve(undefined);
  #stopped = false;

  constructor(
    private readonly found: FoundCard,
    private readonly context: WorkerContext,
  ) {}

  async prepare(step: Step): Promise<Outcome> {
    const { adapters, hardware } = this.found;
    const request = workRequestSchema.parse(step);
    const card = { adapters, hardware, cacheDirectory: this.context.cacheDirectory };
    const outcome = await this.#ask({ type: "prepare", card, request, seed: randomInt(1, 2 ** 31) }, step, "set-up");
    const mayRetry = !this.#safeWebgpu && !this.#stopped && adapters.some(({ backend }) => backend === "webgpu");
    if (outcome?.type !== "died" || !mayRetry) return outcome;
    // Dawn's fastest settings are known to abort on some cards.
    this.#safeWebgpu = true;
    this.#process = undefined;
    return this.prepare(step);
  }

  run(step: Step, seconds: number): Promise<Outcome> {
    const warmUpSeconds = Math.min(seconds / 3, longestWarmUpSeconds);
    const extensionSeconds = step.unchecked ? 0 : this.context.thresholds.extensionSeconds;
    return this.#ask({ type: "run", seconds, warmUpSeconds, extensionSeconds }, step, "load");
  }

  /** Why the worker should be given up, if it should. */
  trouble(): Halt | undefined {
    return this.#watchdog?.check(this.context.clock.awake());
  }

  /** Cuts the current command short. Gives false if the card still owed work that it should have finished. */
  async stop(): Promise<boolean> {
    this.#stopped = true;
    const watchdog = this.#watchdog;
    let answering = !watchdog || watchdog.waitedSeconds < this.context.thresholds.pauseSeconds;
    if (watchdog?.phase === "load") {
      this.#process?.tell({ type: "stop" });
      const drained = await within(drainSeconds, this.#pending);
      const sluggish = (watchdog.expectedSeconds ?? Number.POSITIVE_INFINITY) > 2 * drainSeconds;
      answering = drained !== undefined || (answering && sluggish);
    }
    this.#abandon();
    return answering;
  }

  async end(): Promise<void> {
    this.#stopped = true;
    await this.#process?.end();
  }

  async #ask(command: Command, step: Step, phase: Watchdog["phase"]): Promise<Outcome> {
    if (this.#stopped) return undefined;
    this.#process ??= this.#start();
    this.#watchdog = new Watchdog(step, phase, this.context.thresholds, this.context.clock.awake());
    const answer = this.#process.ask(command);
    this.#pending = new Promise((resolve) => {
      this.#abandon = () => resolve(undefined);
      void answer.then(resolve);
    });
    const outcome = await this.#pending;
    this.#watchdog = undefined;
    return outcome;
  }

  #start(): WorkerProcess {
    const env = { ...workerEnvironment(this.found.adapters), ...(this.#safeWebgpu && { BURNWATCH_SAFE_WEBGPU: "1" }) };
    const worker = new WorkerProcess(this.context.workerEntry, env, (progress) => this.#heard(progress));
    const { pid } = worker;
    if (pid !== undefined) this.context.emit({ type: "worker-started", uuid: this.found.card.uuid, pid });
    return worker;
  }

  #heard(progress: Progress): void {
    const { uuid } = this.found.card;
    this.#watchdog?.heard(progress, this.context.clock.awake());
    if (progress.type === "sample") this.context.emit({ type: "sample", uuid, ...progress.sample });
    if (progress.type === "mismatch") this.context.emit({ type: "mismatch", uuid, ...progress.mismatch });
  }
}
