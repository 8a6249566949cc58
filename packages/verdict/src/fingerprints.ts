// Sets the bits of one fixed step of work beside those of the host's other cards.
import { type Finding, type Fingerprint, type UntestedReason, workName } from "@burnwatch/contract";
import type { Evidence, Subject } from "./evidence.ts";
import { namesOf } from "./multi-gpu/names.ts";

const firstToDiffer = (own: Fingerprint, other: Fingerprint) =>
  Object.keys(own.digests).find((operation) => own.digests[operation] !== other.digests[operation]);

/** A card that has failed its own checks is no witness against another. */
const witnessesOf = (own: Fingerprint, peers: Subject[]) =>
  peers.flatMap(({ card, facts }) => {
    const fingerprint = facts.steps.find(({ work }) => work.fingerprint?.conditions === own.conditions)?.work
      .fingerprint;
    return fingerprint && !facts.firstMismatch ? [{ card, fingerprint }] : [];
  });

/** The work in which the card is not among a majority that agrees, each with the cards that it differs from. */
export const dissentsOf = ({ facts, peers }: Evidence) =>
  facts.steps.flatMap(({ work }) => {
    const own = work.fingerprint;
    if (!own) return [];
    const witnesses = witnessesOf(own, peers);
    const agreeingWith = (given: Fingerprint) =>
      witnesses.filter(({ fingerprint }) => !firstToDiffer(given, fingerprint)).map(({ card }) => card);
    const isMajority = (cards: number) => cards > (witnesses.length + 1) / 2;
    const others = witnesses.filter(({ fingerprint }) => firstToDiffer(own, fingerprint));
    const majority = others.find(({ fingerprint }) => isMajority(agreeingWith(fingerprint).length));
    const other = majority ?? others[0];
    if (!other || isMajority(agreeingWith(own).length + 1)) return [];
    return {
      work: workName(work),
      against: agreeingWith(other.fingerprint),
      isOutvoted: majority !== undefined,
      where: `The first operation to differ was ${firstToDiffer(own, other.fingerprint)}.`,
    };
  });

/** Cards that differ with no majority. One of them is wrong, so the run fails, and none of them earns a pass. */
export function tiesAmong(cards: Evidence[]) {
  const ties = cards.flatMap((evidence) => {
    const tie = dissentsOf(evidence).find(({ isOutvoted }) => !isOutvoted);
    return tie && !evidence.facts.firstMismatch ? { ...tie, card: evidence.card } : [];
  });
  return {
    runFindings: ties.slice(0, 1).map(
      ({ card, work, against, where }): Finding => ({
        kind: "disagreement",
        severity: "fail",
        blame: "unknown",
        message: `A step of ${work} gave other bits on ${namesOf([card])} than on ${namesOf(against)}, and no majority shows which is right. ${where}`,
      }),
    ),
    untestedOf: (uuid: string): UntestedReason[] =>
      ties
        .filter(({ card }) => card.uuid === uuid)
        .map(({ work, against }) => ({
          reason: "implicated",
          message: `It gave other bits than ${namesOf(against)} in ${work}, and either may be wrong.`,
          advice: "Run that work again with one more card of the model in the host.",
        })),
  };
}
