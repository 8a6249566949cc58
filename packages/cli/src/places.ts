import { join } from "node:path";
import { fileURLToPath } from "node:url";
import envPaths from "env-paths";

declare const BURNWATCH_BUILD_VERSION: string;
export const version = BURNWATCH_BUILD_VERSION;

/** The build puts every entry and chunk in one folder. */
const sibling = (file: string) => fileURLToPath(new URL(file, import.meta.url));
export const workerEntry = sibling("worker.js");
export const samplerEntry = sibling("sampler.js");

/** Holds runs and tuning results. */
export function stateDirectory(): string {
  if (process.env.XDG_STATE_HOME) return join(process.env.XDG_STATE_HOME, "burnwatch");
  const paths = envPaths("burnwatch", { suffix: "" });
  // The library calls the XDG state folder `log`. The other platforms keep state with their data.
  return process.platform === "darwin" || process.platform === "win32" ? paths.data : paths.log;
}

/** A folder name that sorts by time, and that no other run has. */
export function newRunDirectory(folder: "runs" | "demos" = "runs"): string {
  const time = new Date().toISOString().replace(/:|\.\d+/g, "");
  return join(stateDirectory(), folder, `${time}-${process.pid}`);
}
