import { execFileSync } from "node:child_process";
import { closeSync, openSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { MetricDefinition } from "@burnwatch/contract";

/** A made-up series. Times are in seconds. */
export interface Stretch {
  metric: Pick<MetricDefinition, "name">;
  labels: Record<string, string>;
  from: number;
  to: number;
  /** Undefined where the series has no sample. */
  valueAt(time: number): number | undefined;
}

/** Writes these series, each sampled at this interval, as the data of a Prometheus that starts in this folder. */
export function backfill(folder: string, stretches: Iterable<Stretch>, intervalSeconds: number): void {
  const path = join(folder, "samples.txt");
  const file = openSync(path, "w");
  for (const { metric, labels, from, to, valueAt } of stretches) {
    const pairs = Object.entries(labels).map(([label, value]) => `${label}=${JSON.stringify(value)}`);
    const name = `${metric.name}{${pairs.join(",")}}`;
    let lines = "";
    for (let time = from; time <= to; time += intervalSeconds) {
      const value = valueAt(time);
      if (value !== undefined) lines += `${name} ${value} ${time}\n`;
    }
    writeSync(file, lines);
  }
  writeSync(file, "# EOF\n");
  closeSync(file);
  // The file is read once for each block, so few and long ones are quickest.
  const options = ["--quiet", "--max-block-duration=1000h"];
  execFileSync("promtool", ["tsdb", "create-blocks-from", "openmetrics", ...options, path, join(folder, "data")]);
  rmSync(path);
}
