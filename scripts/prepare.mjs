// npm runs this before it packs the project, and when it installs from a git URL.
import { existsSync } from "node:fs";
import { root } from "./project.mjs";

if (!existsSync(`${root}/node_modules/esbuild`)) {
  console.error(
    "burnwatch cannot be built: its build tools are not installed. In a clone, run `npm ci` first. npm leaves them out " +
      "of a global install from git, so run `npm pack GIT_URL` and then `npm install -g ./burnwatch-*.tgz`.",
  );
  process.exit(1);
}
await import("./build.mjs");
