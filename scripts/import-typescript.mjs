import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { forEsbuild } from "./browser-bundle.mjs";
import { root } from "./project.mjs";

/**
 * Imports a TypeScript module by its path in the project, which Node 20 cannot do by itself.
 * @param {string} path
 */
export async function importTypeScript(path) {
  const entry = join(root, path);
  const url = JSON.stringify(pathToFileURL(entry).href);
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    write: false,
    format: "esm",
    platform: "node",
    loader: { ".ptx": "text" },
    plugins: [forEsbuild],
    define: { "import.meta.url": url },
    // CommonJS libraries in the bundle need a `require`, and stack traces a short name.
    banner: { js: `const require = (await import("node:module")).createRequire(${url});` },
    footer: { js: `//# sourceURL=${path}` },
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0]?.text ?? "")}`);
}
