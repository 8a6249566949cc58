import type { Blame, Cause, ChecklistItem, Finding, Severity } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import type { ReadingPath } from "../facts/reading-values.ts";

/** What a rule finds against a card. */
export type Claim = Omit<Finding, "kind" | "rule">;

/** Readings that a rule goes by. A card need give only one of them, but each that it gives must keep coming. */
export interface Need {
  /** As the verdict's line names it when it is missing. */
  name: string;
  anyOf: ReadingPath[];
  /** Many sound cards give none of them, so they are missed only where the card or a peer has given one. */
  isOptional?: boolean;
}

/** One thing that can be wrong with a card. Its finding, metrics, alert and entry in the manual all come from this. */
export interface Rule {
  /** Unique. With `Burnwatch` before it, the name of its alert. */
  name: string;
  /** Of its finding. Several rules may share one. */
  kind: string;
  /** The row of the checklist that it decides. */
  item: ChecklistItem;
  /** Unless a claim knows better. */
  blame: Blame;
  /** The host is to blame first, but a card's own cooler or contacts can cause it too. */
  mayFollowCard?: boolean;
  causes?: readonly Cause[];
  needs?: Need[];
  /** Follows the card's name in the alert, as in "gave wrong results". */
  summary: string;
  /** For the manual: when it gives each severity that it has, and what to do then. */
  when: Partial<Record<Severity, string>>;
  advice: string;
  /** How long a finding must last before it alerts, for one that can pass again. */
  pendingSeconds?: number;
  /** Its failure is an event, which stands until a later pass or, if this says so, a reset of the card. */
  standsUntil?: "pass" | "pass-or-reset";
  /** Other faults cause it, so it leaves the page to one of those. */
  isSymptom?: boolean;
  /** Only the work shows it, and not the sensors, so it cannot tell twins apart. */
  isOfWork?: boolean;
  /** Reads no clock and no file, so that a run, its replay, `compare` and `serve` agree. */
  judge(evidence: Evidence): Claim | undefined;
  /** What is worth saying, though it is not counted against the card. */
  note?(evidence: Evidence): string | undefined;
}

/** One claim from the sentences that hold, as grave as the gravest. Undefined if none does. */
export function claim(sentences: Partial<Record<Severity, (string | false | undefined)[]>>): Claim | undefined {
  const [failing = [], warning = []] = [sentences.fail, sentences.warn].map((each) => each?.filter(Boolean));
  const message = [...failing, ...warning].join(" ");
  return message ? { severity: failing.length > 0 ? "fail" : "warn", message } : undefined;
}

/** A setting counts once it has held for half of the time that it was read, or for this long. */
export const hasLasted = (seconds: number, readSeconds: number): boolean => seconds >= Math.min(readSeconds / 2, 30);

/** Drivers round their limits and clocks. */
export const loweredRatio = 0.98;
