import { build } from "esbuild";
import { forEsbuild } from "./browser-bundle.mjs";
import { manifest, oldestNode, root } from "./project.mjs";

/**
 * Bundles the workspace packages behind `entryPoints` into `outdir`. Libraries stay in node_modules, but for the pages' own.
 * @param {import("esbuild").BuildOptions["entryPoints"]} entryPoints
 * @param {string} outdir
 */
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
    target: `node${oldestNode}`,
    external: Object.keys(manifest.dependencies),
    loader: { ".ptx": "text" },
    plugins: [forEsbuild],
    define: {
      BURNWATCH_BUILD_VERSION: JSON.stringify(manifest.version),
      BURNWATCH_OLDEST_NODE: JSON.stringify(oldestNode),
    },
    logLevel: "warning",
  });
}

/**
 * Bundles the command, with the programs that it starts, into `outdir`.
 * @param {string} outdir
 */
export function bundleCommand(outdir) {
  const entryPoints = {
    burnwatch: "packages/cli/src/main.ts",
    worker: "packages/runner/src/worker/main.ts",
    sampler: "packages/sensors/src/sampler/main.ts",
  };
  return bundle(entryPoints, outdir);
}
