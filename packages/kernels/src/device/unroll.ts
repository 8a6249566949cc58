/** `count` lines of WGSL, as a template unrolls them. */
export const unroll = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n      ");
