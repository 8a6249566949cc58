import type { Settings, Verdict } from "@burnwatch/contract";

export const exitStatus = { ok: 0, fail: 1, usage: 2, untested: 3, internal: 4 } as const;

export function statusOf(verdict: Verdict, failOn: Settings["fail-on"]): number {
  if (verdict === "fail" || verdict === failOn) return exitStatus.fail;
  return verdict === "untested" ? exitStatus.untested : exitStatus.ok;
}
