// `npm run release -- [--out FOLDER] [--node FILE]` builds the npm package, an archive for each architecture, and
// their checksums. It publishes nothing.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { fromUser, installDependencies, messageOf, npmOutput, root, withScratch } from "./project.mjs";
import { archiveName, foreignNode, localNode, writeArchive } from "./self-contained.mjs";

const architectures = ["x64", "arm64"];

/** @param {string} file */
const sha256 = (file) => createHash("sha256").update(readFileSync(file)).digest("hex");

try {
  const { values } = parseArgs({ options: { out: { type: "string" }, node: { type: "string" } } });
  const node = localNode(fromUser(values.node ?? process.execPath));
  const out = values.out ? fromUser(values.out) : join(root, "release");
  mkdirSync(out, { recursive: true });
  // The checksums are written last, so a folder that has them holds a whole release.
  const checksums = join(out, "SHA256SUMS");
  rmSync(checksums, { force: true });
  installDependencies();

  const files = [npmOutput("pack", "--loglevel=error", "--no-foreground-scripts", `--pack-destination=${out}`).trim()];
  for (const arch of architectures) {
    const file = `${archiveName(arch)}.tar.gz`;
    await withScratch((downloads) =>
      writeArchive(join(out, file), arch === node.arch ? node : foreignNode(node.version, arch, downloads)),
    );
    files.push(file);
  }
  writeFileSync(checksums, files.map((file) => `${sha256(join(out, file))}  ${file}\n`).join(""));
  console.log([...files.map((file) => join(out, file)), checksums].join("\n"));
} catch (error) {
  console.error(`burnwatch: the release is incomplete. ${messageOf(error)}`);
  process.exitCode = 1;
}
