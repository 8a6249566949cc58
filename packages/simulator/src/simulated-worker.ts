import { type Location, type Mismatch, type Step, tracingWorkload, type Work, workName } from "@burnwatch/contract";
import { measuredWith } from "@burnwatch/hardware";
import { type Outcome, type Worker, type WorkerContext, warmUpFor } from "@burnwatch/runner";
import type { WorkloadProfile } from "./models.ts";
import type { Random } from "./random.ts";
import type { SimulatedCard } from "./simulated-card.ts";

const setUpSeconds = 0.5;
/** Of a card that has gone wrong. */
const errorsPerSecond = 1;
const describedMismatches = 3;

/** Two to the power of 3, with one bit wrong. */
const wrongExponential: Location = {
  ...{ scheduler: 2, lane: 5, stream: "special", instruction: "ex2.approx.ftz.f32" },
  ...{ operands: ["0x40400000"], expected: "0x41000000", got: "0x41001000", replays: 16, recurrences: 16 },
  command: "burnwatch bench silicon --implementation ptx --size special:1 --duration 30s",
};

/** The versions that the catalogue was measured with, so that a simulated card is judged as closely as a real one. */
const by = (implementation: "ptx" | "cublas") => ({
  implementation,
  implementationVersion: implementation === "ptx" ? "1" : measuredWith.cublas,
});

/** A command under way. */
interface Task {
  elapsed: number;
  /** Gives the outcome once there is one. */
  progress(elapsed: number, seconds: number): Outcome;
  finish(outcome: Outcome): void;
}

/** Works a simulated card, as time is fed to it. */
export class SimulatedWorker implements Worker {
  readonly reachesCard = true;
  #task: Task | undefined;
  #load: WorkloadProfile | undefined;
  #isPaused = false;

  constructor(
    private readonly simulated: SimulatedCard,
    private readonly context: WorkerContext,
    private readonly random: Random,
  ) {}

  vacate(): void {}

  trouble(): undefined {}

  pause(isPaused: boolean): void {
    this.#isPaused = isPaused;
    this.#apply(this.#load);
  }

  prepare(step: Step): Promise<Outcome> {
    const { card } = this.simulated;
    if (this.simulated.workerPid === undefined) {
      this.simulated.workerPid = 1000 + card.gpu;
      this.context.emit({ type: "worker-started", uuid: card.uuid, pid: this.simulated.workerPid });
    }
    const profile = this.#profileOf(step);
    return this.#begin((elapsed) => {
      if (!profile) return { type: "failed", reason: "unsupported", message: "The simulated card cannot run it." };
      return elapsed < setUpSeconds ? undefined : { type: "prepared", work: this.#workOf(step, profile) };
    });
  }

  run(step: Step, stepSeconds: number): Promise<Outcome> {
    const { simulated, context } = this;
    const { uuid } = simulated.card;
    const profile = this.#profileOf(step);
    const { sms } = simulated.spec.model;
    const reach = step.workload === tracingWorkload ? { sms, schedulers: 4 * sms, gaps: [] } : undefined;
    let described = 0;
    let sampledAt = 0;
    this.#apply(profile);
    return this.#begin((elapsed, workSeconds) => {
      if (!profile) throw new Error(`${step.workload} was not prepared.`);
      if (simulated.isStalled) return undefined;
      const seconds = elapsed - sampledAt;
      const warmUp = sampledAt < warmUpFor(stepSeconds);
      sampledAt = elapsed;
      const mismatch = this.#mismatchIn(step, workSeconds);
      const errors = mismatch ? 1 : 0;
      if (mismatch && described++ < describedMismatches) context.emit({ type: "mismatch", uuid, ...mismatch });
      const done = simulated.sample(profile, workSeconds, seconds);
      const checks = Math.ceil(done.amount / profile.amountPerRepeat);
      context.emit({ type: "sample", uuid, warmUp, ...done, seconds, wallSeconds: seconds, checks, errors });
      return elapsed < stepSeconds || warmUp ? undefined : { type: "ran", completed: true, covered: true, reach };
    });
  }

  async stop(): Promise<boolean> {
    this.#finish(undefined);
    return true;
  }

  async end(): Promise<void> {
    this.simulated.workerPid = undefined;
  }

  advance(seconds: number): void {
    const task = this.#task;
    if (!task || this.#isPaused) return;
    task.elapsed += seconds;
    const outcome = task.progress(task.elapsed, seconds);
    if (outcome) this.#finish(outcome);
  }

  #mismatchIn({ workload }: Step, workSeconds: number): Mismatch | undefined {
    const { isWrong, spec } = this.simulated;
    if (workload === tracingWorkload) {
      const message = `1 simulated SM of ${spec.model.sms} disagreed with the rest`;
      return spec.badSm === undefined
        ? undefined
        : { check: "vote", message, location: { ...wrongExponential, sm: spec.badSm } };
    }
    const errs = isWrong && this.random.between(0, 1) < errorsPerSecond * workSeconds;
    return errs ? { check: "digest", message: "a simulated bit flipped" } : undefined;
  }

  #begin(progress: Task["progress"]): Promise<Outcome> {
    return new Promise((finish) => {
      this.#task = { elapsed: 0, progress, finish };
    });
  }

  #finish(outcome: Outcome): void {
    this.#task?.finish(outcome);
    this.#task = undefined;
    this.#apply(undefined);
  }

  #apply(load: WorkloadProfile | undefined): void {
    this.#load = load;
    this.simulated.load = this.#isPaused ? undefined : load;
  }

  #profileOf(step: Step): WorkloadProfile | undefined {
    const { work } = this.simulated.spec.model;
    return work[workName(step)] ?? work[step.workload];
  }

  #workOf({ workload, variant }: Step, profile: WorkloadProfile): Work {
    const { problem, amountPerRepeat, peakPerSmCycle, imagesPerSecond, linkBytesPerSecond } = profile;
    const { model } = this.simulated.spec;
    const memoryBytes = Math.round(profile.memoryBytes ?? model.memoryBytes * (workload === "memtest" ? 0.9 : 0.05));
    const common = { workload, variant, problem, amountPerRepeat, memoryBytes };
    if (imagesPerSecond) return { ...common, implementation: "cudnn", unit: "image/s" };
    if (profile.tokens) {
      const perClock = ((model.work["gemm-bf16"]?.peakPerSmCycle ?? 0) * model.sms) / profile.tokens.flopsEach;
      return {
        ...common,
        ...by("cublas"),
        unit: "token/s",
        peakPerClock: perClock,
        peak: perClock * model.maxClockHertz,
      };
    }
    if (profile.operationsPerSecond) return { ...common, ...by("ptx"), unit: "op/s" };
    if (linkBytesPerSecond) return { ...common, ...by("ptx"), unit: "B/s" };
    if (!peakPerSmCycle) return { ...common, ...by("ptx"), unit: "B/s", peak: model.bytesPerSecond };
    const peakPerClock = peakPerSmCycle * model.sms;
    return {
      ...common,
      ...by(workload === "calibration" ? "ptx" : "cublas"),
      units: model.sms,
      unit: "flop/s",
      peakPerClock,
      peak: peakPerClock * model.maxClockHertz,
    };
  }
}
