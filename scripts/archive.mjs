// `npm run archive -- [--out FILE] [--node FILE]` packs the self-contained archive for this machine's architecture.
import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { fromUser, installDependencies, messageOf } from "./project.mjs";
import { archiveName, localNode, writeArchive } from "./self-contained.mjs";

try {
  const { values } = parseArgs({ options: { out: { type: "string" }, node: { type: "string" } } });
  const node = localNode(fromUser(values.node ?? process.execPath));
  const out = fromUser(values.out ?? `${archiveName(node.arch)}.tar.gz`);
  if (!/\.tar(\.(gz|xz|zst|bz2))?$/.test(out)) {
    throw new Error("--out must end in .tar, .tar.gz, .tar.xz, .tar.zst or .tar.bz2.");
  }
  accessSync(dirname(out), constants.W_OK);
  installDependencies();
  await writeArchive(out, node);
  console.log(out);
} catch (error) {
  console.error(`burnwatch: no archive was made. ${messageOf(error)}`);
  process.exitCode = 1;
}
