import { styleText } from "node:util";
import type { Verdict } from "@burnwatch/contract";

export type Style = "bold" | "dim" | "green" | "yellow" | "red" | "cyan";
export type Paint = (style: Style, text: string) => string;

export const painter =
  (color: boolean): Paint =>
  (style, text) =>
    color ? styleText(style, text, { validateStream: false }) : text;

export const verdictStyles: Record<Verdict, Style> = { pass: "green", warn: "yellow", untested: "yellow", fail: "red" };
