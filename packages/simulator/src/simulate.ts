import { setImmediate } from "node:timers/promises";
import {
  baselineFor,
  defaultThresholds,
  type Expectations,
  givenHostName,
  type Measurement,
  type Plan,
  type SensorSnapshot,
  type Thresholds,
} from "@burnwatch/contract";
import type { StreamOptions } from "@burnwatch/runner";
import { conduct, type Run, withMultiGpuWork } from "@burnwatch/runner";
import { Random } from "./random.ts";
import type { Scenario } from "./scenarios.ts";
import { SimulatedCard } from "./simulated-card.ts";
import type { SimulatedNode } from "./simulated-fabric.ts";
import { SimulatedMultiGpuWorker } from "./simulated-multi-gpu-worker.ts";
import { SimulatedWorker } from "./simulated-worker.ts";

export const realTickSeconds = 0.25;

export interface SimulationOptions extends Omit<StreamOptions, "clock"> {
  scenario: Scenario;
  seed: number;
  /** The scenario gives the cards. */
  plan: Omit<Plan, "cards">;
  /** Measures the links between the cards, whatever the scenario. */
  links?: boolean;
  /** Makes this one node of a job across several, which are simulated side by side. */
  node?: SimulatedNode;
  version: string;
  thresholds?: Partial<Thresholds>;
  baseline?: Measurement[];
  expectations?: Expectations;
  /** The time between samples. Long runs are quicker with more than a real run's. */
  tickSeconds?: number;
  /** Resolves when it is time for the tick that follows second `t`. */
  pace?(t: number): Promise<unknown> | undefined;
}

/** Runs simulated cards through the real runner and judge. Time is virtual, so a seed always gives the same events. */
export function simulate(options: SimulationOptions): Pick<Run, "stop" | "report"> {
  const { tickSeconds = realTickSeconds, node } = options;
  const random = new Random(options.seed);
  const cards = options.scenario(random).map((spec, gpu) => new SimulatedCard(spec, gpu, random));
  const planned = cards.map(({ card }) => card);
  const workers: (SimulatedWorker | SimulatedMultiGpuWorker)[] = [];
  const links = options.links || cards.some(({ spec }) => spec.linkRatio) ? "optional" : undefined;
  const clock = { t: 0, awake: () => clock.t };
  const snapshot = (): SensorSnapshot => ({
    sources: [{ source: "simulated", up: true, readErrors: 0, ageSeconds: 0 }],
    cards: cards.map((card) => card.sense()),
    host: {},
  });

  const run = conduct({
    ...options,
    header: {
      version: options.version,
      simulated: true,
      startedAt: new Date().toISOString(),
      processSeconds: 0,
      plan: withMultiGpuWork({ ...options.plan, cards: planned }, { links, partners: node?.partners }),
      thresholds: { ...defaultThresholds, ...options.thresholds },
      references: { baseline: baselineFor(planned, options.baseline) },
      expectations: options.expectations,
      gpusFound: cards.length,
      problems: [],
    },
    clock,
    force: false,
    network: node?.network,
    firstSnapshot: snapshot(),
    host: { hostname: node?.network.name ?? givenHostName() ?? "simulated" },
    workerFor([{ gpu }], context, kind) {
      const worker =
        kind === "own"
          ? new SimulatedWorker(cards[gpu] as SimulatedCard, context, random)
          : new SimulatedMultiGpuWorker(cards, context, random, node);
      workers.push(worker);
      return worker;
    },
  });

  async function drive(): Promise<void> {
    const seconds = options.tickSeconds ?? tickSeconds;
    while (true) {
      await options.pace?.(clock.t);
      // The cards' runs take their next steps, and the process its signals and scrapes.
      await setImmediate();
      if (run.ended) return;
      clock.t += seconds;
      for (const card of cards) card.advance(seconds);
      run.sensed(snapshot());
      for (const worker of workers) worker.advance(seconds);
      run.tick();
    }
  }

  return { stop: run.stop, report: Promise.all([run.report, drive()]).then(([report]) => report) };
}
