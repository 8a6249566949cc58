// `npm test` runs every check. `npm test -- PACKAGE [FILTER...]` builds, then runs that package's tests alone.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { folderOf, installDependencies, npm, root } from "./project.mjs";
import { testEnvironment } from "./test-tools.mjs";

installDependencies();
const env = { ...testEnvironment(), TURBO_TELEMETRY_DISABLED: "1" };

function finishWith(script, args, cwd) {
  const { status } = spawnSync(process.execPath, [join(root, "node_modules", script), ...args], {
    cwd,
    env,
    stdio: "inherit",
  });
  process.exit(status ?? 1);
}

const [workspace, ...filters] = process.argv.slice(2);
if (workspace) {
  npm("run", "--silent", "build");
  finishWith("vitest/vitest.mjs", ["run", ...filters], join(root, folderOf(workspace)));
}
const tasks = ["lint", "check-imports", "typecheck", "test"];
finishWith("turbo/bin/turbo", ["run", ...tasks, "--concurrency=1", "--continue=always", "--ui=stream"], root);
