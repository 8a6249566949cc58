import {
  baselineFor,
  type Card,
  defaultThresholds,
  type Expectations,
  type HostInventory,
  hostName,
  type LeftOut,
  type Measurement,
  messageOf,
  type Plan,
  type Report,
  type SensorSnapshot,
  type SetupProblem,
  type StreamEvent,
  type Thresholds,
  within,
} from "@burnwatch/contract";
import { countGpus, leftOutOfRun } from "../discovery/accounting.ts";
import type { FoundCard } from "../discovery/found-card.ts";
import { readHistory, saveHistory } from "../history.ts";
import type { NodeNetwork } from "../nodes/network.ts";
import { diskFullNote, isDiskFull } from "../recording/files.ts";
import { nextOrder } from "../recording/order.ts";
import { RunFiles } from "../recording/run-files.ts";
import { CardWorker } from "./card-worker.ts";
import { RunClock } from "./clock.ts";
import { conduct, type Run } from "./conduct.ts";
import { requireTemperatures } from "./protection.ts";

const tickSeconds = 0.1;
const historySeconds = 1;

export interface RunOptions {
  plan: Plan;
  cards: FoundCard[];
  /** Advice for untested cards, or for a run with none. */
  problems: SetupProblem[];
  workerEntry: string;
  version: string;
  runDirectory: string;
  /** False lets the run go on where its directory cannot be written to. */
  needsDirectory?: boolean;
  cacheDirectory: string;
  /** Where the cards' earlier runs are kept, and this one will be. */
  historyDirectory?: string;
  /** Where the count of the host's runs is kept. */
  orderDirectory?: string;
  baseline?: Measurement[];
  expectations?: Expectations;
  /** Loads a card even while another process computes on it. */
  force: boolean;
  /** Why a card may not be loaded even so, by UUID. */
  refusals?: ReadonlyMap<string, string>;
  maxTemperatureCelsius?: number;
  thresholds?: Partial<Thresholds>;
  /** Every card that was discovered. `expectGpus` also counts those that were not selected and have no sensors. */
  discovered?: FoundCard[];
  /** The GPUs that discovery left out. */
  leftOut?: LeftOut[];
  /** The way to the partners of the plan's jobs across nodes. The run closes it. */
  network?: NodeNetwork;
  firstSnapshot: SensorSnapshot;
  readInventory(): Promise<HostInventory>;
  onEvent(event: StreamEvent): void;
}

/** Loads all cards at once. Throws `UsageError` if the run's directory or --max-temp cannot be used. */
export function startRun(options: RunOptions): Run {
  const {
    plan,
    version,
    problems,
    maxTemperatureCelsius,
    cards,
    discovered = [],
    baseline,
    expectations,
    historyDirectory,
  } = options;
  const thresholds = { ...defaultThresholds, maxTemperatureCelsius, ...options.thresholds };
  const reached = cards.filter(({ adapters }) => adapters.length > 0).map(({ card }) => card);
  if (thresholds.maxTemperatureCelsius !== undefined) requireTemperatures(reached, options.firstSnapshot);
  const journal = new RunFiles(options.runDirectory, { required: options.needsDirectory });
  // A standstill before the run has begun, as on a slow disk, has nothing to excuse.
  let onPause = (_seconds: number) => {};
  const clock = new RunClock(thresholds.pauseSeconds, (seconds) => onPause(seconds));
  const start = {
    startedAt: new Date().toISOString(),
    order: nextOrder(options.orderDirectory),
    processSeconds: clock.origin,
    gpusFound: countGpus(options),
  };
  for (const unused of discovered.filter((found) => !cards.includes(found))) void unused.surveyor?.kill();
  const { history, notes } = historyDirectory ? readHistory(historyDirectory, plan.cards) : {};
  const references = { baseline: baselineFor(plan.cards, baseline), history };
  const foundAs = (card: Card) => cards.find((each) => each.card.uuid === card.uuid) ?? { card, adapters: [] };

  const run = conduct({
    ...options,
    header: {
      version,
      ...start,
      plan,
      thresholds,
      problems,
      references,
      expectations,
      notes,
      leftOut: leftOutOfRun(options),
    },
    clock,
    journal,
    judgementSeconds: 1,
    host: { hostname: hostName() },
    workerFor([first, ...others], context, kind) {
      const found = kind === "own" ? foundAs(first) : { ...foundAs(first), surveyor: undefined };
      return new CardWorker([found, ...others.map(foundAs)], { ...options, ...context });
    },
  });
  onPause = run.paused;
  const ticker = setInterval(run.tick, tickSeconds * 1000);
  const report = run.report.finally(() => clearInterval(ticker)).then((final) => remembered(final, options));
  return { sensed: run.sensed, stop: run.stop, report };
}

/** Gives the report once it is in the cards' history, or with a note if it cannot be. */
async function remembered(report: Report, { historyDirectory, runDirectory }: RunOptions): Promise<Report> {
  try {
    if (historyDirectory) await within(historySeconds, saveHistory(historyDirectory, report));
    return report;
  } catch (error) {
    if (isDiskFull(error) && report.notes.includes(diskFullNote(runDirectory))) return report;
    return { ...report, notes: [...report.notes, `The cards' history was not saved: ${messageOf(error)}.`] };
  }
}
