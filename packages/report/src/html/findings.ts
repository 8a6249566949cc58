import type { Card, CardReport, Finding, UntestedReason } from "@burnwatch/contract";
import { type Group, groupLabel } from "../card-groups.ts";
import { panelFor, summaryOf } from "../charts/chart-data.ts";
import { idOf } from "../charts/legend.ts";
import { cardLabel } from "../figures.ts";
import { nextSteps } from "../next-steps.ts";
import { onsetOf } from "../timeline/onsets.ts";
import { type Content, type Html, html } from "./markup.ts";
import { formatMoment, isUnderTest, type RunView } from "./run-view.ts";
import { statement } from "./verdict.ts";

/** `burnwatch run` in a sentence is a command. */
export const withCommands = (text: string): Content =>
  text.split("`").map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));

/** What a vendor knows the card by. */
export function serialOf({ serial, uuid, kind }: Pick<Card, "serial" | "uuid" | "kind">): string | false {
  return kind === "gpu" && (serial ? `serial ${serial}` : `no serial reported, UUID ${uuid}`);
}

/** When, in which step and on which card, with the way to that place in the charts. */
function whereabouts(finding: Finding, card: CardReport, view: RunView, isNamed: boolean): Html {
  const onset = view.isWatching ? undefined : onsetOf(finding, card, view.report, view.timeline);
  const place = new URLSearchParams({ card: idOf(card), panel: panelFor(finding) });
  if (onset) place.set("at", String(onset.at));
  const parts = [
    isNamed && cardLabel(card),
    onset ? `From ${formatMoment(onset.at, view)}` : !view.isWatching && "Over the whole run",
    onset?.step && `step ${onset.step}`,
    serialOf(card),
  ];
  const evidence =
    finding.kind === "wrong-results" &&
    !view.isRunning &&
    !view.isWatching &&
    html` · <a href="#wrong-${idOf(card)}">Evidence</a>`;
  return html`<div class="faint">${parts.filter(Boolean).join(" · ")}<span class="no-paper"> · <a href="#charts" data-place="${String(place)}">Show in the charts</a>${evidence}</span></div>`;
}

const untestedStatement = (heading: string, { message, advice }: UntestedReason): Html =>
  statement("untested", heading, [message, advice && html` ${withCommands(advice)}`]);

/** What speaks against the host or the whole run. */
export function runFindings({ report, isRunning, isWatching }: RunView): Content {
  const untested = report.untested.filter(({ reason }) => !isRunning || reason !== "unfinished");
  return [
    report.findings.map(({ severity, kind, message }) =>
      statement(severity, `This host: ${kind}.`, withCommands(message)),
    ),
    untested.map((reason) =>
      untestedStatement(isWatching ? "This host is untested." : "This run earns no pass.", reason),
    ),
  ];
}

/** What stands between cards that were judged alike and a pass, and what to do about it. */
export function cardFindings(cards: Group<CardReport>, view: RunView): Content {
  const [first, second] = cards;
  const subject = second ? `Each of ${groupLabel(cards)}` : cardLabel(first);
  const findings = first.findings.map((finding) =>
    statement(finding.severity, `${subject} ${summaryOf(finding)}.`, [
      withCommands(finding.message),
      cards.map((card) => whereabouts(finding, card, view, second !== undefined)),
    ]),
  );
  // A run that goes on is no reason to test again.
  const steps = nextSteps(isUnderTest(first, view) ? [{ ...first, verdict: "warn" }] : cards);
  return [
    findings,
    first.untested.map((reason) => untestedStatement(`${subject} is untested.`, { ...reason, advice: undefined })),
    steps.map((step) => html`<p><b>Next:</b> ${withCommands(step)}</p>`),
  ];
}
