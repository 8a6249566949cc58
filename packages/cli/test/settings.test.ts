import { join } from "node:path";
import { type CommandName, didYouMean, settingNames, UsageError } from "@burnwatch/contract";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { parseSetting } from "../src/settings/given.ts";
import { configure } from "../src/settings/resolve.ts";
import { scratch } from "./command.ts";

afterEach(() => vi.unstubAllEnvs());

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

test("a setting of another command has no effect", async () => {
  vi.stubEnv("BURNWATCH_UNCHECKED", "1");
  expect(await fromFile("size: 8x8x8\n")).toMatchObject({ unchecked: undefined, size: undefined });
  expect(await fromFile("size: 8x8x8\n", "bench")).toMatchObject({ unchecked: true, size: "8x8x8" });
});

test.each([
  ["duration", "90s", 90],
  ["duration", "1.5H", 5400],
  ["duration", " 1h 30m ", 5400],
  ["duration", "Forever", null],
  ["listen", ":9480", { host: undefined, port: 9480 }],
  ["listen", "[::1]:1", { host: "::1", port: 1 }],
  ["listen", "node-7.lab:0", { host: "node-7.lab", port: 0 }],
  ["device", "0, 1,,1 3b:00.0", ["0", "1", "3b:00.0"]],
  ["backend", "CUDA", "cuda"],
  ["json", "Off", false],
  ["bodies", "640,000", 640_000],
  ["workload", "gemm-fp32=1m30s memtest", [{ work: "gemm-fp32", seconds: 90 }, { work: "memtest" }]],
] as const)("%s reads %j", (name, text, value) => {
  expect(parseSetting(name, { text, origin: name })).toEqual(value);
});

test.each([
  ["duration", "90", "is not a duration"],
  ["duration", "-5s", "is not a duration"],
  ["duration", "1,5h", "is not a duration"],
  ["duration", "500ms", "is not a duration"],
  ["duration", "0s", "is shorter than 1s"],
  ["duration", "400d", "is longer than 365d"],
  ["listen", "9480", "is not HOST:PORT"],
  ["listen", "http://localhost:9480", "is not HOST:PORT"],
  ["listen", ":70000", "has a port above 65535"],
  ["expect-gpus", "1.5", "is not a whole number"],
  ["bodies", "640.000", "is not a whole number"],
  ["workload", "gemm-fp32=90", "has a time that is not"],
  ["workload", "gemm-fp32=", "has a time that is not"],
  ["device", ",", "names nothing"],
] as const)("%s refuses %j", (name, text, reason) => {
  expect(() => parseSetting(name, { text, origin: "HERE" })).toThrow(`HERE: "${text}" ${reason}`);
});

test.each([
  ["plain", "duration: 10m\ndevice: 0,1\n"],
  ["a byte order mark and CRLF", "\ufeffduration: 10m\r\ndevice: 0,1\r\n"],
  ["comments, quotes and a block list", '---\n# soak\n\nduration: "10M"  # short\ndevice:\n  - 0\n  - 1'],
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
  ["__proto__: 1\n", 'line 1: unknown key "__proto__".'],
  ["duration:\n", "line 1: duration has no value."],
  ["duration: [1m]\n", "line 1: duration takes one value."],
  ["device: [[0]]\n", "line 1: device takes a plain list."],
  ["force: true\nforce: false\n", "line 2: not valid YAML"],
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

test("only a near spelling is suggested", () => {
  expect(didYouMean("MaxTemp", settingNames)).toBe(" Did you mean max-temp?");
  expect(didYouMean("prometheus", settingNames)).toBe("");
});
