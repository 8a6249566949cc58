import { asSentence } from "@burnwatch/contract";
import { ownJobFault } from "../multi-gpu/blame.ts";
import { lostToSensors } from "../safety.ts";
import { claim, type Rule } from "./rule.ts";

export const lost: Rule = {
  name: "CardLost",
  kind: "lost",
  item: "driver",
  blame: "card-or-slot",
  summary: "is lost",
  when: { fail: "The driver told the worker or the sensors that the card has failed or is gone." },
  advice:
    "Save the kernel's log, check the card's power cables and seating, and power the host off and on. Restarting burnwatch does not help. Return the card if it is lost again in another slot, or in its own if it is a module such as SXM.",
  standsUntil: "pass-or-reset",
  judge(evidence) {
    const { stopped } = evidence.facts;
    // Sleep can cost a healthy card its place on the bus, and the run has then called it suspended.
    if (stopped?.reason === "suspended") return undefined;
    const account =
      stopped?.reason === "lost" ? asSentence(stopped.message) : evidence.readings.ever("lost") && lostToSensors;
    return claim({
      fail: [account && `${account} Check its seating and power, and the system's log.`, ownJobFault(evidence, "lost")],
    });
  },
};
