import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { type Card, type Report, type SensorSnapshot, sensorsOf, within } from "@burnwatch/contract";
import type { FoundCard } from "@burnwatch/runner";
import { readHistory } from "@burnwatch/runner";
import type { Pace } from "@burnwatch/sensors";
import { claimForProbe, isWantedByRun } from "../host/card-locks.ts";
import type { RuntimeDirectory } from "../host/runtime-directory.ts";
import { obstacleOn, type Skip } from "./other-users.ts";
import { Probe, type ProbeOptions } from "./probe.ts";
import { askVeto } from "./veto.ts";

const freshReadingSeconds = 5;

export interface AttemptOptions {
  runtime: RuntimeDirectory;
  /** Holds each card's record, and the probes' own history and tuning. */
  stateDirectory: string;
  vetoProgram?: string;
  limits: ProbeOptions["limits"];
  version: string;
  workerEntry: string;
  everySeconds: number;
  setPace(pace: Pace): void;
}

/** A probe that began has a report, and one that did not begin or left early has a reason. */
export interface Attempted {
  report?: Report;
  skip?: Skip;
}

export const historyDirectoryOf = ({ stateDirectory }: AttemptOptions): string => join(stateDirectory, "history");

/** The idle pace is too slow to tell that a card has been idle for a few seconds. */
export const restingPace = ({ everySeconds }: AttemptOptions): Pace => (everySeconds < 10 ? "load" : "idle");

const takenByRun: Skip = { reason: "busy", message: "A run or another probe has the card." };
const calledOff: Skip = { reason: "disturbed", message: "The daemon is letting go of the driver." };

/** One try at probing a card: asks the veto, takes the lock, looks at the card once more, and loads it. */
export class Attempt {
  readonly #cancel = new AbortController();
  readonly #snapshots = new EventEmitter();
  #probe: Probe | undefined;

  constructor(
    readonly card: Card,
    private readonly options: AttemptOptions,
  ) {}

  get loading(): boolean {
    return this.#probe !== undefined;
  }

  /** Settles when no process of this attempt is left. */
  get gone(): Promise<unknown> {
    return this.#probe?.gone ?? Promise.resolve();
  }

  sensed(snapshot: SensorSnapshot): void {
    this.#snapshots.emit("snapshot", snapshot);
    this.#probe?.sensed(snapshot);
  }

  cancel(): void {
    this.#cancel.abort();
    this.#probe?.leave(calledOff);
  }

  async make(find: () => Promise<FoundCard | undefined>): Promise<Attempted> {
    const { runtime, vetoProgram, setPace } = this.options;
    const { signal } = this.#cancel;
    if (isWantedByRun(runtime, this.card)) return { skip: takenByRun };
    const found = await find();
    if (!found) return { skip: { reason: "unavailable", message: "CUDA does not reach the card." } };
    const veto = vetoProgram && !signal.aborted ? await askVeto(vetoProgram, this.card, signal) : undefined;
    if (signal.aborted) return { skip: calledOff };
    if (veto) return { skip: veto };

    const unlock = claimForProbe(runtime, this.card);
    if (!unlock) return { skip: takenByRun };
    try {
      setPace("probe");
      return await this.#loadIfIdle(found);
    } finally {
      unlock();
      setPace(restingPace(this.options));
    }
  }

  async #loadIfIdle(found: FoundCard): Promise<Attempted> {
    const { runtime, stateDirectory } = this.options;
    const snapshot = await within(freshReadingSeconds, this.#freshSnapshot());
    const idle = snapshot && sensorsOf(this.card, snapshot);
    if (this.#cancel.signal.aborted) return { skip: calledOff };
    if (!snapshot || !idle) return { skip: { reason: "unavailable", message: "The sensors gave no new reading." } };
    const obstacle = obstacleOn(idle, snapshot.host);
    if (obstacle) return { skip: obstacle };

    const cacheDirectory = join(stateDirectory, "tuning");
    const { history } = readHistory(historyDirectoryOf(this.options), [found.card]);
    const isWanted = () => isWantedByRun(runtime, this.card);
    this.#probe = new Probe({
      ...this.options,
      found,
      snapshot,
      idle,
      history,
      cacheDirectory,
      isWantedByRun: isWanted,
    });
    const report = await this.#probe.report;
    return { report, skip: this.#probe.left };
  }

  /** The first to come may have been asked for at the idle pace. */
  async #freshSnapshot(): Promise<SensorSnapshot> {
    await once(this.#snapshots, "snapshot");
    const [snapshot] = await once(this.#snapshots, "snapshot");
    return snapshot;
  }
}
