// Finds and bundles the benchmarks, and moves their figures into the page of results.
import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./project.mjs";

const sources = join(root, "bench");
/** What the benchmarks start in other processes. */
const helpers = ["all-reduce/damage", "probe/stranger"];

/** Each TypeScript file at the top of bench is one. */
export const benchmarks = readdirSync(sources).flatMap((file) => /^([\w-]+)\.ts$/.exec(file)?.[1] ?? []);

/**
 * Fills `folder` with a script for each benchmark, which needs only Node and the product's libraries.
 * @param {string} folder
 */
export async function bundleBenchmarks(folder) {
  // The bundler may have been installed since this file was loaded.
  const { bundle } = await import("./bundle.mjs");
  rmSync(folder, { recursive: true, force: true });
  await bundle(Object.fromEntries([...benchmarks, ...helpers].map((name) => [name, `bench/${name}.ts`])), folder);
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }\n');
  for (const file of readdirSync(sources, { recursive: true, encoding: "utf8" })) {
    if (file.endsWith(".py")) cpSync(join(sources, file), join(folder, file));
  }
  cpSync(join(root, "test-support/fake-nvml.c"), join(folder, "fake-nvml.c"));
}

/** A section that was cut off has no end before the next comment, and so is none. */
const section = /^<!-- (?!end )(.+) -->\n(?:(?!<!--).*\n)*<!-- end -->$/gm;

/**
 * The whole sections of a page or of a benchmark's output, by name.
 * @param {string} text
 */
export const sectionsIn = (text) => new Map([...text.matchAll(section)].map(([whole, name = ""]) => [name, whole]));

/**
 * The page, with the sections of `output` in place of those of the same name.
 * @param {string} page
 * @param {string} output
 */
export function withSections(page, output) {
  const [standing, measured] = [sectionsIn(page), sectionsIn(output)];
  if (measured.size === 0) throw new Error("The output holds no whole section of figures.");
  const unknown = [...measured.keys()].filter((name) => !standing.has(name));
  if (unknown.length > 0) throw new Error(`bench/RESULTS.md has no place for the figures of ${unknown.join(", ")}.`);
  return page.replace(section, (whole, name) => measured.get(name) ?? whole);
}
