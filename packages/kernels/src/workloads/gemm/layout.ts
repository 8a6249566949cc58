/**
 * How an operand lies in memory: [k / run][lines][run], where a line is a row of A or a column of B. A run of all K is
 * the usual K-contiguous matrix, and a run of 1 its transpose.
 */
export interface Layout {
  run: number;
  /** Runs are 128 bytes, and 16-byte vector v of line i lies at v ^ (i % 8), as tensor cores like to read them. */
  swizzled?: boolean;
}

export const bothOperands = (layout: Layout) => ({ a: layout, b: layout });
