import { defineKernel } from "../../device/kernel.ts";
import { formatParams, formatsWgsl } from "../../tiles/formats.ts";
import { inputParams, inputsWgsl } from "./inputs.ts";

/** Writes A or B into `matrix`, with zeros in the padding. `rows` and `depths` count the padding; see layout.ts. */
export const fillOperand = defineKernel({
  name: "fill_operand",
  threads: 256,
  reads: {},
  writes: { matrix: "u32" },
  params: [...inputParams, ...formatParams, "isB", "rows", "depths", "run", "swizzled"],
  cuda: { module: "fill" },
  wgsl: {
    declarations: inputsWgsl + formatsWgsl,
    main: /* wgsl */ `
      let per_word = 32 / p.bits;
      for (var word = thread; word < p.rows * p.depths / per_word; word += threads) {
        var packed = 0u;
        for (var part = 0u; part < per_word; part++) {
          let index = word * per_word + part;
          let row = index / p.run % p.rows;
          let depth = index / p.run / p.rows * p.run + index % p.run;
          if (row < select(p.m, p.n, p.isB != 0) && depth < p.k) {
            packed |= encode(input_element(p.isB != 0, row, depth)) << (part * p.bits);
          }
        }
        matrix[word] = packed;
      }`,
  },
});
