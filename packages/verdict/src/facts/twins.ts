// WebGPU finds a card by its name, so among identical cards only the sensors can show which one took a load.
import {
  type Card,
  type CardReadings,
  type EventOf,
  type Plan,
  type RecordedEvent,
  readingsOf,
} from "@burnwatch/contract";

const busyRatio = 0.5;
/** Power this many times the idle draw, and this many watts above it, is a load's. */
const powerRise = { factor: 1.5, watts: 10 };
/** About two seconds. A shorter load must show for half of its time. */
const enoughSnapshots = 8;

/** The card's own worker and the multi-GPU one each choose their cards, so each is confirmed by itself. */
type Phase = "own" | "multi-gpu";

/** Whether a card that has a twin has shown, by its sensors, the work that WebGPU was asked to give it. */
export class LoadConfirmation {
  #hasTwin: boolean;
  #phase: Phase | undefined;
  readonly #phases = new Map<Phase, { snapshots: number; busy: number }>();
  #idle = { watts: Number.POSITIVE_INFINITY, use: 1 };

  constructor(
    private readonly card: Card,
    plan: Plan,
  ) {
    this.#hasTwin = this.#isTwinOfAny(plan.cards);
  }

  /** Takes this card's events and those of the whole run. */
  add(event: RecordedEvent): void {
    if (event.type === "sensors") this.#sensed(event);
    if (event.type === "work-ended") this.#phase = undefined;
    if (event.type === "work-started" && event.work.implementation === "wgsl")
      this.#begin("job" in event ? "multi-gpu" : "own");
  }

  #begin(phase: Phase): void {
    this.#phase = phase;
    if (!this.#phases.has(phase)) this.#phases.set(phase, { snapshots: 0, busy: 0 });
  }

  #sensed(event: EventOf<"sensors">): void {
    this.#hasTwin ||= this.#isTwinOfAny(event.cards.map(({ identity }) => identity));
    const readings = readingsOf(this.card, event);
    const counts = this.#phase && this.#phases.get(this.#phase);
    if (counts) {
      counts.snapshots++;
      if (this.#looksBusy(readings)) counts.busy++;
    } else {
      const { watts, use } = this.#idle;
      this.#idle = {
        watts: Math.min(watts, readings.powerWatts ?? watts),
        use: Math.min(use, readings.utilizationRatio?.core ?? use),
      };
    }
  }

  get isMissing(): boolean {
    const counts = [...this.#phases.values()];
    return (
      this.#hasTwin &&
      counts.some(({ snapshots, busy }) => busy === 0 || busy < Math.min(enoughSnapshots, snapshots / 2))
    );
  }

  #isTwinOfAny(others: { uuid: string; model: string }[]): boolean {
    return (
      this.card.kind === "gpu" && others.some(({ uuid, model }) => uuid !== this.card.uuid && model === this.card.model)
    );
  }

  #looksBusy({ utilizationRatio, powerWatts = 0, powerLimitWatts = Number.POSITIVE_INFINITY }: CardReadings): boolean {
    // Some other vendors' idle cards report full use.
    const showsUse = this.card.vendor === "nvidia" || this.#idle.use < busyRatio;
    const risenWatts = Math.max(this.#idle.watts * powerRise.factor, this.#idle.watts + powerRise.watts);
    return (
      (showsUse && (utilizationRatio?.core ?? 0) >= busyRatio) ||
      powerWatts >= Math.min(risenWatts, busyRatio * powerLimitWatts)
    );
  }
}
