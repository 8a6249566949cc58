import { asSentence, type Card, type JobEventOf, type MultiGpuStep, within, workName } from "@burnwatch/contract";
import type { NodeNetwork } from "../nodes/network.ts";
import { NodePairings } from "../nodes/pairings.ts";
import { kindOf } from "../registry.ts";
import { releaseSeconds } from "../worker-process.ts";
import type { CardRun, Loan } from "./card-run.ts";
import type { NewEvent } from "./event-stream.ts";
import { Job, type JobContext } from "./job.ts";
import { accountOf, type Halt, type Outcome } from "./worker.ts";

type End = Pick<JobEventOf<"work-ended">, "ending" | "message"> & { covered?: boolean };

interface Current {
  index: number;
  step: MultiGpuStep;
  ranks: CardRun[];
  job: Job;
  cutShort?: End;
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
 * Takes the cards through the plan's multi-GPU steps, once each of them is admitted or has stopped. Its worker is gone
 * before the cards' own begin, so no card ever has two loads, and a card that broke a job then shows that alone.
 */
export class MultiGpuRun {
  /** Settles once other nodes have been heard too, which the cards do not wait for. */
  readonly finished: Promise<unknown>;
  /** Gives the planned time of the steps that ran. */
  readonly #released: Promise<number>;
  readonly #steps: MultiGpuStep[];
  readonly #awaited: Set<string>;
  /** The cards of the jobs that broke down. */
  readonly #broken = new Set<string>();
  /** The cards that the worker has been given so far. */
  readonly #opened = new Set<string>();
  readonly #faults = new Map<string, Halt>();
  readonly #nodes: NodePairings | undefined;
  #lastWorkerGone: Promise<unknown> | undefined;
  #begin = () => {};
  #job: Job | undefined;
  #current: Current | undefined;

  /** `network` is needed by a plan that has jobs across nodes. */
  constructor(
    private readonly cards: CardRun[],
    private readonly context: JobContext,
    network?: NodeNetwork,
  ) {
    this.#steps = context.plan.joint ?? [];
    this.#awaited = new Set(this.#steps.flatMap(({ cards }) => cards));
    const allHere = new Promise<void>((resolve) => {
      this.#begin = resolve;
    });
    this.#nodes = network && new NodePairings(network, context);
    const ran = this.#steps.length > 0 ? allHere.then(() => this.#runSteps()) : Promise.resolve(0);
    this.finished = ran.finally(() => this.#nodes?.settle());
    this.#released = ran.then(async (seconds) => {
      if (this.#lastWorkerGone) await within(releaseSeconds, this.#lastWorkerGone);
      return seconds;
    });
  }

  /** Lends a card that is admitted or halted, until the multi-GPU work is over or the card has left it. */
  async lend(rank: CardRun): Promise<Loan> {
    this.#awaited.delete(rank.card.uuid);
    if (this.#awaited.size === 0) this.#begin();
    const hasLeft = rank.halted.then(() => this.#current?.ranks.includes(rank) && this.#cutShort(left));
    const seconds = await Promise.race([this.#released, hasLeft.then(() => 0)]);
    return { seconds, fault: this.#faults.get(rank.card.uuid) };
  }

  /** Call this whenever the cards' state may have changed. */
  follow(): void {
    if (this.#current?.ranks.some(({ isHalted }) => isHalted)) void this.#cutShort(left);
    this.#current?.job.follow(this.#current.ranks);
  }

  /** Call this several times a second. */
  tick(): void {
    const trouble = this.#job?.worker.trouble();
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

  #cutShort(end: End): Promise<unknown> | undefined {
    if (this.#current) this.#current.cutShort ??= end;
    return this.#current?.job.stop();
  }

  #isOut({ card, isHalted }: CardRun): boolean {
    return isHalted || this.#broken.has(card.uuid);
  }

  async #runSteps(): Promise<number> {
    let spentSeconds = 0;
    try {
      for (const [index, step] of this.#steps.entries()) {
        const { covered = false, ...end } = await this.#runStep(index, step);
        this.#emit({ type: "work-ended", job: index, covered, ...end });
        if (end.ending === "completed") spentSeconds += step.seconds;
        const brokeDown = breakdowns.includes(end.ending);
        // Across nodes the fault may be the partner's, which only the next pairings can show.
        if (brokeDown && (!step.partner || end.ending === "lost"))
          for (const uuid of step.cards) this.#broken.add(uuid);
        const needsNewWorker = brokeDown || this.#current?.cutShort || (step.partner && end.ending !== "completed");
        this.#current = undefined;
        await Promise.all([this.#nodes?.leave(index), needsNewWorker && this.#endWorker()]);
      }
    } finally {
      await this.#endWorker();
    }
    return spentSeconds;
  }

  async #runStep(index: number, step: MultiGpuStep): Promise<End> {
    const needsTwo = kindOf(step) === "link" || kindOf(step) === "all-reduce";
    if (needsTwo && step.cards.length < 2) return { ending: "unsupported", message: "it needs two cards" };
    const ranks = this.cards.filter(({ card }) => step.cards.includes(card.uuid));
    if (ranks.some((rank) => this.#isOut(rank))) return left;
    this.#job ??= this.#startJob();
    const job = this.#job;
    const current: Current = { index, step, ranks, job };
    this.#current = current;
    for (const uuid of step.cards) this.#opened.add(uuid);
    job.follow(ranks);
    let outcome = await (step.partner ? this.#prepareAcrossNodes(current) : job.worker.prepare(step));
    if (outcome?.type === "prepared" && !current.cutShort) {
      this.#emit({ type: "work-started", job: index, work: outcome.work });
      outcome = await job.worker.run(step, step.seconds);
    }
    if (outcome?.type === "failed" && outcome.reason === "ecc") {
      this.#blameForEcc(step, outcome.message);
      return endOf(outcome);
    }
    const end = current.cutShort ?? endOf(outcome);
    return job.isExcused(end.ending) ? { ...end, ending: "stalled" } : end;
  }

  async #prepareAcrossNodes(current: Current): Promise<Outcome> {
    const { index, step } = current;
    const { worker } = current.job;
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

  #startJob(): Job {
    const isNeeded = ({ card }: CardRun) => this.#steps.some((step) => step.cards.includes(card.uuid));
    const cards = this.cards.filter((each) => isNeeded(each) && !this.#isOut(each)).map(({ card }) => card);
    return new Job("multi-gpu", cards as [Card, ...Card[]], { ...this.context, emit: (event) => this.#heard(event) });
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
    const worker = this.#job?.worker;
    this.#job = undefined;
    this.#opened.clear();
    this.#lastWorkerGone = worker?.gone ?? this.#lastWorkerGone;
    await worker?.end();
  }
}
