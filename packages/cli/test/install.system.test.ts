// Builds the release and sets it up as its users do, away from this checkout. Needs the package registry, or npm's cache.
import { execFile, spawn, spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { anyPort, eventually, root, scratch, withoutGpu } from "./command.ts";
import { reportIn } from "./hosts.ts";

const timeout = 300_000;
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const briefGemm = ["--workload", "gemm-fp32", "--duration", "1s", "--json", ...anyPort];
const quickNpm = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };

function userEnvironment(): NodeJS.ProcessEnv {
  // The npm that runs these tests leaves variables that would point the next one at this checkout.
  const { npm_config_local_prefix, INIT_CWD, ...own } = withoutGpu(scratch());
  return { ...own, ...quickNpm };
}

const execute = (cwd: string, program: string, ...args: string[]) =>
  promisify(execFile)(program, args, { cwd, env: userEnvironment() });

/** What a fresh clone has, changes that are not yet committed included. */
async function freshCopy(): Promise<string> {
  const copy = join(scratch(), "burn watch");
  const { stdout } = await execute(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of stdout.split("\0")) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(copy, file), { verbatimSymlinks: true });
  }
  return copy;
}

/** A Node that says this of itself, and passes other work on. The one that runs the tests may not be fit to pack. */
function standInNode(description: object = {}, files: Record<string, string> = { LICENSE: "Node's licence" }): string {
  const path = join(scratch({ ...files, "bin/node": "" }), "bin/node");
  const answer = JSON.stringify({ path, version: "20.19.0", target_arch: process.arch, ...description });
  writeFileSync(path, `#!/bin/sh\n[ "$1" = --print ] && echo '${answer}' && exit\nexec "${process.execPath}" "$@"\n`);
  chmodSync(path, 0o755);
  return path;
}

const launch = (command: string, args: string[], PATH = process.env.PATH) =>
  spawnSync(command, args, { cwd: scratch(), env: { ...withoutGpu(scratch()), PATH }, encoding: "utf8" });

function expectToBurn(command: string, PATH?: string): void {
  const run = launch(command, ["run", "--device", "cpu", ...briefGemm], PATH);
  expect(run.status, run.stderr).toBe(0);
  expect(reportIn(run.stdout)).toMatchObject({ verdict: "pass", version });
  // A native library that failed to load would show as an error.
  const { problems } = JSON.parse(launch(command, ["devices", "--json"], PATH).stdout);
  expect(problems).not.toContainEqual(expect.objectContaining({ kind: "error" }));
}

async function expectStartToOutliveHangUp(copy: string): Promise<void> {
  const command = ["npm", "start", "--silent", "--", "--sensors", "auto", ...briefGemm];
  const job = spawn("nohup", command, { cwd: copy, env: userEnvironment(), detached: true });
  const output = Promise.all([text(job.stdout), text(job.stderr)]);
  await eventually(() => expect(existsSync(join(copy, "node_modules"))).toBe(true));
  expect(existsSync(join(copy, "dist"))).toBe(false);
  process.kill(-Number(job.pid), "SIGHUP");
  const [stdout, stderr] = await output;
  expect(stderr).toContain("No GPU was found, so this run loads the CPU and tests no GPU.");
  expect(reportIn(stdout)).toMatchObject({ verdict: "pass", cards: [{ kind: "cpu" }] });
}

/** Unpacks an archive under a path with a space, and checks that it has that architecture's libraries and no others. */
async function unpack(release: string, arch: string): Promise<string> {
  const place = join(scratch({ "far away/.keep": "" }), "far away");
  const name = `burnwatch-${version}-linux-${arch}`;
  await execute(place, "tar", "-xf", join(release, `${name}.tar.gz`));
  const folder = join(place, name);
  expect(readdirSync(join(folder, "node_modules/webgpu/dist"))).toEqual([`linux-${arch}`]);
  expect(readdirSync(join(folder, "node_modules/@koromix"))).toEqual([`koffi-linux-${arch}`]);
  expect(existsSync(join(folder, "node_modules/esbuild"))).toBe(false);
  expect((await execute(folder, "find", ".", "-lname", "/*", "-o", "-xtype", "l")).stdout).toBe("");
  return folder;
}

function expectToRunThroughLinkWithNoPath(folder: string): void {
  expect(readFileSync(join(folder, "LICENSE.node"), "utf8")).toBe("Node's licence");
  const link = join(scratch(), "burnwatch");
  symlinkSync(join(folder, "bin/burnwatch"), link);
  expectToBurn(link, scratch());

  const refusal = (reason: string) => ({ status: 4, stderr: expect.stringContaining(reason) });
  writeFileSync(join(folder, "bin/node"), "#!/bin/sh\nexit 1\n");
  expect(launch(link, ["run"])).toMatchObject(refusal("does not start on this host"));
  rmSync(join(folder, "bin/node"));
  expect(launch(link, ["run"])).toMatchObject(refusal("Keep the archive's folder whole"));
}

// These are one test because they share the install, which takes longest.
test("on a fresh clone `nohup npm start` outlives a hang-up, and the release's files run", { timeout }, async () => {
  const copy = await freshCopy();
  await expectStartToOutliveHangUp(copy);

  await execute(copy, "npm", "run", "release", "--", "--node", standInNode());
  const release = join(copy, "release");
  const files = [".tgz", "-linux-x64.tar.gz", "-linux-arm64.tar.gz"].map((end) => `burnwatch-${version}${end}`);
  const { stdout } = await execute(release, "sha256sum", "--check", "SHA256SUMS");
  expect(stdout).toBe(files.map((file) => `${file}: OK\n`).join(""));

  const project = scratch({ "package.json": "{}" });
  const [otherArch, otherMachine] = process.arch === "x64" ? ["arm64", 183] : ["x64", 62];
  const [own, other] = await Promise.all([
    unpack(release, process.arch),
    unpack(release, otherArch),
    execute(project, "npm", "install", join(release, `burnwatch-${version}.tgz`)),
  ]);
  expectToBurn(join(project, "node_modules/.bin/burnwatch"));
  expectToRunThroughLinkWithNoPath(own);
  // It cannot run here, but its ELF header names the machine that it is for.
  expect(readFileSync(join(other, "bin/node")).readUInt16LE(18)).toBe(otherMachine);
});

test("the command installs globally from a git URL and runs", { timeout }, async () => {
  const copy = await freshCopy();
  await execute(copy, "git", "init");
  await execute(copy, "git", "add", ".");
  await execute(copy, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Test");
  const prefix = scratch();
  await execute(prefix, "npm", "install", "--global", "--prefix", prefix, `git+${pathToFileURL(copy)}`);
  expectToBurn(join(prefix, "bin/burnwatch"));
});

const archive = (out: string, node: string) =>
  spawnSync(process.execPath, ["scripts/archive.mjs", "--out", out, "--node", node], { cwd: root, encoding: "utf8" });

test.each([
  ["needs shared libraries", { node_shared_openssl: true }, undefined],
  ["needs 20.19 or later", { version: "20.9.0" }, undefined],
  ["is for s390x", { target_arch: "s390x" }, undefined],
  ["has no licence", {}, {}],
])("a Node is refused with: %s", (reason, description, files) => {
  const place = scratch();
  const packed = archive(join(place, "packed.tar"), standInNode(description, files));
  expect(packed).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
  expect(readdirSync(place)).toEqual([]);
});

test.each([
  ["packed.zip", "--out must end in .tar"],
  ["absent/packed.tar", "no such file or directory"],
])("--out %s is refused before any work", (out, reason) => {
  const packed = archive(join(scratch(), out), standInNode());
  expect(packed).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
});
