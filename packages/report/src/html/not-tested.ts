import { allStepsOf, type CardReport, totalLoadSeconds, workName } from "@burnwatch/contract";
import { groupByText } from "../card-groups.ts";
import { formatTime } from "../figures.ts";
import { notRun } from "../format-report.ts";
import { cardFactsOf } from "../timeline/onsets.ts";
import { type Content, html, list } from "./markup.ts";
import type { RunView } from "./run-view.ts";

/** The planned steps that the card never began, and did not skip. */
function notReached(card: CardReport, { report }: RunView): string | false {
  const [plan, facts] = [report.facts?.header.plan, cardFactsOf(report, card)];
  if (!plan || !facts) return false;
  const isIn = (steps: { step: number }[], index: number) => steps.some(({ step }) => step === index);
  const missed = plan.steps.filter(
    ({ standIn }, index) =>
      !isIn([...facts.steps, ...facts.skipped], index) && (!standIn || isIn(facts.skipped, index - 1)),
  );
  const planned = plan.durationSeconds === null ? "" : ` of the planned ${formatTime(plan.durationSeconds)}`;
  const load = `The load lasted ${formatTime(totalLoadSeconds(card.coverage))}${planned}.`;
  if (missed.length > 0) return `Not reached: ${[...new Set(missed.map(workName))].join(", ")}. ${load}`;
  return planned !== "" && facts.stopped?.reason !== "completed" && load;
}

function gapsOf(card: CardReport, view: RunView): string[] {
  const { skipped, sharedSeconds, notes } = card.coverage;
  const plan = view.report.facts?.header.plan;
  const planned = [...(plan ? allStepsOf(plan) : []), ...card.results, ...skipped];
  const absent = view.workloads.filter((name) => !planned.some(({ workload }) => workload === name));
  return [
    notReached(card, view),
    absent.length > 0 && `Not part of this run: ${absent.join(", ")}.`,
    ...notRun(skipped),
    sharedSeconds > 0 && `Speed was not judged for ${formatTime(sharedSeconds)} with another process on the card.`,
    ...notes,
  ].filter((gap) => gap !== false);
}

/** The limits of the verdict. */
export function notTested(view: RunView): Content {
  const gaps = groupByText(view.report.cards, (card) => gapsOf(card, view));
  return list(gaps.map(({ subject, item }) => html`<b>${subject}.</b> ${item}`));
}
