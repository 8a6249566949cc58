// What a host's cards reached together, beside other hosts. A host whose links are all equally slow shows only here.
import {
  type Card,
  type ComparedRun,
  inPercent,
  inRate,
  type MultiGpuResult,
  median,
  type Report,
  type ScalingPoint,
  workName,
} from "@burnwatch/contract";
import { modelOf } from "@burnwatch/hardware";

export interface HostRate
  extends Pick<ScalingPoint, "problem" | "implementation" | "unit" | "cards" | "speedUp" | "efficiency"> {
  work: string;
  sustained: number;
  /** Equal on hosts that should be equally fast. Absent for a rate that is only shown. */
  likeness?: string;
}

type MultiGpuResults = Pick<Report, "host" | "links" | "allReduce" | "fullLoad" | "scaling" | "nodes"> & {
  cards: Card[];
};

const isReal = (result: Partial<MultiGpuResult>): result is MultiGpuResult & { sustained: number } =>
  Boolean(result.sustained) && !result.proofOnly && result.errors === 0;

/**
 * What sets the rate between a host's cards. Every baseboard of one SXM model is wired alike, so one whose copies do not
 * take NVLink is slow and not different. For other cards it is their bridges and the server's board.
 */
function buildOf({ cards, links = [], host }: MultiGpuResults): string | undefined {
  const models = [cards.length, ...new Set(cards.map(({ model }) => model))].sort();
  if (cards.every((card) => modelOf(card)?.form === "sxm")) return JSON.stringify(models);
  const bridged = links.filter(({ wiring }) => wiring?.nvlink).length;
  const isAllBridged = bridged > 0 && bridged === links.length;
  return isAllBridged || host?.board ? JSON.stringify([models, bridged, isAllBridged || host?.board]) : undefined;
}

/** Its median copy, its largest all-reduce, its best with another node, its full load and its scaling. */
function hostRatesOf(report: MultiGpuResults): HostRate[] {
  const { links = [], allReduce = [], fullLoad, scaling = [], nodes = [] } = report;
  const build = buildOf(report);
  function rateOf(result: (ScalingPoint & { sustained: number }) | undefined, isJudged: boolean): HostRate[] {
    if (!result) return [];
    const { problem, implementation, implementationVersion, unit, cards, sustained, speedUp, efficiency } = result;
    const work = workName(result);
    // NCCL's releases differ in their algorithms, and its patches do not.
    const version = implementationVersion?.split(".").slice(0, 2);
    const likeness = isJudged && build ? JSON.stringify([work, problem, implementation, version, build]) : undefined;
    return [{ work, problem, implementation, unit, cards, sustained, speedUp, efficiency, likeness }];
  }

  const copies = links.filter(isReal);
  const typical = copies[0] && {
    ...copies[0],
    cards: [...new Set(copies.flatMap(({ cards }) => cards))],
    sustained: median(copies.map(({ sustained }) => sustained)) ?? 0,
  };
  const [largest] = allReduce.slice(-1).filter(isReal);
  const [best] = nodes.flatMap((each) => (isReal(each) ? each : [])).sort((a, b) => b.sustained - a.sustained);
  return [
    ...rateOf(typical, !typical?.throughHost),
    // The host's one thread may set the pace of our own exchange.
    ...rateOf(largest, largest?.implementation === "nccl"),
    // Where every partner was at fault, or none is cleared, the rate may not be this node's.
    ...rateOf(best, nodes.length > 1 && best?.fault !== "partner"),
    ...[...(fullLoad ? [fullLoad] : []), ...scaling].filter(isReal).flatMap((result) => rateOf(result, false)),
  ];
}

/** What the other hosts of the same build reached. */
export type HostReference = (own: HostRate) => number | undefined;

/** Each host's latest rate on each work. `runs` go from the newest to the oldest. */
export function latestHostRates(runs: Pick<ComparedRun, "host" | "report">[]): (HostRate & { host: string })[] {
  const latest = new Map<string, HostRate & { host: string }>();
  for (const { host, report } of runs) {
    for (const rate of hostRatesOf(report)) {
      const key = JSON.stringify([host, rate.work, rate.problem, rate.cards.length]);
      if (!latest.has(key)) latest.set(key, { ...rate, host });
    }
  }
  return [...latest.values()];
}

/** The median of the others, and the faster of two in the middle, since no link outruns a sound one. */
export function hostReference(rates: HostRate[]): HostReference {
  const groups = new Map<string | undefined, HostRate[]>();
  for (const rate of rates.filter(({ likeness }) => likeness).sort((a, b) => a.sustained - b.sustained)) {
    if (!groups.get(rate.likeness)?.push(rate)) groups.set(rate.likeness, [rate]);
  }
  return ({ likeness, cards }) => {
    const others = groups.get(likeness)?.filter((other) => other.cards[0] !== cards[0]) ?? [];
    return others[Math.floor(others.length / 2)]?.sustained;
  };
}

export interface SlowRate extends Pick<HostRate, "work" | "cards"> {
  message: string;
}

export function slowBesideHosts(report: MultiGpuResults, referenceOf: HostReference, slowRatio: number): SlowRate[] {
  return hostRatesOf(report).flatMap((rate) => {
    const { work, cards, sustained, unit } = rate;
    const reference = referenceOf(rate) ?? 0;
    if (sustained >= (1 - slowRatio) * reference) return [];
    const figures = `${inRate(sustained, unit)}, ${inPercent(1 - sustained / reference)} under the ${inRate(reference, unit)}`;
    return { work, cards, message: `Its host's ${work} ran at ${figures} of other hosts with the same cards.` };
  });
}
