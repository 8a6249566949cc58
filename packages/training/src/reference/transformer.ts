import { asConvolution, headSize, type Tensor, type TransformerOperation } from "../graph/operations.ts";
import { addScaled, convolution, dot } from "./convolution.ts";
import { at, type Computations, type Numbers } from "./numbers.ts";

const rowOf = (numbers: Numbers, row: number, columns: number) => numbers.subarray(row * columns, (row + 1) * columns);
const sumOf = (numbers: Numbers) => numbers.reduce((sum, value) => sum + value, 0);
const meanOf = (numbers: Numbers) => sumOf(numbers) / numbers.length;
const setEach = (numbers: Numbers, valueAt: (index: number) => number) =>
  numbers.set(numbers.map((_, index) => valueAt(index)));

const gelu = (x: number) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)));
/** By differences, so that it shares no algebra with the kernels. */
const geluSlope = (x: number) => (gelu(x + 1e-5) - gelu(x - 1e-5)) / 2e-5;

function sumRows(x: Numbers, sums: Numbers): void {
  sums.fill(0);
  for (let first = 0; first < x.length; first += sums.length) addScaled(sums, 0, x, first, sums.length, 1);
}

function softmax(scores: Numbers) {
  const top = Math.max(...scores);
  const logSum = top + Math.log(sumOf(scores.map((score) => Math.exp(score - top))));
  return { logSum, shares: scores.map((score) => Math.exp(score - logSum)) };
}

interface Query extends ReturnType<typeof softmax> {
  /** Its places in `logSums`, in `y` and in `qkv`. */
  index: number;
  output: number;
  query: number;
  /** Where a token's key starts in `qkv`. Its value follows after a row of `y`. */
  keyOf(token: number): number;
}

function* queriesOf(
  qkv: Numbers,
  { columns: width }: Tensor,
  { rows: planes, columns: length }: Tensor,
): Generator<Query> {
  const heads = width / headSize;
  for (let index = 0; index < planes * length; index++) {
    const [plane, token] = [Math.floor(index / length), index % length];
    const [firstRow, column] = [Math.floor(plane / heads) * length, (plane % heads) * headSize];
    const query = 3 * (firstRow + token) * width + column;
    const keyOf = (other: number) => (3 * (firstRow + other) + 1) * width + column;
    const scores = new Float64Array(token + 1).map(
      (_, other) => dot(qkv, query, qkv, keyOf(other), headSize) / Math.sqrt(headSize),
    );
    yield { ...softmax(scores), index, output: (firstRow + token) * width + column, query, keyOf };
  }
}

export const transformer: Computations<TransformerOperation["kind"]> = {
  tokenize: ({ draws, tokens }, { words }) => tokens.set(draws.map((draw) => ((draw + 1) * 2 ** 23) % words)),

  embed({ tokens, words, positions, x }, { writes }) {
    const { columns } = writes.x;
    const wordAt = (index: number) => at(words, at(tokens, Math.floor(index / columns)) * columns + (index % columns));
    setEach(x, (index) => wordAt(index) + at(positions, index % positions.length));
  },

  embedBack({ tokens, dx, tied, gradient }, { reads }) {
    const { rows, columns } = reads.dx;
    gradient.set(tied);
    for (let row = 0; row < rows; row++) addScaled(gradient, at(tokens, row) * columns, dx, row * columns, columns, 1);
  },

  layerNorm({ x, affine, branch, bias, sum, y, moments }, { reads, epsilon }) {
    const { rows, columns } = reads.x;
    sum.set(x.map((value, index) => value + (branch && bias ? at(branch, index) + at(bias, index % columns) : 0)));
    for (let row = 0; row < rows; row++) {
      const mean = meanOf(rowOf(sum, row, columns));
      const centred = rowOf(sum, row, columns).map((value) => value - mean);
      const scale = 1 / Math.sqrt(meanOf(centred.map((value) => value ** 2)) + epsilon);
      setEach(
        rowOf(y, row, columns),
        (column) => at(centred, column) * scale * at(affine, column) + at(affine, columns + column),
      );
      moments.set([mean, scale, 0, 0], 4 * row);
    }
  },

  layerNormBack({ sum, moments, affine, dy, above, dx, dBranch, gradient, biasGradient }, { reads }) {
    const { rows, columns } = reads.sum;
    gradient.fill(0);
    biasGradient?.fill(0);
    for (let row = 0; row < rows; row++) {
      const [given, scale] = [rowOf(dy, row, columns), at(moments, 4 * row + 1)];
      const standard = rowOf(sum, row, columns).map((value) => (value - at(moments, 4 * row)) * scale);
      const scaled = given.map((value, column) => value * at(affine, column));
      const [mean, slope] = [meanOf(scaled), dot(scaled, 0, standard, 0, columns) / columns];
      setEach(rowOf(dx, row, columns), (column) => (at(scaled, column) - mean - at(standard, column) * slope) * scale);
      if (above) addScaled(dx, row * columns, above, row * columns, columns, 1);
      addScaled(
        gradient,
        0,
        given.map((value, column) => value * at(standard, column)),
        0,
        columns,
        1,
      );
      addScaled(gradient, columns, given, 0, columns, 1);
      if (biasGradient) addScaled(biasGradient, 0, dx, row * columns, columns, 1);
    }
    dBranch.set(dx);
  },

  linear({ a, b, bias, before, result, activated, sums }, operation) {
    convolution.convolve({ a, b, result }, asConvolution(operation));
    if (bias) setEach(result, (index) => at(result, index) + at(bias, index % bias.length));
    if (before) setEach(result, (index) => at(result, index) * geluSlope(at(before, index)));
    activated?.set(result.map(gelu));
    if (sums) sumRows(result, sums);
  },

  sumRows: ({ x, sums }) => sumRows(x, sums),

  attention({ qkv, y, logSums }, { writes }) {
    y.fill(0);
    for (const { index, output, keyOf, shares, logSum } of queriesOf(qkv, writes.y, writes.logSums)) {
      logSums[index] = logSum * Math.LOG2E;
      for (const [token, share] of shares.entries())
        addScaled(y, output, qkv, keyOf(token) + writes.y.columns, headSize, share);
    }
  },

  attentionBack({ qkv, dy, dQkv, sums }, { reads }) {
    dQkv.fill(0);
    for (const { output, query, keyOf, shares } of queriesOf(qkv, reads.y, reads.logSums)) {
      const valueAt = (token: number) => keyOf(token) + reads.y.columns;
      const slopes = shares.map((_, token) => dot(dy, output, qkv, valueAt(token), headSize));
      const mean = dot(shares, 0, slopes, 0, shares.length);
      for (const [token, share] of shares.entries()) {
        const dScore = (share * (at(slopes, token) - mean)) / Math.sqrt(headSize);
        addScaled(dQkv, query, qkv, keyOf(token), headSize, dScore);
        addScaled(dQkv, keyOf(token), qkv, query, headSize, dScore);
        addScaled(dQkv, valueAt(token), dy, output, headSize, share);
      }
    }
    sumRows(dQkv, sums);
  },

  tokenLoss({ x, tokens, losses, dx }, { reads, lossScale }) {
    const { rows, columns } = reads.x;
    for (let row = 0; row < rows; row++) {
      const [{ logSum, shares }, label] = [softmax(rowOf(x, row, columns)), at(tokens, row + 1)];
      losses[row] = logSum - at(x, row * columns + label);
      setEach(rowOf(dx, row, columns), (word) => ((at(shares, word) - Number(word === label)) * lossScale) / rows);
    }
  },

  sumSquares({ gradient, squares }, { writes, row }) {
    const { columns } = writes.squares;
    const span = 4 * Math.ceil(gradient.length / 4 / columns);
    setEach(rowOf(squares, row, columns), (part) => sumOf(rowOf(gradient, part, span).map((value) => value ** 2)));
  },

  clip({ squares, steps, factors }, { beta1, beta2, mostNorm, lossScale }) {
    const [norm, step] = [Math.sqrt(sumOf(squares)) / lossScale, at(steps, 0) + 1];
    steps[0] = step;
    factors.set([
      Math.min(1, mostNorm / (norm + 1e-6)) / lossScale,
      1 / (1 - beta1 ** step),
      1 / (1 - beta2 ** step),
      norm,
    ]);
  },

  adamW({ gradient, factors, weights, mean, square, copy }, { rate, beta1, beta2, epsilon, decay }) {
    const clipped = gradient.map((value) => value * at(factors, 0));
    setEach(mean, (index) => beta1 * at(mean, index) + (1 - beta1) * at(clipped, index));
    setEach(square, (index) => beta2 * at(square, index) + (1 - beta2) * at(clipped, index) ** 2);
    const change = (index: number) =>
      (at(mean, index) * at(factors, 1)) / (Math.sqrt(at(square, index) * at(factors, 2)) + epsilon);
    setEach(weights, (index) => at(weights, index) * (1 - rate * decay) - rate * change(index));
    copy?.set(weights);
  },
};
