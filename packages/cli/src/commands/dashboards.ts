import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { defaultThresholds, UsageError } from "@burnwatch/contract";
import { generatedFiles, sampleFiles } from "@burnwatch/dashboards";
import { saveText } from "@burnwatch/runner";
import { exitStatus } from "../exit.ts";
import { print, tell } from "../output.ts";
import type { Configuration } from "../settings/resolve.ts";
import { reasonOf } from "../system-error.ts";

/** Writes the dashboards and the rules, and samples of the files that load them. */
export async function dashboards(configuration: Configuration): Promise<number> {
  const { out, threshold, listen, "expect-hosts": hosts = ["localhost"] } = configuration.settings;
  if (out === undefined) throw new UsageError("dashboards needs --out DIR, the folder to write to.");
  const targets = hosts.map((host) => (/:\d+$/.test(host) ? host : `${host}:${listen.port}`));

  async function write(path: string, text: string): Promise<void> {
    try {
      await mkdir(dirname(path), { recursive: true });
      await saveText(path, text);
    } catch (error) {
      throw configuration.error("out", `cannot write ${path}: ${reasonOf(error)}.`);
    }
    print(path);
  }

  for (const [name, text] of Object.entries(generatedFiles({ ...defaultThresholds, ...threshold }))) {
    await write(join(out, name), text);
  }
  // Users fill these in, with receivers and secrets that they may keep nowhere else.
  for (const [name, text] of Object.entries(sampleFiles(targets))) {
    const path = join(out, name);
    const differs = existsSync(path) && (await readFile(path, "utf8").catch(() => "")) !== text;
    if (differs) tell(`${path} is left as it is. The new sample is beside it.`);
    await write(differs ? `${path}.new` : path, text);
  }
  if (threshold) tell("Each host judges its own cards, so give the same --threshold to `serve` and to your runs.");
  return exitStatus.ok;
}
