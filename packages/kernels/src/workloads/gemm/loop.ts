import { type PendingDigest, prepareDigests, sameDigest } from "../../device/digest.ts";
import type { DeviceBuffer } from "../../device/kernel.ts";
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

/** Inputs last for this many slices, about 5 s. A slice has a repeat or more, so exact products stay under 3%. */
const slicesPerEpoch = 100;

/** One multiplication, queued with its check. */
interface Repeat {
  check: PendingCheck;
  /** With this product, every kind of check has run. */
  covers?: boolean;
}

/**
 * Loops a GEMM in epochs. Each begins with the exact products, then checks the first product of two random inputs
 * independently, then alternates between those two. So a repeat that wrote nothing leaves the other's result behind.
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
  const beginDigests = await prepareDigests(device, arena);

  const productOf = (inputs: Inputs, format = output): Product => ({ c, stride: padded.n, format, inputs, sumError });
  let digests = beginDigests();
  let slices = 0;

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

  function multiplyAndDigest(matrix: DeviceBuffer): PendingDigest {
    multiply({ a: matrix, b, c });
    return digests.add(c, (padded.m * padded.n * output.bits) / 8);
  }

  function* randomProducts(epochSeed: number): Generator<Repeat> {
    const inputs = randomInputs(precision, shape, epochSeed);
    const firsts: { matrix: DeviceBuffer; first: PendingDigest }[] = [];
    fillB(b, inputs);
    for (const [index, matrix] of [a, otherA].entries()) {
      const own = { ...inputs, seedA: randomWord(inputs.seedA, index) };
      fillA(matrix, own);
      firsts.push({ matrix, first: multiplyAndDigest(matrix) });
      yield { check: checkIndependently(productOf(own)) };
    }
    const lastSlice = slices + slicesPerEpoch;
    while (slices < lastSlice) {
      for (const { matrix, first } of firsts) {
        const repeat = multiplyAndDigest(matrix);
        const message = "a repeat differs from the first result for the same inputs";
        yield { check: () => (sameDigest(first(), repeat()) ? undefined : { check: "digest", message }), covers: true };
      }
    }
  }

  function* epochs(): Generator<Repeat, never> {
    for (let epoch = 0; ; epoch++) {
      // Integer GEMM is exact in every product.
      if (!isInteger(precision) && !kernel.inexact) yield* exactProducts(randomWord(seed, 2 * epoch));
      yield* randomProducts(randomWord(seed, 2 * epoch + 1));
    }
  }

  const schedule = epochs();
  let covered = false;
  return {
    amountPerRepeat: operationsOf(shape),
    enqueue(repeats) {
      slices++;
      digests = beginDigests();
      const queued = Array.from({ length: repeats }, () => schedule.next().value);
      digests.finish();
      return () => {
        covered ||= queued.some(({ covers }) => covers);
        const mismatches = queued.flatMap(({ check }) => check() ?? []);
        return { amount: repeats * operationsOf(shape), checks: repeats, mismatches, covered };
      };
    },
  };
}
