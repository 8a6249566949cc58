import {
  type Card,
  type CardReport,
  likenessKey,
  type Measurement,
  measurementOf,
  type Report,
  steadyMeasurements,
  type Thresholds,
  typicalOf,
} from "@burnwatch/contract";
import { productOf } from "@burnwatch/hardware";
import { type FleetMedian, fairFor } from "../speed/compare.ts";
import { type HostRate, type HostReference, hostReference, slowBesideHosts } from "./host-rates.ts";

export const isDataCentreCard = (card: Card): boolean => productOf(card)?.isDataCentre ?? false;

/** Among this many, a card's own rate does not move the median, so that one median serves them all. */
const manyCards = 30;

interface Group {
  /** By the card's UUID. */
  measurements: Map<string, Measurement>;
  /** By the length of the measurement that is set beside it. */
  medians: Map<number, Measurement>;
}

/** The median of the cards of one model and settings on each work, over the runs of many hosts. */
export class FleetMedians {
  readonly #groups = new Map<string, Group>();

  readonly ofHosts: HostReference;

  /** Takes each card once, as its latest run found it, and each host's latest multi-GPU work. */
  constructor(cards: CardReport[], hostRates: HostRate[] = []) {
    this.ofHosts = hostReference(hostRates);
    for (const card of cards) {
      for (const measurement of steadyMeasurements(card, card.results)) {
        const key = likenessKey(measurement);
        const group = this.#groups.get(key) ?? { measurements: new Map(), medians: new Map() };
        this.#groups.set(key, group);
        group.measurements.set(card.uuid, measurement);
      }
    }
  }

  readonly of: FleetMedian = (card: Card, own: Measurement) => {
    const group = this.#groups.get(likenessKey(own));
    const length = Math.round(own.seconds ?? 0);
    const known = group?.medians.get(length);
    if (!group || known) return known;
    const others = [...group.measurements].flatMap(([uuid, each]) => (uuid === card.uuid ? [] : each));
    const fair = fairFor(own, others);
    const typical = typicalOf(fair);
    if (typical && fair.length >= manyCards) group.medians.set(length, typical);
    return typical;
  };

  /** False where every card is so near to the fleet that judging the run beside it can find nothing new. */
  mayFindSlow(report: Report, thresholds: Thresholds): boolean {
    if (slowBesideHosts(report, this.ofHosts, thresholds.slowLinkRatio).length > 0) return true;
    const { slowWarnRatio, slowFailRatio, cappedWarnRatio, cappedFailRatio } = thresholds;
    const leastLoss = Math.min(slowWarnRatio, slowFailRatio, cappedWarnRatio, cappedFailRatio);
    return report.cards.some((card) =>
      card.results.some((result) => {
        const own = result.speed && measurementOf(card, result);
        const median = own && this.of(card, own);
        return median && (result.overall ?? own.sustained) <= (1 - leastLoss) * median.sustained;
      }),
    );
  }
}
