import { claim, type Rule } from "./rule.ts";

export const inforomCorrupt: Rule = {
  name: "InforomCorrupt",
  kind: "inforom",
  item: "driver",
  blame: "card",
  needs: [{ name: "infoROM", anyOf: ["healthFlags.inforom_corrupt"], isOptional: true }],
  summary: "has a corrupt infoROM",
  when: { warn: "The driver says that the infoROM, where the card records its errors and repairs, is corrupt." },
  advice:
    "Return a new card. For one that is in service, power the host off and on. If the warning stays, ask the card's maker to rewrite it or to take the card back.",
  judge: ({ readings }) =>
    claim({
      warn: [
        readings.ever("healthFlags.inforom_corrupt") &&
          "Its infoROM is corrupt, so its record of errors and repairs cannot be trusted.",
      ],
    }),
};
