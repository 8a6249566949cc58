import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

/**
 * The paths in `folder` that differ from `files`, a map of path to text, or that only one of the two has.
 * @param {string} folder
 * @param {Map<string, string>} files
 */
export function staleFiles(folder, files) {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const committed = new Map(
    paths
      .filter((path) => statSync(join(folder, path)).isFile())
      .map((path) => [path.replaceAll(sep, "/"), readFileSync(join(folder, path), "utf8")]),
  );
  return [...new Set([...files.keys(), ...committed.keys()])].filter((path) => committed.get(path) !== files.get(path));
}

/**
 * Makes `folder` hold these files and no other. With --check it writes nothing, and throws if the folder differs.
 * @param {string} folder
 * @param {Map<string, string>} files
 * @param {string} script
 */
export function writeOrCheck(folder, files, script) {
  const stale = staleFiles(folder, files);
  if (process.argv.includes("--check")) {
    if (stale.length > 0) throw new Error(`Out of date: ${stale.join(", ")}. Run \`npm run ${script}\`.`);
    return;
  }
  for (const path of stale) {
    const file = join(folder, path);
    mkdirSync(dirname(file), { recursive: true });
    const text = files.get(path);
    if (text === undefined) rmSync(file);
    else writeFileSync(file, text);
  }
}

/**
 * The same for one file, in a folder that holds others too.
 * @param {string} file
 * @param {string} text
 * @param {string} script
 */
export function writeOrCheckFile(file, text, script) {
  if (existsSync(file) && readFileSync(file, "utf8") === text) return;
  if (process.argv.includes("--check")) throw new Error(`Out of date: ${file}. Run \`npm run ${script}\`.`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
