// A transformer's operations, but for attention and the optimizer. Its products are 1 x 1 convolutions.

import { maxBlocks } from "@burnwatch/kernels/device/device.ts";
import { floatBits } from "@burnwatch/kernels/device/kernel.ts";
import { geometry } from "@burnwatch/kernels/generated/geometry.ts";
import type { Convolution } from "../engines/card.ts";
import { asConvolution, bytesOf, elementsOf, type Tensor } from "../graph/operations.ts";
import type { Task } from "../tasks.ts";
import {
  blocksOver,
  blockThreads,
  eachQuad,
  forEachType,
  type Lowerings,
  launching,
  quadsOf,
  trainingKernel,
} from "./define.ts";
import { eachRow, inTransformer, reducing } from "./rows.ts";

const { NORM_THREADS, NORM_BLOCKS_PER_SM, SUM_QUADS, REDUCTION_BYTES } = geometry.transformer;

/** Sums are cut into parts for a card with this many SMs. It is fixed, since the parts decide how they are rounded. */
const sms = 132;

const tokenize = trainingKernel("tokenize", {
  ...inTransformer,
  reads: { draws: "vec4f" },
  writes: { tokens: "vec4f" },
  params: ["count", "words"],
  main: eachQuad("tokens[index] = vec4f(vec4u((draws[index] + 1) * 0x1p23) % p.words);"),
});

const embed = trainingKernel("embed", {
  ...inTransformer,
  reads: { tokens: "f32", words: "vec4f", positions: "vec4f" },
  writes: { x: "vec4f" },
  params: ["count", "quads", "length"],
  main: eachQuad(
    "x[index] = words[u32(tokens[index / p.quads]) * p.quads + index % p.quads] + positions[index % (p.length * p.quads)];",
  ),
});

const linkTokens = trainingKernel("link_tokens", {
  ...inTransformer,
  reads: { tokens: "f32" },
  writes: { links: "u32" },
  params: ["count", "words"],
  main: eachQuad(/* wgsl */ `var wanted = f32(index);
      var row = 0u;
      if (index >= p.words) { wanted = tokens[index - p.words]; row = index - p.words + 1; }
      while (row < p.count - p.words && tokens[row] != wanted) { row++; }
      links[index] = select(~0u, row, row < p.count - p.words);`),
});

const embedBack = forEachType("embed_back", {
  ...inTransformer,
  reads: { tied: "Quad", dx: "vec4f", links: "u32" },
  writes: { gradient: "Quad" },
  params: ["count", "quads", "words"],
  main: eachQuad(/* wgsl */ `var sum = vec4f(tied[index]);
      for (var row = links[index / p.quads]; row != ~0u; row = links[p.words + row]) { sum += dx[row * p.quads + index % p.quads]; }
      gradient[index] = Quad(sum);`),
});

const layerNorm = forEachType("layer_norm", {
  ...reducing(NORM_THREADS),
  reads: { x: "vec4f", branch: "Quad", bias: "vec4f", affine: "vec4f" },
  writes: { sum: "vec4f", y: "Quad", moments: "vec4f" },
  params: ["rows", "quads", "adds", "epsilon"],
  main: eachRow(/* wgsl */ `let index = row * p.quads + lane;
      var value = vec4f();
      if (lane < p.quads) {
        value = x[index];
        if (p.adds != 0) { value += vec4f(branch[index]) + bias[lane]; }
        sum[index] = value;
      }
      let means = block_sums(lane, vec2(total(value), dot(value, value))) / f32(4 * p.quads);
      let scale = inverseSqrt(max(0, means.y - means.x * means.x) + bitcast<f32>(p.epsilon));
      if (lane < p.quads) { y[index] = Quad((value - means.x) * scale * affine[lane] + affine[p.quads + lane]); }
      if (lane == 0) { moments[row] = vec4(means.x, scale, 0, 0); }`),
});

const layerNormBack = forEachType("layer_norm_back", {
  ...reducing(NORM_THREADS),
  reads: { sum: "vec4f", moments: "vec4f", affine: "vec4f", dy: "Quad", above: "vec4f" },
  writes: { dx: "vec4f", dBranch: "Quad", partials: "vec4f" },
  params: ["rows", "quads", "adds"],
  main: /* wgsl */ `let quad = min(lane, p.quads - 1);
    let gamma = select(vec4f(), affine[quad], lane < p.quads);
    var gradients = array<vec4f, 3>();
    ${eachRow(/* wgsl */ `let index = row * p.quads + quad;
      let given = vec4f(dy[index]);
      let standard = (sum[index] - moments[row].x) * moments[row].y;
      let scaled = given * gamma;
      var result = vec4f();
      if (p.adds != 0) { result = above[index]; }
      let means = block_sums(lane, vec2(total(scaled), dot(scaled, standard))) / f32(4 * p.quads);
      result += (scaled - means.x - standard * means.y) * moments[row].y;
      gradients = array(gradients[0] + given * standard, gradients[1] + given, gradients[2] + result);
      if (lane < p.quads) { dx[index] = result; dBranch[index] = Quad(result); }`)}
    if (lane >= p.quads) { return; }
    for (var which = 0u; which < 3; which++) { partials[(3 * block + which) * p.quads + quad] = gradients[which]; }`,
});

const sumColumns = forEachType("sum_columns", {
  ...inTransformer,
  reads: { x: "Quad" },
  writes: { y: "vec4f" },
  params: ["rows", "pitch", "first", "quads", "span"],
  sharedBytes: 16 * blockThreads,
  declarations: `var<workgroup> sums: array<vec4f, ${blockThreads}>;`,
  main: /* wgsl */ `let part = block / (p.quads / ${SUM_QUADS});
    let quad = block % (p.quads / ${SUM_QUADS}) * ${SUM_QUADS} + lane % ${SUM_QUADS};
    var sum = vec4f();
    for (var row = part * p.span + lane / ${SUM_QUADS}; row < min(p.rows, (part + 1) * p.span); row += ${blockThreads / SUM_QUADS}) {
      sum += vec4f(x[row * p.pitch + p.first + quad]);
    }
    sums[lane] = sum;
    workgroupBarrier();
    if (lane >= ${SUM_QUADS}) { return; }
    for (var other = lane + ${SUM_QUADS}; other < ${blockThreads}; other += ${SUM_QUADS}) { sum += sums[other]; }
    y[part * p.quads + quad] = sum;`,
});

const shiftColumns = forEachType("shift_columns", {
  ...inTransformer,
  reads: { x: "Quad", bias: "vec4f" },
  writes: { y: "Quad" },
  params: ["count", "quads"],
  main: eachQuad("y[index] = Quad(vec4f(x[index]) + bias[index % p.quads]);"),
});

// Some drivers' tanh overflows on large values.
const geluGate = /* wgsl */ `const linear_term = 0.797884561;
const cubic_term = 0.044715 * linear_term;
fn gelu_gate(x: vec4f) -> vec4f { return 0.5 + 0.5 * tanh(clamp(x * (linear_term + cubic_term * x * x), vec4(-15), vec4(15))); }`;

const activate = forEachType("activate", {
  ...inTransformer,
  reads: { x: "Quad", bias: "vec4f" },
  writes: { y: "Quad", activated: "Quad" },
  params: ["count", "quads"],
  declarations: geluGate,
  main: eachQuad(/* wgsl */ `let value = vec4f(x[index]) + bias[index % p.quads];
      y[index] = Quad(value);
      activated[index] = Quad(value * gelu_gate(value));`),
});

const activateBack = forEachType("activate_back", {
  ...inTransformer,
  reads: { x: "Quad", before: "Quad" },
  writes: { y: "Quad" },
  params: ["count"],
  declarations: geluGate,
  main: eachQuad(/* wgsl */ `let value = vec4f(before[index]);
      let gate = gelu_gate(value);
      y[index] = Quad(vec4f(x[index]) * (gate + 2 * gate * (1 - gate) * value * (linear_term + 3 * cubic_term * value * value)));`),
});

const lossSource = {
  ...reducing(),
  reads: { x: "Quad", tokens: "f32" },
  writes: { losses: "f32", dx: "Quad" },
  params: ["rows", "quads", "cached", "scale"],
  main: eachRow(/* wgsl */ `var high = f32(lowest);
      var sum = 0.0;
      for (var quad = lane; quad < p.quads; quad += ${blockThreads}) {
        let scores = vec4f(x[row * p.quads + quad]);
        let higher = max(high, highest(scores));
        sum = sum * exp(high - higher) + total(exp(scores - higher));
        high = higher;
      }
      let top = block_most(lane, vec2(high)).x;
      let log_sum = top + log(block_sums(lane, vec2(sum * exp(high - top))).x);
      let label = u32(tokens[row + 1]);
      for (var quad = lane; quad < p.quads; quad += ${blockThreads}) {
        let logs = vec4f(x[row * p.quads + quad]) - log_sum;
        if (label / 4 == quad) { losses[row] = -logs[label % 4]; }
        dx[row * p.quads + quad] = Quad((exp(logs) - vec4f(4 * quad + vec4u(0, 1, 2, 3) == vec4(label))) * bitcast<f32>(p.scale));
      }`),
} as const;

const tokenLoss = forEachType("token_loss", lossSource);

/** Every card that has BF16 can give a block 99 KiB, which holds a row of GPT-2's logits. */
const cachedLoss = (x: Tensor) =>
  trainingKernel("token_loss_bf16", { ...lossSource, threads: 512, sharedBytes: 99 * 1024 }, x.type as "bf16");

/** The sums of `x`'s columns from quad `first` on, in as many parts as `y` has room for. */
function summing(x: Tensor, y: Tensor, { rows = x.rows, first = 0, quads = quadsOf(y) } = {}): Task {
  const parts = quadsOf(y) / quads;
  const params = { rows, pitch: quadsOf(x) / rows, first, quads, span: Math.ceil(rows / parts) };
  return launching(sumColumns(x), (parts * quads) / SUM_QUADS, { x, y }, params);
}

export function summingRows(x: Tensor, sums: Tensor): Task[] {
  const [rows, quads] = [elementsOf(x) / elementsOf(sums), quadsOf(sums)];
  const parts = Math.floor(Math.min(rows / 64, (8 * sms * SUM_QUADS) / quads));
  if (parts < 2) return [summing(x, sums, { rows })];
  const partials: Tensor = { rows: parts, columns: 4 * quads, type: "f32" };
  return [summing(x, partials, { rows, quads }), summing(partials, sums)];
}

type Kinds = "tokenize" | "embed" | "embedBack" | "layerNorm" | "layerNormBack" | "linear" | "sumRows" | "tokenLoss";

export const transformerOperations = (multiply: (product: Convolution) => Task[]): Lowerings<Kinds> => ({
  tokenize({ reads, writes, words }) {
    const count = quadsOf(reads.draws);
    return [launching(tokenize, blocksOver(count), { ...reads, ...writes }, { count, words })];
  },

  embed({ reads, writes: { x } }) {
    const params = { count: quadsOf(x), quads: x.columns / 4, length: reads.positions.rows };
    return [launching(embed, blocksOver(params.count), { ...reads, x }, params)];
  },

  embedBack({ reads: { tokens, dx, tied }, writes: { gradient } }) {
    const [words, count] = [gradient.rows, quadsOf(gradient)];
    const links: Tensor = { rows: 1, columns: words + dx.rows, type: "f32" };
    return [
      launching(linkTokens, blocksOver(links.columns), { tokens, links }, { count: links.columns, words }),
      launching(
        embedBack(tied),
        blocksOver(count),
        { tied, dx, links, gradient },
        { count, quads: dx.columns / 4, words },
      ),
    ];
  },

  layerNorm({ reads: { x, affine, branch, bias }, writes, epsilon }) {
    const tensors = { x, affine, branch: branch ?? x, bias: bias ?? x, ...writes };
    const params = { rows: x.rows, quads: x.columns / 4, adds: branch ? 1 : 0, epsilon: floatBits(epsilon) };
    return [launching(layerNorm(writes.y), Math.min(x.rows, maxBlocks), tensors, params)];
  },

  layerNormBack({ reads: { above, ...reads }, writes: { dx, dBranch, gradient, biasGradient } }) {
    const partials: Tensor = {
      rows: Math.min(dx.rows / 4, sms * NORM_BLOCKS_PER_SM),
      columns: 3 * dx.columns,
      type: "f32",
    };
    const tensors = { ...reads, above: above ?? reads.sum, dx, dBranch, partials };
    const params = { rows: dx.rows, quads: dx.columns / 4, adds: above ? 1 : 0 };
    return [
      launching(layerNormBack(dBranch), partials.rows, tensors, params),
      summing(partials, gradient),
      ...(biasGradient ? [summing(partials, biasGradient, { first: quadsOf(gradient) })] : []),
    ];
  },

  linear(operation) {
    const { bias, before } = operation.reads;
    const { result: y, activated, sums } = operation.writes;
    const x = { ...y };
    const sizes = { count: quadsOf(y), quads: y.columns / 4 };
    const blocks = blocksOver(sizes.count);
    const after = (task: Task) => [...multiply(asConvolution(operation, x)), task];
    if (before && sums)
      return [...after(launching(activateBack(y), blocks, { x, before, y }, sizes)), ...summingRows(y, sums)];
    if (!bias) return multiply(asConvolution(operation));
    if (activated) return after(launching(activate(y), blocks, { x, bias, y, activated }, sizes));
    return after(launching(shiftColumns(y), blocks, { x, bias, y }, sizes));
  },

  sumRows: ({ reads, writes }) => summingRows(reads.x, writes.sums),

  tokenLoss({ reads: { x, tokens }, writes, lossScale }) {
    const kernel = x.type === "bf16" ? cachedLoss(x) : tokenLoss(x);
    const [quads, room] = [x.columns / 4, (kernel.cuda?.sharedBytes ?? 0) - REDUCTION_BYTES];
    const cached = Math.min(quads, Math.floor(room / (bytesOf(x) / quadsOf(x))));
    const params = { rows: x.rows, quads, cached, scale: floatBits(lossScale / x.rows) };
    return [launching(kernel, Math.min(x.rows, maxBlocks), { x, tokens, ...writes }, params)];
  },
});
