import { inPercent, type LinkResult, type MultiGpuResult } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import { namesOf } from "./names.ts";

export interface MeasuredLink {
  result: MultiGpuResult;
  route: string | undefined;
}

/** What bounds a card's links: its model, for PCIe what card and slot allow, and its NVLinks to a switch. */
export type Likeness = (uuid: string) => { model: string; pcie: string; switchedLinks?: number };

/** Azure's node checks ask 335 GB/s of an H100's 18 links. An A100's are as fast, and later ones faster. */
const bytesPerSecondPerLink = 335e9 / 18;

/**
 * Equal for links that should be equally fast, and undefined where that cannot be known. A copy through the host is
 * never compared, since its rate follows the socket that the pinned memory happened to land on.
 */
function classOf({ result, route }: MeasuredLink, likenessOf: Likeness): string | undefined {
  const { wiring, problem, cards, sustained, errors, proofOnly } = result;
  if (!wiring || !sustained || errors > 0 || proofOnly) return undefined;
  const ends = cards.map(likenessOf).map(({ model, pcie }) => ({ model, pcie }));
  if (wiring.nvlink) return JSON.stringify([wiring, problem, ends.map(({ model }) => model)]);
  return route && JSON.stringify([wiring, problem, ends, route]);
}

/** Where half of a mesh's pairs have two links and half have one, this is a pair with one. */
const lowerMedian = (links: MultiGpuResult[]): number =>
  links.map(({ sustained = 0 }) => sustained).sort((a, b) => a - b)[Math.floor((links.length - 1) / 2)] ?? 0;

/** A bad card slows all of its links, so a link is compared with those that avoid either end, and with its way back. */
function referenceFor({ cards }: MultiGpuResult, alike: MultiGpuResult[]): number | undefined {
  const back = alike.filter((other) => other.cards[0] === cards[1] && other.cards[1] === cards[0]);
  const avoiding = cards.map((uuid) => alike.filter((other) => !other.cards.includes(uuid)));
  return Math.max(...[back, ...avoiding].map(lowerMedian)) || undefined;
}

/** Through a switch a copy has all of a card's NVLinks, so it can be judged though every link is as slow. */
function ratedFor({ cards, wiring, exchange }: MultiGpuResult, likenessOf: Likeness): number {
  const links = Math.min(...cards.map((uuid) => likenessOf(uuid).switchedLinks ?? 0));
  return wiring?.nvlink && exchange === "direct" ? links * bytesPerSecondPerLink : 0;
}

/** Each link beside what links of its kind reached, or should reach. */
export function compareLinks(links: MeasuredLink[], likenessOf: Likeness, slowRatio: number): LinkResult[] {
  const classes = links.map((link) => classOf(link, likenessOf));
  return links.map(({ result }, index) => {
    const alike = links.filter((_, other) => classes[index] && classes[other] === classes[index]);
    const reached = referenceFor(
      result,
      alike.map((link) => link.result),
    );
    const reference = Math.max(reached ?? 0, classes[index] ? ratedFor(result, likenessOf) : 0);
    if (!reference) return result;
    return { ...result, reference, slow: (result.sustained ?? 0) < reference * (1 - slowRatio) };
  });
}

const inGigabytes = (rate = 0): string => `${(rate / 1e9).toPrecision(3)} GB/s`;

/** A slow link is counted against both of its ends, unless one end is slow to several cards and the other only to it. */
export function slowLink({ card: { uuid }, links, plan: { cards } }: Evidence): string | undefined {
  const slow = links.filter((link) => link.slow);
  const partnersOf = (card: string) =>
    cards.filter(
      (other) =>
        other.uuid !== card && slow.some((link) => [card, other.uuid].every((end) => link.cards.includes(end))),
    );
  const partners = partnersOf(uuid);
  if (partners.length === 1 && partners.some((partner) => partnersOf(partner.uuid).length > 1)) return undefined;
  const lossOf = ({ sustained = 0, reference = 1 }: LinkResult) => 1 - sustained / reference;
  const [worst] = slow.filter((link) => link.cards.includes(uuid)).sort((a, b) => lossOf(b) - lossOf(a));
  if (!worst) return undefined;
  const figures = `${inGigabytes(worst.sustained)}, ${inPercent(lossOf(worst))} under the ${inGigabytes(worst.reference)} of links of the same kind`;
  const parts = worst.wiring?.nvlink ? "the NVLink bridges or the baseboard" : "the slots, risers and PCIe switches";
  return `Copies between it and ${namesOf(partners)} ran as slowly as ${figures}. Check ${parts}.`;
}
