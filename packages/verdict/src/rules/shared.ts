import { inSeconds } from "@burnwatch/contract";
import type { Rule } from "./rule.ts";

export const shared: Rule = {
  name: "CardShared",
  kind: "shared",
  item: "speed",
  blame: "unknown",
  needs: [{ name: "other processes", anyOf: ["computeProcesses"], isOptional: true }],
  summary: "was shared during its burn-in",
  when: { warn: "Another process computed on the card for 2 s or more of a run." },
  advice: "Nothing speaks against the card. Find the other process, and run again with the card to itself.",
  pendingSeconds: 120,
  judge({ facts: { sharedSeconds, loadSeconds }, thresholds }) {
    if (sharedSeconds < thresholds.sharedSeconds) return undefined;
    const time = `${inSeconds(sharedSeconds)} of its ${inSeconds(loadSeconds)} under load`;
    const message = `Another process computed on the card for ${time}. Its speed is not judged for that time.`;
    return { severity: "warn", message };
  },
};
