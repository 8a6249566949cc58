import {
  type Header,
  hostName,
  messageOf,
  type Plan,
  type References,
  type Report,
  type SensedCard,
  type SensorSnapshot,
  sensorsOf,
} from "@burnwatch/contract";
import type { FoundCard, Journal } from "@burnwatch/runner";
import { CardWorker, type ConductedRun, conduct, RunClock } from "@burnwatch/runner";
import type { Skip } from "./other-users.ts";
import { OtherUserWatch } from "./other-users.ts";

/** After a third for warm-up, this leaves a little more than speed is judged on. */
const gemmSeconds = 7;
/** Enough for `silicon` to go through its operands, and for each of the steps that compare a card with its model. */
const briefSeconds = 2;
const tickSeconds = 0.05;

const unrecorded: Journal = { record() {}, withNotes: (report) => report, close: async (report) => report };

function planFor({ card, hardware }: FoundCard): Plan {
  // Eight tiles of 128 x 128 for each SM: whole waves on any model, in 1.6 MB of memory for each SM.
  const shape = `${128 * (hardware?.sms ?? 1)}x1024x1024`;
  // The least memory that is beyond the caches, and whose reading outlasts its launch by far.
  const mebibytes = 256 * Math.ceil((1.1e-4 * (hardware?.memoryBytesPerSecond || 1)) / 2 ** 28);
  const brief = { variant: "", seconds: briefSeconds, required: false };
  const steps = [
    { workload: "gemm-fp32", variant: "", problem: shape, seconds: gemmSeconds, required: true },
    { ...brief, workload: "silicon" },
    { ...brief, workload: "memory-global", variant: "read", problem: `${mebibytes}MiB` },
    { ...brief, workload: "calibration" },
  ];
  return { mode: "probe", cards: [card], steps, durationSeconds: gemmSeconds + 3 * briefSeconds };
}

export interface ProbeOptions {
  found: FoundCard;
  /** Shows the card idle, as does its entry `idle`. */
  snapshot: SensorSnapshot;
  idle: SensedCard;
  history: References["history"];
  limits: Pick<Header, "thresholds" | "expectations">;
  version: string;
  workerEntry: string;
  cacheDirectory: string;
  isWantedByRun(): boolean;
}

/** One short checked load on one card, which gives way to anyone. */
export class Probe {
  /** Settles when the card is free again, or its worker has been given up. */
  readonly report: Promise<Report>;
  /** Why the probe left early, if it did. */
  left: Skip | undefined;
  readonly #run: ConductedRun;
  readonly #clock: RunClock;
  #otherUsers: OtherUserWatch | undefined;
  #worker: CardWorker | undefined;

  constructor(private readonly options: ProbeOptions) {
    const { found, snapshot, idle, history, version, limits } = options;
    this.#clock = new RunClock(limits.thresholds.pauseSeconds, (seconds) => this.#run.paused(seconds));
    const start = { startedAt: new Date().toISOString(), processSeconds: this.#clock.origin, gpusFound: 1 };
    this.#otherUsers = new OtherUserWatch(idle, this.#clock.t);
    this.#run = conduct({
      header: {
        version,
        ...start,
        plan: planFor(found),
        thresholds: limits.thresholds,
        // A probe has one card, and a problem too small for the rates that are expected.
        expectations: { ...limits.expectations, count: undefined, rates: undefined },
        problems: [],
        references: { history },
      },
      clock: this.#clock,
      journal: unrecorded,
      judgementSeconds: Number.POSITIVE_INFINITY,
      host: { hostname: hostName() },
      force: false,
      firstSnapshot: snapshot,
      workerFor: (_cards, context) => (this.#worker = new CardWorker([found], { ...options, ...context })),
      onEvent: (event) => {
        const { type } = event;
        if (type === "work-started") this.#otherUsers?.loadBegan(this.#clock.t);
        // After a kernel fault a new worker tries again, and must give way like the first.
        if (type === "kernel-fault") this.#otherUsers = new OtherUserWatch(idle, this.#clock.t);
        if (type === "work-ended") this.#otherUsers?.loadEnded();
        // From here on the worker leaves by itself.
        if (type === "card-stopped") this.#otherUsers = undefined;
      },
    });
    const ticker = setInterval(() => this.#tick(), tickSeconds * 1000);
    this.report = this.#run.report.finally(() => clearInterval(ticker));
  }

  /** Settles when the worker's process has ended, which a stuck driver can put off. */
  get gone(): Promise<unknown> {
    return this.#worker?.gone ?? Promise.resolve();
  }

  sensed(snapshot: SensorSnapshot): void {
    this.#run.sensed(snapshot);
    const card = sensorsOf(this.options.found.card, snapshot);
    if (card) this.leave(this.#otherUsers?.sensed(card, this.#clock.t));
  }

  /** Kills the worker, since queued work and an orderly exit would keep the newcomer waiting. */
  leave(why: Skip | undefined): void {
    if (!why || this.left || !this.#otherUsers) return;
    this.left = why;
    this.#run.stop();
    this.#worker?.kill();
  }

  #tick(): void {
    this.#run.tick();
    try {
      if (this.options.isWantedByRun()) this.leave({ reason: "disturbed", message: "A run wants the card." });
    } catch (error) {
      this.leave({ reason: "unfinished", message: `The card's lock cannot be read: ${messageOf(error)}.` });
    }
    // A run would wait for its sensors, but a probe cannot see whom it keeps waiting.
    if (this.#worker?.isPaused) this.leave({ reason: "unseen", message: "The card's temperature could not be read." });
    this.leave(this.#otherUsers?.tick(this.#clock.t));
  }
}
