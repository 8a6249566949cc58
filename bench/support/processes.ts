// What /proc says of a process and its children. It knows our own ids, whatever ids the driver gives.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { sum } from "@burnwatch/contract";

function orElse<Value>(read: () => Value, fallback: Value): Value {
  try {
    return read();
  } catch {
    return fallback;
  }
}

export const textOf = (pid: number, file: string) => orElse(() => readFileSync(`/proc/${pid}/${file}`, "utf8"), "");

/** A process stays listed until the kernel has closed its files, and so its CUDA context. */
export const exists = (pid: number) => textOf(pid, "status") !== "";

export const childrenOf = (parent: number) =>
  readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && textOf(pid, "status").includes(`\nPPid:\t${parent}\n`));

export const familyOf = (pid: number): number[] => [pid, ...childrenOf(pid).flatMap(familyOf)];

/** The child that loads a card, or the one that reads the sensors. */
export const childNamed = (parent: number, name: "worker" | "sampler") =>
  childrenOf(parent).find((pid) => textOf(pid, "cmdline").includes(`${name}.js`));

/** NaN for a process that is gone. */
export const residentMegabytes = (pid: number) =>
  (Number(/VmRSS:\s+(\d+)/.exec(textOf(pid, "status"))?.[1]) * 1024) / 1e6;

/** User and system time, which the kernel counts in ticks of 10 ms. */
export function cpuSeconds(pid: number, { withEndedChildren = false } = {}): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^.*\) /s, "")
    .split(" ");
  return sum(fields.slice(11, withEndedChildren ? 15 : 13).map(Number)) / 100;
}

/** How many handles on the driver's devices a process and its children hold. */
export function driverHandles(parent: number): number {
  const targets = [parent, ...childrenOf(parent)].flatMap((pid) =>
    orElse(() => readdirSync(`/proc/${pid}/fd`), []).map((fd) =>
      orElse(() => readlinkSync(`/proc/${pid}/fd/${fd}`), ""),
    ),
  );
  return targets.filter((target) => target.startsWith("/dev/nvidia")).length;
}
