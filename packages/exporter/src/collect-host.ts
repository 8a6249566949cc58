import { hostMetrics as metrics } from "@burnwatch/contract";
import type { Present } from "./present.ts";
import type { Scrape } from "./scrape.ts";

/** Adds the card counts, the host's readings and the state of each sensor source. */
export function collectHost(scrape: Scrape, { gpusPresent, gpusExpected, host, sources }: Present): void {
  scrape.add(metrics.gpusPresent, gpusPresent);
  scrape.add(metrics.gpusExpected, gpusExpected);
  scrape.add(metrics.cpuTemperature, host.cpuTemperatureCelsius);
  scrape.add(metrics.cpuLoad, host.cpuLoadRatio);
  scrape.add(metrics.power, host.powerWatts);
  scrape.add(metrics.onBattery, host.onBattery);
  for (const { source, up, durationSeconds, ageSeconds, readErrors, problem } of sources) {
    scrape.add(metrics.sensorUp, up, { source });
    scrape.add(metrics.sensorDuration, durationSeconds, { source });
    scrape.add(metrics.sensorAge, ageSeconds, { source });
    scrape.add(metrics.sensorErrors, readErrors, { source });
    if (problem) scrape.add(metrics.sensorProblem, 1, { source, kind: problem.kind });
  }
}
