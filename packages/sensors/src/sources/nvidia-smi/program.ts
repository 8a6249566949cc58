import { access, constants } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";

const name = process.platform === "win32" ? "nvidia-smi.exe" : "nvidia-smi";

/** The path of nvidia-smi, if it is on PATH. */
export async function findNvidiaSmi(): Promise<string | undefined> {
  for (const directory of (process.env.PATH ?? "").split(delimiter).filter(isAbsolute)) {
    try {
      await access(join(directory, name), constants.X_OK);
      return join(directory, name);
    } catch {
      // Try the next directory.
    }
  }
  return undefined;
}
