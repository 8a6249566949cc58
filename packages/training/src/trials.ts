// A trial trains from the first weights on new batches, and is then repeated: both must end with the same bits.
import type { Mismatch } from "@burnwatch/contract";
import type { Slice } from "@burnwatch/kernels";
import { randomWord } from "@burnwatch/kernels/device/mix.ts";
import { looping } from "@burnwatch/kernels/device/slices.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { prepareTensorDigests, sameDigests } from "./checks/digests.ts";
import type { Trainer } from "./trainer.ts";

/** Long enough that checking costs next to nothing. The first trial is one step, so that a slow card is checked soon. */
const trialSeconds = 0.5;
const mostSteps = 128;

/** Guessing among 1,000 classes costs 7. */
const highestLoss = 100;

type Check = () => Mismatch | undefined;

/** What follows each queued part of a step. */
interface Queued {
  endsStep: boolean;
  /** Only at the end of a trial. */
  checks?: Check[];
  covers?: boolean;
}

/** Loops steps. `earlier` are the outcomes of the checks made while setting up. */
export async function trainInTrials(
  setting: Setting,
  trainer: Trainer,
  batch: number,
  earlier: (Mismatch | undefined)[],
) {
  const { device, seed, request } = setting;
  const { parts, program } = trainer;
  const exactState = program.state.map(({ tensor }) => tensor).filter(({ type }) => type === "f32");
  const digestState = await prepareTensorDigests(setting, trainer, exactState);
  let stepSeconds = Number.POSITIVE_INFINITY;

  function checkLosses(): Check {
    const losses = trainer.read(program.losses);
    return () => {
      const mean = losses().reduce((sum, loss) => sum + loss, 0) / batch;
      return mean > 0 && mean < highestLoss ? undefined : { check: "reference", message: `the loss is ${mean}` };
    };
  }

  /** Yields after each part but the last. */
  function* train(trial: number, steps: number): Generator<Queued, void> {
    trainer.reset(seed);
    for (let step = 0; step < steps; step++) {
      if (step > 0) yield { endsStep: true };
      trainer.draw(randomWord(randomWord(seed, trial), step));
      for (const [index, part] of parts.entries()) {
        if (index > 0) yield { endsStep: false };
        part();
      }
    }
  }

  function* trials(): Generator<Queued, never> {
    for (let trial = 0; ; trial++) {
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
        return {
          amount: (queued.length * batch) / parts.length,
          checks: outcomes.length,
          mismatches,
          covered,
          midway: !endsStep,
        };
      };
    },
  });

  /** Parts differ in length, so images are counted only as their step ends. */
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
