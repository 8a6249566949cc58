// The CPU runs the cards' own kernels, and each convolution as a matrix product over the patches of a few images.
import { UnsupportedError } from "@burnwatch/kernels";
import { type CpuDevice, restOf } from "@burnwatch/kernels/backends/cpu/device.ts";
import { type CpuGemm, cpuGemmOn } from "@burnwatch/kernels/backends/cpu/product.ts";
import { defineKernel } from "@burnwatch/kernels/device/kernel.ts";
import { formats } from "@burnwatch/kernels/tiles/formats.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { patchOf, type Window } from "../graph/operations.ts";
import type { Precision } from "../graph/program.ts";
import type { Engine } from "../tasks.ts";
import { type Convolution, cardEngine, type Method, type Operands } from "./card.ts";

const params = [
  "quads",
  "height",
  "width",
  "outHeight",
  "outWidth",
  "kernelHeight",
  "kernelWidth",
  "stride",
  "paddingDown",
  "paddingAlong",
] as const;
const unfold = defineKernel({ name: "unfold", threads: 1, reads: { x: "vec4f" }, writes: { matrix: "vec4f" }, params });
const fold = defineKernel({ name: "fold", threads: 1, reads: { matrix: "vec4f" }, writes: { x: "vec4f" }, params });

/** Patches that stay in the caches, yet make a product worth sharing among the cores. */
const patchesBytes = 2 ** 24;

/** The patches of a 1 x 1 convolution are its input. */
const isPlain = ({ kernel, stride }: Window) => kernel[0] * kernel[1] * stride === 1;
const imagePatchesBytes = (window: Window) => 4 * window.output.height * window.output.width * patchOf(window);
const imagesAtOnce = (window: Window) =>
  isPlain(window) ? window.batch : Math.min(window.batch, Math.ceil(patchesBytes / imagePatchesBytes(window)));

function byPatches({ pass, window }: Convolution, { multiply }: CpuGemm): Method {
  const { batch, input, output, kernel, stride, padding } = window;
  const [patch, filters, step] = [patchOf(window), output.channels, imagesAtOnce(window)];
  const geometry = {
    ...{
      quads: input.channels / 4,
      height: input.height,
      width: input.width,
      outHeight: output.height,
      outWidth: output.width,
    },
    ...{ kernelHeight: kernel[0], kernelWidth: kernel[1], stride, paddingDown: padding[0], paddingAlong: padding[1] },
  };

  async function prepare({ compile }: Parameters<Method["prepare"]>[0]) {
    const [launchUnfold, launchFold] = [await compile(unfold), await compile(fold)];
    function convolveImages({ w, scratch, ...all }: Operands, first: number, images: number): void {
      const x = restOf(all.x, 4 * first * input.height * input.width * input.channels);
      const y = restOf(all.y, 4 * first * output.height * output.width * filters);
      const [matrix, pixels] = [isPlain(window) ? x : scratch, images * output.height * output.width];
      if (matrix !== x && pass !== "x") launchUnfold(images * output.height, { x, matrix, ...geometry });
      const products = {
        y: { m: pixels, k: patch, n: filters, a: matrix, b: w, c: y, aAlongK: true, bAlongK: true },
        x: { m: pixels, k: filters, n: patch, a: y, b: w, c: matrix, aAlongK: true, bAlongK: false },
        w: {
          m: filters,
          k: pixels,
          n: patch,
          a: y,
          b: matrix,
          c: w,
          aAlongK: false,
          bAlongK: false,
          accumulates: first > 0,
        },
      };
      multiply(products[pass]);
      if (matrix !== x && pass === "x") launchFold(images * input.height, { x, matrix, ...geometry });
    }
    const on = (operands: Operands) => () => {
      for (let first = 0; first < batch; first += step) convolveImages(operands, first, Math.min(step, batch - first));
    };
    return { usesScratch: !isPlain(window), on };
  }
  return { name: "patches", prepare };
}

export async function cpuEngine(setting: Setting, precision: Precision): Promise<Engine> {
  if (precision !== "fp32") throw new UnsupportedError("the CPU trains in fp32 only");
  const gemm = await cpuGemmOn(setting.device as CpuDevice, setting.implementation, formats.f32);
  return cardEngine(setting, precision, {
    version: gemm.version,
    libraries: [],
    // Moving Winograd's planes costs a CPU more than the products that they save.
    isDirect: true,
    scratchBytes: ({ window }) => (isPlain(window) ? 16 : imagesAtOnce(window) * imagePatchesBytes(window)),
    methods: (convolution) => [byPatches(convolution, gemm)],
    time(run) {
      run();
      return setting.submit();
    },
  });
}
