// Attention for any card: each head's scores are stored, and its products are planes of a 1 x 1 convolution.

import { maxBlocks } from "@burnwatch/kernels/device/device.ts";
import { floatBits } from "@burnwatch/kernels/device/kernel.ts";
import type { Convolution } from "../engines/card.ts";
import { headSize, type Pass, plainWindow, type Tensor } from "../graph/operations.ts";
import { blocksOver, eachQuad, forEachType, type Lowerings, launching, quadsOf } from "../kernels/define.ts";
import { eachRow, inTransformer, reducing } from "../kernels/rows.ts";
import { summingRows } from "../kernels/transformer.ts";
import type { Task } from "../tasks.ts";

const amongTokens = /* wgsl */ `(index / 16 / p.length / p.heads * p.length + index / 16 % p.length) * p.pitch + p.first
      + index / 16 / p.length % p.heads * 16 + index % 16`;

const moving = (name: string, assignment: string) =>
  forEachType(name, {
    ...inTransformer,
    reads: { x: "Quad" },
    writes: { y: "Quad" },
    params: ["count", "length", "heads", "pitch", "first"],
    main: eachQuad(assignment),
  });

const splitHeads = moving("split_heads", `y[index] = x[${amongTokens}];`);
const mergeHeads = moving("merge_heads", `y[${amongTokens}] = x[index];`);

const causalScores = /* wgsl */ `let index = row * (p.length / 4) + min(lane, p.length / 4 - 1);
      let scale = bitcast<f32>(p.scale);
      let seen = 4 * lane + vec4u(0, 1, 2, 3) <= vec4(row % p.length);
      let exponents = select(vec4f(lowest), vec4f(scores[index]) * scale * ${Math.LOG2E}, seen);`;

const softmax = forEachType("softmax", {
  ...reducing(),
  reads: { scores: "Quad" },
  writes: { shares: "Quad", logSums: "f32" },
  params: ["rows", "length", "scale"],
  main: eachRow(/* wgsl */ `${causalScores}
      let top = block_most(lane, vec2(highest(exponents))).x;
      let weights = exp2(exponents - top);
      let sum = block_sums(lane, vec2(total(weights))).x;
      if (4 * lane < p.length) { shares[index] = Quad(weights / sum); }
      if (lane == 0) { logSums[row] = top + log2(sum); }`),
});

const softmaxBack = forEachType("softmax_back", {
  ...reducing(),
  reads: { scores: "Quad", dShares: "Quad", logSums: "f32" },
  writes: { shares: "Quad", dScores: "Quad" },
  params: ["rows", "length", "scale"],
  main: eachRow(/* wgsl */ `${causalScores}
      let share = exp2(exponents - logSums[row]);
      let slope = vec4f(dShares[index]);
      let mean = block_sums(lane, vec2(dot(share, slope))).x;
      if (4 * lane < p.length) { shares[index] = Quad(share); dScores[index] = Quad(share * (slope - mean) * scale); }`),
});

/** Collects the tasks of one pass. */
function planning({ type }: Tensor, logSums: Tensor, heads: number, multiply: (product: Convolution) => Task[]) {
  const { rows: planes, columns: length } = logSums;
  const tasks: Task[] = [];
  const matrix = (columns: number): Tensor => ({ rows: planes * length, columns, type });
  const rows = { rows: planes * length, length, scale: floatBits(1 / Math.sqrt(headSize)) };

  function move(kernel: typeof splitHeads, x: Tensor, y: Tensor, { columns }: Tensor, part: number): Tensor {
    const count = quadsOf(matrix(headSize));
    const params = { count, length, heads, pitch: columns / 4, first: (part * heads * headSize) / 4 };
    tasks.push(launching(kernel(x), blocksOver(count), { x, y }, params));
    return y;
  }

  return {
    tasks,
    rows,
    blocks: Math.min(rows.rows, maxBlocks),
    split: (whole: Tensor, part = 0) => move(splitHeads, whole, matrix(headSize), whole, part),
    merge: (planes: Tensor, whole: Tensor, part = 0) => move(mergeHeads, planes, whole, whole, part),
    /** Queries take the place of x, keys or values that of w, and scores that of y. */
    product(pass: Pass, a: Tensor, b: Tensor): Tensor {
      const result = matrix(pass === "y" ? length : headSize);
      const window = plainWindow(length, headSize, length);
      tasks.push(...multiply({ kind: "convolve", pass, window, planes, reads: { a, b }, writes: { result } }));
      return result;
    },
  };
}

export const unfusedAttention = (
  multiply: (product: Convolution) => Task[],
): Lowerings<"attention" | "attentionBack"> => ({
  attention({ reads: { qkv }, writes: { y, logSums } }) {
    const { tasks, rows, blocks, split, merge, product } = planning(y, logSums, y.columns / headSize, multiply);
    const scores = product("y", split(qkv, 0), split(qkv, 1));
    const shares = { ...scores };
    tasks.push(launching(softmax(y), blocks, { scores, shares, logSums }, rows));
    merge(product("x", split(qkv, 2), shares), y);
    return tasks;
  },

  attentionBack({ reads: { qkv, logSums, dy }, writes: { dQkv, sums } }) {
    const { tasks, rows, blocks, split, merge, product } = planning(dy, logSums, dy.columns / headSize, multiply);
    const [queries, keys, given] = [split(qkv, 0), split(qkv, 1), split(dy)];
    const [scores, dShares] = [product("y", queries, keys), product("y", given, split(qkv, 2))];
    const [shares, dScores] = [{ ...scores }, { ...scores }];
    tasks.push(launching(softmaxBack(dy), blocks, { scores, dShares, logSums, shares, dScores }, rows));
    merge(product("x", keys, dScores), dQkv, 0);
    merge(product("w", queries, dScores), dQkv, 1);
    merge(product("w", given, shares), dQkv, 2);
    return [...tasks, ...summingRows(dQkv, sums)];
  },
});
