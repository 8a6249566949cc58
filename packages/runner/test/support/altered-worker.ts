import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { builtWorker, scratch } from "./whole-run.ts";

/** The built worker, with some code run before it. */
export function workerAfter(code: string): string {
  const entry = join(scratch(), "worker.mjs");
  writeFileSync(entry, `${code}\nawait import(${JSON.stringify(pathToFileURL(builtWorker))});`);
  return entry;
}
