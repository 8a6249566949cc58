import { UnsupportedError } from "@burnwatch/kernels";
import { cublasOn, workspaceBytes } from "@burnwatch/kernels/backends/cuda/cublas.ts";
import { cudnnOn } from "@burnwatch/kernels/backends/cuda/cudnn.ts";
import { type CudaDevice, partOf } from "@burnwatch/kernels/backends/cuda/device.ts";
import { recordGraph } from "@burnwatch/kernels/backends/cuda/graph.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import type { Operation } from "../graph/operations.ts";
import type { Precision } from "../graph/program.ts";
import { cublasMethods, isPlainProduct } from "../methods/cublas.ts";
import { cudnnMethods } from "../methods/cudnn.ts";
import { cudaBodies, implicitMethods } from "../methods/implicit/index.ts";
import { flashAttention } from "../methods/tensor-cores/flash-attention.ts";
import { hasLinearByWgmma, linearByMma, linearByWgmma } from "../methods/tensor-cores/linear.ts";
import type { Engine } from "../tasks.ts";
import { type Convolution, type Convolver, cardEngine } from "./card.ts";

const timedRuns = 3;
/** Too long to be worth timing again, and too long to be mostly the loading of a kernel. */
const longRunSeconds = 0.1;

/** With the channels last, cuDNN is slow in FP32, and in TF32 on the image's few channels. */
const suitsOwnKernels = ({ window }: Convolution, precision: Precision) =>
  precision === "fp32" || (precision === "tf32" && window.input.channels === 4);

function cardFor({ device }: Setting, precision: Precision): CudaDevice {
  if ((precision === "tf32" || precision === "bf16") && (device as CudaDevice).architecture < 80)
    throw new UnsupportedError(`the card has no ${precision} hardware`);
  return device as CudaDevice;
}

function inGraphs({ arena, submit }: Setting, device: CudaDevice): Pick<Convolver, "partOf" | "time" | "record"> {
  return {
    partOf,

    // Many convolutions take less time than the host needs to launch them, so they too are timed as a graph.
    async time(run) {
      run();
      const first = await submit();
      if (first > longRunSeconds) return first;
      const graph = recordGraph(
        device,
        Array.from({ length: timedRuns }, (_, index) => ({ run, after: index ? [index - 1] : [] })),
      );
      try {
        graph.launch();
        const warming = submit();
        graph.launch();
        const [, seconds] = await Promise.all([warming, submit()]);
        return seconds / timedRuns;
      } finally {
        graph.free();
      }
    },

    record(parts) {
      const graph = recordGraph(device, parts);
      arena.onFree(graph.free);
      return graph.launch;
    },
  };
}

export function cudaEngine(setting: Setting, precision: Precision): Engine {
  const { arena } = setting;
  const device = cardFor(setting, precision);
  const [cudnn, cublas] = [cudnnOn(device), cublasOn(device)];
  const descriptors = cudnn.descriptors((release) => arena.onFree(release));
  const ownMethods = implicitMethods(cudaBodies, "f32");

  return cardEngine(setting, precision, {
    version: cudnn.version,
    libraries: [cudnn.version, cublas.version],
    ...inGraphs(setting, device),

    scratchBytes: (convolution) => (isPlainProduct(convolution) ? 1 : 1.5) * workspaceBytes,

    methods: (convolution, scratchBytes) => [
      ...(isPlainProduct(convolution) ? cublasMethods(cublas, arena, precision, convolution) : []),
      ...(suitsOwnKernels(convolution, precision) ? ownMethods(convolution, scratchBytes) : []),
      ...(convolution.planes ? [] : cudnnMethods(cudnn, descriptors, precision, convolution, scratchBytes)),
    ],
  });
}

/** Needs no cuDNN, and takes cuBLAS only for that implementation. Nothing is timed, so that like cards give like bits. */
export function cudaTransformerEngine(setting: Setting, precision: Precision): Engine {
  const device = cardFor(setting, precision);
  const cublas = setting.implementation === "cublas" ? cublasOn(device) : undefined;
  if (!cublas && precision === "fp16") throw new UnsupportedError("it needs cuBLAS in fp16");
  const onCores = implicitMethods(cudaBodies, "f32");

  function methods(convolution: Convolution, scratchBytes: number) {
    if (cublas) return cublasMethods(cublas, setting.arena, precision, convolution);
    return precision === "bf16" ? [linearByMma(device, convolution)] : onCores(convolution, scratchBytes);
  }

  function fused(operation: Operation) {
    if (precision !== "bf16") return undefined;
    if (operation.kind !== "linear") return flashAttention(device, operation);
    // A weight gradient has so few tiles that ours must split its sums, which costs more than cuBLAS's way.
    const isOwn = hasLinearByWgmma(device) && !(cublas && operation.pass === "w");
    return isOwn ? linearByWgmma(device, operation) : undefined;
  }

  return cardEngine(setting, precision, {
    ...inGraphs(setting, device),
    version: cublas?.version,
    libraries: [],
    scratchBytes: () => workspaceBytes,
    methods: (convolution, scratchBytes) => methods(convolution, scratchBytes).slice(0, 1),
    fused,
  });
}
