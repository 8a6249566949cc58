import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setEnvironment, temporaryTree, writeTree } from "./support.ts";

/** Recorded from a real card, with its identifiers masked. */
export const loadedH100 = readFileSync(new URL("fixtures/h100-loaded.xml", import.meta.url), "utf8");

export interface Elements {
  [name: string]: string | number | Elements | Elements[];
}

const xml = (elements: Elements): string =>
  Object.entries(elements)
    .flatMap(([name, content]) =>
      [content].flat().map((each) => `<${name}>${typeof each === "object" ? `\n${xml(each)}` : each}</${name}>\n`),
    )
    .join("");

/** Card i is at bus i + 1. */
export function smiOutput(gpus: (Elements | undefined)[], attached = gpus.filter(Boolean).length): string {
  const cards = gpus.map((gpu, index) => {
    const body = gpu && xml({ product_name: "Test GPU", uuid: `GPU-${index}`, ...gpu });
    return body ? `<gpu id="00000000:0${index + 1}:00.0">\n${body}</gpu>\n` : "";
  });
  const head = xml({ driver_version: "550.1", attached_gpus: attached });
  return `<?xml version="1.0" ?>\n<nvidia_smi_log>\n${head}${cards.join("")}</nvidia_smi_log>\n`;
}

/** Puts an nvidia-smi on PATH that notes its arguments and runs the shell commands that `set` gives it. */
export function useFakeSmi(output: string) {
  const directory = temporaryTree();
  const program = `#!/bin/sh\ncd "${directory}"\necho "$*" >> calls\n. ./commands`;
  writeTree(directory, { "nvidia-smi": program }, 0o755);
  setEnvironment({ PATH: `${directory}:${process.env.PATH}` });
  const set = (output: string, commands = "cat output") => writeTree(directory, { output, commands });
  set(output);
  writeTree(directory, { calls: Buffer.alloc(0) });
  return { set, calls: () => readFileSync(join(directory, "calls"), "utf8").split("\n").filter(Boolean) };
}
