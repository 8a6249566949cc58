import { ownJobFault } from "../multi-gpu/blame.ts";
import { claim, type Rule } from "./rule.ts";

export const hung: Rule = {
  name: "CardHung",
  kind: "hung",
  item: "driver",
  blame: "card-or-slot",
  summary: "hung under load",
  when: { fail: "A live worker waited 30 s for a kernel, or 5 times the step's slowest sample if that is longer." },
  advice:
    "Save the kernel's log, reset the card and run again. Return it if it hangs again in another slot, or in its own if it is a module such as SXM.",
  standsUntil: "pass",
  isSymptom: true,
  isOfWork: true,
  judge(evidence) {
    const { stopped } = evidence.facts;
    return claim({
      fail: [
        stopped?.reason === "hung" && `${stopped.message} Check the system's log, reset the card and run again.`,
        ownJobFault(evidence, "hung"),
      ],
    });
  },
};
