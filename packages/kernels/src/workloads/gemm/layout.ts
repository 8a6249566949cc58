/**
 * How an operand lies in memory: [k / run][rows][run], where the rows are those of A, or of B transposed. A run of all K is
 * the usual K-contiguous matrix, and a run of 1 its transpose.
 */
export interface Layout {
  run: number;
  /** Runs are 128 bytes, and 16-byte vector v of row i lies at v ^ (i % 8), as tensor cores like to read them. */
  swizzled?: boolean;
}

export const bothOperands = (layout: Layout) => ({ a: layout, b: layout });
