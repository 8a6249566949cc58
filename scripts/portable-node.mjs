import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { oldestNode } from "./project.mjs";

const description =
  "JSON.stringify({ ...process.config.variables, path: process.execPath, version: process.versions.node })";
const advice = "Unpack a build from nodejs.org, and run `npm run archive -- --node FOLDER/bin/node`.";

/** The program and the licence of a Node that can be copied to another host. Throws for any other Node. */
export function portableNode(program) {
  const node = JSON.parse(execFileSync(program, ["--print", description], { encoding: "utf8" }));
  const refusal = (reason) => new Error(`${program} ${reason}. ${advice}`);
  if (node.version.localeCompare(oldestNode, "en", { numeric: true }) < 0) {
    throw refusal(`is Node ${node.version}, and burnwatch needs ${oldestNode} or later`);
  }
  // The native libraries that npm installed are this machine's.
  if (node.target_arch !== process.arch) throw refusal(`is for ${node.target_arch}, not ${process.arch}`);
  if (Object.keys(node).some((name) => name.startsWith("node_shared") && node[name] === true)) {
    throw refusal("needs shared libraries that another host may lack");
  }
  // Where Node's own archives have it, and where NodeSource's packages do.
  const places = ["LICENSE", "share/doc/nodejs/LICENSE"].map((place) => join(node.path, "../..", place));
  const license = places.find(existsSync);
  if (!license) throw refusal(`has no licence at ${places.join(" or ")}`);
  return { program: node.path, license };
}
