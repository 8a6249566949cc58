import { stripVTControlCharacters } from "node:util";

/** Makes a driver's or a user's text safe for one line of a terminal: no escape codes, line breaks or direction marks. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\t\n\v\f\r\u2028\u2029]+/g, " ")
    .replace(/[\p{Cc}\p{Cf}]/gu, "");
}
