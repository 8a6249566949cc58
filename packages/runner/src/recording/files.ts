// Reads and saves the small files of a run and of the state directory.
import { readFileSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { jsonText } from "@burnwatch/contract";

export const codeOf = (error: unknown) => (error instanceof Error && "code" in error ? error.code : undefined);

export const isDiskFull = (error: unknown): boolean => codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";

/** Said once, in place of a line for each file. */
export const diskFullNote = (runDirectory: string): string =>
  `The disk is full, so the run's files in ${runDirectory} are missing or incomplete. Free some room, or give --out another directory.`;

/** Whoever finds the file finds all of it. */
export async function saveText(path: string, text: string): Promise<void> {
  const draft = `${path}.${process.pid}.part`;
  try {
    await writeFile(draft, text, { flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
}

export const saveJson = (path: string, value: unknown) => saveText(path, jsonText(value));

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
