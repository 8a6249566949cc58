import { type Epoch, loopInEpochs, type Original, type Repeat } from "../../device/epochs.ts";
import { mix, randomWord } from "../../device/mix.ts";
import type { Loop } from "../../device/slices.ts";
import type { Shape } from "../../tiles/shape.ts";
import type { Setting } from "../workload.ts";
import type { PendingCheck, Product } from "./checks/check.ts";
import { prepareChecksums } from "./checks/checksums.ts";
import { preparePermutationCheck } from "./checks/permutation.ts";
import { checkSamples } from "./checks/samples.ts";
import { type Inputs, integerInputs, permutationInputs, randomInputs } from "./inputs.ts";
import type { GemmKernel } from "./kernels/gemm-kernel.ts";
import { allocateMatrices } from "./matrices.ts";
import { accumulatorFormat, isInteger, type Precision } from "./precisions.ts";
import { operationsOf } from "./problem.ts";

/**
 * Loops a GEMM in epochs. Each begins with the exact products, then checks the first product of two random inputs
 * independently, then alternates between those two.
 */
export async function checkedLoop(
  { device, arena, seed }: Setting,
  precision: Precision,
  shape: Shape,
  kernel: GemmKernel,
): Promise<Loop> {
  const { padded, output, sumError } = kernel;
  const wide = accumulatorFormat(precision);
  const { a, b, c, fillA, fillB } = await allocateMatrices(device, arena, precision, kernel);
  const otherA = await arena.allocate(a.bytes);
  const multiply = await kernel.compile(output, arena);
  const multiplyWide = output === wide ? multiply : await kernel.compile(wide, arena);
  const checkSums = await prepareChecksums(device, arena, shape);
  const checkPermutation = await preparePermutationCheck(device, arena);

  const productOf = (inputs: Inputs, format = output): Product => ({ c, stride: padded.n, format, inputs, sumError });

  function checkIndependently(product: Product): PendingCheck {
    const samples = checkSamples(device, product);
    const sums = checkSums(product);
    return () => samples() ?? sums();
  }

  function* exactProducts(epochSeed: number): Generator<Repeat> {
    const integers = integerInputs(precision, shape, epochSeed, kernel.largestInteger);
    fillA(a, integers);
    fillB(b, integers);
    multiplyWide({ a, b, c });
    yield { check: checkIndependently(productOf(integers, wide)) };
    for (const [index, inputs] of permutationInputs(precision, shape, mix(epochSeed)).entries()) {
      fillA(a, inputs);
      if (index === 0) fillB(b, inputs);
      multiply({ a, b, c });
      yield { check: checkPermutation(productOf(inputs)) };
    }
  }

  function* randomProducts(epoch: Epoch, epochSeed: number): Generator<Repeat> {
    const inputs = randomInputs(precision, shape, epochSeed);
    const originals: Original[] = [];
    fillB(b, inputs);
    for (const [index, matrix] of [a, otherA].entries()) {
      const own = { ...inputs, seedA: randomWord(inputs.seedA, index) };
      fillA(matrix, own);
      const again = () => {
        multiply({ a: matrix, b, c });
        return epoch.digest(c, (padded.m * padded.n * output.bits) / 8);
      };
      originals.push({ digest: again(), again });
      yield { check: checkIndependently(productOf(own)) };
    }
    yield* epoch.alternate(originals);
  }

  return loopInEpochs({ device, arena }, operationsOf(shape), function* (epoch) {
    // Integer GEMM is exact in every product.
    if (!isInteger(precision) && !kernel.inexact) yield* exactProducts(randomWord(seed, 2 * epoch.index));
    yield* randomProducts(epoch, randomWord(seed, 2 * epoch.index + 1));
  });
}
