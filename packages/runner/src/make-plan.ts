import {
  type Card,
  type Implementation,
  type ListedWork,
  type Plan,
  type ProfileName,
  type Step,
  UsageError,
  workName,
} from "@burnwatch/contract";
import { type ProfileStep, profiles } from "./profiles.ts";
import { checkRequest, expandWorkName, isMultiGpuOnly, kindOf, workloadNamed, workloads } from "./registry.ts";
import {
  asksForTraining,
  isTraining,
  type TrainingOptions,
  trainingNames,
  trainingRounds,
  withBatch,
  withPrecisions,
} from "./training-steps.ts";

export interface PlanOptions extends TrainingOptions {
  mode: "burn" | "bench";
  cards: Card[];
  /** Takes the place of the profile. */
  workloads?: ListedWork[];
  profile?: ProfileName;
  /** The whole run. Null lasts until the run is stopped. */
  durationSeconds?: number | null;
  implementation?: Implementation;
  problem?: string;
  bodies?: number;
  /** Runs each workload on problems from small to large. */
  sweep?: boolean;
  /** A benchmark with these, and no workloads named, runs what goes with them. `withMultiGpuWork` adds the rest. */
  scaling?: boolean;
  links?: boolean;
  /** How often a benchmark measures each step. */
  rounds?: number;
  unchecked?: boolean;
  expectGpus?: number;
}

/** Longer runs loop rounds, so that every step meets the card both cold and hot. */
const stepSeconds = { burn: 20, bench: 4 };
const sweepPointSeconds = 1;
/** They take the same batches and precisions. */
const defaultTraining = ["train-resnet50", "train-vgg16", "train-inception3"];
const defaultScaling = ["nbody", "train-resnet50:fp32"];
/** A card's verdict needs some work of its own, which also tells a faulty card from a faulty link. */
const besideMultiGpuWork = { work: "pcie", seconds: 2 };
const defaultSweep = ["gemm-fp32", "memory-global:read"];

/** Lays the work out in steps and rounds. Throws `UsageError` for work that does not exist. */
export function makePlan(options: PlanOptions): Plan {
  const { mode, cards, implementation, unchecked, expectGpus } = options;
  const listed = listedWork(options);
  const steps = withProblems(listed ? listedSteps(listed, options) : defaultSteps(options), options).map(
    (step): Step => ({ ...step, implementation, unchecked }),
  );
  // Work that nobody named is skipped where it lacks the implementation.
  for (const step of steps) checkRequest(listed ? step : { ...step, implementation: undefined });
  if (unchecked && steps.some(isMultiGpuOnly))
    throw new UsageError("Work that cards do together is always checked. Leave out --unchecked.");
  const all = steps.every(isMultiGpuOnly) ? [...steps, ...stepsOf(besideMultiGpuWork, options, false)] : steps;
  const timing = mode === "bench" ? benchTiming(all, options) : burnTiming(withRetention(all), options);
  return { mode, cards, ...withMultiGpuApart(timing), expectGpus };
}

/** Multi-GPU work comes once, with the time of all its rounds. `withMultiGpuWork` gives it its cards. */
function withMultiGpuApart(timing: Timing): Timing & Pick<Plan, "joint"> {
  const { steps, durationSeconds } = timing;
  if (!steps.some(isMultiGpuOnly)) return timing;
  if (durationSeconds === null) {
    throw new UsageError("Work that cards do together comes once in a run, so it needs a --duration that ends.");
  }
  const rounds = durationSeconds / secondsOf(steps);
  const joint = steps.filter(isMultiGpuOnly).map((step) => ({ ...step, seconds: rounds * step.seconds, cards: [] }));
  return { ...timing, steps: steps.filter((step) => !isMultiGpuOnly(step)), joint };
}

function listedWork(options: PlanOptions): ListedWork[] | undefined {
  const { workloads: listed, mode, bodies, problem } = options;
  if (listed?.length) return withPrecisions(listed, options);
  if (problem !== undefined) throw new UsageError("--size needs a workload. Name one with it.");
  const meant = [...(bodies === undefined ? [] : ["nbody"]), ...(asksForTraining(options) ? defaultTraining : [])];
  return mode === "bench" && meant.length > 0
    ? withPrecisions(
        meant.map((work) => ({ work })),
        options,
      )
    : undefined;
}

function stepsOf({ work, seconds }: ListedWork, { mode, sweep }: PlanOptions, required: boolean): Step[] {
  const requests = expandWorkName(work);
  const points = sweep ? sweepOf(requests[0]?.workload ?? "") : [undefined];
  const usualSeconds = sweep ? sweepPointSeconds : stepSeconds[mode];
  const share = seconds === undefined ? usualSeconds : seconds / requests.length / points.length;
  return requests.flatMap((request) =>
    points.map((problem, point) => ({
      ...request,
      problem,
      seconds: share,
      // Not every card has every precision, so training needs only FP32 unless another is named.
      required:
        required && point === 0 && (requests.length === 1 || request.variant === "fp32" || !isTraining(request)),
      sweepPoint: sweep ? point : undefined,
    })),
  );
}

function sweepOf(workload: string): readonly string[] {
  const { sweep } = workloadNamed(workload);
  if (sweep.length > 0) return sweep;
  const choices = workloads.filter((each) => each.sweep.length > 0).map(({ name }) => name);
  throw new UsageError(`${workload} has no sweep. These have one: ${choices.join(", ")}.`);
}

/** Work that is listed twice keeps its first place, and gets the time that was given last. */
function listedSteps(listed: ListedWork[], options: PlanOptions): Step[] {
  const steps = listed.flatMap((work) => stepsOf(work, options, true));
  return [...new Map(steps.map((step) => [`${workName(step)} ${step.problem}`, step])).values()];
}

function defaultSteps(options: PlanOptions): Step[] {
  if (options.mode === "burn") return profileSteps(profiles[options.profile ?? "quick"].round, options);
  return defaultBenchWork(options).flatMap((work) => stepsOf({ work }, options, false));
}

function defaultBenchWork({ scaling, sweep, links }: PlanOptions): string[] {
  if (scaling) return defaultScaling;
  if (sweep) return defaultSweep;
  // Training takes minutes and gigabytes, so it runs only when named.
  const own = workloads.filter(({ name, multiGpuOnly }) => !multiGpuOnly && !trainingNames.includes(name));
  return links ? [besideMultiGpuWork.work] : own.map(({ name }) => name);
}

function profileSteps(round: ProfileStep[], options: PlanOptions): Step[] {
  return round.flatMap(({ work, seconds, standIn }) => {
    const standIns = standIn ? stepsOf({ work: standIn, seconds }, options, false) : [];
    return [...stepsOf({ work, seconds }, options, false), ...standIns.map((step) => ({ ...step, standIn: true }))];
  });
}

function withProblems(plain: Step[], options: PlanOptions): Step[] {
  const { problem, bodies, batch, sweep } = options;
  if ([problem, bodies ?? batch, sweep || undefined].filter((each) => each !== undefined).length > 1) {
    const own = bodies === undefined && batch !== undefined ? "--batch" : "--bodies";
    throw new UsageError(`--size, ${own} and --sweep each choose the problem. Give only one.`);
  }
  const steps = withBatch(plain, options);
  if (problem !== undefined) return steps.map((step) => ({ ...step, problem }));
  if (bodies === undefined) return steps;
  if (!steps.some((step) => kindOf(step) === "n-body")) {
    throw new UsageError("--bodies is for nbody, which is not among this run's workloads.");
  }
  return steps.map((step) => (kindOf(step) === "n-body" ? { ...step, problem: String(bodies) } : step));
}

/** Only the problems that burnwatch chooses itself are known to leave half of the memory free. */
function withRetention(steps: Step[]): Step[] {
  const earlier = steps.slice(
    0,
    Math.max(
      0,
      steps.findIndex((step) => kindOf(step) === "memory-test"),
    ),
  );
  if (earlier.some((step) => step.problem !== undefined || isTraining(step))) return steps;
  return steps.map((step) => (earlier.includes(step) ? { ...step, retention: true } : step));
}

type Timing = Pick<Plan, "steps" | "durationSeconds" | "rounds">;

const secondsOf = (steps: Step[]): number => steps.reduce((sum, step) => sum + (step.standIn ? 0 : step.seconds), 0);

function fitted(steps: Step[], roundSeconds: number): Step[] {
  const scale = roundSeconds / secondsOf(steps);
  return steps.map((step) => ({ ...step, seconds: step.seconds * scale }));
}

/** Times that the user gave are kept. Others are fitted, so that a whole number of rounds fills the run. */
function burnTiming(steps: Step[], options: PlanOptions): Timing {
  const timed = options.workloads?.some(({ seconds }) => seconds !== undefined);
  const usual = timed ? secondsOf(steps) : profiles[options.profile ?? "quick"].durationSeconds;
  const { durationSeconds = usual } = options;
  if (durationSeconds === null || (timed && durationSeconds >= secondsOf(steps))) return { steps, durationSeconds };
  const rounds = Math.ceil(durationSeconds / secondsOf(steps));
  return { steps: fitted(steps, durationSeconds / rounds), durationSeconds };
}

/** A benchmark measures each step in one piece, once in each round. */
function benchTiming(steps: Step[], options: PlanOptions): Timing {
  const usualRounds = steps.every(isTraining) && !options.sweep && !options.scaling ? trainingRounds : 1;
  const { rounds = usualRounds, durationSeconds = rounds * secondsOf(steps) } = options;
  if (durationSeconds !== null) return { steps: fitted(steps, durationSeconds / rounds), durationSeconds, rounds };
  if (options.rounds !== undefined) throw new UsageError("--repeat needs a run that ends, not --duration forever.");
  return { steps, durationSeconds };
}
