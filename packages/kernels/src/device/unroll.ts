/** `count` lines of WGSL, as a template unrolls them. */
export const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n      ");
