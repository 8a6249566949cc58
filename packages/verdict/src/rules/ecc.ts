import { asSentence, counted } from "@burnwatch/contract";
import { claim, type Rule } from "./rule.ts";

export const ecc: Rule = {
  name: "UncorrectableEcc",
  kind: "ecc",
  item: "memory",
  blame: "card",
  needs: [{ name: "ECC", anyOf: ["eccErrors.uncorrectable"] }],
  summary: "had uncorrectable memory errors",
  when: {
    fail: "The driver counted a new uncorrectable error, or CUDA met one. On AMD cards, every block of the chip counts, and so do deferred errors.",
    warn: "There were uncorrectable errors between the driver's start and burnwatch's.",
  },
  advice:
    "Return a new card that fails. Drain one that is in service and reset it, so that it replaces the bad memory. Then run `burnwatch run --workload memtest=10m`. Return it if the errors come back.",
  standsUntil: "pass-or-reset",
  judge({ card, readings, facts: { stopped } }) {
    const count = readings.of("eccErrors.uncorrectable");
    const replaced = readings.of("remappedRows.uncorrectable") ?? readings.of("retiredPages.uncorrectable");
    const deferred = readings.of("eccErrors.deferred");
    const errors = Math.max(count?.rise ?? 0, replaced?.rise ?? 0) + (deferred?.rise ?? 0);
    const earlier = (count?.first ?? 0) + (deferred?.first ?? 0);
    const found = claim({
      fail: [
        errors > 0 &&
          `${card.vendor === "amd" ? "It" : "Its memory"} had ${counted(errors, "new uncorrectable error")}.`,
        stopped?.reason === "ecc" &&
          `${asSentence(stopped.message)} Reset the card so that it replaces the bad memory, and test that memory again.`,
      ],
      warn: [earlier > 0 && `It already had ${counted(earlier, "uncorrectable error")} since the driver was loaded.`],
    });
    return found?.severity === "warn" ? { ...found, blame: "unknown" } : found;
  },
};
