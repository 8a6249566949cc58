// Counts a card's own cycles. Each SM notes its cycle counter and the card's timer in a table, which keeps the span from
// the first note to the last. Only CUDA shows these counters.
import { sum } from "@burnwatch/contract";
import type { Arena } from "./arena.ts";
import type { Device } from "./device.ts";
import { defineKernel } from "./kernel.ts";
import type { Loop } from "./slices.ts";

const mostSms = 512;
const spanFields = 5;
export const spanTableBytes = 8 * spanFields * mostSms;

/** One SM's time between its first note and its last, and the warps that said they had finished on it. */
export interface Span {
  cycles: number;
  seconds: number;
  warps: number;
}

export function spansIn(table: ArrayBuffer): Span[] {
  const fields = new BigUint64Array(table);
  const between = (notFirst = 0n, last = 0n) => Number(BigInt.asUintN(64, last - ~notFirst));
  const spans: Span[] = [];
  for (let at = 0; at < fields.length; at += spanFields) {
    if (fields[at] === 0n) continue;
    const [cycles, nanoseconds] = [between(fields[at], fields[at + 1]), between(fields[at + 2], fields[at + 3])];
    spans.push({ cycles, seconds: nanoseconds / 1e9, warps: Number(fields[at + 4]) });
  }
  return spans;
}

/** Undefined where the timer did not move. */
export function clockOver(spans: Span[]): number | undefined {
  const seconds = sum(spans.map((span) => span.seconds));
  return seconds > 0 ? sum(spans.map(({ cycles }) => cycles)) / seconds : undefined;
}

const readCounters = defineKernel({
  name: "read_counters",
  threads: 32,
  reads: {},
  writes: { spans: "u32" },
  params: [],
  cuda: { module: "cycles" },
});

/** The loop, with each slice's cycles counted. At the power cap the clock swings faster than the driver samples it. */
export async function countingCycles(device: Device, arena: Arena, loop: Loop): Promise<Loop> {
  const { backend, hardware } = device.adapter;
  if (backend !== "cuda" || !hardware) return loop;
  const launch = await device.compile(readCounters);
  const spans = await arena.allocate(spanTableBytes);
  return {
    amountPerRepeat: loop.amountPerRepeat,
    enqueue(repeats) {
      device.clear(spans);
      launch(hardware.sms, { spans });
      const judge = loop.enqueue(repeats);
      launch(hardware.sms, { spans });
      const table = device.read(spans, 0, spanTableBytes);
      return () => {
        const [outcome, noted] = [judge(), spansIn(table())];
        const [clock, seconds] = [clockOver(noted), Math.max(...noted.map((span) => span.seconds))];
        return clock ? { ...outcome, counted: { amount: outcome.amount, cycles: clock * seconds, seconds } } : outcome;
      };
    },
  };
}
