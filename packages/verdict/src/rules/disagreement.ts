import { counted, type Fingerprint, workName } from "@burnwatch/contract";
import type { Subject } from "../evidence.ts";
import { namesOf } from "../multi-gpu/names.ts";
import { claim, type Rule } from "./rule.ts";

const firstToDiffer = (own: Fingerprint, other: Fingerprint) =>
  Object.keys(own.digests).find((operation) => own.digests[operation] !== other.digests[operation]);

/** A card that has failed its own checks is no witness against another. */
const witnessesOf = (own: Fingerprint, peers: Subject[]) =>
  peers.flatMap(({ card, facts }) => {
    const fingerprint = facts.steps.find(({ work }) => work.fingerprint?.conditions === own.conditions)?.work
      .fingerprint;
    return fingerprint && !facts.firstMismatch ? [{ card, fingerprint }] : [];
  });

/** What there is to say where the card is not among a majority that agrees. */
function dissent(work: string, own: Fingerprint, peers: Subject[]) {
  const witnesses = witnessesOf(own, peers);
  const agreeingWith = (given: Fingerprint) =>
    witnesses.filter(({ fingerprint }) => !firstToDiffer(given, fingerprint));
  const isMajority = (cards: number) => cards > (witnesses.length + 1) / 2;
  if (isMajority(agreeingWith(own).length + 1)) return {};
  const others = witnesses.filter(({ fingerprint }) => firstToDiffer(own, fingerprint));
  const majority = others.find(({ fingerprint }) => isMajority(agreeingWith(fingerprint).length));
  const { card, fingerprint } = majority ?? (others[0] as (typeof others)[number]);
  const where = `The first operation to differ was ${firstToDiffer(own, fingerprint)}.`;
  return majority
    ? {
        fail: `A step of ${work} gave other bits than on ${counted(agreeingWith(fingerprint).length, "card")} that agree. ${where}`,
      }
    : {
        warn: `A step of ${work} gave other bits than on ${namesOf([card])}, and no majority shows which is right. ${where}`,
      };
}

export const disagreement: Rule = {
  name: "Disagreement",
  kind: "disagreement",
  item: "results",
  blame: "card",
  summary: "gave other results than cards of its model",
  when: {
    fail: "One fixed step of training gave other bits than on most of the host's cards with the same model, driver, libraries, kernels and batch.",
    warn: "Cards that should give the same bits in training differ, and no result has a majority.",
  },
  advice:
    "One of the cards computes wrongly, even if it does so alike each time. Run train-gpt2 again with a third card of the model. Take the card that stands alone out of service.",
  standsUntil: "pass",
  isOfWork: true,
  judge({ facts, peers }) {
    const found = facts.steps.map(({ work }) =>
      work.fingerprint ? dissent(workName(work), work.fingerprint, peers) : {},
    );
    const made = claim({ fail: found.map(({ fail }) => fail), warn: found.map(({ warn }) => warn) });
    return made?.severity === "warn" ? { ...made, blame: "unknown" } : made;
  },
};
