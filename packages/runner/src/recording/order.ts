// Counters that tell the order of a host's runs, which its wall clock may get wrong.
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Header, hostName } from "@burnwatch/contract";
import { z } from "zod";
import { cardFileOf, readCardFile } from "./files.ts";

const counterSchema = z.object({ id: z.string(), runs: z.int() });

function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Undefined where the system gives none. */
export const bootId = () => attempt(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim());

function sinceBoot(): Header["order"] {
  const id = bootId();
  // The monotonic clock, since a container may be shown an uptime of its own.
  return id ? { [`boot ${id}`]: Number(process.hrtime.bigint() / 1_000_000n) / 1000 } : {};
}

/** Each host has a file, since hosts may share a home folder. A file that was lost begins again under a new id. */
function counted(directory: string): Header["order"] {
  const path = cardFileOf(directory, hostName());
  const { id, runs } = attempt(() => readCardFile(path, counterSchema)) ?? { id: randomUUID(), runs: 0 };
  const draft = `${path}.${process.pid}.part`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(draft, JSON.stringify({ id, runs: runs + 1 }));
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
  return { [`runs ${id}`]: runs + 1 };
}

/** The counters that this host has for a run that begins now. `directory` keeps the one that outlasts a reboot. */
export const nextOrder = (directory: string | undefined): Header["order"] => ({
  ...sinceBoot(),
  ...(directory && attempt(() => counted(directory))),
});
