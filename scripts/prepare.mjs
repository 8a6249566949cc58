// npm runs this before it packs the project, and when it installs from a git URL.
import { existsSync } from "node:fs";
import { npm, root } from "./project.mjs";

// For a global install from git, npm leaves out what the build needs.
if (!existsSync(`${root}/node_modules/esbuild`)) {
  npm("ci", "--global=false", "--location=project", `--prefix=${root}`, "--include=dev", "--ignore-scripts");
}
await import("./build.mjs");
