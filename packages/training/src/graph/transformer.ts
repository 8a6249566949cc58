// A step of GPT-2: the forward pass, the loss, the backward pass, and AdamW on the clipped gradients.
import { headSize, type Tensor } from "./operations.ts";
import { type Precision, typeIn } from "./program.ts";
import { type Program, Recorder } from "./tape.ts";

export interface Transformer {
  layers: number;
  /** A multiple of 128, and at most 768. */
  width: number;
  /** Tokens in a sequence: a multiple of 128, and at most 1,024. */
  length: number;
  words: number;
  /** The standard deviation of the first weights. */
  deviation: number;
  /** The learning rate. */
  rate: number;
}

export const gpt2: Transformer = { layers: 12, width: 768, length: 1024, words: 50257, deviation: 0.02, rate: 6e-4 };

/** Has every operation, and is small enough to check in full. Its large weights and steps make every term count. */
export const miniatureGpt: Transformer = { layers: 1, width: 128, length: 256, words: 100, deviation: 0.1, rate: 0.01 };

/** As usual, the vocabulary is padded to whole tiles, with words that no text has. */
export const paddedWords = ({ words }: Transformer) => Math.ceil(words / 128) * 128;

const betas = { beta1: 0.9, beta2: 0.95 };
const [matrixDecay, adamEpsilon, mostNorm, normEpsilon] = [0.1, 1e-8, 1, 1e-5];

/** Each gradient's norm is summed in this many parts, which fill a large card. */
const normParts = 256;

/** The gradient of the summed loss keeps clear of both of FP16's limits. */
export const tokenLossScale = (precision: Precision, tokens: number) => (precision === "fp16" ? tokens : 1);

type Learnt = ReturnType<Recorder["learnt"]>;

/** The residual stream, or its gradient, with what the last branch adds to it. */
interface Stream {
  x: Tensor;
  branch?: Tensor;
  bias?: Learnt;
}

class Step extends Recorder {
  private readonly decayed = new Set<Learnt>();
  /** In the order in which the backward pass finishes their gradients. */
  private readonly finished: Learnt[] = [];
  private readonly squares: Tensor;
  private readonly rows: number;

  constructor(
    private readonly model: Transformer,
    private readonly batchSize: number,
    private readonly precision: Precision,
  ) {
    super();
    this.rows = batchSize * model.length;
    this.squares = { rows: 3 + 10 * model.layers, columns: normParts, type: "f32" };
  }

  private activations = (columns: number): Tensor => ({ rows: this.rows, columns, type: typeIn[this.precision] });

  private matrix(rows: number, columns: number, gain = 1, type = typeIn[this.precision]): Learnt {
    const matrix = this.learnt({ rows, columns, type }, { spread: gain * this.model.deviation * Math.sqrt(3) });
    this.decayed.add(matrix);
    return matrix;
  }

  private bias = (columns: number) => this.learnt({ rows: 1, columns, type: "f32" });

  /** Sums a gradient's squares while it is still in the cache. */
  private finish(parameter: Learnt): void {
    const row = this.finished.push(parameter) - 1;
    this.add({ kind: "sumSquares", row, reads: { gradient: parameter.gradient }, writes: { squares: this.squares } });
  }

  /** Ends the last branch and begins the next. */
  private norm(name: string, { x, branch, bias }: Stream) {
    const parameter = this.learnt({ rows: 2, columns: x.columns, type: "f32" }, { level: 1 });
    const affine = parameter.working;
    const [sum, y, moments] = [{ ...x }, this.activations(x.columns), { ...x, columns: 4 }];
    const reads = { x, affine, branch, bias: bias?.working };
    this.add({ kind: "layerNorm", name, epsilon: normEpsilon, reads, writes: { sum, y, moments } });
    const back = (dy: Tensor, above?: Tensor) => {
      const writes = { dx: { ...x }, dBranch: { ...y }, gradient: parameter.gradient, biasGradient: bias?.gradient };
      this.add({ kind: "layerNormBack", name: `${name} backward`, reads: { sum, moments, affine, dy, above }, writes });
      for (const each of bias ? [parameter, bias] : [parameter]) this.finish(each);
      return writes;
    };
    return { sum, y, back };
  }

  private linear(name: string, x: Tensor, { working: w }: Learnt, bias?: Learnt, activated?: Tensor) {
    const y = this.activations(w.rows);
    this.add({
      kind: "linear",
      name,
      pass: "y",
      reads: { a: x, b: w, bias: bias?.working },
      writes: { result: y, activated },
    });
    const back = (dy: Tensor, gradient: Tensor, { before, sums }: { before?: Tensor; sums?: Tensor } = {}) => {
      const dx = { ...x };
      this.add({
        kind: "linear",
        name: `${name} weight gradient`,
        pass: "w",
        reads: { a: x, b: dy },
        writes: { result: gradient },
      });
      this.add({
        kind: "linear",
        name: `${name} backward`,
        pass: "x",
        reads: { a: w, b: dy, before },
        writes: { result: dx, sums },
      });
      return dx;
    };
    return { y, back };
  }

  /** Normalizes, widens, mixes, and projects back. The projection's bias is left for the next norm to add. */
  private branch(layer: number, kind: "attention" | "MLP", stream: Stream) {
    const { width, layers, length } = this.model;
    const name = `layer ${layer} ${kind}`;
    const [wide, mixed] =
      kind === "MLP" ? [4 * width, this.activations(4 * width)] : [3 * width, this.activations(width)];
    const norm = this.norm(`${name} norm`, stream);
    const [widening, wideningBias] = [this.matrix(wide, width), this.bias(wide)];
    const [projection, bias] = [this.matrix(width, mixed.columns, 1 / Math.sqrt(2 * layers)), this.bias(width)];
    const input = this.linear(`${name} input`, norm.y, widening, wideningBias, kind === "MLP" ? mixed : undefined);
    const logSums: Tensor = { rows: (this.batchSize * width) / headSize, columns: length, type: "f32" };
    if (kind === "attention") this.add({ kind, name, reads: { qkv: input.y }, writes: { y: mixed, logSums } });
    const output = this.linear(`${name} output`, mixed, projection);

    const sums = wideningBias.gradient;
    const attendBack = (dy: Tensor) => {
      const [reads, dQkv] = [{ qkv: input.y, y: mixed, logSums, dy }, { ...input.y }];
      this.add({ kind: "attentionBack", name: `${name} backward`, reads, writes: { dQkv, sums } });
      return dQkv;
    };
    const back = ({ dx, dBranch }: { dx: Tensor; dBranch: Tensor }) => {
      const dMixed = output.back(dBranch, projection.gradient, kind === "MLP" ? { before: input.y, sums } : {});
      const dy = input.back(kind === "MLP" ? dMixed : attendBack(dMixed), widening.gradient);
      for (const each of [projection, wideningBias, widening]) this.finish(each);
      return norm.back(dy, dx);
    };
    return { stream: { x: norm.sum, branch: output.y, bias }, back };
  }

  private optimize(lossScale: number): void {
    const quad = (): Tensor => ({ rows: 1, columns: 4, type: "f32" });
    const [steps, factors] = [this.lasting(quad()), quad()];
    this.add({
      kind: "clip",
      ...betas,
      mostNorm,
      lossScale,
      reads: { squares: this.squares },
      writes: { steps, factors },
    });
    for (const parameter of this.finished) {
      const { weights, copy, gradient } = parameter;
      const writes = { weights, mean: this.lasting({ ...weights }), square: this.lasting({ ...weights }), copy };
      const settings = {
        rate: this.model.rate,
        epsilon: adamEpsilon,
        decay: this.decayed.has(parameter) ? matrixDecay : 0,
      };
      this.add({ kind: "adamW", ...betas, ...settings, reads: { gradient, factors }, writes });
    }
  }

  derive(): Program {
    const { model, rows } = this;
    const lossScale = tokenLossScale(this.precision, rows);
    const words = this.matrix(paddedWords(model), model.width);
    const positions = this.matrix(model.length, model.width, 1, "f32");
    const draws = this.drawn({ rows: 1, columns: rows + 4, type: "f32" });
    const tokens = { ...draws };
    let stream: Stream = { x: { rows, columns: model.width, type: "f32" } };
    this.add({ kind: "tokenize", name: "tokens", words: model.words, reads: { draws }, writes: { tokens } });
    const embedded = { tokens, words: words.weights, positions: positions.weights };
    this.add({ kind: "embed", name: "embedding", reads: embedded, writes: { x: stream.x } });

    const branches = [];
    for (let layer = 1; layer <= model.layers; layer++) {
      for (const kind of ["attention", "MLP"] as const) {
        const branch = this.branch(layer, kind, stream);
        branches.push(branch);
        stream = branch.stream;
      }
    }
    const norm = this.norm("last norm", stream);
    const logits = this.linear("logits", norm.y, words);
    const [losses, dLogits, tied] = [{ ...draws, columns: rows }, { ...logits.y }, { ...words.gradient }];
    this.add({
      kind: "tokenLoss",
      name: "loss",
      lossScale,
      reads: { x: logits.y, tokens },
      writes: { losses, dx: dLogits },
    });

    const { dx } = branches.reduceRight((above, { back }) => back(above), norm.back(logits.back(dLogits, tied)));
    this.add({ kind: "sumRows", name: "positions' gradient", reads: { x: dx }, writes: { sums: positions.gradient } });
    this.add({
      kind: "embedBack",
      name: "embedding backward",
      reads: { tokens, dx, tied },
      writes: { gradient: words.gradient },
    });
    for (const each of [positions, words]) this.finish(each);
    this.optimize(lossScale);
    return this.program(rows, losses);
  }
}

export const deriveTransformer = (model: Transformer, batch: number, precision: Precision) =>
  new Step(model, batch, precision).derive();
