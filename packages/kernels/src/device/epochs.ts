// A loop that checks a first result independently, and then holds each repeat to its digest until the inputs change.
import type { Mismatch } from "@burnwatch/contract";
import type { Arena } from "./arena.ts";
import type { Device } from "./device.ts";
import { type PendingDigest, prepareDigests, sameDigest } from "./digest.ts";
import type { DeviceBuffer } from "./kernel.ts";
import type { Loop } from "./slices.ts";

/** Inputs last for this many slices, about 5 s. A slice has a repeat or more, so an epoch's first few stay under 3%. */
const slicesPerEpoch = 100;

/** One run of the kernel, queued with its check. */
export interface Repeat {
  check(): Mismatch | undefined;
  /** With this repeat, every kind of check has run. */
  covers?: boolean;
}

/** A result that was checked independently, and the way to make it again. `turn` counts from 1. */
export interface Original {
  digest: PendingDigest;
  again(turn: number): PendingDigest;
}

export interface Epoch {
  index: number;
  digest(output: DeviceBuffer, bytes: number): PendingDigest;
  /** Takes the originals in turn until the epoch ends. So a repeat that wrote nothing leaves another's result behind. */
  alternate(originals: Original[]): Generator<Repeat>;
}

export async function loopInEpochs(
  { device, arena }: { device: Device; arena: Arena },
  amountPerRepeat: number,
  repeatsOf: (epoch: Epoch) => Generator<Repeat>,
): Promise<Loop> {
  const beginDigests = await prepareDigests(device, arena);
  const mismatch = { check: "digest", message: "a repeat differs from the first result for the same inputs" } as const;
  let digests = beginDigests();
  let slices = 0;
  let covered = false;

  function* alternate(originals: Original[]): Generator<Repeat> {
    const lastSlice = slices + slicesPerEpoch;
    for (let turn = 1; slices < lastSlice; turn++) {
      for (const { digest, again } of originals) {
        const repeat = again(turn);
        yield { check: () => (sameDigest(digest(), repeat()) ? undefined : mismatch), covers: true };
      }
    }
  }

  function* epochs(): Generator<Repeat, never> {
    for (let index = 0; ; index++) {
      yield* repeatsOf({ index, digest: (output, bytes) => digests.add(output, bytes), alternate });
    }
  }

  const schedule = epochs();
  return {
    amountPerRepeat,
    enqueue(repeats) {
      slices++;
      digests = beginDigests();
      const queued = Array.from({ length: repeats }, () => schedule.next().value);
      digests.finish();
      return () => {
        covered ||= queued.some(({ covers }) => covers);
        const mismatches = queued.flatMap(({ check }) => check() ?? []);
        return { amount: repeats * amountPerRepeat, checks: repeats, mismatches, covered };
      };
    },
  };
}
