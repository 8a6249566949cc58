import { type LinkStatus, linkMetrics, linkWorkload } from "@burnwatch/contract";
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
