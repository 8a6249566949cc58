import { type ChildProcess, fork } from "node:child_process";
import { killWithChildren } from "./kill.ts";

/** Starts dist/sampler.js. Its end, or its failure to start, is reported once. */
export function startChild(entry: string, onEnd: (how: string) => void): ChildProcess {
  const child = fork(entry, [], {
    // The sampler makes little garbage and runs no hot loop, so a small heap and no optimiser save memory.
    execArgv: ["--max-semi-space-size=1", "--no-opt", "--v8-pool-size=1"],
    // Each card that hangs holds one thread of the pool.
    env: { ...process.env, UV_THREADPOOL_SIZE: "24" },
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    // A process group of its own keeps a terminal's Ctrl-C away.
    detached: process.platform !== "win32",
  });
  child.on("error", (error) => child.pid === undefined && onEnd(error.message));
  child.on("exit", (code, signal) => {
    killChild(child);
    onEnd(signal ?? `status ${code}`);
  });
  return child;
}

export function killChild(child: ChildProcess): void {
  // Windows may give an ended process's id to another at once, while a process group keeps its id.
  const ended = child.exitCode !== null || child.signalCode !== null;
  if (child.pid !== undefined && !(ended && process.platform === "win32")) killWithChildren(child.pid);
}

/** Lets this process exit while the child lives. The child then leaves by itself. */
export function releaseChild(child: ChildProcess): void {
  child.unref();
  child.channel?.unref();
}
