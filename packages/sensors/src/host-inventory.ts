import { availableParallelism, release, totalmem, type } from "node:os";
import { fileURLToPath } from "node:url";
import { type HostInventory, hostName } from "@burnwatch/contract";
import { killChild, releaseChild, startChild } from "./child.ts";

const deadlineSeconds = 15;

/**
 * Describes the host for reports, from a short-lived child that does not keep this process alive: await it only
 * while something else does. If the child fails, gives what Node itself knows.
 */
export function readHostInventory(
  entry = fileURLToPath(new URL("sampler.js", import.meta.url)),
): Promise<HostInventory> {
  const basics = {
    hostname: hostName(),
    os: type(),
    kernel: release(),
    cpuCores: availableParallelism(),
    memoryBytes: totalmem(),
  };
  return new Promise((resolve) => {
    const child = startChild(entry, () => {
      clearTimeout(deadline);
      process.off("exit", leave);
      resolve(basics);
    });
    const finish = (found: Partial<HostInventory> = {}) => {
      resolve({ ...basics, ...found });
      killChild(child);
    };
    const deadline = setTimeout(finish, deadlineSeconds * 1000).unref();
    // A child that stands still would not notice that this process has gone.
    const leave = () => killChild(child);
    process.once("exit", leave);
    child.once("message", finish);
    if (child.connected) child.send("inventory");
    releaseChild(child);
  });
}
