import type { Card, CardFacts, Header, LinkResult } from "@burnwatch/contract";
import type { SlowRate } from "./fleet/host-rates.ts";
import type { Job } from "./multi-gpu/jobs.ts";
import type { NodeEvidence } from "./multi-gpu/nodes.ts";
import type { Readings } from "./readings.ts";
import type { Comparison } from "./speed/compare.ts";

/** One card, and what is known of it. */
export interface Subject {
  card: Card;
  facts: CardFacts;
  readings: Readings;
}

/** All that a rule may look at. Where only the sensors are judged, there is no work in it. */
export interface Evidence extends Subject, Pick<Header, "plan" | "thresholds" | "expectations"> {
  /** The host's other cards of the same model. */
  peers: Subject[];
  /** Each of its results, beside the references for its speed. */
  comparisons: Comparison[];
  /** The jobs of several cards that it took part in, and the copies between all of the run's cards. */
  jobs: Job[];
  links: LinkResult[];
  /** What its node showed with other nodes. */
  nodes?: NodeEvidence;
  /** In `compare`: its multi-GPU work that was slow beside other hosts'. */
  slowBesideHosts?: SlowRate[];
}
