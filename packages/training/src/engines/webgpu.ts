import { UnsupportedError } from "@burnwatch/kernels";
import type { WebGpuDevice } from "@burnwatch/kernels/backends/webgpu/device.ts";
import { instructionFor } from "@burnwatch/kernels/tiles/matrices.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import type { Precision } from "../graph/program.ts";
import { bodiesOn, implicitMethods } from "../methods/implicit/index.ts";
import type { Engine } from "../tasks.ts";
import { cardEngine } from "./card.ts";

/** For the partial results of split sums. */
const scratchBytes = 2 ** 26;

export function webGpuEngine(setting: Setting, precision: Precision): Engine {
  const device = setting.device as WebGpuDevice;
  if (precision === "tf32" || precision === "bf16") throw new UnsupportedError(`WebGPU has no ${precision}`);
  if (precision === "fp16" && !device.gpu.features.has("shader-f16"))
    throw new UnsupportedError("the WebGPU driver has no FP16");
  const timeRuns = (run: () => void, count: number) => {
    for (let done = 0; done < count; done++) run();
    return setting.submit();
  };
  return cardEngine(setting, precision, {
    libraries: [],
    scratchBytes: () => scratchBytes,
    methods: implicitMethods(bodiesFor(device, precision), precision === "fp16" ? "f16" : "f32"),
    async time(run) {
      const first = await timeRuns(run, 1);
      return first > 0.01 ? first : (await timeRuns(run, 3)) / 3;
    },
  });
}

function bodiesFor(device: WebGpuDevice, precision: Precision) {
  const bodies = bodiesOn(precision === "fp16" ? instructionFor(device, { name: precision }) : undefined);
  // An emulated adapter compiles large tiles slowly and gains nothing from them.
  return device.adapter.kind === "software" ? bodies.slice(-1) : bodies;
}
