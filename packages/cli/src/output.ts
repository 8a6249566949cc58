import { plainText } from "@burnwatch/report";

/** Data, on stdout. */
export function print(text: string): void {
  process.stdout.write(`${text.trimEnd()}\n`);
}

export const printJson = (value: unknown): void => print(JSON.stringify(value, undefined, 2));

/** One line for a person, on stderr. */
export function tell(message: string): void {
  process.stderr.write(`burnwatch: ${plainText(message)}\n`);
}

export const useColor = (): boolean => process.stdout.isTTY && process.stdout.hasColors();
