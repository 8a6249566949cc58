// What /proc says of a process's children. It knows our own ids, whatever ids the driver gives.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

function orElse(read, fallback) {
  try {
    return read();
  } catch {
    return fallback;
  }
}

export const textOf = (pid, file) => orElse(() => readFileSync(`/proc/${pid}/${file}`, "utf8"), "");

/** A process stays listed until the kernel has closed its files, and so its CUDA context. */
export const exists = (pid) => textOf(pid, "status") !== "";

export const childrenOf = (parent) =>
  readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && textOf(pid, "status").includes(`\nPPid:\t${parent}\n`));

/** The child that loads a card. */
export const workerOf = (parent) => childrenOf(parent).find((pid) => textOf(pid, "cmdline").includes("worker.js"));

/** How many handles on the driver's devices a process and its children hold. */
export function driverHandles(parent) {
  const targets = [parent, ...childrenOf(parent)].flatMap((pid) =>
    orElse(() => readdirSync(`/proc/${pid}/fd`), []).map((fd) =>
      orElse(() => readlinkSync(`/proc/${pid}/fd/${fd}`), ""),
    ),
  );
  return targets.filter((target) => target.startsWith("/dev/nvidia")).length;
}
