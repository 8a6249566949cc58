import { setTimeout } from "node:timers/promises";
import type { Slice } from "../api.ts";
import type { Device } from "./device.ts";

/** Short enough for a prompt stop and a quiet desktop watchdog, long enough to hide the cost of submitting. */
const sliceSeconds = 0.05;
/** The card works on the later slices while the host checks the first. */
export const slicesInFlight = 3;
export const maxRepeatsPerSlice = 1024;

export const repeatsPerSlice = (secondsPerRepeat: number) =>
  Math.max(1, Math.min(maxRepeatsPerSlice, Math.round(sliceSeconds / secondsPerRepeat)));

export type Outcome = Omit<Slice, "seconds" | "hostSeconds">;

/** A workload's loop, seen from the host. */
export interface Loop {
  amountPerRepeat: number;
  /** Queues about `repeats` repeats with their checks. The function it returns judges them once they have run. */
  enqueue(repeats: number): () => Outcome;
  /** While this is over 0, the card rests for that long before each slice. */
  restSeconds?(): number;
}

export interface SentSlice {
  repeats: number;
  judge(): Outcome;
  /** Its seconds on the card. */
  finished: Promise<number>;
  hostSeconds: number | undefined;
}

export function sendSlice(device: Device, loop: Loop, repeats: number): SentSlice {
  const judge = loop.enqueue(repeats);
  const finished = device.submit();
  // A failure surfaces when its slice's turn comes, and must not count as unhandled before.
  finished.catch(() => {});
  return { repeats, judge, finished, hostSeconds: device.hostSeconds };
}

/** How a job's slices reach its cards. */
export interface Sender extends Pick<Loop, "amountPerRepeat" | "restSeconds"> {
  send(repeats: number): SentSlice | Promise<SentSlice>;
  /** The most repeats for a slice, after one of this many. */
  mostAfter?(repeats: number): number;
}

/** What a workload that is one steady loop gives the runner. */
export const looping = (device: Device, loop: Loop) => ({
  amountPerRepeat: loop.amountPerRepeat,
  run: (stop: AbortSignal) =>
    runSlices(
      device,
      {
        amountPerRepeat: loop.amountPerRepeat,
        restSeconds: () => loop.restSeconds?.() ?? 0,
        send: (repeats) => sendSlice(device, loop, repeats),
      },
      stop,
    ),
});

/** A `Loop` over several cards. Queueing may have to wait for an exchange. */
export interface MultiGpuLoop {
  amountPerRepeat: number;
  enqueue(repeats: number): Promise<() => Outcome>;
}

/** A repeat is several launches, and one WebGPU submission holds only so many. */
const mostMultiGpuRepeats = 128;

/** No card's timer sees the whole of a job that is split among them, so its slices are timed by the host's clock. */
export function runOnRanks(devices: Device[], loop: MultiGpuLoop, stop: AbortSignal): AsyncGenerator<Slice, void> {
  let lastFinish = Promise.resolve(0);
  async function send(repeats: number): Promise<SentSlice> {
    const sent = performance.now();
    const judge = await loop.enqueue(repeats);
    const before = lastFinish;
    lastFinish = Promise.all([before, ...devices.map((device) => device.submit())]).then(() => performance.now());
    // The queue runs dry while the load is paused, and that time is not the job's.
    const finished = Promise.all([before, lastFinish]).then(([from, to]) => (to - Math.max(from, sent)) / 1000);
    finished.catch(() => {});
    return { repeats, judge, finished, hostSeconds: undefined };
  }
  // Two slices can be noticed at once, which makes the second look far quicker than it was.
  const mostAfter = (repeats: number) => Math.min(mostMultiGpuRepeats, 2 * repeats);
  return runSlices(devices[0] as Device, { amountPerRepeat: loop.amountPerRepeat, send, mostAfter }, stop);
}

/** Keeps the queues of a job's cards full, and yields each slice as it finishes. `device` is the first rank's. */
export async function* runSlices(device: Device, sender: Sender, stop: AbortSignal): AsyncGenerator<Slice, void> {
  // The cpu backend works as it queues, so slices in flight would only delay their own results.
  const depth = device.adapter.backend === "cpu" ? 1 : slicesInFlight;
  const inFlight: SentSlice[] = [];
  let repeats = 1;
  while (true) {
    const rest = sender.restSeconds?.() ?? 0;
    const isResting = rest > 0 && inFlight.length === 0;
    if (isResting) await setTimeout(1000 * rest);
    const wanted = rest > 0 ? Number(isResting) : depth;
    while (inFlight.length < wanted && !stop.aborted) inFlight.push(await sender.send(repeats));
    const oldest = inFlight.shift();
    if (!oldest) return;
    const seconds = await oldest.finished;
    const outcome = oldest.judge();
    const fitting = repeatsPerSlice((seconds * sender.amountPerRepeat) / outcome.amount);
    repeats = Math.min(fitting, sender.mostAfter?.(repeats) ?? fitting);
    yield { ...outcome, seconds, hostSeconds: oldest.hostSeconds };
  }
}
