import { spawnSync } from "node:child_process";
import { hasTool } from "./tools.ts";

export interface Series {
  name: string;
  labels: Record<string, string>;
  value: number;
}

/** The series of a scrape, in either format. */
export function parseSeries(body: string): Series[] {
  return [...body.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name = "", labels = "", value]) => ({
    name,
    labels: Object.fromEntries([...labels.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, key, text]) => [key, text])),
    value: Number(value),
  }));
}

/** The series of `burnwatch_NAME` that have these labels. */
export function seriesOf(body: string, name: string, labels: Record<string, string> = {}): Series[] {
  const matches = (series: Series) => Object.entries(labels).every(([key, text]) => series.labels[key] === text);
  return parseSeries(body).filter((series) => series.name === `burnwatch_${name}` && matches(series));
}

export const valuesOf = (...query: Parameters<typeof seriesOf>): number[] =>
  seriesOf(...query).map(({ value }) => value);

export const hasPromtool = () => hasTool("promtool", spawnSync("promtool", ["--version"]).status === 0);

/** What `promtool check metrics` objects to; empty if nothing. */
export function promtoolComplaints(body: string): string {
  const { status, stdout, stderr } = spawnSync("promtool", ["check", "metrics"], { input: body, encoding: "utf8" });
  return status === 0 ? stdout + stderr : `status ${status}: ${stdout}${stderr}`;
}
