import { setTimeout as sleep } from "node:timers/promises";
import { ExporterState } from "@burnwatch/exporter";
import { interrupted } from "./interruption.ts";
import { AddressError, listen } from "./listening.ts";
import { tell } from "./output.ts";
import { version } from "./places.ts";
import type { Configuration } from "./settings/resolve.ts";

export interface RunMetrics {
  state: ExporterState;
  /** Where the metrics are, or why they are not served. */
  notice: string;
  /** Goes on serving for `--linger`, and then stops. */
  linger(interruption: AbortSignal): Promise<void>;
}

/** Serves a run's metrics. A run gets by without the default address, but not without one that the user gave. */
export async function serveRunMetrics(configuration: Configuration): Promise<RunMetrics> {
  const { "expect-gpus": expectGpus, linger: lingerSeconds } = configuration.settings;
  const state = new ExporterState(version, expectGpus);
  try {
    const server = await listen(state, configuration, tell);
    async function linger(interruption: AbortSignal): Promise<void> {
      if (lingerSeconds !== 0 && !interruption.aborted) {
        tell("Still serving metrics. Ctrl-C ends that.");
        await Promise.race([interrupted(interruption), ...(lingerSeconds ? [sleep(lingerSeconds * 1000)] : [])]);
      }
      server.close();
    }
    return { state, notice: `Serving metrics at ${server.url}/metrics and live charts at ${server.url}/`, linger };
  } catch (error) {
    if (!(error instanceof AddressError) || configuration.isGiven("listen")) throw error;
    return { state, notice: `${error.message} The run goes on without metrics.`, linger: async () => {} };
  }
}
