import { type EventOf, type HostInventory, type Report, type SensorSnapshot, within } from "@burnwatch/contract";
import type { NodeNetwork } from "../nodes/network.ts";
import { CardRun } from "./card-run.ts";
import { EventStream, type NewEvent, type StreamOptions } from "./event-stream.ts";
import type { JobContext } from "./job.ts";
import { MultiGpuRun } from "./multi-gpu-run.ts";
import { StartLine } from "./start-line.ts";

/** A very short run waits this long for the host's inventory. */
const inventorySeconds = 0.3;

export interface Staging extends StreamOptions {
  header: Omit<EventOf<"header">, "type" | "format" | "seq" | "t">;
  force: boolean;
  refusals?: ReadonlyMap<string, string>;
  workerFor: JobContext["workerFor"];
  network?: NodeNetwork;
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
  const { header, clock, force, refusals, workerFor, network } = staging;
  const { plan, thresholds } = header;
  const stream = new EventStream({ type: "header", format: 1, ...header }, staging);
  const uuids = plan.cards.map(({ uuid }) => uuid);
  const startLine = new StartLine(uuids, thresholds.inStepSeconds);
  const context = { plan, thresholds, clock, force, refusals, startLine, emit, workerFor };
  const cardRuns = plan.cards.map((card) => new CardRun(card, context));
  const multiGpu = new MultiGpuRun(cardRuns, context, network);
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
    multiGpu.follow();
  }

  function stop(): void {
    const before = plan.durationSeconds === null ? "a full round" : "its time was over";
    const message = `The run was stopped before ${before}.`;
    for (const cardRun of cardRuns) cardRun.halt({ reason: "interrupted", message });
    multiGpu.stop();
  }

  function tick(): void {
    startLine.tick(clock.awake());
    multiGpu.tick();
    for (const cardRun of cardRuns) cardRun.tick();
    multiGpu.follow();
    stream.tick();
  }

  async function finish(): Promise<Report> {
    const running = cardRuns.map((cardRun) => cardRun.run(() => multiGpu.lend(cardRun)));
    const [reasons] = await Promise.all([Promise.all(running), multiGpu.finished])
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
