import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));
export const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
export const oldestNode = manifest.engines.node.replace(">=", "");

/** The folder of a workspace, from the root. */
export const folderOf = (workspace) =>
  ["dashboards", "deploy"].includes(workspace) ? workspace : `packages/${workspace}`;

/** Runs a set-up command without a shell, with its output on stderr, and throws if it fails. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], ...options });
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} failed: ${error?.message ?? `status ${status}`}`);
}

/** The npm that started this script. Its own launcher is a shell script, so it is run through Node. */
function npmScript() {
  if (!process.env.npm_execpath) throw new Error("Start this script through npm, for example with `npm start`.");
  return process.env.npm_execpath;
}

export const npm = (...args) => run(process.execPath, [npmScript(), ...args]);

export const npmOutput = (...args) =>
  execFileSync(process.execPath, [npmScript(), ...args], { cwd: root, encoding: "utf8" });

/** Installs the locked dependencies, unless they are newer than the lockfile. */
export function installDependencies() {
  const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modified("node_modules/.package-lock.json") >= modified("package-lock.json")) return;
  npm("ci", "--include=dev", "--no-audit", "--no-fund");
}
