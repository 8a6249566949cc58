// C's row sums must be A times B's row sums, and its column sums A's column sums times B. The inputs come from their
// seeds, not from memory, so a corrupted input shows too. Integer products sum modulo 2^32, exactly; others in floats.
import { defineKernel } from "../../../device/kernel.ts";
import { formatParams, formatsWgsl, loadWgsl } from "../../../tiles/formats.ts";
import { type Inputs, inputParams, inputsWgsl, patterns } from "../inputs.ts";

const arithmeticWgsl = /* wgsl */ `${inputsWgsl}

fn exact() -> bool { return p.pattern == ${patterns.integers}; }
fn term(value: f32) -> u32 { return select(bitcast<u32>(value), bitcast<u32>(i32(value)), exact()); }

fn plus(left: u32, right: u32) -> u32 {
  return select(bitcast<u32>(bitcast<f32>(left) + bitcast<f32>(right)), left + right, exact());
}

fn times(left: u32, right: u32) -> u32 {
  return select(bitcast<u32>(bitcast<f32>(left) * bitcast<f32>(right)), left * right, exact());
}`;

/** A buffer of sums as the numbers that they are for these inputs. */
export const viewSums = (inputs: Inputs, bytes: ArrayBufferLike) =>
  inputs.pattern === patterns.integers ? new Int32Array(bytes) : new Float32Array(bytes);

/** totals [2][k]: A summed over its rows, then B over its columns. One thread for each. */
export const sumInputs = defineKernel({
  name: "sum_inputs",
  threads: 64,
  reads: {},
  writes: { totals: "u32" },
  params: inputParams,
  cuda: { module: "checksums" },
  wgsl: {
    declarations: arithmeticWgsl,
    main: /* wgsl */ `
      if (thread >= 2 * p.k) { return; }
      let is_b = thread >= p.k;
      var sum = 0u;
      for (var line = 0u; line < select(p.m, p.n, is_b); line++) {
        sum = plus(sum, term(input_element(is_b, line, thread % p.k)));
      }
      totals[thread] = sum;`,
  },
});

/** sums [m + n][2]: the expected and the actual sum of each row of C, then of each column. One thread for each. */
export const sumRowsAndColumns = defineKernel({
  name: "sum_rows_and_columns",
  threads: 64,
  reads: { c: "u32", totals: "u32" },
  writes: { sums: "u32" },
  params: [...inputParams, ...formatParams, "stride"],
  cuda: { module: "checksums" },
  wgsl: {
    declarations: /* wgsl */ `${arithmeticWgsl}${formatsWgsl}${loadWgsl("c")}

// An output that should be whole and is not spoils the sum, however small its fraction.
fn output_term(stored: u32) -> u32 {
  if (p.exponentBits == 0) { return stored; }
  let value = decode_float(stored);
  if (!exact()) { return term(value); }
  let whole = i32(clamp(value, -1e9, 1e9));
  return select(mix_bits(stored) | 0x10000, bitcast<u32>(whole), encode(f32(whole)) == stored || stored << 1 == 0);
}`,
    main: /* wgsl */ `
      if (thread >= p.m + p.n) { return; }
      let is_column = thread >= p.m;
      let line = select(thread, thread - p.m, is_column);
      var expected = 0u;
      for (var depth = 0u; depth < p.k; depth++) {
        let weight = totals[select(p.k, 0, is_column) + depth];
        expected = plus(expected, times(term(input_element(is_column, line, depth)), weight));
      }
      var actual = 0u;
      for (var along = 0u; along < select(p.n, p.m, is_column); along++) {
        actual = plus(actual, output_term(load_c(select(line * p.stride + along, along * p.stride + line, is_column))));
      }
      sums[2 * thread] = expected;
      sums[2 * thread + 1] = actual;`,
  },
});
