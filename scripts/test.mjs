// Runs one tier of the tests: the quick one, or with --system the rest. `PACKAGE [FILTER...]` narrows it to one package.
import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { folderOf, installDependencies, npm, root } from "./project.mjs";
import { testEnvironment } from "./test-tools.mjs";

const isSystem = process.argv[2] === "--system";
const [workspace, ...filters] = process.argv.slice(isSystem ? 3 : 2);

installDependencies();
const tierEnvironment = isSystem ? { ...testEnvironment(), TEST_TIER: "system" } : process.env;
const env = { ...tierEnvironment, TURBO_TELEMETRY_DISABLED: "1" };

/**
 * @param {string} script
 * @param {string[]} args
 * @param {string} cwd
 */
function finishWith(script, args, cwd) {
  const { status } = spawnSync(process.execPath, [join(root, "node_modules", script), ...args], {
    cwd,
    env,
    stdio: "inherit",
  });
  process.exit(status ?? 1);
}

if (workspace) {
  npm("run", "--silent", "build");
  finishWith("vitest/vitest.mjs", ["run", ...filters], join(root, folderOf(workspace)));
}
// System tests run in real time, so one package's must not starve another's.
const tasks = isSystem
  ? ["test:system", "--concurrency=1"]
  : ["lint", "typecheck", "test", `--concurrency=${availableParallelism()}`];
finishWith("turbo/bin/turbo", ["run", ...tasks, "--continue=always", "--ui=stream", "--output-logs=new-only"], root);
