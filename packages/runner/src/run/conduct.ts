import {
  type Card,
  type EventOf,
  type HostInventory,
  type Report,
  type SensorSnapshot,
  within,
} from "@burnwatch/contract";
import { type MultiGpuContext, MultiGpuRun } from "../scaling/multi-gpu-run.ts";
import { CardRun } from "./card-run.ts";
import { EventStream, type NewEvent, type StreamOptions } from "./event-stream.ts";
import { StartLine } from "./start-line.ts";
import type { Worker, WorkerContext } from "./worker.ts";

/** A very short run waits this long for the host's inventory. */
const inventorySeconds = 0.3;

export interface Staging extends StreamOptions {
  header: Omit<EventOf<"header">, "type" | "format" | "seq" | "t">;
  force: boolean;
  refusals?: ReadonlyMap<string, string>;
  workerFor(card: Card, context: WorkerContext): Worker;
  multiGpuWorkerFor?: MultiGpuContext["multiGpuWorkerFor"];
  network?: MultiGpuContext["network"];
  firstSnapshot: SensorSnapshot;
  /** What is known of the host at once. */
  host: HostInventory;
  /** Called at the first load, since it would slow the start. */
  readInventory?(): Promise<HostInventory>;
}

export interface Run {
  /** Takes each snapshot of the sensors. The safety stop needs several a second. */
  sensed(snapshot: SensorSnapshot): void;
  stop(): void;
  /** Settles when report.json is written and no worker is left. */
  report: Promise<Report>;
}

export interface ConductedRun extends Run {
  /** Call this several times a second. */
  tick(): void;
  paused(seconds: number): void;
  /** Every card has stopped, and no other node is waited for. */
  readonly ended: boolean;
}

/** Takes all cards through the plan at once, whether they and the time are real or simulated. */
export function conduct(staging: Staging): ConductedRun {
  const { header, clock, force, refusals, multiGpuWorkerFor, network } = staging;
  const { plan, thresholds } = header;
  const stream = new EventStream({ type: "header", format: 1, ...header }, staging);
  const uuids = plan.cards.map(({ uuid }) => uuid);
  const startLine = new StartLine(uuids, thresholds.inStepSeconds);
  const joint = new MultiGpuRun({ plan, thresholds, clock, emit, multiGpuWorkerFor, network });
  const context = { plan, thresholds, clock, force, refusals, startLine, joint, emit, workerFor: staging.workerFor };
  const cardRuns = plan.cards.map((card) => new CardRun(card, context));
  let ended = false;
  let inventory: Promise<void> | undefined;

  function emit(event: NewEvent): void {
    stream.emit(event);
    if (event.type !== "work-started") return;
    // A verdict does not depend on the inventory.
    inventory ??= staging.readInventory?.().then(
      (host) => emit({ type: "inventory", host }),
      () => {},
    );
  }

  function sensed(snapshot: SensorSnapshot): void {
    emit({ type: "sensors", ...snapshot });
    for (const cardRun of cardRuns) cardRun.sensed(snapshot);
  }

  function stop(): void {
    const before = plan.durationSeconds === null ? "a full round" : "its time was over";
    const message = `The run was stopped before ${before}.`;
    for (const cardRun of cardRuns) cardRun.halt({ reason: "interrupted", message });
    joint.stop();
  }

  function tick(): void {
    startLine.tick(clock.awake());
    joint.tick();
    for (const cardRun of cardRuns) cardRun.tick();
    stream.tick();
  }

  async function finish(): Promise<Report> {
    const [reasons] = await Promise.all([Promise.all(cardRuns.map((cardRun) => cardRun.run())), joint.finished])
      .catch((error: unknown) => {
        stop();
        throw error;
      })
      .finally(() => {
        ended = true;
      });
    if (inventory) await within(inventorySeconds, inventory);
    return stream.end(reasons.includes("interrupted") ? "interrupted" : "completed");
  }

  emit({ type: "inventory", host: staging.host });
  sensed(staging.firstSnapshot);
  return {
    sensed,
    stop,
    tick,
    paused: (seconds) => emit({ type: "pause", seconds }),
    report: finish(),
    get ended() {
      return ended;
    },
  };
}
