import { defineKernel } from "../../src/device/kernel.ts";
import { ptxModules } from "../../src/generated/index.ts";

const ptx = `.version 7.0
.target sm_60
.address_size 64
.visible .entry tamper(.param .u64 words, .param .u32 index, .param .u32 keep, .param .u32 flip) {
  .reg .b64 base, place;
  .reg .b32 value, word;
  ld.param.u64 base, [words];
  ld.param.u32 value, [index];
  mad.wide.u32 place, value, 4, base;
  ld.u32 word, [place];
  ld.param.u32 value, [keep];
  and.b32 word, word, value;
  ld.param.u32 value, [flip];
  xor.b32 word, word, value;
  st.u32 [place], word;
  ret;
}`;
ptxModules.tamper = [{ target: "60", load: async () => ({ default: ptx }) }];

/** Changes one word of a buffer, on any backend. */
export const tamper = defineKernel({
  name: "tamper",
  threads: 1,
  reads: {},
  writes: { words: "u32" },
  params: ["index", "keep", "flip"],
  cuda: { module: "tamper" },
  wgsl: { main: "words[p.index] = (words[p.index] & p.keep) ^ p.flip;" },
  js({ words, index, keep, flip }) {
    words[index] = ((words[index] as number) & keep) ^ flip;
  },
});
