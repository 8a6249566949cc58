// `import script from "./main.ts?bundled"` gives that module, bundled for a browser, as text.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { root } from "./project.mjs";

const suffix = /\?bundled$/;

/**
 * Each report is a copy of the libraries in it, and their licences ask to go along.
 * @param {import("esbuild").Metafile} metafile
 */
function licencesOf({ outputs }) {
  const used = Object.values(outputs).flatMap(({ inputs }) => Object.entries(inputs));
  const folders = used.flatMap(
    ([path, { bytesInOutput }]) => (bytesInOutput > 0 && /.*node_modules\/[^/]+/.exec(path)) || [],
  );
  const texts = [...new Set(folders)].sort().map((folder) => {
    const name = folder.split("/").at(-1);
    return `${name}\n${readFileSync(join(root, folder, "LICENSE"), "utf8").trim()}`;
  });
  return `/*\n${texts.join("\n\n")}\n*/`;
}

/** @param {string} path */
async function moduleFor(path) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [path.replace(suffix, "")],
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    format: "esm",
    target: "es2022",
    loader: { ".css": "text" },
    logLevel: "warning",
  });
  // A browser reads a page's line ends as \n, and the content policy has the script's digest.
  const script = (outputFiles.map(({ text }) => text).join("") + licencesOf(metafile)).replaceAll("\r\n", "\n");
  return `export default ${JSON.stringify(script)};`;
}

/** @type {import("esbuild").Plugin} */
export const forEsbuild = {
  name: "browser-bundle",
  setup(builder) {
    builder.onResolve({ filter: suffix }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path),
      namespace: "browser",
    }));
    builder.onLoad({ filter: suffix, namespace: "browser" }, async ({ path }) => ({ contents: await moduleFor(path) }));
  },
};

/** @type {import("vitest/config").Plugin} */
export const forVite = {
  name: "browser-bundle",
  enforce: "pre",
  load: (id) => (suffix.test(id) ? moduleFor(id) : null),
};
