import { closeSync, fstatSync } from "node:fs";
import { createRequire } from "node:module";
import type { Settings, Verdict } from "@burnwatch/contract";

export const exitStatus = { ok: 0, fail: 1, usage: 2, untested: 3, internal: 4 } as const;

export function statusOf(verdict: Verdict, failOn: Settings["fail-on"]): number {
  if (verdict === "fail" || verdict === failOn) return exitStatus.fail;
  return verdict === "untested" ? exitStatus.untested : exitStatus.ok;
}

/** Node restores a terminal's modes at exit, and aborts if it has hung up. We change none, and it skips what is closed. */
function closeTerminals(): void {
  // A terminal that has hung up no longer answers to `isatty`.
  for (const descriptor of [0, 1, 2]) if (fstatSync(descriptor).isCharacterDevice()) closeSync(descriptor);
}

/** Node waits at exit for every read and write under way, which a stopped terminal or a hung disk never ends. */
function abandonFileRequests(status: number): void {
  if (!process.getActiveResourcesInfo().some((name) => /^(FSReq|CloseReq)/.test(name))) return;
  const koffi: typeof import("koffi") = createRequire(import.meta.url)("koffi");
  koffi.load(null).func("void _exit(int status)")(status);
}

/** Ends the process at once and with this status, whatever has become of its terminal and its disk. */
export function exit(status = process.exitCode): never {
  if (process.platform !== "win32") {
    // As the last listener, so that the others have ended their child processes.
    process.once("exit", (code) => {
      closeTerminals();
      abandonFileRequests(code);
    });
  }
  process.exit(status);
}
