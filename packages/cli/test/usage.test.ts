import { once } from "node:events";
import { readdirSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { anyPort, burnwatch, root, scratch, start } from "./command.ts";

const oneLine = expect.stringMatching(/^burnwatch: [^\n]+\n$/);

test.each([
  ["runn", "Did you mean run?"],
  ["--config burnwatch.yaml run", "'--config'. A command's flags go after it"],
  ["run --durration 1m", "Did you mean --duration?"],
  ["run --duration", "argument missing"],
  ["run --duration 90", '--duration: "90" is not a duration'],
  ["run --listen 9480", '--listen: "9480" is not HOST:PORT'],
  ["run --device 7", 'No device matches "7"'],
  ["run --workload gemm-fp33", "Did you mean gemm-fp32?"],
  ["run --profile soak --workload gemm-fp32", "--profile cannot go with --workload"],
  ["run --config absent.yaml", "cannot read absent.yaml: no such file"],
  ["run 60", 'not "60". Try --duration'],
  ["demo slow-card --scenario healthy", 'one scenario, not both "slow-card" and "healthy"'],
  ["bench train", "Choose from train-resnet50, train-vgg16, train-inception3, train-gpt2."],
  ["dashboards", "needs --out DIR"],
  ["compare . --expect-hosts gpu[1-9999]n[1-9999]", "names more than 20000 hosts"],
  ["compare . --expect-hosts gpu[01,03-]", "has a range that is not like gpu[01-32,40]"],
  ["bench gemm-fp32 --size 8x8", "MxKxN"],
  ["bench --json --csv", "--csv cannot go with --json"],
  ["serve --sysfs absent", "--sysfs: absent is not a folder"],
  ["serve --tls-key key.pem", "needs --tls-cert too"],
  ["serve --token-file absent", "--token-file: cannot read absent"],
])("burnwatch %s is refused in one line, and leaves no files", async (line, message) => {
  const command = start(line.split(" "), { env: { BURNWATCH_LISTEN: "127.0.0.1:0" } });
  const result = await command.finished;
  expect(result).toEqual({ status: 2, stdout: "", stderr: oneLine });
  expect(result.stderr).toContain(message);
  expect(readdirSync(command.state, { recursive: true }).filter((name) => name.includes("runs"))).toEqual([]);
});

test("a bad variable is named, and its escape codes stay out of the terminal", async () => {
  const { status, stderr } = await burnwatch(["run"], { env: { BURNWATCH_BACKEND: "\x1b[2J\nx" } });
  expect([status, stderr]).toEqual([2, oneLine]);
  expect(stderr).toContain('BURNWATCH_BACKEND: "\\u001b[2J\\nx" is not one of');
});

test.each(["run", "serve"])("%s refuses a given address that is taken", async (command) => {
  const holder = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void holder.close());
  await once(holder, "listening");
  const address = `127.0.0.1:${(holder.address() as AddressInfo).port}`;
  expect(await burnwatch([command, "--listen", address])).toMatchObject({
    status: 2,
    stderr: `burnwatch: --listen: cannot listen on ${address}: address already in use.\n`,
  });
});

test("a folder with an earlier run is left as it is", async () => {
  const out = scratch({ "report.json": "earlier" });
  const result = await burnwatch(["run", "--device", "cpu", "--out", out, ...anyPort]);
  expect(result).toMatchObject({ status: 2, stderr: oneLine });
  expect(readdirSync(out)).toEqual(["report.json"]);
});

test("help, the version and the list of workloads go to stdout", async () => {
  expect(await burnwatch(["run", "--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("--profile") });
  expect((await burnwatch(["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect((await burnwatch(["bench", "--list"])).stdout).toMatch(/^memory-global +read, write, copy +B\/s/m);
});

test("a Node that is too old is named, by the command and before npm's scripts", async () => {
  const preload = join(
    scratch({ "old.cjs": 'Object.defineProperty(process.versions, "node", { value: "20.9.0" });' }),
    "old.cjs",
  );
  const env = { NODE_OPTIONS: `--require ${preload}` };
  const refusal = { status: 4, stdout: "", stderr: "burnwatch: needs Node.js 20.19 or later, and this is 20.9.0.\n" };
  expect(await burnwatch(["run"], { env })).toEqual(refusal);
  expect(await burnwatch([], { env, entry: join(root, "scripts/check-node.cjs") })).toEqual(refusal);
});

test("a veto without probes is not ignored in silence", async () => {
  const daemon = start(["serve", "--probe-veto", "veto", ...anyPort]);
  await daemon.url();
  expect(daemon.output.stderr).toContain("no probes without --probe-every");
});

test("a fault of our own gives status 4, not that of a failed card", async () => {
  const fault = 'setInterval(() => { if (process.listenerCount("SIGTERM")) throw new Error("boom"); });';
  const preload = join(scratch({ "fault.cjs": fault }), "fault.cjs");
  const { status, stderr } = await burnwatch(["serve", ...anyPort], { env: { NODE_OPTIONS: `--require ${preload}` } });
  expect([status, stderr]).toEqual([4, expect.stringContaining("internal error")]);
});
