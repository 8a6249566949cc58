// Checks some queries of one head against float64 on the host, which shares nothing with the card.
import type { Device } from "../../device/device.ts";
import type { DeviceBuffer } from "../../device/kernel.ts";
import { randomWord } from "../../device/mix.ts";
import { formats, loadElement } from "../../tiles/formats.ts";
import { differs, type PendingCheck, toleranceMargin } from "../gemm/checks/check.ts";
import { type Inputs, inputElement } from "../gemm/inputs.ts";
import { headSize, type Problem, scoreScale } from "./problem.ts";

/** The weights and the output are each rounded to BF16. */
const expectedError = 2 ** -8;

/** `first` counts the tokens of all heads. */
interface Query {
  first: number;
  position: number;
  keys: number;
}

/** Each query's output, and the deviation that random values give it. */
function attend(queries: Query[], { q, k, v }: Record<"q" | "k" | "v", Inputs>) {
  const rows = queries.map(({ first, position, keys }) => ({
    position,
    keys,
    query: Float64Array.from({ length: headSize }, (_, depth) => inputElement(q, false, first + position, depth)),
    sums: new Float64Array(headSize),
    total: 0,
    squares: 0,
  }));
  const [key, value] = [new Float64Array(headSize), new Float64Array(headSize)];
  const first = queries[0]?.first ?? 0;
  const mostKeys = Math.max(...queries.map(({ keys }) => keys));
  for (let token = 0; token < mostKeys; token++) {
    for (let depth = 0; depth < headSize; depth++) {
      key[depth] = inputElement(k, false, first + token, depth);
      value[depth] = inputElement(v, false, depth, first + token);
    }
    for (const row of rows) {
      if (token >= row.keys) continue;
      const { query, sums } = row;
      let score = 0;
      for (let depth = 0; depth < headSize; depth++) score += (query[depth] as number) * (key[depth] as number);
      const weight = Math.exp(scoreScale * score);
      for (let depth = 0; depth < headSize; depth++) (sums[depth] as number) += weight * (value[depth] as number);
      row.total += weight;
      row.squares += weight ** 2;
    }
  }
  return rows.map(({ position, sums, total, squares }) => ({
    position,
    outputs: sums.map((sum) => sum / total),
    typical: Math.sqrt(squares / 3) / total,
  }));
}

/** Takes both ends of a head, where a mask goes wrong, and two queries between. The head changes with the inputs. */
export function checkQueries(
  device: Device,
  out: DeviceBuffer,
  { heads, length, causal }: Problem & { causal: boolean },
  inputs: Record<"q" | "k" | "v", Inputs>,
): PendingCheck {
  const draw = (index: number) => randomWord(inputs.q.seedA, ~index);
  const head = draw(0) % heads;
  const positions = [0, length - 1, draw(1) % length, draw(2) % length];
  const queries = positions.map((position) => ({
    first: head * length,
    position,
    keys: causal ? position + 1 : length,
  }));
  const reads = queries.map(({ first, position }) => device.read(out, 2 * headSize * (first + position), 2 * headSize));

  return () => {
    for (const [index, { position, outputs, typical }] of attend(queries, inputs).entries()) {
      const words = new Uint32Array(reads[index]?.() ?? new ArrayBuffer(0));
      for (const [depth, expected] of outputs.entries()) {
        const actual = loadElement(words, depth, formats.bf16);
        if (differs(actual, expected, toleranceMargin * expectedError * typical)) {
          const place = `output ${depth} of query ${position} in head ${head}`;
          return { check: "reference", message: `${place} is ${actual}, not ${expected}` };
        }
      }
    }
    return undefined;
  };
}
