import { UnsupportedError } from "../../api.ts";
import type { CudaDevice } from "../../backends/cuda/device.ts";
import { launchOf } from "../../backends/cuda/modules.ts";
import { countingCycles } from "../../device/cycles.ts";
import { blocksFor } from "../../device/device.ts";
import { loopInEpochs, type Original } from "../../device/epochs.ts";
import { type DeviceBuffer, defineKernel, floatBits } from "../../device/kernel.ts";
import { randomWord } from "../../device/mix.ts";
import { arithmeticPeak } from "../../device/peaks.ts";
import { looping } from "../../device/slices.ts";
import { geometry } from "../../generated/geometry.ts";
import { formats } from "../../tiles/formats.ts";
import { fillOperand } from "../gemm/fill.ts";
import type { Prepared, Setting, Workload } from "../workload.ts";
import {
  defaultProblem,
  formatProblem,
  headSize,
  inputsOf,
  operationsOf,
  type Problem,
  parseProblem,
  scoreScale,
} from "./problem.ts";
import { checkQueries } from "./reference.ts";

const scale = floatBits(scoreScale * Math.LOG2E);

/** Hopper's blocks come in pairs and stay for the whole launch, one to an SM. */
function kernelFor({ architecture, adapter }: CudaDevice, { heads, length }: Problem) {
  if (architecture < 80) throw new UnsupportedError("the card has no bf16 hardware");
  const family = architecture === 90 ? "wgmma" : "mma";
  const [name, module] = [`attention_${family}`, `attention-${family}`];
  const { threads, sharedBytes } = launchOf(module, architecture, name);
  const tiles = (heads * length) / geometry["attention-mma"].BLOCK_QUERIES;
  return {
    blocks: family === "wgmma" ? (adapter.hardware?.sms ?? 2) & ~1 : tiles,
    kernel: defineKernel({
      name,
      threads,
      reads: { q: "vec4u", k: "vec4u", v: "vec4u" },
      writes: { out: "u32" },
      params: ["heads", "length", "causal", "turn", "scale"],
      cuda: { module, sharedBytes },
    }),
  };
}

/**
 * Each epoch checks the first outputs for two sets of queries on the host, and then alternates between those two. Every
 * repeat puts the tiles on other SMs, and must agree bit for bit.
 */
async function prepare({ device, arena, hardware, request, seed }: Setting): Promise<Prepared> {
  const problem = request.problem ? parseProblem(request.problem) : defaultProblem(hardware ?? { sms: 0 });
  const causal = request.variant === "causal";
  const { blocks, kernel } = kernelFor(device as CudaDevice, problem);
  const launch = await device.compile(kernel);
  const launchFill = await device.compile(fillOperand);
  const allocate = () => arena.allocate(2 * problem.heads * problem.length * headSize);
  const [k, v, out] = [await allocate(), await allocate(), await allocate()];
  const querySets = [await allocate(), await allocate()];
  let fills = 0;

  function fill(matrix: DeviceBuffer, operand: "q" | "k" | "v") {
    const inputs = inputsOf(problem, randomWord(seed, fills++), operand);
    const layout = { rows: inputs.m, depths: inputs.k, run: 64, swizzled: 1, isB: 0 };
    launchFill(blocksFor(matrix.bytes / 32, fillOperand), { matrix, ...inputs, ...formats.bf16, ...layout });
    return inputs;
  }

  const loop = await loopInEpochs({ device, arena }, operationsOf(problem, causal), function* (epoch) {
    const shared = { k: fill(k, "k"), v: fill(v, "v") };
    const originals: Original[] = [];
    for (const q of querySets) {
      const inputs = { ...shared, q: fill(q, "q") };
      const again = (turn: number) => {
        launch(blocks, { q, k, v, out, ...problem, causal: Number(causal), turn, scale });
        return epoch.digest(out, out.bytes);
      };
      originals.push({ digest: again(0), again });
      yield { check: checkQueries(device, out, { ...problem, causal }, inputs) };
    }
    yield* epoch.alternate(originals);
  });
  const counting = await countingCycles(device, arena, loop);
  return { ...looping(device, counting), problem: formatProblem(problem), ...arithmeticPeak(hardware, "bf16") };
}

export const attention: Workload = {
  name: "attention",
  description: `Fused attention in BF16 with heads of ${headSize}, forward, with or without a causal mask`,
  unit: "flop/s",
  variants: ["full", "causal"],
  comparable: true,
  inStep: false,
  sweep: [512, 1024, 2048, 4096, 8192, 16384].map((length) => formatProblem({ heads: 32, length })),
  implementations: ["ptx"],
  checkProblem: parseProblem,
  prepare,
};
