import type { Work } from "@burnwatch/contract";
import { type Arithmetic, designOf, modelOf, peakPerSmCycle } from "@burnwatch/hardware";
import type { Hardware } from "../api.ts";

export type { Arithmetic };

/** The model's own peak where the catalogue has it, and else that of the design's fastest model. */
export function operationsPerSmClock(
  { model = "", architecture }: Hardware,
  arithmetic: Arithmetic,
): number | undefined {
  const named = modelOf({ model });
  const own = named?.architecture === architecture ? peakPerSmCycle(named, arithmetic) : undefined;
  return own ?? peakPerSmCycle(designOf(architecture), arithmetic);
}

export type Peak = Pick<Work, "peak" | "peakPerClock">;

/** The peak of a card each of whose SMs does `perSmClock` in a cycle. Empty where either is unknown. */
function clockedPeak(hardware: Hardware | undefined, perSmClock: number | undefined): Peak {
  if (!hardware || !perSmClock) return {};
  const peakPerClock = hardware.sms * perSmClock;
  return { peakPerClock, peak: peakPerClock * hardware.maxClockHertz };
}

/** Bytes that an SM reads in a cycle from shared memory, and since Volta from the L1 cache, which is the same array. */
export function nearMemoryPeak(hardware: Hardware | undefined, level: "l1" | "shared"): Peak {
  const design = designOf(hardware?.architecture);
  return design && (level === "shared" || design.architecture >= 70)
    ? clockedPeak(hardware, design.sharedBytesPerCycle)
    : {};
}

export const arithmeticPeak = (hardware: Hardware | undefined, arithmetic: Arithmetic): Peak =>
  clockedPeak(hardware, hardware && operationsPerSmClock(hardware, arithmetic));
