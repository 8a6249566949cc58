import { UsageError } from "@burnwatch/contract";
import type { Hardware } from "../../api.ts";
import { formats, mantissaBits } from "../../tiles/formats.ts";
import { type Inputs, uniformInputs } from "../gemm/inputs.ts";

export const headSize = 128;
const lengthStep = 512;
const maxLength = 32768;
/** Kernels index elements with 32 bits. */
const maxTokens = 2 ** 31 / headSize;

/** Gives the scores of inputs between -1 and 1 a deviation of 1, as the usual scale does for normal inputs. */
export const scoreScale = 3 / Math.sqrt(headSize);

export interface Problem {
  /** Those of all sequences in the batch. */
  heads: number;
  length: number;
}

export function parseProblem(text: string): Problem {
  const [heads = 0, length = 0] = /^\s*(\d+)\s*[x×]\s*(\d+)\s*$/i.exec(text)?.slice(1).map(Number) ?? [];
  if (heads < 1) throw new UsageError(`a size of attention is HEADSxLENGTH, such as 64x8192, not "${text}"`);
  if (length < 1 || length > maxLength || length % lengthStep !== 0) {
    throw new UsageError(`attention's length is a multiple of ${lengthStep} up to ${maxLength}, unlike ${length}`);
  }
  if (heads * length > maxTokens) {
    throw new UsageError(`attention's heads times length is at most ${maxTokens}, and ${text} is more`);
  }
  return { heads, length };
}

export const formatProblem = ({ heads, length }: Problem) => `${heads}x${length}`;

/** A smaller card gets fewer heads, so that one launch stays short. */
export const defaultProblem = ({ sms }: Pick<Hardware, "sms">): Problem => ({
  heads: sms >= 100 ? 64 : 16,
  length: 8192,
});

/** By custom only the two products count, and half of them under a causal mask. */
export const operationsOf = ({ heads, length }: Problem, causal: boolean) =>
  (causal ? 2 : 4) * heads * length ** 2 * headSize;

/** Q and K have a row for each token. V is transposed. */
export function inputsOf({ heads, length }: Problem, seed: number, operand: "q" | "k" | "v"): Inputs {
  const [m, k] = operand === "v" ? [headSize, heads * length] : [heads * length, headSize];
  return uniformInputs({ m, k, n: m }, seed, mantissaBits(formats.bf16));
}
