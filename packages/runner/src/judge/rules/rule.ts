import type { Finding, RecordedEvent, Thresholds } from "@burnwatch/contract";
import type { CardTally } from "../card-tally.ts";

/** One rule, applied to one card. What it remembers must not grow with the length of the run. */
export interface CardRule {
  /** Sees the card's events and those of the whole run, each after the tally has. */
  observe?(event: RecordedEvent): void;
  finding(): Finding | undefined;
}

export type Rule = (tally: CardTally, thresholds: Thresholds) => CardRule;
