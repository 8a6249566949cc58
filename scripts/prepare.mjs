// npm runs this before it packs the project, and twice when it installs from a git URL: after it has installed the
// clone's build tools, and again before it packs the clone.
import { existsSync, mkdirSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { manifest, npm, npmOutput, root } from "./project.mjs";

// Under `npm install -g GIT_URL`, the npm that should install the build tools inherits `-g`. It installs none, and
// puts a link to the temporary clone where the package is about to be unpacked. The one entry of `bundleDependencies`
// makes npm finish with this package before it unpacks the libraries, so that none of them goes through that link.
const { _PACOTE_NO_PREPARE_, npm_config_global, npm_config_location } = process.env;
const isInGlobalGitInstall = _PACOTE_NO_PREPARE_ && (npm_config_global === "true" || npm_config_location === "global");

if (isInGlobalGitInstall) {
  const destination = join(npmOutput("root").trim(), manifest.name);
  unlinkSync(destination);
  mkdirSync(destination);
} else {
  if (!existsSync(join(root, "node_modules/esbuild"))) {
    npm("ci", "--no-global", "--location=project", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
  }
  await import("./build.mjs");
}
