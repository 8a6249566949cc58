import { checklistItems, type Finding } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import * as registry from "./registry.ts";
import type { Rule } from "./rule.ts";

const rowOf = ({ item }: Rule): number => checklistItems.indexOf(item);

/** In the order of the checklist. */
export const rules: readonly Rule[] = Object.values<Rule>(registry).sort(
  (first, second) => rowOf(first) - rowOf(second) || first.name.localeCompare(second.name),
);

/** A finding of release 0.1.0 names only its kind. */
export const ruleOf = ({ rule, kind }: Pick<Finding, "rule" | "kind">): Rule | undefined =>
  rules.find((each) => (rule ? each.name === rule : each.kind === kind));

/** What the rules find against a card, the failures first. */
export function findingsOn(evidence: Evidence): Finding[] {
  const found = rules.flatMap((rule): Finding[] => {
    const claim = rule.judge(evidence);
    return claim ? [{ kind: rule.kind, ...claim, rule: rule.name, blame: claim.blame ?? rule.blame }] : [];
  });
  const isFoundAgain = (old: Finding) =>
    found.some(({ kind, severity }) => kind === old.kind && (severity === "fail" || old.severity === "warn"));
  const carried = evidence.facts.carried?.findings.filter((old) => !isFoundAgain(old)) ?? [];
  const fails = ({ severity }: Finding) => Number(severity === "fail");
  return [...found, ...carried].sort((first, second) => fails(second) - fails(first));
}
