import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, type RunStatus } from "@burnwatch/contract";
import { ExporterState, runStatusOf, type Server } from "@burnwatch/exporter";
import { interrupted } from "./interruption.ts";
import { AddressError, listen } from "./listening.ts";
import { tell } from "./output.ts";
import { version } from "./places.ts";
import type { Configuration } from "./settings/resolve.ts";

const daemonCheckSeconds = 0.5;
const daemonNotice = "`burnwatch serve` publishes this run's metrics.";

export interface RunMetrics {
  state: ExporterState;
  /** What a daemon needs to publish the same. */
  status(): RunStatus | undefined;
  /** Where the metrics are, or why they are not served. */
  notice: string;
  /** Goes on serving for `--linger`, and then stops. */
  linger(interruption: AbortSignal): Promise<void>;
}

/**
 * Serves a run's metrics. A run gets by without the default address, but not without one that the user gave.
 * It leaves the serving to a daemon, also one that starts later, unless the user gave it a port of its own.
 */
export async function serveRunMetrics(
  configuration: Configuration,
  daemonPorts: () => number[] = () => [],
): Promise<RunMetrics> {
  const { "expect-gpus": expectGpus, linger: lingerSeconds, listen: address } = configuration.settings;
  const state = new ExporterState(version, expectGpus);
  const isGiven = configuration.isGiven("listen");
  const daemonServes = () => daemonPorts().some((port) => !isGiven || (port === address.port && port !== 0));
  let server: Server | undefined;

  async function open(mayFail: boolean): Promise<string> {
    try {
      server = await listen(state, configuration, tell);
      return `Serving metrics at ${server.url}/metrics and live charts at ${server.url}/`;
    } catch (error) {
      if (!mayFail || !(error instanceof AddressError)) throw error;
      return `${error.message} The run goes on without metrics.`;
    }
  }

  function close(): void {
    server?.close();
    server = undefined;
  }

  let yielded = daemonServes();
  const notice = yielded ? daemonNotice : await open(!isGiven);
  const watch = setInterval(async () => {
    if (daemonServes() === yielded) return;
    yielded = !yielded;
    if (yielded) close();
    tell(yielded ? daemonNotice : await open(true).catch(messageOf));
  }, daemonCheckSeconds * 1000).unref();

  async function linger(interruption: AbortSignal): Promise<void> {
    if (server && lingerSeconds !== 0 && !interruption.aborted) {
      tell("Still serving metrics. Ctrl-C ends that.");
      await Promise.race([interrupted(interruption), ...(lingerSeconds ? [sleep(lingerSeconds * 1000)] : [])]);
    }
    clearInterval(watch);
    close();
  }
  return { state, status: () => state.run && runStatusOf(state.run), notice, linger };
}
