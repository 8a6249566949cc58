import { hostname } from "node:os";
import {
  defaultThresholds,
  type HostInventory,
  type Plan,
  type SensorSnapshot,
  type SetupProblem,
  type StreamEvent,
  type Thresholds,
} from "@burnwatch/contract";
import type { FoundCard } from "../discovery/found-card.ts";
import { CardWorker } from "./card-worker.ts";
import { RunClock } from "./clock.ts";
import { conduct, type Run } from "./conduct.ts";
import { RunFiles } from "./run-files.ts";

const tickSeconds = 0.1;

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
  readInventory(): Promise<HostInventory>;
  onEvent(event: StreamEvent): void;
}

/** Loads all cards at once. Throws `UsageError` if the run's directory cannot be used. */
export function startRun(options: RunOptions): Run {
  const { plan, version, problems, maxTemperatureCelsius, cards, discovered = [] } = options;
  const thresholds = { ...defaultThresholds, maxTemperatureCelsius, ...options.thresholds };
  const journal = new RunFiles(options.runDirectory);
  const clock = new RunClock(thresholds.pauseSeconds, (seconds) => run.paused(seconds));
  const start = { startedAt: new Date().toISOString(), processSeconds: clock.origin, gpusFound: countGpus(options) };
  for (const unused of discovered.filter((found) => !cards.includes(found))) void unused.surveyor?.kill();

  const run = conduct({
    ...options,
    header: { version, ...start, plan, thresholds, problems },
    clock,
    journal,
    host: { hostname: hostname() },
    workerFor(card, context) {
      const found = cards.find((each) => each.card.uuid === card.uuid) ?? { card, adapters: [] };
      return new CardWorker(found, { ...options, ...context });
    },
  });
  const ticker = setInterval(run.tick, tickSeconds * 1000);
  return { sensed: run.sensed, stop: run.stop, report: run.report.finally(() => clearInterval(ticker)) };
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
