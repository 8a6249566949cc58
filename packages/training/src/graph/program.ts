import { roundUp } from "@burnwatch/kernels/device/device.ts";
import { inOrder, type Layer } from "./layers.ts";
import type { FloatType, Tensor } from "./operations.ts";
import { type Backward, passes } from "./passes.ts";
import { type Program, Tape } from "./tape.ts";

export const precisions = ["fp32", "tf32", "fp16", "bf16"] as const;
export type Precision = (typeof precisions)[number];

/** How activations and their gradients are stored. */
export const typeIn: Record<Precision, FloatType> = { fp32: "f32", tf32: "f32", fp16: "f16", bf16: "bf16" };

export interface Recipe {
  model: Layer;
  batch: number;
  precision: Precision;
  /** The learning rate. */
  rate?: number;
}

/** Lifts small gradients clear of FP16's lower limit. It is fixed, since a skipped step would flatter the rate. */
const halfLossScale = 128;

const lossScaleOf = (precision: Precision) => (precision === "fp16" ? halfLossScale : 1);

/** Derives one step from a model: the forward pass, the loss, and the backward pass with each layer's update. */
export function deriveProgram({ model, batch, precision, rate = 0.001 }: Recipe): Program {
  const lossScale = lossScaleOf(precision);
  const tape = new Tape(batch, typeIn[precision], { rate, momentum: 0.9, lossScale });

  const nodes = new Map<Layer, { y: Tensor; gradients: Tensor[]; backward: Backward }>();
  const nodeOf = (layer: Layer) => nodes.get(layer) as NonNullable<ReturnType<typeof nodes.get>>;
  for (const layer of inOrder(model)) {
    const { height, width, channels } = layer.size;
    const y: Tensor = { rows: batch * height * width, columns: channels, type: tape.type };
    const pass = passes[layer.kind] as (tape: Tape, layer: Layer, ...tensors: Tensor[]) => Backward;
    nodes.set(layer, {
      y,
      gradients: [],
      backward: pass(tape, layer, y, ...layer.inputs.map((each) => nodeOf(each).y)),
    });
  }

  const { y: scores, gradients: seed } = nodeOf(model);
  const perImage = (): Tensor => ({ rows: 1, columns: roundUp(batch, 4), type: "f32" });
  const [draws, losses, dx] = [tape.drawn(perImage()), perImage(), { ...scores }];
  tape.add({ kind: "crossEntropy", lossScale, reads: { x: scores, draws }, writes: { losses, dx } });
  seed.push(dx);

  for (const [layer, { gradients, backward }] of [...nodes].reverse()) {
    const given = backward(gradients);
    for (const [index, input] of layer.inputs.entries()) {
      if (given[index]) nodeOf(input).gradients.push(given[index]);
    }
  }
  return tape.program(batch, losses);
}
