import {
  asSentence,
  type Card,
  type JobEventOf,
  type MultiGpuStep,
  type Plan,
  within,
  workName,
} from "@burnwatch/contract";
import type { NodeNetwork } from "../nodes/network.ts";
import { NodeRounds } from "../nodes/node-rounds.ts";
import { kindOf } from "../registry.ts";
import { type Clock, hasJustWoken } from "../run/clock.ts";
import type { NewEvent } from "../run/event-stream.ts";
import { accountOf, type Halt } from "../run/halt.ts";
import { LoadPause } from "../run/load-pause.ts";
import type { Outcome, Worker, WorkerContext } from "../run/worker.ts";
import { releaseSeconds } from "../worker-process.ts";

export interface MultiGpuContext extends WorkerContext {
  clock: Clock;
  plan: Plan;
  /** Needed by a plan that has joint steps. */
  multiGpuWorkerFor?(cards: [Card, ...Card[]], context: WorkerContext): Worker;
  /** Needed by a plan that has jobs across nodes. */
  network?: NodeNetwork;
}

type End = Pick<JobEventOf<"work-ended">, "ending" | "message"> & { covered?: boolean };

interface Current {
  index: number;
  step: MultiGpuStep;
  cutShort?: End;
  stopping?: Promise<unknown>;
}

const left: End = { ending: "left", message: "one of its cards had stopped, or was in a job that broke down" };
/** After these the worker is in no state to go on. */
const breakdowns: End["ending"][] = ["crashed", "stalled", "hung", "lost"];

function endOf(outcome: Outcome): End {
  if (outcome?.type === "died") return { ending: "crashed", message: `the worker ${outcome.account}` };
  if (outcome?.type === "failed") {
    const { reason, message } = outcome;
    return { ending: reason === "ecc" ? "lost" : reason === "kernel-fault" ? "crashed" : reason, message };
  }
  return outcome?.type === "ran" && outcome.completed
    ? { ending: "completed", message: "", covered: outcome.covered }
    : left;
}

/**
 * Takes the cards through the plan's joint steps, once each of them is admitted or has stopped. Its worker is gone
 * before the cards' own begin, so no card ever has two loads, and a card that broke a job then shows that alone.
 */
export class MultiGpuRun {
  /** Settles once other nodes have been heard too, which the cards do not wait for. */
  readonly finished: Promise<unknown>;
  /** Gives the planned time of the steps that ran. */
  readonly #released: Promise<number>;
  readonly #steps: MultiGpuStep[];
  readonly #awaited: Set<string>;
  readonly #out = new Set<string>();
  readonly #blind = new Set<string>();
  /** The cards that the worker has been given so far. */
  readonly #opened = new Set<string>();
  readonly #faults = new Map<string, Halt>();
  readonly #pause: LoadPause;
  readonly #nodes: NodeRounds | undefined;
  readonly #onLeave = new Map<string, () => void>();
  #lastWorkerGone: Promise<unknown> | undefined;
  #begin = () => {};
  #worker: Worker | undefined;
  #current: Current | undefined;

  constructor(private readonly context: MultiGpuContext) {
    this.#pause = new LoadPause(context.clock);
    this.#steps = context.plan.joint ?? [];
    this.#awaited = new Set(this.#steps.flatMap(({ cards }) => cards));
    const allHere = new Promise<void>((resolve) => {
      this.#begin = resolve;
    });
    this.#nodes = context.network && new NodeRounds(context.network, context);
    const ran = this.#steps.length > 0 ? allHere.then(() => this.#runSteps()) : Promise.resolve(0);
    this.finished = ran.finally(() => this.#nodes?.settle());
    this.#released = ran.then(async (seconds) => {
      if (this.#lastWorkerGone) await within(releaseSeconds, this.#lastWorkerGone);
      return seconds;
    });
  }

  /** Lends an admitted card, until the joint work is over or the card has left it. Gives the time to count as spent. */
  lend(uuid: string): Promise<number> {
    if (this.#out.has(uuid)) return Promise.resolve(0);
    const hasLeft = new Promise<number>((resolve) => this.#onLeave.set(uuid, () => resolve(0)));
    this.#account(uuid);
    return Promise.race([this.#released, hasLeft]);
  }

  /** The card may take no more load. */
  leave(uuid: string): void {
    this.#out.add(uuid);
    this.#account(uuid);
    const stopping = this.#current?.step.cards.includes(uuid) ? this.#cutShort(left) : undefined;
    void Promise.resolve(stopping).then(this.#onLeave.get(uuid));
  }

  /** While a card's sensors are away, any job that it has a part in is held. */
  hold(uuid: string, held: boolean): void {
    if (held) this.#blind.add(uuid);
    else this.#blind.delete(uuid);
    this.#pauseIfBlind();
  }

  /** Other work is on the card now. */
  disturb(uuid: string): void {
    if (this.#current?.step.cards.includes(uuid)) this.#worker?.disturb?.();
  }

  /** Why the card must stop, if a job has shown that. */
  faultOf(uuid: string): Halt | undefined {
    return this.#faults.get(uuid);
  }

  /** Call this several times a second. */
  tick(): void {
    const trouble = this.#worker?.trouble();
    if (trouble)
      void this.#cutShort({ ending: trouble.reason === "hung" ? "hung" : "stalled", message: trouble.message });
    this.#nodes?.tick();
    const abandoned = this.#current && this.#nodes?.trouble(this.#current.index);
    if (abandoned) void this.#cutShort(abandoned);
  }

  /** The run is being stopped. */
  stop(): void {
    this.#nodes?.stop();
  }

  #emit(event: NewEvent): void {
    this.context.emit(event);
    if ("job" in event) this.#nodes?.heard(event);
  }

  #pauseIfBlind(): void {
    if (!this.#current || this.#current.cutShort) return;
    this.#pause.set(this.#current.step.cards.some((uuid) => this.#blind.has(uuid)));
    this.#worker?.hold(this.#pause.isOn);
  }

  #account(uuid: string): void {
    this.#awaited.delete(uuid);
    if (this.#awaited.size === 0) this.#begin();
  }

  #cutShort(end: End): Promise<unknown> | undefined {
    if (!this.#current) return undefined;
    this.#current.cutShort ??= end;
    this.#current.stopping ??= this.#worker?.stop();
    this.#pause.set(false);
    return this.#current.stopping;
  }

  async #runSteps(): Promise<number> {
    let spentSeconds = 0;
    try {
      for (const [index, step] of this.#steps.entries()) {
        const { covered = false, ...end } = this.#refusal(step) ?? (await this.#runStep(index, step));
        this.#emit({ type: "work-ended", job: index, covered, ...end });
        if (end.ending === "completed") spentSeconds += step.seconds;
        const brokeDown = breakdowns.includes(end.ending);
        // Across nodes the fault may be the partner's, which only the next rounds can show.
        if (brokeDown && (!step.partner || end.ending === "lost")) for (const uuid of step.cards) this.#out.add(uuid);
        const needsNewWorker = brokeDown || this.#current?.cutShort || (step.partner && end.ending !== "completed");
        this.#current = undefined;
        await Promise.all([this.#nodes?.leave(index), needsNewWorker && this.#endWorker()]);
      }
    } finally {
      await this.#endWorker();
    }
    return spentSeconds;
  }

  #refusal(step: MultiGpuStep): End | undefined {
    const { cards } = step;
    const needsTwo = kindOf(step) === "link" || kindOf(step) === "all-reduce";
    if (needsTwo && cards.length < 2) return { ending: "unsupported", message: "it needs two cards" };
    return cards.some((uuid) => this.#out.has(uuid)) ? left : undefined;
  }

  async #runStep(index: number, step: MultiGpuStep): Promise<End> {
    const { clock, thresholds } = this.context;
    this.#worker ??= this.#startWorker();
    const worker = this.#worker;
    this.#current = { index, step };
    for (const uuid of step.cards) this.#opened.add(uuid);
    const current = this.#current;
    this.#pauseIfBlind();
    let outcome = await (step.partner ? this.#prepareAcrossNodes(worker, current) : worker.prepare(step));
    if (outcome?.type === "prepared" && !current.cutShort) {
      this.#emit({ type: "work-started", job: index, work: outcome.work });
      outcome = await worker.run(step, step.seconds);
    }
    if (outcome?.type === "failed" && outcome.reason === "ecc") {
      this.#blameForEcc(step, outcome.message);
      return endOf(outcome);
    }
    const end = current.cutShort ?? endOf(outcome);
    const excused = (end.ending === "hung" || end.ending === "lost") && hasJustWoken(clock, thresholds);
    return excused ? { ...end, ending: "stalled" } : end;
  }

  async #prepareAcrossNodes(worker: Worker, current: Current): Promise<Outcome> {
    const { index, step } = current;
    if (!this.#nodes) throw new Error("This run has jobs across nodes, and no way to reach them.");
    let invited: Outcome;
    async function invite() {
      invited = await worker.invite?.(step);
      return invited?.type === "invited" ? invited.id : undefined;
    }
    const met = await this.#nodes.meet(index, invite, () => current.cutShort !== undefined);
    return met ? worker.prepare({ ...step, problem: met.problem }, met.meeting) : invited;
  }

  /** A driver may give one card's error to every card of the process, so those of a larger job must show it alone. */
  #blameForEcc(step: MultiGpuStep, error: string): void {
    const [only, ...others] = this.#opened;
    const message = asSentence(`During ${workName(step)}, ${accountOf.ecc}: ${error}`);
    if (only && others.length === 0) this.#faults.set(only, { reason: "ecc", message });
  }

  #startWorker(): Worker {
    const { plan, multiGpuWorkerFor } = this.context;
    if (!multiGpuWorkerFor) throw new Error("This run has joint steps, and no worker for them.");
    const isNeeded = (uuid: string) => this.#steps.some((step) => step.cards.includes(uuid));
    const cards = plan.cards.filter(({ uuid }) => isNeeded(uuid) && !this.#out.has(uuid)) as [Card, ...Card[]];
    return multiGpuWorkerFor(cards, { ...this.context, clock: this.#pause, emit: (event) => this.#heard(event) });
  }

  /** What a worker would say of its card is here said of the job. */
  #heard(event: NewEvent): void {
    const job = this.#current?.index;
    if ("job" in event || (event.type !== "sample" && event.type !== "mismatch")) this.#emit(event);
    else if (job !== undefined) {
      const { uuid: _, ...news } = event;
      this.#emit({ ...news, job });
    }
  }

  async #endWorker(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    this.#opened.clear();
    this.#lastWorkerGone = worker?.gone ?? this.#lastWorkerGone;
    await worker?.end();
  }
}
