import { causes } from "@burnwatch/contract";
import { slowAgainst } from "../speed/slowest.ts";
import type { Rule } from "./rule.ts";

const slow = {
  kind: "slow",
  item: "speed",
  blame: "card-or-slot",
  causes,
  // A rate that rests on a few seconds can recover, and heat or a brake should have its turn first.
  pendingSeconds: 120,
  standsUntil: "pass",
  isSymptom: true,
  isOfWork: true,
} satisfies Partial<Rule>;

export const slowAgainstFleet: Rule = {
  ...slow,
  name: "SlowAgainstFleet",
  summary: "is slower than other cards of its model",
  when: {
    fail: "The loss is 10%, or 25% where it is all clock at an equal power cap.",
    warn: "The card is 5% slower than its peers, the fleet or the baseline. Where the loss is all clock at an equal power cap, the limit is 8%.",
  },
  advice:
    "If all cards of the host are slow, look at what they share: driver, cooling and power limit. Otherwise run again with the card in another slot. For a module such as SXM, power the host off and on instead. If it stays slow, it is the card.",
  judge: (evidence) => slowAgainst(evidence, "peers", "fleet", "baseline"),
};

export const slowAgainstModel: Rule = {
  ...slow,
  name: "SlowAgainstModel",
  summary: "is slower than its model should be",
  when: {
    fail: "It does under 60% of its design's FP32 work for each cycle, or gets under half of its pins' bandwidth. On a model that burnwatch has measured, a loss of 10% in either fails.",
    warn: "Its work for each cycle, its bandwidth or its clock is under what the catalogue gives, or its true clock is under the one that its driver reports. The margin follows how well the model is known.",
  },
  advice: slowAgainstFleet.advice,
  judge: (evidence) => slowAgainst(evidence, "catalogue", "floor"),
};

export const slowAgainstPast: Rule = {
  ...slow,
  name: "SlowAgainstPast",
  summary: "is slower than it was",
  when: {
    fail: "The loss is 10%, or 25% where it is all clock at an equal power cap.",
    warn: "The card is 5% slower than in its earlier runs, than before it throttled, or than its own usual rate. Or it had a slow spell.",
  },
  advice:
    "Look for what changed: driver, power limit, slot or dust. Then take other work off the card, and test it with `burnwatch run`.",
  judge: (evidence) => slowAgainst(evidence, "history", "unthrottled", "usual"),
};
