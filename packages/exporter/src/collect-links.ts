import {
  type AllReduceStatus,
  type LinkStatus,
  linkMetrics,
  linkWorkload,
  type MultiGpuStep,
  sum,
} from "@burnwatch/contract";
import type { Scrape } from "./scrape.ts";
import type { RunState } from "./state.ts";

/** Every link that the plan has from this card, so that its errors are scraped at 0 first. */
export function linkStatusesOf({ header: { plan }, report }: RunState, uuid: string): LinkStatus[] {
  const planned = plan.joint?.filter(({ workload, cards }) => workload === linkWorkload && cards[0] === uuid) ?? [];
  const peers = plan.cards.filter((peer) => peer.uuid !== uuid && planned.some(({ cards }) => cards[1] === peer.uuid));
  return peers.map((peer) => {
    const link = report?.links?.find(({ cards }) => cards[0] === uuid && cards[1] === peer.uuid);
    const { exchange: path, sustained: rate, reference, errors = 0 } = link ?? {};
    return { peer: { uuid: peer.uuid, gpu: peer.gpu }, path, rate, reference, errors };
  });
}

export function collectLinks(card: Scrape, links: LinkStatus[] = []): void {
  for (const { peer, path, rate, reference, errors } of new Map(links.map((link) => [link.peer.uuid, link])).values()) {
    const labels = { peer_uuid: peer.uuid, peer_gpu: String(peer.gpu) };
    card.add(linkMetrics.errors, errors, labels);
    if (path) card.add(linkMetrics.rate, rate, { ...labels, path });
    if (rate && reference) card.add(linkMetrics.referenceRatio, rate / reference, labels);
  }
}

/** Undefined where the plan has none on this card. Ranks that share a card give no rate. */
export function allReduceStatusOf({ header: { plan }, report }: RunState, uuid: string): AllReduceStatus | undefined {
  const sums = ({ traits, partner }: MultiGpuStep) => partner || traits?.kind === "all-reduce";
  if (!plan.joint?.some((step) => sums(step) && step.cards.includes(uuid))) return undefined;
  const withinHost = report?.allReduce?.map((result) => ({ ...result, partner: "" })) ?? [];
  const results = [...withinHost, ...(report?.nodes ?? [])].filter(({ cards }) => cards?.includes(uuid));
  return {
    rates: results.flatMap(({ problem = "", implementation = "", partner, sustained: rate, proofOnly }) =>
      rate && !proofOnly ? { problem, implementation, partner, rate } : [],
    ),
    errors: sum(results.map(({ errors = 0 }) => errors)),
  };
}

export function collectAllReduce(card: Scrape, status: AllReduceStatus | undefined): void {
  card.add(linkMetrics.allReduceErrors, status?.errors);
  for (const { rate, ...labels } of status?.rates ?? []) card.add(linkMetrics.allReduceRate, rate, labels);
}
