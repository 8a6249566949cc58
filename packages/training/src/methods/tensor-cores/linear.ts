// A linear layer's products in BF16, by kernels that need only the driver.
import type { CudaDevice } from "@burnwatch/kernels/backends/cuda/device.ts";
import { hasCuda } from "@burnwatch/kernels/backends/cuda/modules.ts";
import { inTiles } from "@burnwatch/kernels/backends/cuda/tensor-map.ts";
import { geometry } from "@burnwatch/kernels/generated/geometry.ts";
import type { Shape } from "@burnwatch/kernels/tiles/shape.ts";
import type { Convolution, Method } from "../../engines/card.ts";
import { listed, type OperationOf, operandsOf, type Tensor } from "../../graph/operations.ts";
import { blocksOver, launching, quadsOf } from "../../kernels/define.ts";
import { summingRows } from "../../kernels/transformer.ts";
import type { Task } from "../../tasks.ts";
import { addSplits, roles } from "../implicit/index.ts";
import { cudaKernel } from "./kernel.ts";

const { CLUSTER_TILE, FEWEST_STEPS } = geometry["linear-wgmma"];

function productOf(operation: OperationOf<"linear" | "convolve">) {
  const [operands, role] = [operandsOf(operation), roles[operation.pass]];
  const [a, b, c] = [operands[role.a], operands[role.b], operands[role.c]];
  return { a, b, shape: { m: c.rows, n: c.columns, k: operation.pass === "w" ? a.rows : a.columns } };
}

export function linearByMma(device: CudaDevice, convolution: Convolution): Method {
  const { shape } = productOf(convolution);
  const { a, b, c } = roles[convolution.pass];
  const signature = { reads: ["a", "b"], writes: ["c"], params: ["m", "n", "k"] } as const;
  const kernel = cudaKernel(device, "linear-mma", `linear_mma_${convolution.pass}`, signature);
  return {
    name: "mma",
    async prepare({ compile }) {
      const launch = await compile(kernel);
      const blocks = (shape.m / 128) * (shape.n / 128);
      return {
        usesScratch: false,
        on: (given) => () => launch(blocks, { a: given[a], b: given[b], c: given[c], ...shape }),
      };
    },
  };
}

/** Storing a tile's partial sums and adding them up takes about as long as this many steps. */
const splitCost = 14;

/** A weight gradient has few tiles and long sums. Cuts those into the number of parts that keeps the clusters busiest. */
function splitsOf({ k }: Shape, tiles: number, clusters: number): number {
  const time = (splits: number) =>
    Math.ceil((tiles * splits) / clusters) * (k / 64 / splits + (splits > 1 ? splitCost : 0));
  return Array.from({ length: 16 }, (_, index) => index + 1).reduce((best, each) =>
    time(each) < time(best) ? each : best,
  );
}

/** The compilers of CUDA 12.0 to 12.4 take minutes or more over these long chains of products. 12.6 takes seconds. */
export const hasLinearByWgmma = ({ architecture, adapter }: CudaDevice) =>
  architecture === 90 && hasCuda(adapter, "12.6");

/** With its bias and GELU. */
export function linearByWgmma(device: CudaDevice, operation: OperationOf<"linear">): Task[] {
  const { pass, reads, writes } = operation;
  const { a, b, shape } = productOf(operation);
  const { m, n, k } = shape;
  const [tiles, clusters] = [
    Math.ceil(m / CLUSTER_TILE) * Math.ceil(n / CLUSTER_TILE),
    (device.adapter.hardware?.sms ?? 2) >> 1,
  ];
  const splits = pass === "w" ? splitsOf(shape, tiles, clusters) : 1;
  const result: Tensor = splits > 1 ? { rows: splits * m, columns: n, type: "f32" } : writes.result;
  const second = writes.sums ? { ...writes.sums, rows: m / 16 } : writes.activated;
  const epilogue = splits > 1 ? "_partial" : second ? "_gelu" : reads.bias ? "_bias" : "";
  const kernel = cudaKernel(device, "linear-wgmma", `linear_wgmma_${pass}${epilogue}`, {
    reads: ["a", "b", "given"],
    writes: ["result", "second"],
    params: ["m", "n", "steps", "splits"],
  });

  const multiplying: Task = {
    reads: listed(reads),
    writes: listed({ result, second }),
    async bind({ compile, bufferOf }) {
      const launch = await compile(kernel);
      const tiled = (matrix: Tensor) => inTiles(device, bufferOf(matrix), matrix.rows, matrix.columns);
      const args = {
        ...{ a: tiled(a), b: tiled(b), given: bufferOf(reads.bias ?? reads.before ?? a) },
        ...{ result: bufferOf(result), second: bufferOf(second ?? result) },
        ...{ m, n, steps: Math.max(FEWEST_STEPS, Math.ceil(k / 64 / splits)), splits },
      };
      return { run: () => launch(2 * Math.min(clusters, tiles * splits), args) };
    },
  };
  if (writes.sums && second) return [multiplying, ...summingRows(second, writes.sums)];
  if (splits === 1) return [multiplying];
  const [c, count] = [writes.result, quadsOf(writes.result)];
  return [multiplying, launching(addSplits(c), blocksOver(count), { partials: result, c }, { count, splits })];
}
