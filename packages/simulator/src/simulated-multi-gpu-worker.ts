import type { MultiGpuStep, Step, Work } from "@burnwatch/contract";
import type { Outcome, Worker, WorkerContext } from "@burnwatch/runner";
import type { Random } from "./random.ts";
import type { SimulatedCard } from "./simulated-card.ts";
import type { SimulatedNode } from "./simulated-fabric.ts";

/** Four fifths of what an NVLink of the fourth generation is rated for, in one direction. */
const bytesPerSecondPerLink = 20e9;
const bytes = 2 ** 28;

function workOf({ workload, variant, problem = "256MiB", traits }: MultiGpuStep): Work {
  const common = {
    workload,
    variant,
    problem,
    traits,
    unit: "B/s",
    amountPerRepeat: bytes,
    memoryBytes: bytes,
  } as const;
  if (traits?.kind !== "link") return { ...common, implementation: "nccl" };
  return { ...common, implementation: "ptx", exchange: "direct", wiring: { nvlink: true, grade: 0 } };
}

/** Copies and sums between simulated cards that a switch joins. Each job takes one tick, unless it hangs. */
export class SimulatedMultiGpuWorker implements Worker {
  readonly reachesCard = true;
  #job: { advance(seconds: number): void; abandon(): void; hangsFrom?: number } | undefined;
  #isPaused = false;

  constructor(
    private readonly cards: SimulatedCard[],
    private readonly context: WorkerContext,
    private readonly random: Random,
    private readonly node?: SimulatedNode,
  ) {}

  vacate(): void {}

  trouble() {
    const waited = this.context.clock.awake() - (this.#job?.hangsFrom ?? Number.POSITIVE_INFINITY);
    const hung = { reason: "hung", message: "A kernel had not ended." } as const;
    return waited >= this.context.thresholds.hungSeconds ? hung : undefined;
  }

  pause(isPaused: boolean): void {
    this.#isPaused = isPaused;
  }

  async invite(): Promise<Outcome> {
    return { type: "invited", id: "simulated" };
  }

  async prepare(step: Step): Promise<Outcome> {
    const job = step as MultiGpuStep;
    if (job.traits?.kind !== "full-load") return { type: "prepared", work: workOf(job) };
    return { type: "failed", reason: "unsupported", message: "it is not simulated" };
  }

  run(step: Step): Promise<Outcome> {
    const { cards, partner } = step as MultiGpuStep;
    const ends = this.cards.filter(({ card }) => cards.includes(card.uuid));
    const links = Math.min(...ends.map(({ spec: { model, linkRatio = 1 } }) => model.nvlinks * linkRatio));
    const path = partner ? this.node?.pathTo(partner) : undefined;
    const rate = path?.bytesPerSecond ?? links * bytesPerSecondPerLink;
    return new Promise((finish) => {
      const advance = (seconds: number) => {
        const amount = rate * this.random.between(0.99, 1.01) * seconds;
        const counts = { checks: Math.ceil(amount / bytes), errors: Number(path?.isWrong ?? 0) };
        this.context.emit({
          type: "sample",
          uuid: "",
          warmUp: false,
          amount,
          seconds,
          wallSeconds: seconds,
          ...counts,
        });
        finish({ type: "ran", completed: true, covered: true });
      };
      const hangsFrom = path?.hangs ? this.context.clock.awake() : undefined;
      this.#job = { advance, abandon: () => finish(undefined), hangsFrom };
    });
  }

  async stop(): Promise<boolean> {
    this.#job?.abandon();
    this.#job = undefined;
    return true;
  }

  async end(): Promise<void> {}

  advance(seconds: number): void {
    if (this.#isPaused || this.#job?.hangsFrom !== undefined) return;
    this.#job?.advance(seconds);
    this.#job = undefined;
  }
}
