// What the backends share: our own kernels for all but convolutions, and the fastest method for each of those.
import { UnsupportedError } from "@burnwatch/kernels";
import type { DeviceBuffer } from "@burnwatch/kernels/device/kernel.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { type Operation, type OperationOf, operandsOf, type Tensor } from "../graph/operations.ts";
import type { Precision } from "../graph/program.ts";
import { adamOperations } from "../kernels/adam.ts";
import { biases } from "../kernels/biases.ts";
import type { Lowerings } from "../kernels/define.ts";
import { elementOperations } from "../kernels/elements.ts";
import { normalization } from "../kernels/normalization.ts";
import { pooling } from "../kernels/pooling.ts";
import { transformerOperations } from "../kernels/transformer.ts";
import { unfusedAttention } from "../methods/unfused-attention.ts";
import { suitsWinograd, winogradTasks } from "../methods/winograd.ts";
import type { Bindings, Engine, Task } from "../tasks.ts";

/** With `planes`, that many 1 x 1 convolutions, whose operands lie one after another. */
export type Convolution = OperationOf<"convolve"> & { planes?: number };

export type Operands = Record<"x" | "w" | "y" | "scratch", DeviceBuffer>;

/** One way to do a convolution's pass. It must give the same bits each time. */
export interface Method {
  name: string;
  /** Throws `UnsupportedError` if it cannot, or would need more scratch memory than there is. */
  prepare(bindings: Bindings): Promise<{ usesScratch: boolean; on(operands: Operands): () => void }>;
}

export interface Convolver extends Omit<Engine, "lower" | "choices"> {
  /** The versions that the choice of a method depends on. */
  libraries: string[];
  /** Never takes a convolution by Winograd's method. */
  isDirect?: boolean;
  /** Follows the convolution alone, so that the speed does not depend on free memory. */
  scratchBytes(convolution: Convolution): number;
  /** The likeliest first. */
  methods(convolution: Convolution, scratchBytes: number): Method[];
  /** Takes the place of the usual tasks, for the operations that it gives any for. */
  fused?(operation: Operation): Task[] | undefined;
  /** Seconds for one run. */
  time(run: () => void): Promise<number>;
}

/** Equal for convolutions that are the same work. */
export const identityOf = ({ pass, window, planes }: Convolution) => JSON.stringify([pass, window, planes]);

export function cardEngine(setting: Setting, precision: Precision, convolver: Convolver): Engine {
  const { device, autotuner } = setting;
  const { model, driver } = device.adapter;
  const chosen = new Map<string, Awaited<ReturnType<Method["prepare"]>> & { name: string }>();

  async function fastest(convolution: Convolution, scratchBytes: number, bindings: Bindings, operands: Operands) {
    const candidates = convolver.methods(convolution, scratchBytes);
    if (candidates.length === 0)
      throw new UnsupportedError("there is no repeatable method for one of its convolutions");
    const winner = await autotuner.tune({
      key: [model, driver, precision, convolver.libraries, identityOf(convolution), scratchBytes],
      candidates,
      measure: async (method) => convolver.time((await method.prepare(bindings)).on(operands)),
    });
    return { ...(await winner.prepare(bindings)), name: winner.name };
  }

  function convolve(convolution: Convolution): Task[] {
    const { x, w, y } = operandsOf(convolution);
    const scratchBytes = convolver.scratchBytes(convolution);
    const scratch: Tensor = { rows: 1, columns: scratchBytes, type: "u8" };
    async function bind(bindings: Bindings) {
      const { bufferOf } = bindings;
      const operands = { x: bufferOf(x), w: bufferOf(w), y: bufferOf(y), scratch: bufferOf(scratch) };
      const identity = identityOf(convolution);
      const method = chosen.get(identity) ?? (await fastest(convolution, scratchBytes, bindings, operands));
      chosen.set(identity, method);
      return { run: method.on(operands), spare: method.usesScratch ? undefined : scratch };
    }
    return [{ reads: Object.values(convolution.reads), writes: [convolution.writes.result, scratch], bind }];
  }

  const lowerings: Lowerings<Operation["kind"]> = {
    convolve: (whole) =>
      precision === "fp32" && !convolver.isDirect && suitsWinograd(whole)
        ? winogradTasks(whole, convolve)
        : convolve(whole),
    ...normalization,
    ...biases,
    ...pooling,
    ...elementOperations,
    ...transformerOperations(convolve),
    ...unfusedAttention(convolve),
    ...adamOperations,
  };
  const lower = (operation: Operation) =>
    convolver.fused?.(operation) ?? (lowerings[operation.kind] as Engine["lower"])(operation);
  const { version, partOf, record } = convolver;
  return { version, partOf, record, lower, choices: () => [...chosen.values()].map(({ name }) => name) };
}
