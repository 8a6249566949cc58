import { readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "./line-file.ts";

/** A card's own file in a folder of the state directory. */
export const cardFileOf = (directory: string, uuid: string): string =>
  join(directory, `${encodeURIComponent(uuid)}.json`);

/** Undefined where there is no such file. Throws for one that cannot be used. */
export function readCardFile<Content>(path: string, schema: { parse(value: unknown): Content }): Content | undefined {
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))));
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}
