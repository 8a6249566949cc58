// A loop of multiply-adds that touches no memory. Any design runs it near its FP32 peak, so it needs no table of rates.

import { type Counted, sum, UsageError } from "@burnwatch/contract";
import { clockOver, type Span, spansIn, spanTableBytes } from "../../device/cycles.ts";
import { defineKernel } from "../../device/kernel.ts";
import { mixWgsl, randomWord } from "../../device/mix.ts";
import { arithmeticPeak } from "../../device/peaks.ts";
import { looping } from "../../device/slices.ts";
import { unroll } from "../../device/unroll.ts";
import { geometry } from "../../generated/geometry.ts";
import { prepareTally, tallyWgsl } from "../memory/tally.ts";
import type { Prepared, Setting, Workload } from "../workload.ts";

const threads = 256;
const accumulators = geometry.calibrate.ACCUMULATORS;
const unrolled = geometry.calibrate.UNROLLED;
/** Two or three full waves on any design. */
const blocksPerSm = 12;
/** Half a millisecond on an H100, so that some launches fit between the time slices of a desktop or another process. */
const turns = 1280;
/** The launches at the end of each slice whose cycles are counted. The fastest of them stands for the slice. */
const countedLaunches = 4;
const operationsPerWarp = 32 * 2 * accumulators * turns;
/** A factor that no compiler can know to be 1. Every sum is then a whole number that FP32 holds exactly. */
const oneBits = 0x3f800000;
const firstTotal = (accumulators * (accumulators - 1)) / 2;

const calibrate = defineKernel({
  name: "calibrate",
  threads,
  reads: {},
  writes: { tally: "atomic<u32>", spans: "u32" },
  params: ["turns", "oneBits", "seed"],
  cuda: { module: "calibrate" },
  wgsl: {
    declarations: mixWgsl + tallyWgsl,
    main: /* wgsl */ `
      let step = 1 + random_word(p.seed, thread) % 255;
      let one = bitcast<f32>(p.oneBits);
      let addend = f32(step);
      ${unroll(accumulators, (index) => `var value${index} = ${index}f;`)}
      for (var left = p.turns / ${unrolled}; left > 0; left--) {
      ${unroll(unrolled * accumulators, (at) => `value${at % accumulators} = fma(value${at % accumulators}, one, addend);`)}
      }
      var total = 0f;
      ${unroll(accumulators, (index) => `total += value${index};`)}
      var wrong_bits = vec4u();
      wrong_bits[thread % 4] = bitcast<u32>(total) ^ bitcast<u32>(f32(${accumulators} * p.turns * step + ${firstTotal}));
      if (any(wrong_bits != vec4u())) { note_wrong_words(0, thread / 4, wrong_bits); }
      note_block(lane);`,
  },
});

const operationsPerCycle = (spans: Span[]): number =>
  sum(spans.map(({ warps, cycles }) => (cycles > 0 ? (warps * operationsPerWarp) / cycles : 0)));

/** What `amount` takes at the pace of the fastest launch, which is the one that nothing interrupted. */
function atFastestPace(amount: number, launches: Span[][]): Counted | undefined {
  const [fastest = []] = launches.toSorted((first, second) => operationsPerCycle(second) - operationsPerCycle(first));
  const [perCycle, clock] = [operationsPerCycle(fastest), clockOver(fastest)];
  return perCycle && clock ? { amount, cycles: amount / perCycle, seconds: amount / perCycle / clock } : undefined;
}

async function prepare({ device, arena, hardware, seed }: Setting): Promise<Prepared> {
  const launch = await device.compile(calibrate);
  const tally = await prepareTally(device, arena);
  const spans = await arena.allocate(spanTableBytes);
  const blocks = device.adapter.kind === "gpu" ? blocksPerSm * (hardware?.sms ?? 64) : 4 * (device.threads ?? 0) || 1;
  const amountPerRepeat = ((blocks * threads) / 32) * operationsPerWarp;
  let launched = 0;

  function enqueue(repeats: number) {
    const tables = Array.from({ length: repeats }, (_, repeat) => {
      const isCounted = device.adapter.backend === "cuda" && repeats - repeat <= countedLaunches;
      if (isCounted) device.clear(spans);
      launch(tally.expect(blocks), { tally: tally.buffer, spans, turns, oneBits, seed: randomWord(seed, launched++) });
      return isCounted ? device.read(spans, 0, spanTableBytes) : [];
    }).flat();
    const judge = tally.check();
    const amount = repeats * amountPerRepeat;
    return () => {
      const launches = tables.map((table) => spansIn(table()));
      return { amount, checks: repeats, mismatches: judge(), covered: true, counted: atFastestPace(amount, launches) };
    };
  }

  return {
    ...looping(device, { amountPerRepeat, enqueue }),
    ...arithmeticPeak(hardware, "fp32"),
    problem: `${accumulators}x${turns}`,
    units: hardware?.sms,
  };
}

export const calibration: Workload = {
  name: "calibration",
  traits: { kind: "calibration" },
  description: "FP32 multiply-adds in registers alone, timed in the card's own cycles",
  unit: "flop/s",
  variants: [""],
  comparable: true,
  inStep: false,
  sweep: [],
  implementations: ["ptx", "wgsl", "js"],
  checkProblem() {
    throw new UsageError("calibration chooses its own size");
  },
  prepare,
};
