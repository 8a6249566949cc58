import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type CommandName, settingNames, UsageError, verdicts } from "@burnwatch/contract";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { readBaseline, readBaselineFile } from "../src/baseline-file.ts";
import { statusOf } from "../src/exit.ts";
import { parseSetting } from "../src/settings/given.ts";
import { configure } from "../src/settings/resolve.ts";
import { scratch } from "./command.ts";

afterEach(() => vi.unstubAllEnvs());

const baselineFixture = join(import.meta.dirname, "fixtures/format-1/baseline.json");
const configFile = (content: string | Buffer) => join(scratch({ "b.yaml": content }), "b.yaml");
const fromFile = async (content: string | Buffer, command: CommandName = "run") =>
  (await configure(command, {}, configFile(content))).settings;

test("a flag beats a variable, which beats the file, which beats the default", async () => {
  vi.stubEnv("BURNWATCH_DURATION", "2m");
  vi.stubEnv("BURNWATCH_MAX_TEMP", "80");
  vi.stubEnv("BURNWATCH_FORCE", "");
  vi.stubEnv("BURNWATCH_CONFIG", configFile("duration: 3m\nmax-temp: 70\nforce: yes\n"));
  const { settings } = await configure("run", { duration: { text: "1m", origin: "--duration" } });
  expect(settings).toMatchObject({ duration: 60, "max-temp": 80, force: true, backend: "auto" });
});

test("a variable that is nearly a setting is named, and others are left alone", async () => {
  const written = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  for (const name of ["EXPECT_GPU", "PORT", "SERVICE_HOST", "CUBLAS", "CUDNN", "HOSTNAME"])
    vi.stubEnv(`BURNWATCH_${name}`, "8");
  await configure("run", {});
  const lines = written.mock.calls.flat();
  written.mockRestore();
  expect(lines).toEqual([
    "burnwatch: BURNWATCH_EXPECT_GPU is no setting, and is ignored. Did you mean BURNWATCH_EXPECT_GPUS?\n",
  ]);
});

test("a setting of another command has no effect", async () => {
  vi.stubEnv("BURNWATCH_UNCHECKED", "1");
  expect(await fromFile("size: 8x8x8\n")).toMatchObject({ unchecked: undefined, size: undefined });
  expect(await fromFile("size: 8x8x8\n", "bench")).toMatchObject({ unchecked: true, size: "8x8x8" });
});

test.each([
  ["plain", "duration: 10m\ndevice: 0,1\n"],
  ["a byte order mark and CRLF", "\ufeffduration: 10m\r\ndevice: 0,1\r\n"],
  ["comments, quotes and a block list", '---\n# soak\n\nduration: "10M"  # short\ndevice:\n  - 0\n  - 1'],
  ["old line ends", "# soak\u00a0test\rduration: 10m\rdevice: 0,1\r"],
  ["other letter case and semicolons", "Duration: 10M\nDEVICE: 0;1\n"],
  ["JSON", '{"duration": "10m", "device": [0, 1]}'],
])("a config file with %s", async (_, content) => {
  expect(await fromFile(content)).toMatchObject({ duration: 600, device: ["0", "1"] });
});

test.each(["", "# nothing yet\n", "---\n"])("the empty config file %j changes nothing", async (content) => {
  expect(await fromFile(content)).toEqual((await configure("run", {})).settings);
});

test.each([
  "workload:\n  - gemm-fp32: 1m 30s\n  - memory-global:copy\n",
  "workload:\n  gemm-fp32: 90s\n  memory-global:copy:\n",
  "workload: gemm-fp32=90s, memory-global:copy\n",
])("the config file lists workloads with times as %j", async (content) => {
  expect((await fromFile(content)).workload).toEqual([
    { work: "gemm-fp32", seconds: 90 },
    { work: "memory-global:copy" },
  ]);
});

test("a flag also beats the file's rival setting", async () => {
  const profile = { text: "soak", origin: "--profile" };
  const { settings } = await configure("run", { profile }, configFile("workload: gemm-fp32\n"));
  expect(settings).toMatchObject({ profile: "soak", workload: undefined });
});

test("a path in the config file is relative to that file", async () => {
  const file = configFile("token-file: secrets/token\n");
  expect((await configure("serve", {}, file)).settings["token-file"]).toBe(join(file, "../secrets/token"));
});

test.each([
  ["force: true\nexpect_gpus: 8\n", 'line 2: unknown key "expect_gpus". Did you mean expect-gpus?'],
  ["\n\nbackend: cdua\n", 'line 3: backend: "cdua" is not one of auto, cuda, webgpu, cpu. Did you mean cuda?'],
  [
    "workload:\n  - gemm-fp32\n  - gem-bf16: 1m\n",
    'line 3: workload: there is no workload "gem-bf16". Did you mean gemm-bf16?',
  ],
  ["workload:\n  gemm-fp32: 1m\n  gemm-bf16: 60\n", 'line 3: workload: "gemm-bf16=60" has a time that is not'],
  ["workload:\n  - gemm-fp32: {time: 1m}\n", "line 2: workload takes names, each alone or with a time"],
  ["workload:\n", "line 1: workload has no value."],
  ["profile: soak\nworkload: gemm-fp32\n", "line 1: profile cannot go with"],
  ["json: true\nforce:\u00a0true\n", "line 2: has a no-break space."],
  ["__proto__: 1\n", 'line 1: unknown key "__proto__".'],
  ["duration:\n", "line 1: duration has no value."],
  ["duration: [1m]\n", "line 1: duration takes one value."],
  ["device: [[0]]\n", "line 1: device takes a plain list."],
  ["force: true\nforce: false\n", "line 2: not valid YAML"],
  ["force: true\nForce: false\n", "line 2: force is given twice."],
  [`duration: ${"1".repeat(60_000)}`, `line 1: duration: "${"1".repeat(60)}..." is longer than 4096 characters.`],
  ["force: true\n---\njson: true\n", "line 2: only one document is allowed."],
  ["duration=10m\n", "line 1: expected lines of `key: value`"],
  [Buffer.from("\ufeffforce: true\n", "utf16le"), "is not UTF-8 text."],
  ["#".repeat(70_000), "is larger than 64 KB."],
])("bad config file %#", async (content, message) => {
  await expect(fromFile(content)).rejects.toThrow(`b.yaml ${message}`);
});

test("any text gives a value or a one-line usage error", () => {
  const texts = fc.oneof(fc.string({ unit: "binary" }), fc.stringMatching(/^[0-9smhd.:,[\] ]*$/));
  const property = fc.property(fc.constantFrom(...settingNames), texts, (name, text) => {
    try {
      expect(parseSetting(name, { text, origin: name })).not.toBeNaN();
    } catch (error) {
      expect(error).toBeInstanceOf(UsageError);
      expect(String(error)).not.toContain("\n");
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("any damage to a config file or a baseline gives values or a usage error", async () => {
  const files = [
    { read: fromFile, text: "device: [0, 1]\nworkload:\n  - nbody: 1m\nthreshold:\n  hung-seconds: 9\n" },
    { read: (text: string) => readBaselineFile(configFile(text)), text: readFileSync(baselineFixture, "utf8") },
  ];
  const insertion = fc.oneof(fc.stringMatching(/^[-:,?*&!|>"'[\]{}#\n ]{0,3}$/), fc.string({ unit: "binary" }));
  const property = fc.asyncProperty(
    fc.constantFrom(...files),
    fc.nat(),
    fc.nat(9),
    insertion,
    (file, at, length, put) => {
      const from = at % file.text.length;
      const reading = file.read(file.text.slice(0, from) + put + file.text.slice(from + length));
      return reading.then(
        () => true,
        (error) => error instanceof UsageError,
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ["sustained", 70, "as in 70e12"],
  ["sustained", 70_000, "as in 70e12"],
  ["clockHertz", 1980, "as in 1980e6"],
])("a baseline whose %s is %d is refused", async (field, value, advice) => {
  const { measurements } = JSON.parse(readFileSync(baselineFixture, "utf8"));
  const text = configFile(JSON.stringify({ format: 1, measurements: [{ ...measurements[0], [field]: value }] }));
  const configuration = await configure("run", { baseline: { text, origin: "--baseline" } });
  await expect(readBaseline(configuration)).rejects.toThrow(new RegExp(`measurement 1: .* is implausible.*${advice}`));
});

test("--fail-on changes the status of a warning alone", () => {
  const statuses = (failOn: "fail" | "warn") => verdicts.map((verdict) => `${verdict} ${statusOf(verdict, failOn)}`);
  expect(statuses("fail")).toEqual(["pass 0", "warn 0", "untested 3", "fail 1"]);
  expect(statuses("warn")).toEqual(["pass 0", "warn 1", "untested 3", "fail 1"]);
});
