// Attention in BF16 by flash-attention.cu.
import type { CudaDevice } from "@burnwatch/kernels/backends/cuda/device.ts";
import { elementsOf, headSize, type Operation, type Tensor } from "../../graph/operations.ts";
import { launching } from "../../kernels/define.ts";
import { summingRows } from "../../kernels/transformer.ts";
import type { Task } from "../../tasks.ts";
import { cudaKernel } from "./kernel.ts";

/** Undefined for an operation that is not attention. */
export function flashAttention(device: CudaDevice, operation: Operation): Task[] | undefined {
  if (operation.kind !== "attention" && operation.kind !== "attentionBack") return undefined;
  const { y, logSums } = operation.kind === "attention" ? operation.writes : operation.reads;
  const shape = { length: logSums.columns, heads: y.columns / headSize, planes: logSums.rows };

  function task(name: string, reads: Record<string, Tensor>, writes: Record<string, Tensor>): Task {
    const signature = { reads: Object.keys(reads), writes: Object.keys(writes), params: Object.keys(shape) };
    const kernel = cudaKernel(device, "flash-attention", name, signature);
    // Each token of each head has two threads.
    return launching(kernel, (2 * elementsOf(logSums)) / kernel.threads, { ...reads, ...writes }, shape);
  }

  const { qkv } = operation.reads;
  if (operation.kind === "attention") return [task("attend", { qkv }, { y, logSums })];
  const [{ dy }, { dQkv, sums }, means] = [operation.reads, operation.writes, { ...logSums }];
  const partials = { ...sums, rows: dQkv.rows / 16 };
  return [
    task("attend_back_queries", { qkv, y, dy, logSums }, { dQkv, partials, means }),
    task("attend_back_keys", { qkv, dy, logSums, means }, { dQkv, partials }),
    ...summingRows(partials, sums),
  ];
}
