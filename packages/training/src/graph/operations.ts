// What a training step is made of. A backend supplies these, and reference/ says what each one means.
import type { Size, Sliding } from "./layers.ts";

export type FloatType = "f32" | "f16" | "bf16";

/** A row-major matrix. Activations have a row for each pixel or token, and weights one for each filter. */
export interface Tensor {
  readonly rows: number;
  /** A multiple of 4, since kernels move quads. */
  readonly columns: number;
  readonly type: FloatType | "u8";
}

const bytesPerElement = { f32: 4, f16: 2, bf16: 2, u8: 1 };
export const elementsOf = ({ rows, columns }: Tensor) => rows * columns;
export const bytesOf = (tensor: Tensor) => elementsOf(tensor) * bytesPerElement[tensor.type];

export interface Window extends Sliding {
  batch: number;
  input: Size;
  output: Size;
}

/** Each of a convolution's passes makes one of `x`, `w` and `y`, or its gradient, from the other two. */
export type Pass = "x" | "w" | "y";

/** `name` says where in the model it is. */
type Of<Kind, Reads, Writes, Settings = unknown> = {
  kind: Kind;
  name?: string;
  reads: Reads;
  writes: Writes;
} & Settings;
type Tensors<Needed extends string, Optional extends string = never> = Record<Needed, Tensor> &
  Partial<Record<Optional, Tensor>>;

export type Operation =
  /** `w` is [filter][kernel row][kernel column][channel]. `a` and `b` are the passes' inputs, in the order x, w, y. */
  | Of<"convolve", Tensors<"a" | "b">, Tensors<"result">, { pass: Pass; window: Window }>
  /** The rows of `affine` are gamma and beta; of `running`, variance and mean; of `moments`, mean, 1 / deviation, scale and shift. */
  | Of<
      "normalize",
      Tensors<"x" | "affine", "plus">,
      Tensors<"y" | "moments" | "running">,
      { relu: boolean; epsilon: number }
    >
  /** Makes a rectified `y` again, which is cheaper than keeping it from the forward pass. */
  | Of<"renormalize", Tensors<"x" | "moments">, Tensors<"y">>
  /** `masked` gets dy + dy2 as the ReLU lets it through. `y` is given only where x does not tell that. */
  | Of<
      "normalizeBack",
      Tensors<"x" | "moments" | "dy", "dy2" | "y">,
      Tensors<"dx" | "gradient", "masked">,
      { relu: boolean }
    >
  | Of<"bias", Tensors<"x" | "bias">, Tensors<"y">, { relu: boolean }>
  | Of<"biasBack", Tensors<"y" | "dy">, Tensors<"dx" | "gradient">, { relu: boolean }>
  /** `winners` has the place in each window of its first largest value. */
  | Of<"maxPool", Tensors<"x">, Tensors<"y" | "winners">, { window: Window }>
  | Of<"maxPoolBack", Tensors<"dy" | "winners">, Tensors<"dx">, { window: Window }>
  | Of<"averagePool", Tensors<"x">, Tensors<"y">, { window: Window }>
  | Of<"averagePoolBack", Tensors<"dy">, Tensors<"dx">, { window: Window }>
  | Of<"copyColumns", Tensors<"x">, Tensors<"y">, { from: number; to: number; columns: number }>
  | Of<"add", Tensors<"a" | "b", "c" | "d">, Tensors<"y">>
  /** Keeps the values whose `noise` is positive. It is its own backward pass. */
  | Of<"dropout", Tensors<"x" | "noise">, Tensors<"y">>
  /** An image's class is `draws`, from -1 to 1, spread over the classes. `dx` is the mean loss's, times `lossScale`. */
  | Of<"crossEntropy", Tensors<"x" | "draws">, Tensors<"losses" | "dx">, { lossScale: number }>
  /** One step of SGD with momentum. `copy` gets the new weights in 16 bits. */
  | Of<"update", Tensors<"gradient">, Tensors<"weights" | "velocity", "copy">, Optimizer>
  | TransformerOperation;

/** The residual stream and its gradient are in FP32, as under PyTorch's autocast. */
export type TransformerOperation =
  /** Turns noise into whole numbers below `words`. A row's input is its own token, and its label the next. */
  | Of<"tokenize", Tensors<"draws">, Tensors<"tokens">, { words: number }>
  | Of<"embed", Tensors<"tokens" | "words" | "positions">, Tensors<"x">>
  /** `tied` is the gradient that the words already have as the output layer's weights. */
  | Of<"embedBack", Tensors<"tokens" | "dx" | "tied">, Tensors<"gradient">>
  /** Normalizes `sum` = x + branch + bias. `affine` is gamma and beta. A row of `moments` begins with mean and 1 / deviation. */
  | Of<"layerNorm", Tensors<"x" | "affine", "branch" | "bias">, Tensors<"sum" | "y" | "moments">, { epsilon: number }>
  /** `above` is the gradient that `sum` has from later layers. `dBranch` is `dx` in the activations' type. */
  | Of<
      "layerNormBack",
      Tensors<"sum" | "moments" | "affine" | "dy", "above">,
      Tensors<"dx" | "dBranch" | "gradient", "biasGradient">
    >
  /**
   * A pass of y = x w' + bias. `activated` gets GELU of the result. With `before`, the result is scaled by GELU's
   * slope there, and `sums` gets the sum of its rows.
   */
  | Of<"linear", Tensors<"a" | "b", "bias" | "before">, Tensors<"result", "activated" | "sums">, { pass: Pass }>
  /** Adds up the rows of `x`, taken as a matrix whose rows are as long as all of `sums`. */
  | Of<"sumRows", Tensors<"x">, Tensors<"sums">>
  /** Causal. `logSums` has a row for each head of each sequence, with the base-2 logarithms of the softmax's divisors. */
  | Of<"attention", Tensors<"qkv">, Tensors<"y" | "logSums">>
  /** `sums` gets the sum of the rows of `dQkv`. */
  | Of<"attentionBack", Tensors<"qkv" | "y" | "logSums" | "dy">, Tensors<"dQkv" | "sums">>
  /** Cross-entropy. `dx` is the mean loss's, times `lossScale`. */
  | Of<"tokenLoss", Tensors<"x" | "tokens">, Tensors<"losses" | "dx">, { lossScale: number }>
  /** Cuts the gradient's quads into a span for each column of `squares`, and writes their sums of squares to one row. */
  | Of<"sumSquares", Tensors<"gradient">, Tensors<"squares">, { row: number }>
  /** Counts the step. `factors` are what scales and clips gradients, Adam's two corrections, and the gradients' norm. */
  | Of<"clip", Tensors<"squares">, Tensors<"steps" | "factors">, Betas & { mostNorm: number; lossScale: number }>
  | Of<
      "adamW",
      Tensors<"gradient" | "factors">,
      Tensors<"weights" | "mean" | "square", "copy">,
      Betas & { rate: number; epsilon: number; decay: number }
    >;

interface Betas {
  beta1: number;
  beta2: number;
}

export const headSize = 64;

export interface Optimizer {
  rate: number;
  momentum: number;
  lossScale: number;
}

export type OperationOf<Kind> = Extract<Operation, { kind: Kind }>;

/** How much of a batch's statistics goes into the running ones. */
export const runningShare = 0.1;

export const listed = (tensors: Record<string, Tensor | undefined>) =>
  Object.values(tensors).filter((tensor) => tensor !== undefined);

/** A convolution's operands by their part in the forward pass. */
export function operandsOf({ pass, reads: { a, b }, writes: { result } }: OperationOf<"convolve" | "linear">) {
  if (pass === "y") return { x: a, w: b, y: result };
  return pass === "x" ? { x: result, w: a, y: b } : { x: a, w: result, y: b };
}

/** The products that make one element of `y`. */
export const patchOf = ({ kernel, input }: Window) => kernel[0] * kernel[1] * input.channels;
export const pixelsOf = ({ batch }: Window, { height, width }: Size) => batch * height * width;

/** The 1 x 1 convolution that multiplies `rows` rows by a matrix. */
export function plainWindow(rows: number, inputs: number, outputs: number): Window {
  const [input, output] = [inputs, outputs].map((channels) => ({ height: 1, width: 1, channels })) as [Size, Size];
  return { kernel: [1, 1], stride: 1, padding: [0, 0], batch: rows, input, output };
}

/** A linear layer's product alone, into `result`. */
export function asConvolution(linear: OperationOf<"linear">, result = linear.writes.result): OperationOf<"convolve"> {
  const { x, y } = operandsOf(linear);
  const { pass, reads } = linear;
  const window = plainWindow(x.rows, x.columns, y.columns);
  return { kind: "convolve", pass, window, reads: { a: reads.a, b: reads.b }, writes: { result } };
}

/** Of the products that the model asks for: attention's are causal, and none that is made again counts. */
export function flopsOf(operation: Operation): number {
  if (operation.kind === "linear") return flopsOf(asConvolution(operation));
  if (operation.kind === "attention") return 2 * elementsOf(operation.writes.y) * operation.writes.logSums.columns;
  if (operation.kind === "attentionBack") return 4 * elementsOf(operation.reads.y) * operation.reads.logSums.columns;
  if (operation.kind !== "convolve") return 0;
  const { window } = operation;
  return 2 * pixelsOf(window, window.output) * window.output.channels * patchOf(window);
}

/** Seeded first values: `level` in the first `levelRows` rows, plus noise that is uniform within `spread`. */
export interface Fill {
  tensor: Tensor;
  /** Fills with the same seed and stream agree. */
  stream: number;
  spread: number;
  level: number;
  levelRows?: number;
  /** Every fourth column is 0. */
  padded: boolean;
}
