import { UnsupportedError } from "../../../../api.ts";
import type { WebGpuDevice } from "../../../../backends/webgpu/device.ts";
import type { Device } from "../../../../device/device.ts";
import type { Kernel } from "../../../../device/kernel.ts";
import { cellKinds, coresKernel, type Tiling } from "../../../../tiles/cores.ts";
import { type Instruction, instructionFor, type MatrixTiling, tileOf } from "../../../../tiles/matrices.ts";
import { formatShape, type Shape } from "../../../../tiles/shape.ts";
import { bothOperands } from "../../layout.ts";
import { accumulatorFormat, type Precision } from "../../precisions.ts";
import {
  fp16Accumulation,
  type GemmKernel,
  type ListCandidates,
  padTo,
  roundedSumError,
  tileCount,
  truncatedSumError,
} from "../gemm-kernel.ts";
import { stagedKernel, streamingKernel } from "./matrix-kernels.ts";
import { vectorsOf } from "./staged-operand.ts";

/** From large tiles for cards with many registers down to small ones for integrated GPUs and small problems. */
export const coresTilings: Tiling[] = [
  { tile: { m: 128, n: 128, k: 8 }, rows: 8, columns: 16, lanesAcross: 4 },
  { tile: { m: 128, n: 128, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  { tile: { m: 128, n: 64, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  { tile: { m: 64, n: 64, k: 8 }, rows: 8, columns: 4, lanesAcross: 8 },
  { tile: { m: 32, n: 32, k: 8 }, rows: 4, columns: 4, lanesAcross: 8 },
];

type GemmTiling = MatrixTiling & { streams?: boolean };

export const matrixTilings: GemmTiling[] = [
  { subgroups: [8, 1], results: [2, 8], steps: 4, streams: true },
  { subgroups: [2, 2], results: [4, 4], steps: 2 },
  { subgroups: [2, 4], results: [4, 2], steps: 2 },
  { subgroups: [2, 2], results: [2, 2], steps: 2 },
];

/** The parts of a GEMM kernel that follow from its tile and its source. */
function tiled(
  device: Device,
  shape: Shape,
  tile: Shape,
  kernelFor: (padded: Shape) => Kernel<"a" | "b", "c", "steps">,
) {
  const padded = padTo(shape, tile);
  return {
    padded,
    async compile() {
      const launch = await device.compile(kernelFor(padded));
      return (operands) => launch(tileCount(padded, tile), { ...operands, steps: padded.k / tile.k });
    },
  } satisfies Partial<GemmKernel>;
}

export function coresGemm(device: Device, precision: Precision, tiling: Tiling, shape: Shape): GemmKernel {
  const { rows, columns, lanesAcross } = tiling;
  const cells = cellKinds[precision.name as keyof typeof cellKinds];
  const tile = { ...tiling.tile, k: tiling.tile.k * cells.run };
  return {
    name: `cores ${formatShape(tile)} ${rows}x${columns}/${lanesAcross}`,
    layout: bothOperands({ run: cells.run }),
    output: accumulatorFormat(precision),
    ...(precision.name === "fp16" ? fp16Accumulation(shape.k) : { sumError: roundedSumError(shape.k) }),
    ...tiled(device, shape, tile, (padded) => coresKernel(cells, tiling, padded)),
  };
}

export function matrixGemm(
  device: Device,
  precision: Precision,
  instruction: Instruction,
  tiling: GemmTiling,
  shape: Shape,
): GemmKernel {
  const stage = tileOf(instruction, tiling);
  const streamed = { a: { run: instruction.k }, b: { run: vectorsOf(instruction).elements } };
  const { tile, layout, kernelOf } = tiling.streams
    ? { tile: { ...stage, k: 2 * stage.k }, layout: streamed, kernelOf: streamingKernel }
    : { tile: stage, layout: bothOperands({ run: stage.k }), kernelOf: stagedKernel };
  return {
    name: `matrices ${formatShape(tile)} ${tiling.subgroups.join("x")}`,
    layout,
    output: accumulatorFormat(precision),
    sumError: truncatedSumError(shape.k),
    // RDNA 3 rounds whole sums that have negative terms, and only NVIDIA's units are known to be exact.
    inexact: device.adapter.kind === "gpu" && device.adapter.vendor !== "nvidia",
    ...tiled(device, shape, tile, (padded) => kernelOf(instruction, tiling, padded)),
  };
}

export const listCandidates: ListCandidates = async (setting, precision, shape) => {
  const device = setting.device as WebGpuDevice;
  if (precision.name === "fp16" && !device.gpu.features.has("shader-f16")) {
    throw new UnsupportedError("the WebGPU driver has no FP16");
  }
  // An emulated adapter compiles large tiles slowly and gains nothing from them.
  const usable = <Each>(tilings: Each[]) => (device.adapter.kind === "software" ? tilings.slice(-2) : tilings);
  const instruction = instructionFor(device, precision);
  const candidates = instruction
    ? usable(matrixTilings).map((tiling) => matrixGemm(device, precision, instruction, tiling, shape))
    : usable(coresTilings).map((tiling) => coresGemm(device, precision, tiling, shape));
  return { candidates };
};
