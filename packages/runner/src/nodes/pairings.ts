import {
  inSeconds,
  type JobEvent,
  type JobEventOf,
  type MultiGpuStep,
  type PairResult,
  type Plan,
  type Unstamped,
} from "@burnwatch/contract";
import type { Meeting } from "@burnwatch/kernels";
import { JobTally } from "@burnwatch/verdict";
import type { WorkerContext } from "../run/worker.ts";
import type { NodeNetwork, NodeState } from "./network.ts";

/** With three partners, a node's own fault shows even where one of them is faulty too. */
export const mostPairings = 3;

/**
 * A node's partner in each pairing, by their places in the job's list, or undefined where it sits a pairing out. This is
 * the circle method of a tournament, so every node can work it out alone, and no two meet twice.
 */
export function partnersOf(node: number, nodes: number): (number | undefined)[] {
  const circle = nodes % 2 === 0 ? nodes - 1 : nodes;
  return Array.from({ length: Math.min(mostPairings, circle) }, (_, pairing) => {
    if (node === circle) return pairing;
    const partner = node === pairing ? circle : (2 * pairing - node + circle) % circle;
    return partner < nodes ? partner : undefined;
  });
}

type End = Pick<JobEventOf<"work-ended">, "ending" | "message">;

const pollSeconds = { answering: 0.2, silent: 0.5 };

interface Partner {
  name: string;
  /** Its place in the plan's multi-GPU steps. */
  job: number;
  step: MultiGpuStep;
  tally: JobTally;
  state?: NodeState;
  heardAt?: number;
  /** Its last answer failed. */
  isSilent?: boolean;
  askAt: number;
}

/**
 * One node's side of the pairings across nodes. No node leads the others, so any of them can be the one that is missing.
 * Each meets its partners in turn, and in the end reads what they reached with their other partners.
 */
export class NodePairings {
  readonly #partners: Partner[];
  readonly #own: NodeState;
  readonly #startedAt: number;
  readonly #waits = new Set<() => void>();
  #isStopped = false;
  #isClosed = false;

  constructor(
    private readonly network: NodeNetwork,
    private readonly context: WorkerContext & { plan: Plan },
  ) {
    const { joint = [], cards } = context.plan;
    this.#startedAt = context.clock.awake();
    this.#partners = joint.flatMap((step, job) =>
      step.partner ? { name: step.partner, job, step, tally: new JobTally(), askAt: 0 } : [],
    );
    const { cards: uuids = [], problem } = this.#partners[0]?.step ?? {};
    const models = uuids.map((uuid) => cards.find((card) => card.uuid === uuid)?.model);
    const described = `${uuids.length} ${[...new Set(models)].sort().join(" and ")}`;
    this.#own = { ranks: uuids.length, cards: described, problem, pairs: [], done: false, heard: [] };
    network.serve(() => this.#own);
  }

  /** Call this several times a second. */
  tick(): void {
    const { clock } = this.context;
    for (const partner of this.#partners.filter(({ askAt }) => !this.#isClosed && askAt <= clock.awake())) {
      partner.askAt = Number.POSITIVE_INFINITY;
      void this.network.read(partner.name).then((state) => {
        const now = clock.awake();
        partner.askAt = now + pollSeconds[state ? "answering" : "silent"];
        partner.isSilent = !state;
        if (state) Object.assign(partner, { state, heardAt: now });
        if (state?.done && !this.#own.heard.includes(partner.name)) this.#own.heard.push(partner.name);
      });
    }
    for (const check of this.#waits) check();
  }

  /** The run is being stopped, so nobody is waited for any more. */
  stop(): void {
    this.#isStopped = true;
    this.tick();
  }

  /** Takes every event of the multi-GPU jobs. */
  heard(event: Unstamped<JobEvent>): void {
    this.#partnerIn(event.job)?.tally.add(event);
  }

  /**
   * Waits until the partner has come to this pairing, or `isOver`. The node whose name comes first leads: it calls
   * `invite`, which gives NCCL's id or nothing, and its size holds for both.
   */
  async meet(job: number, invite: () => Promise<string | undefined>, isOver: () => boolean) {
    const partner = this.#partnerIn(job) as Partner;
    const leads = this.network.name < partner.name;
    const pair = this.#pairWith(partner);
    await this.#until(() => isOver() || Boolean(leads ? this.#theirs(partner) : this.#theirs(partner)?.id));
    if (leads && !isOver() && !this.#isStopped) pair.id = await invite();
    const id = leads ? pair.id : this.#theirs(partner)?.id;
    const { ranks = 0, problem } = partner.state ?? {};
    if (!id || isOver()) return undefined;
    const meeting: Meeting = { id, firstRank: leads ? 0 : ranks, ranks: ranks + this.#own.ranks };
    return { meeting, problem: leads ? this.#own.problem : problem };
  }

  /** Why a job cannot go on, as far as its partner is concerned. */
  trouble(job: number): End | undefined {
    const partner = this.#partnerIn(job);
    const result = partner && this.#theirs(partner)?.result;
    if (!partner || result?.ending === "completed") return undefined;
    if (result) {
      const message =
        result.ending === "absent" ? "had stopped waiting for this node" : `ended its side as "${result.ending}"`;
      return { ending: "abandoned", message: `${partner.name} ${message}` };
    }
    const absence = this.#absenceOf(partner);
    return absence ? { ending: "absent", message: `${partner.name} ${absence}` } : undefined;
  }

  /** Tells the partner how a job ended. After a whole one, it waits for the partner, which may still be receiving. */
  async leave(job: number): Promise<void> {
    const partner = this.#partnerIn(job);
    if (!partner) return;
    const { end, errors, rate, work } = partner.tally.facts();
    const likeness = [work?.problem, ...[this.#own.cards, partner.state?.cards].sort()].join(", ");
    const result: PairResult = { partner: partner.name, ending: end?.ending ?? "left", errors, rate, likeness };
    this.#pairWith(partner).result = result;
    if (result.ending === "completed") {
      await this.#until(() => Boolean(this.#theirs(partner)?.result ?? this.#absenceOf(partner)));
      // A sum that is damaged on its way back is wrong on one side only.
      result.errors = Math.max(errors, this.#theirs(partner)?.result?.errors ?? 0);
    }
    this.#own.done = partner === this.#partners.at(-1);
  }

  /** Records each partner's results once it has them all, and listens until each has read this node's. */
  async settle(): Promise<void> {
    const { name } = this.network;
    try {
      for (const partner of this.#partners) {
        await this.#until(() => Boolean(partner.state?.done || this.#absenceOf(partner)));
        const results = partner.state?.pairs.flatMap(({ result }) => result ?? []) ?? [];
        const [pair, others] = [
          results.find((each) => each.partner === name),
          results.filter((each) => each.partner !== name),
        ];
        this.context.emit({ type: "partner-results", job: partner.job, pair, others });
      }
      const hasRead = (partner: Partner) =>
        partner.state?.heard.includes(name) || (partner.state?.done && partner.isSilent) || this.#absenceOf(partner);
      await this.#until(() => this.#partners.every(hasRead));
    } finally {
      this.#isClosed = true;
      this.network.close();
    }
  }

  #partnerIn(job: number): Partner | undefined {
    return this.#partners.find((partner) => partner.job === job);
  }

  #pairWith({ name }: Partner): NodeState["pairs"][number] {
    const { pairs } = this.#own;
    if (pairs.at(-1)?.partner !== name) pairs.push({ partner: name });
    return pairs.at(-1) as NodeState["pairs"][number];
  }

  /** The partner's entry for this node. */
  #theirs({ state }: Partner) {
    return state?.pairs.find(({ partner }) => partner === this.network.name);
  }

  /** A partner that answers may be waiting for one of its own, so it is given as long as all pairings can take. */
  #absenceOf({ heardAt, step }: Partner): string | undefined {
    const { clock, thresholds } = this.context;
    const { waitSeconds } = this.network;
    const waited = clock.awake() - this.#startedAt;
    if (heardAt === undefined)
      return waited > waitSeconds ? `had not arrived after ${inSeconds(waitSeconds)}` : undefined;
    if (clock.awake() - heardAt > thresholds.stalledSeconds)
      return `did not answer for ${inSeconds(thresholds.stalledSeconds)}`;
    const longest = mostPairings * (waitSeconds + 2 * thresholds.setUpSeconds + step.seconds);
    return waited > longest ? `had not ended its pairings after ${inSeconds(longest)}` : undefined;
  }

  #until(isMet: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = () => {
        if (!this.#isStopped && !isMet()) return;
        this.#waits.delete(check);
        resolve();
      };
      this.#waits.add(check);
      check();
    });
  }
}
