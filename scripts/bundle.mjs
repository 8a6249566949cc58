import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { root } from "./project.mjs";

const { version, dependencies } = JSON.parse(readFileSync(`${root}/package.json`, "utf8"));

/** Bundles the workspace packages behind `entryPoints` into `outdir`. Libraries stay in node_modules. */
export function bundle(entryPoints, outdir) {
  return build({
    absWorkingDir: root,
    entryPoints,
    outdir,
    bundle: true,
    // Splitting keeps lazy imports lazy, so that each process loads only what it uses.
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    external: Object.keys(dependencies),
    loader: { ".ptx": "text" },
    define: { BURNWATCH_BUILD_VERSION: JSON.stringify(version) },
    logLevel: "warning",
  });
}
