import { hostMetrics } from "@burnwatch/contract";
import type { RegistryContentType } from "prom-client";
import { collectCard } from "./collect-cards.ts";
import { collectHost } from "./collect-host.ts";
import { collectRun } from "./collect-run.ts";
import { present } from "./present.ts";
import { Scrape } from "./scrape.ts";
import type { ExporterState } from "./state.ts";

/** The body of `/metrics` at this moment. */
export function exposition(state: ExporterState, contentType: RegistryContentType): Promise<string> {
  const scrape = new Scrape();
  scrape.add(hostMetrics.build, 1, { version: state.version });
  // Before the first look at the host, a count of 0 cards would be a false alarm.
  if (state.sensors || state.run) {
    const host = present(state);
    collectHost(scrape, host);
    for (const card of host.cards) collectCard(scrape, card);
  }
  if (state.run) collectRun(scrape, state.run);
  return scrape.format(contentType);
}
