export type Cell = string | number | undefined;

export const code = (...names: readonly string[]): string => names.map((name) => `\`${name}\``).join(", ");

const row = (cells: Cell[]) => `| ${cells.map((cell) => String(cell ?? "").replaceAll("|", "\\|")).join(" | ")} |`;

export const table = (heads: string[], rows: Cell[][]): string =>
  [row(heads), `|${"---|".repeat(heads.length)}`, ...rows.map(row)].join("\n");
