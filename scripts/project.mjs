// What the scripts share. It imports no library, since some of them run before the install.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));
/** @type {{ name: string, version: string, engines: { node: string }, workspaces: string[], dependencies: object }} */
export const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
export const oldestNode = manifest.engines.node.replace(">=", "");

/**
 * The folder of a workspace, from the root.
 * @param {string} workspace
 */
export const folderOf = (workspace) => (manifest.workspaces.includes(workspace) ? workspace : `packages/${workspace}`);

/**
 * npm runs scripts in the project's root, but a path in a flag is meant from where the user stands.
 * @param {string} path
 */
export const fromUser = (path) => resolve(process.env.INIT_CWD ?? ".", path);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Lends `work` a temporary folder.
 * @param {(folder: string) => Promise<void>} work
 */
export async function withScratch(work) {
  const folder = mkdtempSync(join(tmpdir(), "burnwatch-build-"));
  try {
    await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** @typedef {import("node:child_process").SpawnOptions} SpawnOptions */

/**
 * Runs a set-up command without a shell, with its output on stderr, and throws if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {SpawnOptions} [options]
 */
export function run(command, args, options) {
  const { status, signal, error } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], ...options });
  if (status === 0) return;
  throw new Error(`${command} ${args.join(" ")} failed: ${error?.message ?? signal ?? `status ${status}`}`);
}

/** The npm that started this script. Its own launcher is a shell script, so it is run through Node. */
function npmScript() {
  if (!process.env.npm_execpath) throw new Error("Start this script through npm, for example with `npm start`.");
  return process.env.npm_execpath;
}

/** @param {string[]} args */
export const npm = (...args) => run(process.execPath, [npmScript(), ...args]);

/** @param {string[]} args */
export const npmOutput = (...args) =>
  execFileSync(process.execPath, [npmScript(), ...args], { cwd: root, encoding: "utf8" });

/**
 * Installs the locked dependencies, unless they are newer than the lockfile.
 * @param {SpawnOptions} [options]
 */
export function installDependencies(options) {
  /** @param {string} path */
  const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified("node_modules/.package-lock.json") >= modified("package-lock.json")) return;
  run(process.execPath, [npmScript(), "ci", "--include=dev", "--no-audit", "--no-fund"], options);
}
