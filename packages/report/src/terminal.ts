// Colours and line breaks for a terminal.
import { stripVTControlCharacters, styleText } from "node:util";
import type { Verdict } from "@burnwatch/contract";

export type Style = "bold" | "dim" | "green" | "yellow" | "red" | "cyan";
export type Paint = (style: Style, text: string) => string;

export const painter =
  (color: boolean): Paint =>
  (style, text) =>
    color ? styleText(style, text, { validateStream: false }) : text;

export const verdictStyles: Record<Verdict, Style> = { pass: "green", warn: "yellow", untested: "yellow", fail: "red" };

/** Breaks a sentence between words to fit a terminal. Without a width, as for a pipe, it stays one line. */
export function wrap(
  sentence: string,
  width = Number.POSITIVE_INFINITY,
  { breaks = /(?<= )(?=\S)/, indent = "  " } = {},
): string[] {
  const lines: string[] = [];
  let line = "";
  for (const word of sentence.split(breaks)) {
    const fits = stripVTControlCharacters(line + word).trimEnd().length <= width;
    if (!fits && line.trim()) {
      lines.push(line.trimEnd());
      line = indent;
    }
    line += word;
  }
  return [...lines, line];
}
