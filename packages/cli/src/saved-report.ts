// What a run left in its directory, judged by today's rules.
import {
  type Expectations,
  isUnfinished,
  type Report,
  type RunFacts,
  reportSchema,
  type Thresholds,
} from "@burnwatch/contract";
import { readSmallText } from "./small-file.ts";

const limitKilobytes = 32 * 1024;

/** Undefined where the file is missing or is no JSON. */
export const readSavedJson = (path: string): Promise<unknown> =>
  readSmallText(path, limitKilobytes)
    .then((text) => JSON.parse(text))
    .catch(() => undefined);

export const reportIn = (json: unknown): Report | undefined => reportSchema.safeParse(json).data;

/** What the user gives in place of a run's own. */
export interface Demands {
  thresholds?: Partial<Thresholds>;
  expectations?: Expectations;
}

export function withDemands(facts: RunFacts, { thresholds, expectations }: Demands): RunFacts {
  const { header } = facts;
  const merged = {
    thresholds: { ...header.thresholds, ...thresholds },
    expectations: expectations ? { ...header.expectations, ...expectations } : header.expectations,
  };
  return { ...facts, header: { ...header, ...merged } };
}

/** Its recording was cut off or has gaps, so it may lack a failure that the run saved in its report. */
export const isPartial = (report: Report): boolean =>
  isUnfinished(report) || report.untested.some(({ reason }) => reason === "damaged");
