import { randomInt } from "node:crypto";
import { type Step, within, workRequestSchema } from "@burnwatch/contract";
import {
  type Adapter,
  type Choice,
  cacheChoices,
  type Meeting,
  type RankPlacement,
  workerEnvironment,
} from "@burnwatch/kernels";
import { settlingSeconds } from "@burnwatch/verdict";
import type { FoundCard } from "../discovery/found-card.ts";
import { checkRequest } from "../registry.ts";
import type { Command, Progress } from "../worker/protocol.ts";
import { releaseSeconds, WorkerProcess } from "../worker-process.ts";
import type { Halt } from "./halt.ts";
import { Watchdog } from "./watchdog.ts";
import { type Outcome, type Worker, type WorkerContext, warmUpFor } from "./worker.ts";

/** How long queued work gets to end after a stop. With the worker's exit, this keeps a stop under 3 s. */
const drainSeconds = 1.2;
/** The most that a step waits for a slow disk to take its tuning. */
const cachingSeconds = 0.5;

export interface ProcessContext extends WorkerContext {
  workerEntry: string;
  cacheDirectory: string;
}

const runsOnWebgpu = ({ workload, variant, implementation = "wgsl" }: Step): boolean =>
  implementation === "wgsl" && checkRequest({ workload, variant }).implementations.includes("wgsl");

/** One card's worker process, under watch. */
export class CardWorker implements Worker {
  #adapters: Adapter[];
  #findMoreAdapters: FoundCard["findMoreAdapters"];
  #surveyor: WorkerProcess | undefined;
  #process: WorkerProcess | undefined;
  #watchdog: Watchdog | undefined;
  /** How the worker ended that had Dawn's fastest settings, which are known to abort on some cards. */
  #fastWebgpuDeath: string | undefined;
  #abandon = () => {};
  #pending: Promise<Outcome> = Promise.resolve(undefined);
  #stopped = false;
  #held = false;
  /** A kernel has faulted, and CUDA refuses this process all further work. */
  #faulted = false;
  /** The step's tuning, until it is cached. Undefined once other work has been seen beside it. */
  #tuned: { choices: Choice[]; at: number } | undefined;

  constructor(
    private readonly found: FoundCard,
    private readonly context: ProcessContext,
    /** Makes this the worker of several cards. */
    private readonly placementFor?: (step: Step) => RankPlacement,
  ) {
    this.#adapters = found.adapters;
    this.#findMoreAdapters = found.findMoreAdapters;
    this.#surveyor = found.surveyor;
  }

  get reachesCard(): boolean {
    return this.#adapters.length > 0;
  }

  get isHeld(): boolean {
    return this.#held;
  }

  vacate(): void {
    void this.#surveyor?.kill();
    this.#surveyor = undefined;
  }

  invite(step: Step): Promise<Outcome> {
    return this.#ask({ type: "invite" }, step, "set-up");
  }

  async prepare(step: Step, meeting?: Meeting): Promise<Outcome> {
    if (this.#faulted) await this.#discardProcess();
    this.#tuned = { choices: [], at: Number.POSITIVE_INFINITY };
    const request = workRequestSchema.parse(step);
    const { cacheDirectory, thresholds, clock } = this.context;
    const card = { adapters: this.#adapters, hardware: this.found.hardware, cacheDirectory };
    const [seed, placement] = [randomInt(1, 2 ** 31), this.placementFor && { ...this.placementFor(step), meeting }];
    const unwatchedSeconds = thresholds.pauseSeconds;
    const outcome = await this.#ask(
      { type: "prepare", card, request, seed, placement, unwatchedSeconds },
      step,
      "set-up",
    );
    if (outcome?.type === "prepared") this.#tuned &&= { choices: outcome.choices ?? [], at: clock.awake() };
    if (this.#stopped || meeting || !(await this.#findsAnotherWay(step, outcome))) return outcome;
    await this.#discardProcess();
    return this.prepare(step);
  }

  async run(step: Step, seconds: number): Promise<Outcome> {
    const warmUpSeconds = warmUpFor(seconds);
    const { thresholds } = this.context;
    const extensionSeconds = step.unchecked ? 0 : thresholds.extensionSeconds;
    const outcome = await this.#ask({ type: "run", seconds, warmUpSeconds, extensionSeconds }, step, "load");
    if (outcome?.type === "ran") await within(cachingSeconds, this.#cacheTuning());
    return outcome;
  }

  disturb(): void {
    this.#tuned = undefined;
  }

  hold(held: boolean): void {
    if (this.#stopped || held === this.#held) return;
    this.#held = held;
    // Without sensors, other work cannot be seen either.
    this.disturb();
    this.#process?.tell({ type: "hold", held });
  }

  trouble(): Halt | undefined {
    return this.#watchdog?.check(this.context.clock.awake());
  }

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
    await (this.#process ?? this.#surveyor)?.end();
  }

  /** Takes the process off the card at once, with whatever it has queued. */
  kill(): void {
    this.#stopped = true;
    void this.#process?.kill();
  }

  get gone(): Promise<unknown> | undefined {
    return this.#process?.gone;
  }

  async #cacheTuning(): Promise<void> {
    const choices = this.#stopped ? undefined : this.#tuned?.choices;
    this.#tuned = undefined;
    if (choices) await cacheChoices(choices);
  }

  async #discardProcess(): Promise<void> {
    const old = this.#process;
    if (!old || this.#stopped) return;
    await this.#unlessAbandoned(old.kill().then(() => within(releaseSeconds, old.gone)));
    if (!this.#stopped) this.#process = undefined;
  }

  /** Whether a new process might set up what this one could not. */
  async #findsAnotherWay(step: Step, outcome: Outcome): Promise<boolean> {
    if (outcome?.type === "died") {
      if (this.#fastWebgpuDeath || !this.#adapters.some(({ backend }) => backend === "webgpu")) return false;
      this.#fastWebgpuDeath = outcome.account;
      return true;
    }
    const refused = outcome?.type === "failed" && (outcome.reason === "unsupported" || outcome.reason === "set-up");
    const finding = refused && runsOnWebgpu(step) ? this.#findMoreAdapters?.() : undefined;
    if (!finding) return false;
    this.#findMoreAdapters = undefined;
    const more = await this.#unlessAbandoned(finding);
    if (!more?.length) return false;
    this.#adapters = [...this.#adapters, ...more];
    return true;
  }

  #unlessAbandoned<Value>(promise: Promise<Value>): Promise<Value | undefined> {
    return new Promise((resolve, reject) => {
      this.#abandon = () => resolve(undefined);
      promise.then(resolve, reject);
    });
  }

  async #ask(command: Command, step: Step, phase: Watchdog["phase"]): Promise<Outcome> {
    if (this.#stopped) return undefined;
    this.#process ??= this.#start();
    this.#watchdog = new Watchdog(step, phase, this.context.thresholds, this.context.clock.awake());
    this.#pending = this.#unlessAbandoned(this.#process.ask(command));
    const outcome = await this.#pending;
    this.#watchdog = undefined;
    this.#faulted = outcome?.type === "failed" && outcome.reason === "kernel-fault";
    return outcome;
  }

  #start(): WorkerProcess {
    const death = this.#fastWebgpuDeath;
    const env = { ...workerEnvironment(this.#adapters), ...(death && { BURNWATCH_SAFE_WEBGPU: "1" }) };
    const worker = this.#surveyor ?? new WorkerProcess(this.context.workerEntry, env);
    this.#surveyor = undefined;
    worker.onProgress = (progress) => this.#heard(progress);
    if (this.#held) worker.tell({ type: "hold", held: true });
    const { pid } = worker;
    const started = { uuid: this.found.card.uuid, backends: this.#adapters.length, predecessor: death };
    if (pid !== undefined) this.context.emit({ type: "worker-started", pid, ...started });
    return worker;
  }

  #heard(progress: Progress): void {
    const { uuid } = this.found.card;
    const now = this.context.clock.awake();
    this.#watchdog?.heard(progress, now);
    // By then the driver has listed whoever came during the tuning.
    if (this.#tuned && now - this.#tuned.at > settlingSeconds) void this.#cacheTuning();
    if (progress.type === "sample") this.context.emit({ type: "sample", uuid, ...progress.sample });
    if (progress.type === "mismatch") this.context.emit({ type: "mismatch", uuid, ...progress.mismatch });
  }
}
