import type { Arena } from "../../device/arena.ts";
import { blocksFor, type Device } from "../../device/device.ts";
import type { DeviceBuffer } from "../../device/kernel.ts";
import { fillOperand } from "./fill.ts";
import type { Inputs } from "./inputs.ts";
import type { GemmKernel } from "./kernels/gemm-kernel.ts";
import { accumulatorFormat, type Precision } from "./precisions.ts";

/** Allocates A, B and C in the layout that `kernel` wants, with the functions that fill the inputs on the card. */
export async function allocateMatrices(device: Device, arena: Arena, precision: Precision, kernel: GemmKernel) {
  const { input } = precision;
  const { m, k, n } = kernel.padded;
  const launch = await device.compile(fillOperand);

  function fill(matrix: DeviceBuffer, inputs: Inputs, isB: boolean): void {
    const { run, swizzled } = kernel.layout[isB ? "b" : "a"];
    const layout = { rows: isB ? n : m, depths: k, run, swizzled: swizzled ? 1 : 0 };
    launch(blocksFor(matrix.bytes / 32, fillOperand), { matrix, ...inputs, ...input, ...layout, isB: Number(isB) });
  }

  return {
    a: await arena.allocate((m * k * input.bits) / 8),
    b: await arena.allocate((k * n * input.bits) / 8),
    c: await arena.allocate((m * n * accumulatorFormat(precision).bits) / 8),
    fillA: (matrix: DeviceBuffer, inputs: Inputs) => fill(matrix, inputs, false),
    fillB: (matrix: DeviceBuffer, inputs: Inputs) => fill(matrix, inputs, true),
  };
}
