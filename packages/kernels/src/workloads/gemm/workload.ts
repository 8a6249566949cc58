import type { Implementation } from "@burnwatch/contract";
import { UnsupportedError } from "../../api.ts";
import { Arena } from "../../device/arena.ts";
import { countingCycles } from "../../device/cycles.ts";
import { arithmeticPeak } from "../../device/peaks.ts";
import { type Loop, looping } from "../../device/slices.ts";
import { timeRepeat } from "../../device/tuning.ts";
import type { Revisions } from "../../revision.ts";
import { formatShape, type Shape } from "../../tiles/shape.ts";
import type { Prepared, Setting, Workload } from "../workload.ts";
import { randomInputs } from "./inputs.ts";
import type { GemmKernel, ListCandidates } from "./kernels/gemm-kernel.ts";
import { checkedLoop } from "./loop.ts";
import { allocateMatrices } from "./matrices.ts";
import { isInteger, type Precision, precisions } from "./precisions.ts";
import { defaultShape, operationsOf, parseShape } from "./problem.ts";

const implementations: Partial<Record<Implementation, () => Promise<{ listCandidates: ListCandidates }>>> = {
  cublas: () => import("./kernels/cublas.ts"),
  ptx: () => import("./kernels/ptx/index.ts"),
  wgsl: () => import("./kernels/wgsl/index.ts"),
  blas: () => import("./kernels/cpu.ts"),
  js: () => import("./kernels/cpu.ts"),
};

/**
 * On all but toy problems, each kernel is timed after its warm-up, and for long enough to meet the power cap, where the
 * thriftiest wins.
 */
const longTrial = { operations: 1e9, seconds: 0.6 };

/** The bare multiplication on one random input: for tuning, and for measuring what the checks cost. */
async function uncheckedLoop(
  { device, arena, seed }: Setting,
  precision: Precision,
  shape: Shape,
  kernel: GemmKernel,
): Promise<Loop> {
  const { fillA, fillB, ...operands } = await allocateMatrices(device, arena, precision, kernel);
  const multiply = await kernel.compile(kernel.output, arena);
  const inputs = randomInputs(precision, shape, seed);
  fillA(operands.a, inputs);
  fillB(operands.b, inputs);
  return {
    amountPerRepeat: operationsOf(shape),
    enqueue(repeats) {
      for (let repeat = 0; repeat < repeats; repeat++) multiply(operands);
      return () => ({ amount: repeats * operationsOf(shape), checks: 0, mismatches: [], covered: true });
    },
  };
}

/** Tunes a GEMM for the card, and sets its loop up. */
export async function prepareGemm(setting: Setting, precision: Precision, shape: Shape) {
  const { device, request, implementation, autotuner } = setting;
  const { model, driver } = device.adapter;
  const problem = formatShape(shape);
  const source = await implementations[implementation]?.();
  if (!source) throw new UnsupportedError(`GEMM has no ${implementation} implementation`);
  const { candidates, version } = await source.listCandidates(setting, precision, shape);
  const seconds = operationsOf(shape) >= longTrial.operations ? longTrial.seconds : 0;

  async function measure(candidate: GemmKernel): Promise<number> {
    const arena = new Arena(device);
    try {
      const loop = await uncheckedLoop({ ...setting, arena }, precision, shape, candidate);
      return await timeRepeat(loop, setting.submit, seconds);
    } finally {
      arena.free();
    }
  }

  const key = [model, driver, implementation, version, precision.name, problem];
  const kernel = await autotuner.tune({ key, candidates, measure, isRepeatable: seconds > 0 });
  const loop = await (request.unchecked ? uncheckedLoop : checkedLoop)(setting, precision, shape, kernel);
  return { loop, problem, implementationVersion: version, kernel: kernel.name };
}

async function prepare(setting: Setting, precision: Precision): Promise<Prepared> {
  const { device, arena, hardware, request } = setting;
  const shape = request.problem ? parseShape(request.problem) : defaultShape(precision, device.adapter, hardware);
  const { loop, ...figures } = await prepareGemm(setting, precision, shape);
  const counting = await countingCycles(device, arena, loop);
  return { ...looping(device, counting), ...figures, ...arithmeticPeak(hardware, precision.name) };
}

/** By the family of kernels, so that tuning one leaves the rates of cards that run another alone. */
export const gemmRevisions: Revisions = {
  ptx: { wgmma: 1, mma: 1, wmma: 1, cores: 1 },
  wgsl: { matrices: 1, cores: 1 },
};

export const gemmWorkloads: Workload[] = precisions.map((precision) => ({
  name: `gemm-${precision.name}`,
  description: `Matrix multiplication in ${precision.description}`,
  unit: isInteger(precision) ? "op/s" : "flop/s",
  traits: { kind: "gemm", arithmetic: precision.name },
  revisions: gemmRevisions,
  variants: [""],
  comparable: true,
  inStep: false,
  sweep: [128, 256, 512, 1024, 2048, 4096, 8192, 16384].map((side) => formatShape({ m: side, k: side, n: side })),
  implementations: precision.implementations,
  checkProblem: parseShape,
  prepare: (setting) => prepare(setting, precision),
}));
