import {
  defaultThresholds,
  type Plan,
  profileNames,
  type Report,
  type Step,
  thresholdKeys,
  workName,
} from "@burnwatch/contract";
import { isMultiGpuOnly, kindOf, makePlan } from "@burnwatch/runner";

/** A report's text may be anyone's, and this is pasted into a shell. */
const quoted = (word: string): string => (/^[\w:=,.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const inWholeSeconds = (seconds: number): string => `${Math.max(1, Math.round(seconds))}s`;

/** A profile, or else the steps that some card could run: a workload that is named must run. */
function workFlags({ mode, steps, joint = [] }: Plan, { cards }: Report): string[] {
  const namesOf = (some: Step[]) => some.map(workName).join();
  const profile = profileNames.find(
    (profile) => namesOf(makePlan({ mode: "burn", cards: [], profile }).steps) === namesOf(steps),
  );
  if (profile && mode === "burn") return ["--profile", profile];
  const isAmong = (works: Parameters<typeof workName>[0][], step: Step) =>
    works.some((work) => workName(work) === workName(step));
  const ran = steps.filter((step) =>
    cards.some(({ results, coverage }) => isAmong(results, step) || !(step.standIn || isAmong(coverage.skipped, step))),
  );
  const seconds = new Map<string, number>();
  const named = joint.filter(
    (step) => step.required && isMultiGpuOnly(step) && kindOf(step) !== "link" && !step.partner,
  );
  for (const step of [...named, ...ran]) seconds.set(workName(step), (seconds.get(workName(step)) ?? 0) + step.seconds);
  return ["--workload", [...seconds].map(([work, time]) => `${work}=${inWholeSeconds(time)}`).join(",")];
}

function problemFlags({ steps }: Plan): string[] {
  if (steps.some(({ sweepPoint }) => sweepPoint !== undefined)) return ["--sweep"];
  const flags: Record<string, string> = { "n-body": "--bodies", training: "--batch" };
  const flagOf = (step: Step) => flags[kindOf(step) ?? ""] ?? "--size";
  return [...new Map(steps.flatMap((step) => (step.problem ? [[flagOf(step), step.problem] as const] : [])))].flat();
}

/** The command that does a run's work again, on all of a host's cards, since those are each other's peers. */
export function repeatCommand(report: Report): string {
  const { plan, thresholds = defaultThresholds } = report.facts?.header ?? {};
  if (!plan) return `burnwatch ${report.mode === "bench" ? "bench" : "run"}`;
  const work = workFlags(plan, report);
  const flagOf = (step: Step) => (kindOf(step) === "link" ? "--links" : !isMultiGpuOnly(step) && "--scaling");
  const multiGpuFlags = new Set(plan.joint?.map((step) => step.required && flagOf(step)));
  const implementation = plan.steps[0]?.implementation;
  const changed = [...thresholdKeys].filter(([, key]) => thresholds[key] !== defaultThresholds[key]);
  const words = [
    ...["burnwatch", plan.mode === "bench" ? "bench" : "run", ...work, ...problemFlags(plan)],
    ...[...multiGpuFlags].filter((flag) => flag !== false),
    ...(implementation ? ["--implementation", implementation] : []),
    ...((plan.rounds ?? 1) > 1 ? ["--repeat", String(plan.rounds)] : []),
    ...["--duration", inWholeSeconds(plan.durationSeconds ?? report.seconds)],
    ...(changed.length > 0
      ? ["--threshold", changed.map(([name, key]) => `${name}=${thresholds[key]}`).join(",")]
      : []),
  ];
  return words.map(quoted).join(" ");
}
