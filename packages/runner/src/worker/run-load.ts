import { setImmediate } from "node:timers/promises";
import { addCounted, type Mismatch, type Reach } from "@burnwatch/contract";
import type { Load } from "@burnwatch/kernels";
import type { SafetyGate } from "./gate.ts";
import type { Answer, Progress, RunCommand, Sample } from "./protocol.ts";

const sampleSeconds = 0.25;
/** A card that fails every check would otherwise fill the recording. Samples still count them all. */
const describedMismatches = 3;

export interface LoadListener {
  tell(progress: Progress): void;
  /** Starts the wait for the card afresh, or ends it. */
  onWaiting(waitingForCard: boolean): void;
  gate: SafetyGate;
}

const emptySample = (warmUp: boolean): Sample => ({
  warmUp,
  amount: 0,
  seconds: 0,
  wallSeconds: 0,
  checks: 0,
  errors: 0,
});

/** Runs a load through warm-up and its time, and on until it has a sustained sample and has made every kind of check. */
export async function runLoad(
  load: Load,
  command: RunCommand,
  stop: AbortSignal,
  listener: LoadListener,
): Promise<Answer> {
  const finish = new AbortController();
  stop.addEventListener("abort", () => finish.abort());
  const { gate } = listener;
  const start = gate.now();
  let sampleStart = start;
  let sample = emptySample(true);
  let described = 0;
  let hasNamed = false;
  let covered = false;
  let reach: Reach | undefined;
  let completed = false;

  function flush(): void {
    if (sample.wallSeconds > 0) listener.tell({ type: "sample", sample });
    sampleStart += sample.wallSeconds;
    sample = emptySample(sampleStart - start < command.warmUpSeconds);
  }

  /** A card that is always ahead of the host would otherwise leave no turn for heartbeats or a stop. */
  async function yieldToParent(): Promise<void> {
    await setImmediate();
    if (!gate.isClosed || finish.signal.aborted) return;
    listener.onWaiting(false);
    await gate.pass();
    listener.onWaiting(true);
  }

  try {
    await yieldToParent();
    for await (const slice of load.run(finish.signal)) {
      listener.onWaiting(true);
      const elapsed = gate.now() - start;
      sample.amount += slice.amount;
      sample.seconds += slice.seconds;
      if (slice.hostSeconds)
        sample.hostSeconds = (sample.hostSeconds ?? 0) + Math.min(slice.hostSeconds, slice.seconds);
      sample.counted = addCounted(sample.counted, slice.counted);
      sample.wallSeconds = start + elapsed - sampleStart;
      sample.checks += slice.checks;
      sample.errors += slice.mismatches.length;
      covered ||= slice.covered;
      reach = slice.reach;

      // Training names an operation only after its first mismatch, and maybe after many.
      const named: Mismatch | undefined = hasNamed ? undefined : slice.mismatches.find(({ operation }) => operation);
      const news = slice.mismatches.filter((each, index) => described + index < describedMismatches || each === named);
      described += news.length;
      hasNamed ||= named !== undefined;
      for (const mismatch of news) listener.tell({ type: "mismatch", mismatch });

      // A sample that held part of a repeat would give a false rate.
      if (slice.midway) {
        await yieldToParent();
        continue;
      }
      const checked = covered || elapsed >= command.seconds + command.extensionSeconds;
      if (elapsed >= command.seconds && !sample.warmUp && checked && !finish.signal.aborted) {
        completed = true;
        finish.abort();
      }
      const warmedUp = sample.warmUp && elapsed >= command.warmUpSeconds;
      if (news.length > 0 || warmedUp || sample.wallSeconds >= sampleSeconds) flush();
      await yieldToParent();
    }
  } finally {
    flush();
  }
  return { type: "ran", completed, covered, reach };
}
