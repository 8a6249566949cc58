import { randomInt } from "node:crypto";
import { type MultiGpuStep, type Step, within, workRequestSchema } from "@burnwatch/contract";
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
import { Watchdog } from "./watchdog.ts";
import { type Halt, type Outcome, type Worker, type WorkerContext, warmUpFor } from "./worker.ts";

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

/** The worker process of one card, or of a multi-GPU job's cards, under watch. */
export class CardWorker implements Worker {
  readonly #cards: [FoundCard, ...FoundCard[]];
  #hasSoughtAdapters = false;
  #surveyor: WorkerProcess | undefined;
  #process: WorkerProcess | undefined;
  #watchdog: Watchdog | undefined;
  /** How the worker ended that had Dawn's fastest settings, which are known to abort on some cards. */
  #fastWebgpuDeath: string | undefined;
  #abandon = () => {};
  #pending: Promise<Outcome> = Promise.resolve(undefined);
  #stopped = false;
  #isPaused = false;
  /** A kernel has faulted, and CUDA refuses this process all further work. */
  #faulted = false;
  /** The step's tuning, until it is cached. Undefined once other work has been seen beside it. */
  #tuned: { choices: Choice[]; at: number } | undefined;

  /** The first card's surveyor goes on as the worker. */
  constructor(
    [first, ...others]: [FoundCard, ...FoundCard[]],
    private readonly context: ProcessContext,
  ) {
    this.#cards = [{ ...first }, ...others.map((found) => ({ ...found }))];
    this.#surveyor = first.surveyor;
  }

  get #adapters(): Adapter[] {
    return this.#cards.flatMap(({ adapters }) => adapters);
  }

  get reachesCard(): boolean {
    return this.#adapters.length > 0;
  }

  get isPaused(): boolean {
    return this.#isPaused;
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
    const placement = "cards" in step ? this.#placementOf(step as MultiGpuStep, meeting) : undefined;
    const card = {
      adapters: this.#adapters,
      hardware: placement ? undefined : this.#cards[0].hardware,
      cacheDirectory,
    };
    const seed = randomInt(1, 2 ** 31);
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

  pause(isPaused: boolean): void {
    if (this.#stopped || isPaused === this.#isPaused) return;
    this.#isPaused = isPaused;
    // Without sensors, other work cannot be seen either.
    this.disturb();
    this.#process?.tell({ type: "pause", isPaused });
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
    if (!refused || this.#hasSoughtAdapters || !runsOnWebgpu(step)) return false;
    this.#hasSoughtAdapters = true;
    const known = this.#adapters.length;
    const seeking = this.#cards.map(async (found) => {
      found.adapters = [...found.adapters, ...((await found.findMoreAdapters?.()) ?? [])];
    });
    return (await this.#unlessAbandoned(Promise.all(seeking))) !== undefined && this.#adapters.length > known;
  }

  #placementOf({ cards, throughHost = false }: MultiGpuStep, meeting?: Meeting): RankPlacement {
    const ranks = cards.map((uuid) => this.#cards.find(({ card }) => card.uuid === uuid));
    return { ranks: ranks.map((rank) => rank?.adapters ?? []), hardware: ranks[0]?.hardware, throughHost, meeting };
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
    if (this.#isPaused) worker.tell({ type: "pause", isPaused: true });
    const { pid } = worker;
    for (const { card, adapters } of this.#cards) {
      const started = { uuid: card.uuid, backends: adapters.length, predecessor: death };
      if (pid !== undefined) this.context.emit({ type: "worker-started", pid, ...started });
    }
    return worker;
  }

  #heard(progress: Progress): void {
    const { uuid } = this.#cards[0].card;
    const now = this.context.clock.awake();
    this.#watchdog?.heard(progress, now);
    // By then the driver has listed whoever came during the tuning.
    if (this.#tuned && now - this.#tuned.at > settlingSeconds) void this.#cacheTuning();
    if (progress.type === "sample") this.context.emit({ type: "sample", uuid, ...progress.sample });
    if (progress.type === "mismatch") this.context.emit({ type: "mismatch", uuid, ...progress.mismatch });
  }
}
