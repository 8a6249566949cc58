import { applicationXids, type Blame, failingXids } from "@burnwatch/contract";
import type { Readings } from "../readings.ts";
import { claim, type Rule } from "./rule.ts";

const recoveries = {
  reset: "The driver says that the card needs a reset.",
  reboot: "The driver says that the host needs a reboot.",
  drain_p2p: "The driver says that traffic between the cards must stop.",
  drain_and_reset: "The driver says that the card needs a reset once its work has ended.",
} as const;
const recoveryActions = Object.keys(recoveries) as (keyof typeof recoveries)[];

/** A code has no count until its first event, so one that appears later than the log's first reading is new. */
function newCodes(readings: Readings): string[] {
  const watchedFrom = readings.of("xidsWatched")?.firstAt ?? 0;
  return readings.keysOf("xids").filter((code) => {
    const count = readings.of(`xids.${code}`);
    return count && (count.rise > 0 || (count.firstAt > watchedFrom && count.first > 0));
  });
}

const codesOf = (blame: Blame): string =>
  Object.keys(failingXids)
    .filter((code) => failingXids[code]?.blame === blame)
    .join(", ");

export const xid: Rule = {
  name: "CriticalXid",
  kind: "xid",
  item: "driver",
  blame: "card-or-driver",
  needs: [
    { name: "XIDs", anyOf: ["xidsWatched"] },
    { name: "calls for a reset", anyOf: ["recoveryAction"] },
  ],
  summary: "has an error in the driver's log, or needs a reset",
  when: {
    fail: `The driver logged a memory XID (${codesOf("card")}), a fall off the bus (${codesOf("card-or-slot")}) or one that calls for a reset (${codesOf("card-or-driver")}). Or it asks for a reset or a reboot.`,
    warn: `The driver logged an XID that does not fail the card. Those that an application causes (${applicationXids.join(", ")}) do not count.`,
  },
  advice:
    "Drain the card and save the kernel's log (`dmesg | grep -i xid`). For 79, check power and seating, and power the host off and on. Otherwise reset the card and run a burn-in. Return the card if the XID comes back after the reset.",
  standsUntil: "pass-or-reset",
  isSymptom: true,
  judge({ readings }) {
    const codes = newCodes(readings);
    const failing = codes.flatMap((code) => (Object.hasOwn(failingXids, code) ? { code, ...failingXids[code] } : []));
    const others = codes.filter((code) => !Object.hasOwn(failingXids, code) && !applicationXids.includes(code));
    const asked = recoveryActions.filter((action) => readings.ever(`recoveryAction.${action}`));
    const found = claim({
      fail: [
        ...failing.map(({ code, meaning }) => `The driver logged XID ${code}: ${meaning}.`),
        ...asked.map((action) => recoveries[action]),
      ],
      warn: [others.length > 0 && `The driver logged XID ${others.join(", ")}. The system's log says more.`],
    });
    // A card that falls off the bus logs other XIDs too, and its power or slot may be why.
    const blames = [readings.ever("lost") ? "card-or-slot" : [], ...failing.map(({ blame }) => blame)];
    const blame = (["card-or-slot", "card"] as const).find((each) => blames.includes(each));
    return found && { ...found, blame: found.severity === "warn" ? "unknown" : blame };
  },
  note({ readings, facts }) {
    const logged = newCodes(readings).filter((code) => applicationXids.includes(code));
    if (logged.length === 0) return undefined;
    return facts.kernelFaults.length > 0
      ? `The driver also logged XID ${logged.join(", ")}, as it does when a kernel faults.`
      : `XID ${logged.join(", ")} is an application's fault, not the card's.`;
  },
};
