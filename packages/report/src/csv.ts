import { plainText } from "./plain-text.ts";

/** No text can become a spreadsheet's formula. */
export async function formatCsv(columns: readonly string[], rows: object[]): Promise<string> {
  const { stringify } = await import("csv-stringify/sync");
  return stringify(rows, {
    header: true,
    columns,
    escape_formulas: true,
    cast: { string: (text) => plainText(text).trim() },
    // Some spreadsheets split on semicolons, which would start a new cell inside an unquoted text.
    quoted_match: ";",
  });
}
