import {
  defaultThresholds,
  type HostInventory,
  type Plan,
  type Report,
  type SensorSnapshot,
  type SetupProblem,
  type StreamEvent,
  type Thresholds,
} from "@burnwatch/contract";
import { within } from "../deadline.ts";
import type { FoundCard } from "../discovery/found-card.ts";
import { CardRun } from "./card-run.ts";
import { RunClock } from "./clock.ts";
import { EventStream, type NewEvent } from "./event-stream.ts";
import { RunFiles } from "./run-files.ts";

const tickSeconds = 0.1;
/** A very short run waits this long for the host's inventory. */
const inventorySeconds = 0.3;

export interface RunOptions {
  plan: Plan;
  cards: FoundCard[];
  /** Advice for untested cards, or for a run with none. */
  problems: SetupProblem[];
  workerEntry: string;
  version: string;
  runDirectory: string;
  cacheDirectory: string;
  /** Loads a card even while another process computes on it. */
  force: boolean;
  maxTemperatureCelsius?: number;
  thresholds?: Partial<Thresholds>;
  /** Every card that was discovered. `expectGpus` also counts those that were not selected and have no sensors. */
  discovered?: FoundCard[];
  firstSnapshot: SensorSnapshot;
  inventory: Promise<HostInventory>;
  onEvent(event: StreamEvent): void;
}

export interface Run {
  /** Takes each snapshot of the sensors. The safety stop needs several a second. */
  sensed(snapshot: SensorSnapshot): void;
  stop(): void;
  /** Settles when report.json is written and no worker is left. */
  report: Promise<Report>;
}

/** Loads all cards at once. Throws `UsageError` if the run's directory cannot be used. */
export function startRun(options: RunOptions): Run {
  const { plan, version, problems, maxTemperatureCelsius } = options;
  const thresholds = { ...defaultThresholds, maxTemperatureCelsius, ...options.thresholds };
  const files = new RunFiles(options.runDirectory);
  const clock = new RunClock(thresholds.pauseSeconds, (seconds) => emit({ type: "pause", seconds }));
  const start = { startedAt: new Date().toISOString(), processSeconds: clock.origin, gpusFound: countGpus(options) };
  const header = { type: "header", format: 1, version, ...start, plan, thresholds, problems } as const;
  const stream = new EventStream(header, clock, files, options.onEvent);
  const emit = (event: NewEvent) => stream.emit(event);
  const cardRuns = options.cards.map((found) => new CardRun(found, { ...options, thresholds, clock, emit }));

  function sensed(snapshot: SensorSnapshot): void {
    emit({ type: "sensors", ...snapshot });
    for (const cardRun of cardRuns) cardRun.sensed(snapshot);
  }

  function stop(): void {
    const before = plan.durationSeconds === null ? "a full round" : "its time was over";
    for (const cardRun of cardRuns)
      cardRun.halt({ reason: "interrupted", message: `The run was stopped before ${before}.` });
  }

  function tick(): void {
    clock.awake();
    for (const cardRun of cardRuns) cardRun.tick();
    stream.tick();
  }

  async function finish(): Promise<Report> {
    const ticker = setInterval(tick, tickSeconds * 1000);
    // A verdict does not depend on the inventory.
    const inventory = options.inventory.then((host) => emit({ type: "inventory", host })).catch(() => {});
    const reasons = await Promise.all(cardRuns.map((cardRun) => cardRun.run()))
      .catch((error: unknown) => {
        stop();
        throw error;
      })
      .finally(() => clearInterval(ticker));
    await within(inventorySeconds, inventory);
    return stream.end(reasons.includes("interrupted") ? "interrupted" : "completed");
  }

  sensed(options.firstSnapshot);
  return { sensed, stop, report: finish() };
}

/** Counts boards, whoever sees them, unless the driver says that they are gone. */
function countGpus({ cards, discovered = cards, firstSnapshot }: RunOptions): number {
  const gpus = discovered.map(({ card }) => card).filter(({ kind }) => kind === "gpu");
  const boards = new Set(gpus.map(({ board, uuid }) => board ?? uuid));
  for (const { identity, state } of firstSnapshot.cards) {
    if (state === "lost") boards.delete(identity.uuid);
    else boards.add(identity.uuid);
  }
  return boards.size;
}
