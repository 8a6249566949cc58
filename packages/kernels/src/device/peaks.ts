import type { Work } from "@burnwatch/contract";
import type { Hardware } from "../api.ts";

export type Arithmetic = "fp64" | "fp32" | "tf32" | "fp16" | "bf16" | "fp8" | "int8" | "int4" | "int1";

/**
 * Dense operations per SM and clock, by compute capability, a multiply-add counting as two. Each is a data-centre card's
 * rated figure over its SMs and boost clock: P100, P40, V100, T4, A100, A40, L40S and H100. GeForce cards of the same
 * design sum in FP32 at half the tensor rate, so their share of this peak is lower. Pascal's rated FP16 sums in FP16,
 * which no workload does.
 */
const operationsPerClock: Record<number, Partial<Record<Arithmetic, number>>> = {
  60: { fp64: 64, fp32: 128 },
  61: { fp64: 8, fp32: 256, int8: 1024 },
  70: { fp64: 64, fp32: 128, fp16: 1024, int8: 512 },
  75: { fp64: 4, fp32: 128, fp16: 1024, int8: 2048, int4: 4096, int1: 16384 },
  80: { fp64: 128, fp32: 128, tf32: 1024, fp16: 2048, bf16: 2048, int8: 4096, int4: 8192, int1: 32768 },
  86: { fp64: 4, fp32: 256, tf32: 512, fp16: 1024, bf16: 1024, int8: 2048, int4: 4096 },
  89: { fp64: 4, fp32: 256, tf32: 512, fp16: 1024, bf16: 1024, fp8: 2048, int8: 2048, int4: 4096 },
  90: { fp64: 256, fp32: 256, tf32: 2048, fp16: 4096, bf16: 4096, fp8: 8192, int8: 8192 },
};

export const operationsPerUnitClock = (hardware: Hardware, arithmetic: Arithmetic): number | undefined =>
  operationsPerClock[hardware.architecture]?.[arithmetic];

export type Peak = Pick<Work, "peak" | "peakPerClock">;

/** The peak of a card each of whose SMs does `perUnitClock` in a cycle. Empty where either is unknown. */
function clockedPeak(hardware: Hardware | undefined, perUnitClock: number | undefined): Peak {
  if (!hardware || !perUnitClock) return {};
  const peakPerClock = hardware.units * perUnitClock;
  return { peakPerClock, peak: peakPerClock * hardware.maxClockHertz };
}

/** Bytes that an SM reads in a cycle from shared memory, and since Volta from the L1 cache, which is the same array. */
export function nearMemoryPeak(hardware: Hardware | undefined, level: "l1" | "shared"): Peak {
  const architecture = hardware?.architecture ?? 0;
  const known = architecture in operationsPerClock && (level === "shared" || architecture >= 70);
  return known ? clockedPeak(hardware, architecture === 75 ? 64 : 128) : {};
}

export const arithmeticPeak = (hardware: Hardware | undefined, arithmetic: Arithmetic): Peak =>
  clockedPeak(hardware, hardware && operationsPerUnitClock(hardware, arithmetic));
