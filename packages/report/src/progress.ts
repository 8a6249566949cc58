import {
  type Card,
  type CardReadings,
  type JobEvent,
  type Plan,
  readingsOf,
  type StopReason,
  type StreamEvent,
  type Work,
} from "@burnwatch/contract";

/** What a card is doing now. */
export interface CardProgress {
  card: Card;
  /** Undefined between steps. */
  work?: Work;
  rate?: number;
  readings: CardReadings;
  errors: number;
  /** How much of the run's duration the card has spent. */
  elapsedSeconds: number;
  stopped?: StopReason;
}

/** The state of a run, as far as a view shows it. */
export class Progress {
  readonly cards: CardProgress[];

  constructor(readonly plan: Plan) {
    this.cards = plan.cards.map((card) => ({ card, readings: {}, errors: 0, elapsedSeconds: 0 }));
  }

  /** The run ends with its last card. */
  get elapsedSeconds(): number {
    const working = this.cards.filter(({ stopped }) => !stopped).map(({ elapsedSeconds }) => elapsedSeconds);
    const elapsed =
      working.length > 0 ? Math.min(...working) : Math.max(0, ...this.cards.map((card) => card.elapsedSeconds));
    return Math.min(elapsed, this.plan.durationSeconds ?? elapsed);
  }

  find(uuid: string): CardProgress | undefined {
    return this.cards.find(({ card }) => card.uuid === uuid);
  }

  add(event: StreamEvent): void {
    if (event.type === "sensors") for (const each of this.cards) each.readings = readingsOf(each.card, event);
    if ("job" in event) {
      this.#addMultiGpu(event);
      return;
    }
    const state = "uuid" in event ? this.find(event.uuid) : undefined;
    if (!state) return;
    switch (event.type) {
      case "work-started":
        state.work = event.work;
        state.elapsedSeconds = event.elapsedSeconds;
        break;
      case "sample":
        if (event.seconds > 0 && event.amount > 0) state.rate = event.amount / event.seconds;
        state.errors += event.errors;
        state.elapsedSeconds += event.wallSeconds;
        break;
      case "work-ended":
        state.work = undefined;
        state.rate = undefined;
        break;
      case "card-stopped":
        state.stopped = event.reason;
        break;
    }
  }

  /** A multi-GPU job's rate and errors are no one card's, and its time is every card's. */
  #addMultiGpu(event: JobEvent): void {
    for (const state of this.cards) {
      if (event.type === "sample") state.elapsedSeconds += event.wallSeconds;
      if (event.type === "work-ended") state.work = undefined;
      if (event.type !== "work-started") continue;
      if (this.plan.joint?.[event.job]?.cards.includes(state.card.uuid)) state.work = event.work;
    }
  }
}
