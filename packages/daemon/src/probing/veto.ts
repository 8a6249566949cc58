import { spawn } from "node:child_process";
import { once } from "node:events";
import { type Card, messageOf } from "@burnwatch/contract";
import { killWithChildren } from "@burnwatch/sensors";
import type { Skip } from "./other-users.ts";

const vetoSeconds = 10;

/** Asks the operator's program. Anything but exit status 0 in time is a veto. */
export async function askVeto(
  program: string,
  card: Card,
  stop: AbortSignal,
  seconds = vetoSeconds,
): Promise<Skip | undefined> {
  const vetoed = (how: string): Skip => ({ reason: "vetoed", message: `${program} ${how}.` });
  const about = { BURNWATCH_GPU_UUID: card.uuid, BURNWATCH_GPU_INDEX: String(card.gpu), BURNWATCH_GPU_PCI: card.pci };
  const cutOff = new AbortController();
  const abort = () => cutOff.abort();
  const deadline = setTimeout(abort, seconds * 1000);
  stop.addEventListener("abort", abort);
  let pid: number | undefined;
  try {
    // A process group of its own lets the deadline end whatever it has started.
    const detached = process.platform !== "win32";
    const child = spawn(program, [], { env: { ...process.env, ...about }, stdio: "ignore", detached });
    pid = child.pid;
    const [status, signal] = await once(child, "exit", { signal: cutOff.signal });
    if (status === 0) return undefined;
    return vetoed(signal ? `was ended by ${signal}` : `exited with status ${status}`);
  } catch (error) {
    if (pid === undefined) return vetoed(`could not be started (${messageOf(error)})`);
    killWithChildren(pid);
    return vetoed(`had not answered after ${seconds} s`);
  } finally {
    clearTimeout(deadline);
    stop.removeEventListener("abort", abort);
  }
}
