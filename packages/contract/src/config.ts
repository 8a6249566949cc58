import { z } from "zod";
import { thresholdList } from "./config-thresholds.ts";
import { address, choice, duration, hostList, list, onOff, wattsList, wholeNumber, workList } from "./config-values.ts";
import { mostRounds, profileNames } from "./plan.ts";
import { sensorSources } from "./readings.ts";
import { scenarioNames } from "./scenarios.ts";
import { backendNames, implementations } from "./work.ts";

export { type ExpectationKey, expectationKeys, rateSchemas } from "./config-expectations.ts";
export { didYouMean } from "./config-spelling.ts";
export { thresholdKeys } from "./config-thresholds.ts";
export type { Address } from "./config-values.ts";

export type CommandName =
  "run" | "bench" | "serve" | "check" | "devices" | "report" | "compare" | "dashboards" | "demo";

/** One setting, which works alike as `--flag`, as `BURNWATCH_FLAG` and as a key in the config file. */
export interface SettingDefinition {
  /** What help calls the value. A switch has none. A `FILE` or `DIR` in a config file is relative to that file. */
  value?: string;
  help: string;
  commands: readonly CommandName[];
  schema: z.ZodType<unknown, string>;
  /** As a user would type it. */
  default?: string;
  /** A setting that does the same job. Of the two, the one from the stronger source counts. */
  rival?: string;
}

/** Holds the cards' locks and the live runs. All users and containers of a host must share it, with mode 1777. */
export const linuxRuntimeDirectory = "/run/lock/burnwatch";

const loading = ["run", "bench"] as const;
const running = [...loading, "demo"] as const;
const sensing = [...loading, "serve", "check"] as const;
const serving = [...loading, "serve", "demo"] as const;
const surveying = [...loading, "devices"] as const;
const all = [...sensing, "devices"] as const;

const slotList = list.pipe(z.array(wholeNumber(0, 63)));
const switchFor = (commands: readonly CommandName[], help: string) => ({ help, commands, schema: onOff });
const pathFor = (commands: readonly CommandName[], value: "FILE" | "DIR", help: string) => ({
  value,
  help,
  commands,
  schema: z.string(),
});

export const settingTable = {
  device: {
    value: "LIST",
    help: "cards to load: all, cpu, or indexes, UUIDs and PCI addresses",
    commands: loading,
    schema: list,
    default: "all",
  },
  backend: {
    value: "NAME",
    help: `how to reach the cards: auto, ${backendNames.join(", ")}`,
    commands: surveying,
    schema: choice(["auto", ...backendNames]),
    default: "auto",
  },
  implementation: {
    value: "NAME",
    help: `use this one instead of the fastest: ${implementations.join(", ")}`,
    commands: loading,
    schema: choice(implementations),
  },
  profile: {
    value: "NAME",
    help: "quick (a minute; the default), standard (15 minutes, every subsystem) or soak (loops that until stopped)",
    commands: ["run", "demo"],
    schema: choice(profileNames),
    rival: "workload",
  },
  workload: {
    value: "LIST",
    help: "workloads to run, each as NAME[:VARIANT][=TIME]; `bench --list` names them",
    commands: loading,
    schema: workList,
  },
  duration: {
    value: "TIME",
    help: "length of the whole run, such as 90s, 10m, 8h or forever",
    commands: running,
    schema: duration("1s", "365d"),
  },
  size: {
    value: "PROBLEM",
    help: "the exact problem, such as 8192x8192x8192 (MxKxN) for GEMM, 256MiB for memory or fp32:7 for silicon",
    commands: ["bench"],
    schema: z.string(),
  },
  bodies: { value: "N", help: "the number of bodies for nbody", commands: loading, schema: wholeNumber(1, 2 ** 31) },
  batch: {
    value: "N",
    help: "images or sequences in a step of training; usually 32 on a GPU",
    commands: loading,
    schema: wholeNumber(1, 512),
  },
  precision: {
    value: "LIST",
    help: "precisions to train in: fp32, tf32, or the mixed fp16 or bf16, instead of all that a card has",
    commands: loading,
    schema: list,
  },
  sweep: switchFor(["bench"], "measure problems from small to large"),
  scaling: switchFor(["bench"], "split each workload among 1, 2 ... N cards, and give speed-up and efficiency"),
  links: switchFor(loading, "measure the bandwidth from each card to each other, as the standard profile does"),
  "across-nodes": switchFor(loading, "also run an all-reduce with other nodes of this job, pair by pair"),
  nodes: {
    value: "LIST",
    help: "the job's nodes for --across-nodes, this one among them, such as gpu[01-32]; under srun, the step's",
    commands: loading,
    schema: hostList,
  },
  "node-addresses": {
    value: "LIST",
    help: "HOST or HOST:PORT for each of --nodes, in their order, where their names will not do",
    commands: loading,
    schema: hostList,
  },
  "node-wait": {
    value: "TIME",
    help: "how long to wait for a node that has not arrived",
    commands: loading,
    schema: duration("1s", "1d"),
    default: "2m",
  },
  exchange: {
    value: "PATH",
    help: "how cards send each other data: auto (card to card where CUDA allows) or host",
    commands: loading,
    schema: choice(["auto", "host"]),
  },
  ranks: {
    value: "N",
    help: "ranks for work that cards do together, instead of one a card; ranks that share a card only prove the result",
    commands: loading,
    schema: wholeNumber(1, 32),
  },
  repeat: {
    value: "N",
    help: "measure this often, and give mean, median and spread; 5 for training",
    commands: ["bench"],
    schema: wholeNumber(1, mostRounds),
  },
  unchecked: switchFor(["bench"], "skip every check, to measure what checking costs; never earns a pass"),
  expect: pathFor(
    [...serving, "check", "report", "compare"],
    "FILE",
    "what the cards should have and reach, in YAML; a shortfall fails",
  ),
  "expect-gpus": {
    value: "N",
    help: "GPUs that the host should have; fewer is a fault",
    commands: sensing,
    schema: wholeNumber(0, 1024),
  },
  "trusted-group": {
    value: "GROUP",
    help: "runs by this group's members may page and clear failures, as those of root and the daemon's user do",
    commands: ["serve", "check"],
    schema: z.string().trim().min(1),
  },
  "max-temp": {
    value: "CELSIUS",
    help: "stop a card's load at this temperature, if that is below its own safety limit",
    commands: loading,
    schema: wholeNumber(1, 150),
  },
  "fail-on": {
    value: "VERDICT",
    help: "the mildest verdict that gives exit status 1: fail or warn",
    commands: [...running, "check", "report", "compare"],
    schema: choice(["fail", "warn"]),
    default: "fail",
  },
  baseline: pathFor(running, "FILE", "also compare each card's speed with this file from `compare --save-baseline`"),
  history: {
    ...switchFor(loading, "compare each card with its earlier runs, and add this one; on unless --no-history"),
    default: "true",
  },
  threshold: {
    value: "LIST",
    help: "limits of the verdict to change, each as NAME=VALUE, such as slow-warn-ratio=3%",
    commands: [...running, "serve", "check", "compare", "dashboards"],
    schema: thresholdList,
  },
  html: pathFor(["compare"], "FILE", "write one page for the fleet, and beside it a folder for each card to return"),
  returns: pathFor(["compare"], "DIR", "write the folders for the vendor here"),
  rankings: switchFor(["compare"], "also rank cards, models and hosts; the next four flags imply it"),
  "rank-by": {
    value: "WORKLOAD",
    help: "the work that cards and hosts are ranked on, as NAME[@PROBLEM]; gemm-bf16 for data-centre cards",
    commands: ["compare"],
    schema: z.string(),
  },
  "relative-to": {
    value: "CARD",
    help: "the card that counts as 100%, as HOST:INDEX, UUID, serial or model, instead of the fastest",
    commands: ["compare"],
    schema: z.string(),
  },
  prices: pathFor(["compare"], "FILE", "a CSV file with the columns model and price; a row may also name a host"),
  "wall-watts": {
    value: "LIST",
    help: "what hosts drew at the wall during the ranked work, each as HOST=WATTS",
    commands: ["compare"],
    schema: wattsList,
  },
  "expect-hosts": {
    value: "LIST",
    help: "hosts that should give a report, or be scraped, such as gpu[01-32]",
    commands: ["compare", "dashboards"],
    schema: hostList,
  },
  "save-baseline": pathFor(["compare"], "FILE", "write the speeds of the cards to keep, for `run --baseline`"),
  scenario: {
    value: "NAME",
    help: `what to simulate: ${scenarioNames.join(", ")}`,
    commands: ["demo"],
    schema: choice(scenarioNames),
    default: "fleet",
  },
  cards: {
    value: "N",
    help: "slots of the simulated host; sound cards fill those that the scenario leaves",
    commands: ["demo"],
    schema: wholeNumber(1, 64),
  },
  absent: { value: "LIST", help: "simulated slots that are empty, from 0", commands: ["demo"], schema: slotList },
  replaced: { value: "LIST", help: "simulated slots that hold a new card", commands: ["demo"], schema: slotList },
  seed: { value: "N", help: "gives the same run each time", commands: ["demo"], schema: wholeNumber(0, 2 ** 32 - 1) },
  instant: switchFor(["demo"], "go through the run in virtual time, without waiting"),
  force: switchFor(loading, "load a card even if another process is computing on it"),
  "allow-software": switchFor(surveying, "accept a WebGPU adapter that the CPU emulates"),
  "cpu-fallback": switchFor(loading, "load the CPU if the host shows no sign of a GPU, as `npm start` does"),
  out: pathFor(
    [...running, "dashboards"],
    "DIR",
    "folder to write to; for a run, instead of a new one in the state folder",
  ),
  json: switchFor([...surveying, "check", "demo", "report", "compare"], "print JSON"),
  "as-expected": {
    ...switchFor(["devices"], "print what this host has, as a file for --expect"),
    rival: "json",
  },
  csv: { ...switchFor(["bench", "compare"], "print CSV"), rival: "json" },
  listen: {
    value: "HOST:PORT",
    help: "where metrics are served",
    commands: [...serving, "dashboards"],
    schema: address,
    default: "127.0.0.1:9480",
  },
  linger: {
    value: "TIME",
    help: "go on serving metrics after the run, so that its verdict is scraped",
    commands: running,
    schema: duration("0s", "7d"),
    default: "0s",
  },
  "tls-cert": pathFor(serving, "FILE", "serve HTTPS with this certificate chain (PEM)"),
  "tls-key": pathFor(serving, "FILE", "the certificate's private key (PEM)"),
  "token-file": pathFor(serving, "FILE", "require the bearer token in this file"),
  sensors: {
    value: "SOURCE",
    help: `where readings come from: auto, ${sensorSources.join(", ")}`,
    commands: all,
    schema: choice(["auto", ...sensorSources]),
    default: "auto",
  },
  sysfs: { ...pathFor(all, "DIR", "where Linux's sysfs is mounted"), default: "/sys" },
  "probe-every": {
    value: "TIME",
    help: "run a short checked probe this often on each NVIDIA card that is idle; off by default",
    commands: ["serve"],
    schema: duration("1s", "365d"),
  },
  "probe-veto": pathFor(["serve"], "FILE", "a program to run before each probe; unless it exits with 0, there is none"),
  "pod-resources": pathFor(["serve"], "FILE", "the kubelet's pod-resources socket, to say which pods have each card"),
  "runtime-dir": pathFor(
    sensing,
    "DIR",
    `where this host's runs and daemon find each other, instead of ${linuxRuntimeDirectory}`,
  ),
  "log-level": {
    value: "LEVEL",
    help: "least level to log: info, warn, error or silent",
    commands: ["serve"],
    schema: choice(["info", "warn", "error", "silent"]),
    default: "info",
  },
} as const satisfies Record<string, SettingDefinition>;

export type SettingName = keyof typeof settingTable;
export const settingNames = Object.keys(settingTable) as SettingName[];

/** The value of every setting. One with no default is undefined until it is given. */
export type Settings = {
  [Name in SettingName]:
    | z.output<(typeof settingTable)[Name]["schema"]>
    | ((typeof settingTable)[Name] extends { default: string } ? never : undefined);
};

export const variableOf = (name: string): string => `BURNWATCH_${name.toUpperCase().replaceAll("-", "_")}`;
