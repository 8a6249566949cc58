import type { Card, SensorSnapshot, StreamEvent } from "@burnwatch/contract";
import { Timeline } from "@burnwatch/report";

const recentSeconds = 600;

/** What the live page charts, in memory that does not grow with time. */
export class History {
  readonly recent = new Timeline(recentSeconds);
  /** Stops with the run's end, so that it is what the run's report shows. */
  readonly whole = new Timeline();
  #hasRun = false;
  /** The process's time at which the timelines' time was 0. */
  #origin: number | undefined;

  apply(event: StreamEvent, now: number): void {
    this.#hasRun = true;
    this.#origin = now - event.t;
    this.recent.add(event);
    this.whole.add(event);
  }

  /** Takes a snapshot from outside a run, or from after its end. */
  sensed(snapshot: SensorSnapshot, cards: Card[], now: number): void {
    this.#origin ??= now;
    for (const timeline of this.#hasRun ? [this.recent] : [this.recent, this.whole]) {
      if (!this.#hasRun) for (const card of cards) timeline.watch(card);
      timeline.sensed(snapshot, now - this.#origin);
    }
  }
}
