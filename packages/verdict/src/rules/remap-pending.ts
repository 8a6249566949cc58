import { claim, type Rule } from "./rule.ts";

export const remapPending: Rule = {
  name: "RemapPending",
  kind: "ecc",
  item: "memory",
  blame: "unknown",
  needs: [
    {
      name: "repairs",
      anyOf: ["remapPending", "healthFlags.channel_repair_pending", "healthFlags.tpc_repair_pending"],
      isOptional: true,
    },
  ],
  summary: "needs a reset to repair itself",
  when: { warn: "A bad memory row, page or channel, or a bad pair of SMs (a TPC), is waiting to be replaced." },
  advice: "Drain the card, and reset it or reboot the host. Check with `memtest` before it goes back to work.",
  pendingSeconds: 300,
  judge({ readings }) {
    const waits = readings.ever("remapPending") && !readings.ever("remapFailed");
    const reset = "is waiting to be replaced. Reset the card and run again.";
    return claim({
      warn: [
        (waits || readings.ever("healthFlags.channel_repair_pending")) && `Bad memory ${reset}`,
        readings.ever("healthFlags.tpc_repair_pending") && `A bad pair of SMs ${reset}`,
      ],
    });
  },
};
