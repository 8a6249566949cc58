/** How a probe that says something of its card ended. */
export const probeOutcomes = ["ok", "wrong-results", "lost", "hung", "overheat"] as const;
export type ProbeOutcome = (typeof probeOutcomes)[number];

/** Why a probe that was due did not start, or gave no result. None of them speaks against the card. */
export const probeSkipReasons = [
  "busy",
  "exclusive",
  "unseen",
  "vetoed",
  "unavailable",
  "disturbed",
  "unfinished",
] as const;
export type ProbeSkipReason = (typeof probeSkipReasons)[number];
