// Packs burnwatch with its libraries and a Node, for Linux hosts that have neither Node nor a network.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { manifest, npmOutput, oldestNode, root, run, withScratch } from "./project.mjs";

/** @typedef {{ program: string, license: string, version: string, arch: string }} PackableNode */

const deployment = ["deploy/helm", "deploy/slurm", "deploy/systemd", "dashboards/generated"];
const manual = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs", "bench/RESULTS.md"];
const projectFiles = ["package.json", "LICENSE", ...manual, ...deployment];
// Node would otherwise point each relative link back at this clone.
const wholeTree = { recursive: true, verbatimSymlinks: true };

/** @param {string} arch */
export const archiveName = (arch) => `burnwatch-${manifest.version}-linux-${arch}`;

/**
 * A Node of this machine that can be copied to another host. Throws for any other Node.
 * @param {string} program
 * @returns {PackableNode}
 */
export function localNode(program) {
  if (process.platform !== "linux") throw new Error("Archives are made on Linux.");
  const description =
    "JSON.stringify({ ...process.config.variables, path: process.execPath, version: process.versions.node })";
  const node = JSON.parse(execFileSync(program, ["--print", description], { encoding: "utf8" }));
  /** @param {string} reason */
  const refusal = (reason) =>
    new Error(`${program} ${reason}. Unpack a build from nodejs.org, and add \`-- --node FOLDER/bin/node\`.`);
  if (node.version.localeCompare(oldestNode, "en", { numeric: true }) < 0) {
    throw refusal(`is Node ${node.version}, and burnwatch needs ${oldestNode} or later`);
  }
  if (node.target_arch !== process.arch) throw refusal(`is for ${node.target_arch}, not ${process.arch}`);
  if (Object.keys(node).some((name) => name.startsWith("node_shared") && node[name] === true)) {
    throw refusal("needs shared libraries that another host may lack");
  }
  // Where Node's own archives have it, and where NodeSource's packages do.
  const places = ["LICENSE", "share/doc/nodejs/LICENSE"].map((place) => join(node.path, "../..", place));
  const license = places.find(existsSync);
  if (!license) throw refusal(`has no licence at ${places.join(" or ")}`);
  return { program: node.path, license, version: node.version, arch: process.arch };
}

/**
 * Downloads into `folder` the build of Node that npm's `node` package installs on another architecture.
 * @param {string} version
 * @param {string} arch
 * @param {string} folder
 * @returns {PackableNode}
 */
export function foreignNode(version, arch, folder) {
  const file = npmOutput("pack", "--loglevel=error", `--pack-destination=${folder}`, `node-linux-${arch}@${version}`);
  const [program, license] = ["package/bin/node", "package/LICENSE"];
  run("tar", ["--extract", "--file", file.trim(), program, license], { cwd: folder });
  return { program: join(folder, program), license: join(folder, license), version, arch };
}

/**
 * Installs the lockfile's versions of the command's libraries, with native code for one architecture only.
 * @param {string} folder
 * @param {string} arch
 */
function installLibraries(folder, arch) {
  cpSync(join(root, "package-lock.json"), join(folder, "package-lock.json"));
  const selection = ["--omit=dev", "--workspaces=false", "--os=linux", `--cpu=${arch}`, "--ignore-scripts"];
  npmOutput(
    "ci",
    `--prefix=${folder}`,
    ...selection,
    "--prefer-offline",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
  );
  rmSync(join(folder, "package-lock.json"));
  const dawnBuilds = join(folder, "node_modules/webgpu/dist");
  for (const build of readdirSync(dawnBuilds)) {
    if (build !== `linux-${arch}`) rmSync(join(dawnBuilds, build), { recursive: true });
  }
}

/**
 * @param {string} folder
 * @param {PackableNode} node
 */
async function assemble(folder, node) {
  // The bundler may have been installed since this file was loaded.
  const { bundleCommand } = await import("./bundle.mjs");
  await bundleCommand(join(folder, "dist"));
  for (const file of projectFiles) cpSync(join(root, file), join(folder, file), wholeTree);
  installLibraries(folder, node.arch);
  cpSync(node.program, join(folder, "bin/node"));
  cpSync(node.license, join(folder, "LICENSE.node"));
  cpSync(join(root, "scripts/archive-launcher.sh"), join(folder, "bin/burnwatch"));
  for (const program of ["node", "burnwatch"]) chmodSync(join(folder, "bin", program), 0o755);
}

/**
 * Writes the archive for this Node's architecture, whole or not at all.
 * @param {string} out
 * @param {PackableNode} node
 */
export function writeArchive(out, node) {
  return withScratch(async (staging) => {
    const name = archiveName(node.arch);
    await assemble(join(staging, name), node);
    // The draft keeps the suffix, from which tar takes the compression.
    const draft = join(dirname(out), `.draft-${basename(out)}`);
    // Whoever packs and unpacks it, every user of the host can run it and none can change it.
    const access = ["--owner=0", "--group=0", "--numeric-owner", "--mode=u+rw,go=rX"];
    try {
      run("tar", ["--create", "--auto-compress", ...access, "--file", draft, "--directory", staging, name]);
      renameSync(draft, out);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}
