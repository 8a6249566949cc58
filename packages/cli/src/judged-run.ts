// One run's directory, as `compare` judges it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type ComparedRun,
  comparedReportSchema,
  headerSchema,
  isUnfinished,
  type Report,
  type RunFacts,
  severities,
  type Thresholds,
  UsageError,
} from "@burnwatch/contract";
import { recordingName, replayRecording, reportName } from "@burnwatch/runner";
import { expectedIn, type FleetMedians, factsForClearing, factsOf, judge } from "@burnwatch/verdict";
import { z } from "zod";
import { version } from "./places.ts";
import { type Demands, isPartial, reportIn, withDemands } from "./saved-report.ts";

export interface JudgedRun extends Omit<ComparedRun, "host"> {
  thresholds: Thresholds;
}

const limitsSchema = headerSchema
  .pick({ thresholds: true, expectations: true })
  .extend({ plan: headerSchema.shape.plan.pick({ expectGpus: true }) });

/** A pass by this version's rules. Judging it again would change nothing, and no later run has to clear it. */
const currentPassSchema = z.object({
  version: z.literal(version),
  verdict: z.literal("pass"),
  facts: z.object({ header: limitsSchema }),
});

export const holdsRun = (directory: string): boolean =>
  [reportName, recordingName].some((name) => existsSync(join(directory, name)));

/** Or the reason why there is no recording to replay. */
async function replayed(directory: string): Promise<Report | string> {
  if (!holdsRun(directory)) return `${directory} ${existsSync(directory) ? "holds no run" : "does not exist"}.`;
  const path = join(directory, reportName);
  if (!existsSync(join(directory, recordingName))) return `${path} cannot be read as a report of format 1.`;
  return replayRecording(directory).catch((error: unknown) => {
    if (error instanceof UsageError) return error.message;
    throw error;
  });
}

const gravityOf = ({ findings, cards }: Report): number =>
  Math.max(
    -1,
    ...[...findings, ...cards.flatMap((card) => card.findings)].map(({ severity }) => severities.indexOf(severity)),
  );

/** An older report may lack facts that its recording has, and one that was saved early lacks what came after. */
async function bestFacts(directory: string, saved: Report | undefined): Promise<RunFacts | string> {
  if (saved?.facts && saved.version === version && !isUnfinished(saved)) return saved.facts;
  const replay = await replayed(directory);
  if (typeof replay === "string") return saved ? factsOf(saved) : replay;
  if (!saved || !isPartial(replay)) return factsOf(replay);
  // Of two accounts that may each lack something, the one that found more counts, or else the one that came to an end.
  const lead = gravityOf(saved) - gravityOf(replay);
  return factsOf(lead > 0 || (lead === 0 && !isUnfinished(saved)) ? saved : replay);
}

/** `json` is what its report.json holds. Gives only what a comparison reads, or the reason why there is no report. */
export async function judgeRun(
  directory: string,
  json: unknown,
  demands: Demands,
  fleet?: FleetMedians,
): Promise<JudgedRun | string> {
  const runOf = (report: Report, limits: z.infer<typeof limitsSchema>) => ({
    ...{ directory, report },
    thresholds: limits.thresholds,
    expected: expectedIn(limits),
  });
  const passed =
    fleet || demands.thresholds || demands.expectations ? undefined : currentPassSchema.safeParse(json).data;
  const asSaved = passed && comparedReportSchema.safeParse(json).data;
  if (passed && asSaved) return runOf(asSaved, passed.facts.header);

  const found = await bestFacts(directory, reportIn(json));
  if (typeof found === "string") return found;
  const facts = withDemands(found, demands);
  const report = judge(facts, fleet?.of, fleet?.ofHosts);
  return runOf({ ...comparedReportSchema.parse(report), facts: factsForClearing(report) }, facts.header);
}
