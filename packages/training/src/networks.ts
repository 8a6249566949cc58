// The two kinds of network, by all that their workloads do differently.
import type { Implementation, Unit } from "@burnwatch/contract";
import { UnsupportedError } from "@burnwatch/kernels";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import type { Layer } from "./graph/layers.ts";
import { miniature } from "./graph/models.ts";
import { deriveProgram, type Precision, precisions } from "./graph/program.ts";
import type { Program } from "./graph/tape.ts";
import { deriveTransformer, miniatureGpt, type Transformer } from "./graph/transformer.ts";
import type { Engine } from "./tasks.ts";

export interface Network {
  optimizer: string;
  unit: Unit;
  precisions: readonly Precision[];
  implementations: Implementation[];
  sweep: number[];
  largestBatch: number;
  usualBatch(setting: Setting): number;
  /** It is part of a burn-in. So its usual batch is halved until it fits, and cards are compared by its fingerprint. */
  burnsIn: boolean;
  derive(batch: number, precision: Precision): Program;
  /** Has every kind of operation, and is small enough to check in full. */
  deriveMiniature(precision: Precision): Program;
  openEngine(setting: Setting, precision: Precision): Promise<Engine>;
}

/** The backends' engines are loaded on demand, since CUDA's touches native code. */
export async function openEngine(setting: Setting, precision: Precision): Promise<Engine> {
  const { backend } = setting.device.adapter;
  if (backend === "cuda") return (await import("./engines/cuda.ts")).cudaEngine(setting, precision);
  if (backend === "webgpu") return (await import("./engines/webgpu.ts")).webGpuEngine(setting, precision);
  return (await import("./engines/cpu.ts")).cpuEngine(setting, precision);
}

export const convolutional = (model: () => Layer): Network => ({
  optimizer: "SGD with momentum",
  unit: "image/s",
  precisions,
  implementations: ["cudnn", "wgsl", "blas", "js"],
  sweep: [4, 8, 16, 32, 64, 128],
  // Keeps every tensor under 2^31 elements, which is cuDNN's limit.
  largestBatch: 512,
  usualBatch: ({ device }) => ({ gpu: 32, cpu: 8, software: 1 })[device.adapter.kind],
  burnsIn: false,
  derive: (batch, precision) => deriveProgram({ model: model(), batch, precision }),
  deriveMiniature: (precision) => deriveProgram({ model: miniature(), batch: 3, precision, rate: 0.05 }),
  openEngine,
});

/** Without BF16 a card is slower and attention's scores are stored, so a smaller batch keeps a step to seconds. */
function usualSequences({ device, hardware, request }: Setting): number {
  if (device.adapter.kind !== "gpu")
    throw new UnsupportedError("a step takes minutes in software; --batch 1 runs it anyway");
  // A card of unknown design may be a laptop's.
  if (!hardware) return 2;
  return { bf16: 32, fp16: 8 }[request.variant] ?? 4;
}

export const transformer = (model: Transformer): Network => ({
  optimizer: "AdamW with clipping",
  unit: "token/s",
  precisions: ["bf16", "fp16", "fp32"],
  implementations: ["cublas", "ptx", "wgsl"],
  sweep: [1, 2, 4, 8, 16, 32, 64],
  // Keeps every tensor under 2^31 quads.
  largestBatch: 128,
  usualBatch: usualSequences,
  burnsIn: true,
  derive: (batch, precision) => deriveTransformer(model, batch, precision),
  deriveMiniature: (precision) => deriveTransformer(miniatureGpt, 1, precision),
  openEngine: async (setting, precision) =>
    setting.device.adapter.backend === "cuda"
      ? (await import("./engines/cuda.ts")).cudaTransformerEngine(setting, precision)
      : openEngine(setting, precision),
});
