import type { Arena } from "../../../device/arena.ts";
import { blocksFor, type Device } from "../../../device/device.ts";
import { defineKernel } from "../../../device/kernel.ts";
import { formatParams, formatsWgsl, loadWgsl } from "../../../tiles/formats.ts";
import { inputParams, inputsWgsl } from "../inputs.ts";
import type { PendingCheck, Product } from "./check.ts";

/** tally: how many elements of C are wrong, the index of the last such, and 1 to show that the kernel ran. */
const comparePermutation = defineKernel({
  name: "compare_permutation",
  threads: 256,
  reads: { c: "u32" },
  writes: { tally: "atomic<u32>" },
  params: [...inputParams, ...formatParams, "stride"],
  cuda: { module: "permutation" },
  wgsl: {
    declarations: inputsWgsl + formatsWgsl + loadWgsl("c"),
    main: /* wgsl */ `
      for (var index = thread; index < p.m * p.n; index += threads) {
        let row = index / p.n;
        let column = index % p.n;
        let depth = selected_row(column);
        let expected = encode(input_element(false, row, depth) * input_element(true, column, depth));
        if (load_c(row * p.stride + column) != expected) {
          atomicAdd(&tally[0], 1);
          atomicMax(&tally[1], index);
        }
      }
      if (thread == 0) { atomicStore(&tally[2], 1); }`,
  },
});

/** A check that each element of a permutation product has exactly the bits of the input that it selects. */
export async function preparePermutationCheck(device: Device, arena: Arena) {
  const launch = await device.compile(comparePermutation);
  const tally = await arena.allocate(16);

  return ({ c, stride, format, inputs }: Product): PendingCheck => {
    const { m, n } = inputs;
    device.clear(tally);
    launch(blocksFor((m * n) / 8, comparePermutation), { c, tally, ...inputs, ...format, stride });
    const readback = device.read(tally, 0, tally.bytes);

    return () => {
      const [wrong, last = 0, ran] = new Uint32Array(readback());
      if (!ran) return { check: "exact", message: "the kernel that compares a permutation product did not run" };
      if (wrong === 0) return undefined;
      const place = `C[${Math.floor(last / n)}][${last % n}]`;
      return {
        check: "exact",
        message: `${wrong} of ${m * n} elements wrong in a permutation product, the last ${place}`,
      };
    };
  };
}
