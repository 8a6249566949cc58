// Every way of going wrong that the checks must catch, for the CI backends and the GPU suite alike.
import type { BackendName, Implementation, Mismatch, WorkRequest } from "@burnwatch/contract";
import { always, type Fault, flipBit, onlyAt, setWord, stickBit } from "./faults.ts";

export interface FaultCase {
  name: string;
  request: Partial<WorkRequest>;
  fault: Fault;
  caughtBy: Mismatch["check"][];
  message?: RegExp;
}

export const ownImplementation: Record<BackendName, Implementation> = { cuda: "ptx", webgpu: "wgsl", cpu: "js" };

// Under 32 x 32, each tiling has word 5 of its output in the first row.
const gemm = (precision: string) => ({ workload: `gemm-${precision}`, problem: "30x64x30" });
const product = { kernel: /^(gemm|cores_|mma_|wgmma_)/, buffer: "c" };
const word = 5;
const nan = 0x7fc07fc0;

/** A float GEMM's launches are an integer product, two permutation products, the two first products, and then repeats. */
const floatGemmCases = (precision: string): FaultCase[] =>
  (
    [
      ["the lowest bit flipped in a repeat", onlyAt(5), flipBit(0, word), ["digest"]],
      ["the lowest bit flipped in a first product", onlyAt(3), flipBit(0, word), ["digest"]],
      ["the lowest bit flipped in an integer product", onlyAt(0), flipBit(0, word), ["exact", "reference"]],
      ["a high bit flipped in a first product", onlyAt(3), flipBit(30, word), ["checksum", "reference"]],
      ["a NaN in a first product", onlyAt(4), setWord(nan, word), ["checksum", "reference"]],
      ["a NaN in every random product", (launch: number) => launch >= 3, setWord(nan, word), ["checksum", "reference"]],
      ["a repeat that writes nothing", onlyAt(5), undefined, ["digest"]],
      ["a kernel that never writes", always, undefined, ["reference"]],
      ["the lowest bit stuck in every product", always, stickBit(0, word), ["exact", "reference"]],
    ] as const
  ).map(([name, when, damage, caughtBy]) => ({
    name: `gemm-${precision} with ${name}`,
    request: gemm(precision),
    fault: { ...product, when, damage },
    caughtBy: [...caughtBy],
  }));

const memory = (workload: string, variant = "") => ({ workload, variant, problem: "64KiB" });

const everywhere: FaultCase[] = [
  ...floatGemmCases("fp32"),
  ...floatGemmCases("fp16"),
  {
    name: "gemm-int8 with the lowest bit flipped in every product",
    request: gemm("int8"),
    fault: { ...product, when: always, damage: flipBit(0, word) },
    caughtBy: ["exact", "reference"],
  },
  {
    name: "gemm-fp32 with a damaged input",
    request: gemm("fp32"),
    fault: { kernel: /^fill_operand/, buffer: "matrix", when: always, damage: flipBit(30, word) },
    caughtBy: ["exact", "reference"],
  },
  {
    name: "gemm-fp32 whose digests are never made",
    request: gemm("fp32"),
    fault: { kernel: /^digest/, buffer: "digests", when: always },
    caughtBy: ["digest"],
  },
  {
    name: "calibration that does not run",
    request: { workload: "calibration" },
    fault: { kernel: /^calibrate/, buffer: "tally", when: always },
    caughtBy: ["pattern"],
  },
  {
    name: "a copy with a flipped bit",
    request: memory("memory-global", "copy"),
    fault: { kernel: /^copy_sweep/, buffer: "sink", when: onlyAt(0), damage: flipBit(0) },
    caughtBy: ["pattern"],
    message: /^1 wrong word: bits 0x00000001 at offset 0x00000094$/,
  },
  {
    name: "a copy that does not run",
    request: memory("memory-global", "copy"),
    fault: { kernel: /^copy_sweep/, buffer: "sink", when: always },
    caughtBy: ["pattern"],
    message: /^\d+ of \d+ thread blocks ran$/,
  },
  {
    name: "a write that does not land",
    request: memory("memory-global", "write"),
    fault: { kernel: /^write_sweep/, buffer: "sink", when: onlyAt(1) },
    caughtBy: ["pattern"],
    message: /^16384 wrong words/,
  },
  ...[0, 31].map(
    (bit): FaultCase => ({
      name: `memtest with bit ${bit} of a word stuck`,
      request: memory("memtest"),
      fault: { kernel: /^rewrite_sweep/, buffer: "sink", when: always, damage: stickBit(bit, 1000) },
      caughtBy: ["pattern"],
      message: new RegExp(`bits 0x${(2 ** bit).toString(16).padStart(8, "0")} at offset 0x00000fa0`),
    }),
  ),
  {
    name: "nbody with the lowest bit flipped in a step",
    request: { workload: "nbody", problem: "100" },
    fault: { kernel: /^advance/, buffer: "next", when: onlyAt(1), damage: flipBit(0) },
    caughtBy: ["digest"],
  },
  {
    name: "nbody without gravity",
    request: { workload: "nbody", problem: "100" },
    fault: { kernel: /^attract/, buffer: "pulls", when: always },
    caughtBy: ["reference"],
  },
  {
    name: "nbody with a NaN in every step",
    request: { workload: "nbody", problem: "100" },
    fault: { kernel: /^advance/, buffer: "next", when: always, damage: setWord(nan, 4 * 99) },
    caughtBy: ["reference"],
  },
  {
    name: "pulse with a flipped bit",
    request: { workload: "pulse", problem: "30x64x30" },
    fault: { ...product, when: onlyAt(5), damage: flipBit(0, word) },
    caughtBy: ["digest"],
  },
];

const onCards: FaultCase[] = [
  ...["l1", "l2"].map(
    (level): FaultCase => ({
      name: `memory-${level} with a flipped bit`,
      request: { workload: `memory-${level}` },
      fault: { kernel: /^fill_chunks/, buffer: "sink", when: always, damage: flipBit(31) },
      caughtBy: ["pattern"],
      message: /bits 0x80000000 at offset 0x00000094/,
    }),
  ),
  {
    name: "memory-shared that does not run",
    request: { workload: "memory-shared" },
    fault: { kernel: /^reread_shared/, buffer: "tally", when: always },
    caughtBy: ["pattern"],
  },
  {
    name: "pcie with a flipped bit",
    request: memory("pcie", "to-host"),
    fault: { kernel: /^write_sweep/, buffer: "sink", when: onlyAt(1), damage: flipBit(7) },
    caughtBy: ["pattern"],
  },
  {
    name: "crossover with a repeat left out",
    request: { workload: "crossover", problem: "4" },
    fault: { kernel: /^accumulate/, buffer: "c", when: onlyAt(20_000) },
    caughtBy: ["reference"],
  },
];

const onCuda: FaultCase[] = (
  [
    ["the lowest bit flipped in a repeat", onlyAt(2), flipBit(0, 20_000), "digest"],
    ["a repeat that writes nothing", onlyAt(2), undefined, "digest"],
    ["a sign wrong in every result", always, flipBit(15, 0), "reference"],
    ["a NaN in every result", always, setWord(nan, 511 * 64), "reference"],
  ] as const
).map(([name, when, damage, check]) => ({
  name: `attention with ${name}`,
  request: { workload: "attention", variant: "causal", problem: "1x512" },
  fault: { kernel: /^attention/, buffer: "out", when, damage },
  caughtBy: [check],
}));

export const faultCasesOn = (backend: BackendName) =>
  ({ cpu: everywhere, webgpu: [...everywhere, ...onCards], cuda: [...everywhere, ...onCards, ...onCuda] })[backend];
