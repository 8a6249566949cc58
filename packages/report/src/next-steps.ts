import { asSentence, type Blame, type CardReport, type Finding, totalLoadSeconds } from "@burnwatch/contract";
import { ruleOf } from "@burnwatch/verdict";
import type { Group } from "./card-groups.ts";
import { formatTime } from "./figures.ts";

const blameSentences: Record<Blame, string | undefined> = {
  card: "The card is at fault.",
  "card-or-slot": "The card or its slot is at fault.",
  "card-or-driver": "The card or its driver is at fault.",
  host: "This does not show that the card is faulty.",
  unknown: undefined,
};

/** A little under the lengths that are suggested, since a run also spends time on setting up. */
const [standardSeconds, soakSeconds] = [12 * 60, 7 * 3600];

/** A symptom needs no advice of its own beside a fault that is as grave, or that is known to be its cause. */
function withoutSymptoms(findings: Finding[]): Finding[] {
  const faults = findings.filter((finding) => !ruleOf(finding)?.isSymptom);
  const isExplained = ({ severity, blame }: Finding) =>
    blame !== "card" &&
    faults.some((fault) => (fault.blame === "card" && fault.severity === severity) || fault.blame === blame);
  return findings.filter((finding) => faults.includes(finding) || !isExplained(finding));
}

/** A sentence on whose fault it is, which findings may share, and then each rule's advice. */
function remedies(findings: Finding[]): string[] {
  const told = new Set<Blame>();
  return withoutSymptoms(findings).map((finding) => {
    const { blame = "unknown" } = finding;
    const lead = told.has(blame) ? undefined : blameSentences[blame];
    told.add(blame);
    return [lead, ruleOf(finding)?.advice].filter(Boolean).join(" ");
  });
}

function afterPass(cards: CardReport[]): string {
  const loadSeconds = Math.min(...cards.map(({ coverage }) => totalLoadSeconds(coverage)));
  if (loadSeconds === 0) return "No load was applied. `burnwatch run` tests results and speed in a minute.";
  const soFar = `No fault showed in ${formatTime(loadSeconds)} of load.`;
  if (loadSeconds < standardSeconds || cards.some(({ coverage }) => coverage.memoryTestedBytes === 0))
    return `${soFar} \`burnwatch run --profile standard\` takes 15 minutes, and tests lasting heat, every number format, the caches and power swings.`;
  if (loadSeconds < soakSeconds)
    return `${soFar} \`burnwatch run --profile soak --duration 8h\` gives rare faults time to show.`;
  return `${soFar} \`burnwatch serve\` keeps watch once it is in service.`;
}

/** What to do about cards that were judged alike, the most urgent first. */
export function nextSteps(cards: Group<CardReport>): string[] {
  const [card] = cards;
  if (card.verdict === "pass") return card.kind === "gpu" ? [afterPass(cards)] : [];
  const advice = card.untested.flatMap(({ advice }) => (advice ? [asSentence(advice)] : []));
  const retest = card.verdict === "untested" && advice.length === 0 && "Test it again: this run earned it no pass.";
  return [...new Set([...remedies(card.findings), ...advice, retest])].filter((step): step is string => Boolean(step));
}
