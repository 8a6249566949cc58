import type { Decision, HostProblem, Implementation, Unit, Verdict } from "@burnwatch/contract";
import type { HostRate } from "@burnwatch/verdict";
import type { TrainingFigures } from "../training.ts";

/** In base units. What is unknown is absent. */
export interface Figures {
  work: string;
  /** The problem that the user or a sweep chose. Absent for a card's own. */
  problem?: string;
  unit: Unit;
  sustained: number;
  /** Against the chosen card, or else the fastest in the same table. */
  relative?: number;
  /** Operations, bytes or images for each joule that the cards draw. */
  perJoule?: number;
  price?: number;
  /** `price` over `sustained`. */
  pricePerRate?: number;
  ratePerPrice?: number;
  /** Operations, bytes or images for one unit of money, where the prices are rents. */
  workPerPrice?: number;
}

export interface CardRow extends Decision, Partial<Figures>, TrainingFigures {
  /** Absent for a card with no checked rate on the ranked work. */
  rank?: number;
  host: string;
  gpu: number;
  kind: "gpu" | "cpu" | "software";
  uuid: string;
  model: string;
  pci?: string;
  serial?: string;
  implementation?: Implementation;
  runs: number;
  /** What its earlier runs found and a later one has cleared, as sentences. */
  cleared: string[];
  /** Of its latest run. */
  directory: string;
  /** Its rate over that of its run before, on the very same problem. */
  overPrevious?: number;
}

/** The medians of a model's cards on one work. */
export interface ModelRow extends Figures, TrainingFigures {
  model: string;
  implementation: Implementation;
  cards: number;
}

/** The sums of a host's cards in one run. */
export interface HostRow extends Figures {
  host: string;
  cards: number;
  cardWatts?: number;
  wallWatts?: number;
  perWallJoule?: number;
  /** Whether the price is the host's own or the sum of its cards'. */
  priceOf?: "host" | "cards";
}

/** A host's latest rate on work that its cards did together: its links, its all-reduce or its scaling. */
export interface MultiGpuRow extends Omit<HostRate, "cards" | "likeness"> {
  host: string;
  cards: number;
  /** What the other hosts of the same build reached, where the rate is compared with that. */
  reference?: number;
}

/** What `compare --json` prints. */
export interface Comparison {
  format: 1;
  verdict: Verdict;
  simulated?: boolean;
  rankedBy?: string;
  relativeTo?: string;
  /** As the price list writes it. */
  currency?: string;
  cards: CardRow[];
  models: ModelRow[];
  hosts: HostRow[];
  joint: MultiGpuRow[];
  hostProblems: HostProblem[];
  notes: string[];
  /** Which cards and rates the rankings lack. */
  unranked: string[];
}
