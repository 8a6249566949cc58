import { contradictionsOf, type Figure, figuresOf } from "../identity.ts";
import { claim, type Rule } from "./rule.ts";

const differs = ({ expected, got }: Pick<Figure, "expected" | "got">): string =>
  `It has ${got}, where this model has ${expected}.`;

export const missingHardware: Rule = {
  name: "MissingHardware",
  kind: "wrong-model",
  item: "identity",
  blame: "card",
  summary: "is not the model that it names",
  when: {
    fail: "The card has fewer SMs, less memory or a narrower memory bus than its model. Or CUDA and NVML give it different names, or its PCI id or compute capability is another model's.",
  },
  advice: "Return the card, with the run's report.",
  judge(evidence) {
    const short = figuresOf(evidence).filter(({ state }) => state === "short");
    return claim({ fail: [...contradictionsOf(evidence), ...short].map(differs) });
  },
  note(evidence) {
    const { sharedBy } = evidence.card;
    const figures = figuresOf(evidence);
    const more = figures.filter(({ state }) => state === "more");
    const isHidden = figures.some(({ state, expected, got }) => state === "unknown" && expected && got);
    const sentences = [
      ...more.map(differs),
      more.length > 0 && "It may have been modified.",
      isHidden && `${sharedBy} shares this card, and only the part that it shows was tested.`,
    ];
    return sentences.filter(Boolean).join(" ") || undefined;
  },
};
