import { counted } from "@burnwatch/contract";
import { dissentsOf } from "../fingerprints.ts";
import { claim, type Rule } from "./rule.ts";

export const disagreement: Rule = {
  name: "Disagreement",
  kind: "disagreement",
  item: "results",
  blame: "card",
  summary: "gave other results than cards of its model",
  when: {
    fail: "One fixed step of training gave other bits than on most of the host's cards with the same model, driver, libraries, kernels and batch. Where no result has a majority, the run fails and its cards are `untested`.",
  },
  advice: "The card computes wrongly, even if it does so alike each time. Take it out of service, and return it.",
  standsUntil: "pass",
  isOfWork: true,
  judge: (evidence) =>
    claim({
      fail: dissentsOf(evidence).map(
        ({ work, against, isOutvoted, where }) =>
          isOutvoted &&
          `A step of ${work} gave other bits than on ${counted(against.length, "card")} that agree. ${where}`,
      ),
    }),
};
