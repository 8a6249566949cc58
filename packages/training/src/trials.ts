// A trial trains from the first weights on new batches, and is then repeated: both must end with the same bits.
import { type Mismatch, sum } from "@burnwatch/contract";
import type { Slice } from "@burnwatch/kernels";
import { randomWord } from "@burnwatch/kernels/device/mix.ts";
import { looping } from "@burnwatch/kernels/device/slices.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { prepareTensorDigests, sameDigests } from "./checks/digests.ts";
import { firstToDiffer, prepareTracing, type Trace } from "./checks/trace.ts";
import type { Trainer } from "./trainer.ts";

/** Long enough that checking costs next to nothing. The first trial is one step, so that a slow card is checked soon. */
const trialSeconds = 1;
const mostSteps = 128;

/** Guessing among 1,000 classes costs 7, and among GPT-2's words 11. */
const highestLoss = 100;

type Check = () => Mismatch | undefined;

/** What follows each queued part of a step. */
interface Queued {
  endsStep: boolean;
  /** Of its step, if that has other parts than usual. */
  share?: number;
  /** Only at the end of a trial. */
  checks?: Check[];
  covers?: boolean;
}

/** Loops steps. `earlier` are the outcomes of the checks made while setting up. */
export async function trainInTrials(setting: Setting, trainer: Trainer, earlier: (Mismatch | undefined)[]) {
  const { device, seed, request } = setting;
  const { parts, program } = trainer;
  const { amount: batch } = program;
  const exactState = program.state.map(({ tensor }) => tensor).filter(({ type }) => type === "f32");
  const digestState = await prepareTensorDigests(setting, trainer, exactState);
  const tracedParts = await prepareTracing(setting, trainer);
  let stepSeconds = Number.POSITIVE_INFINITY;
  // Tracing costs a fifth of the speed, so it begins only once the card has failed.
  let hasDiffered = false;

  function checkLosses(): Check {
    const losses = trainer.read(program.losses);
    return () => {
      const mean = losses().reduce((total, loss) => total + loss, 0) / batch;
      return mean > 0 && mean < highestLoss ? undefined : { check: "reference", message: `the loss is ${mean}` };
    };
  }

  /** Yields after each part but the last. */
  function* train(trial: number, steps: number, ofStep = parts): Generator<Queued, void> {
    trainer.reset(seed);
    for (let step = 0; step < steps; step++) {
      if (step > 0) yield { endsStep: true };
      trainer.draw(randomWord(randomWord(seed, trial), step));
      for (const [index, part] of ofStep.entries()) {
        if (index > 0) yield { endsStep: false, share: 1 / ofStep.length };
        part();
      }
    }
  }

  /** Takes one step twice. */
  function* tracedTrial(trial: number): Generator<Queued, void> {
    const [first, again]: [Trace, Trace] = [new Map(), new Map()];
    const check: Check = () => {
      const operation = firstToDiffer(first, again);
      return operation
        ? { check: "digest", operation, message: `${operation} gave other bits when a step was repeated` }
        : undefined;
    };
    for (const trace of [first, again]) {
      const ofStep = tracedParts(trace);
      yield* train(trial, 1, ofStep);
      yield { endsStep: true, share: 1 / ofStep.length, checks: trace === again ? [check] : [] };
    }
  }

  function* trials(): Generator<Queued, never> {
    for (let trial = 0; ; trial++) {
      if (hasDiffered) {
        yield* tracedTrial(trial);
        continue;
      }
      const steps = Math.max(1, Math.min(mostSteps, Math.round(trialSeconds / stepSeconds)));
      yield* train(trial, steps);
      if (request.unchecked) {
        yield { endsStep: true };
        continue;
      }
      const first = digestState();
      yield { endsStep: true, checks: [checkLosses()] };
      yield* train(trial, steps);
      const again = digestState();
      const message = "training gave other weights when the same steps were repeated";
      const check: Check = () => (sameDigests(first, again) ? undefined : { check: "digest", message });
      yield { endsStep: true, checks: [check], covers: true };
    }
  }

  const schedule = trials();
  let covered = false;
  const { run } = looping(device, {
    amountPerRepeat: batch / parts.length,
    enqueue(repeats) {
      const queued: Queued[] = [];
      // A submission has room for one trial's digests and, launch by launch, for one step.
      const isFull = (last?: Queued) =>
        last?.checks || (last?.endsStep && !trainer.isRecorded) || queued.length >= repeats;
      while (!isFull(queued.at(-1))) queued.push(schedule.next().value);
      return () => {
        const { checks = [], covers = false, endsStep } = queued.at(-1) as Queued;
        const outcomes = [...earlier.splice(0), ...checks.map((check) => check())];
        covered ||= covers;
        const mismatches = outcomes.filter((outcome) => outcome !== undefined);
        hasDiffered ||= mismatches.some(({ check }) => check === "digest");
        return {
          amount: batch * sum(queued.map(({ share = 1 / parts.length }) => share)),
          checks: outcomes.length,
          mismatches,
          covered,
          midway: !endsStep,
        };
      };
    },
  });

  /** Parts differ in length, so images or tokens are counted only as their step ends. */
  return async function* inWholeSteps(stop: AbortSignal): AsyncGenerator<Slice, void> {
    let seconds = 0;
    for await (const slice of run(stop)) {
      const steps = slice.midway ? 0 : Math.max(1, Math.round(slice.amount / batch));
      seconds += slice.seconds;
      if (steps > 0) [stepSeconds, seconds] = [seconds / steps, 0];
      yield { ...slice, amount: steps * batch };
    }
  };
}
