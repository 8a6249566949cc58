import { type CardReport, type ChecklistState, checklistItems } from "@burnwatch/contract";
import { cardGroups, type Group, gravestFirst, groupLabel } from "../card-groups.ts";
import { summaryOf } from "../charts/chart-data.ts";
import { cardName, idOf } from "../charts/legend.ts";
import { checklistRows, type ShownRow } from "../checklist.ts";
import { cardFindings, runFindings } from "./findings.ts";
import { type Content, html } from "./markup.ts";
import { badgeStateOf, isUnderTest, type RunView } from "./run-view.ts";
import { badge } from "./verdict.ts";

/** With more checklists than this, whole ones would push the findings off the screen. */
const mostWholeChecklists = 3;

const states: Record<ChecklistState | "testing", { text: string; sign: string }> = {
  pass: { text: "pass", sign: "pass" },
  warn: { text: "warn", sign: "warn" },
  fail: { text: "fail", sign: "fail" },
  unchecked: { text: "unchecked", sign: "?" },
  "not-covered": { text: "not covered", sign: "–" },
  testing: { text: "not yet checked", sign: "…" },
};

const shownState = (state: ChecklistState, underTest: boolean) =>
  underTest && state === "unchecked" ? "testing" : state;

export function checklistTable(rows: ShownRow[], underTest = false): Content {
  const cell = (texts: string[]) => html`<td>${texts.map((text) => html`<div>${text}</div>`)}</td>`;
  const row = ({ item, state, expected, got }: ShownRow) => {
    const shown = shownState(state, underTest);
    return html`<tr><th scope="row">${item}</th><td class="state ${shown}">${states[shown].text}</td>${cell(expected)}${cell(got)}</tr>`;
  };
  const titles = ["Check", "State", "Expected", "Got"].map((title) => html`<th>${title}</th>`);
  return (
    rows.length > 0 &&
    html`<table class="checklist"><thead><tr>${titles}</tr></thead><tbody>${rows.map(row)}</tbody></table>`
  );
}

/** Every card by every row of the checklist. */
export function overview(view: RunView): Content {
  const { cards } = view.report;
  const statesOf = (card: CardReport) => card.checklist.map(({ state }) => shownState(state, isUnderTest(card, view)));
  const rows = cards.map((card) => {
    const link = (text: Content) => html`<a href="#card-${idOf(card)}">${text}</a>`;
    const cells = statesOf(card).map(
      (state) => html`<td class="sign ${state}" aria-label="${states[state].text}">${states[state].sign}</td>`,
    );
    const found = card.findings.map((finding) => `It ${summaryOf(finding)}.`).join(" ");
    const last = html`<td class="found">${found && link(found)}</td>`;
    return html`<tr><th scope="row">${link(cardName(card))}</th><td>${badge(badgeStateOf(card, view))}</td>${cells}${last}</tr>`;
  });
  const titles = [
    ["Card", "Verdict", ...checklistItems].map((title) => html`<th><span>${title}</span></th>`),
    html`<th class="found">Found</th>`,
  ];
  const key = [...new Set(cards.flatMap(statesOf))]
    .map((state) => states[state])
    .map(({ sign, text }) => sign !== text && html`<span>${sign} ${text}</span>`);
  return html`<div><table class="overview"><thead><tr>${titles}</tr></thead><tbody>${rows}</tbody></table><div class="key faint">${key}</div></div>`;
}

function groupAnswer(group: Group<CardReport>, view: RunView, isBrief: boolean): Content {
  const [first] = group;
  const underTest = isUnderTest(first, view);
  const rows = checklistRows(group, underTest);
  const troubled = rows.filter(({ state }) => isBrief && (state === "fail" || state === "warn"));
  const anchors = group.map((card) => html`<i id="card-${idOf(card)}"></i>`);
  return html`<div class="card"><h3>${anchors}${badge(badgeStateOf(first, view))} ${groupLabel(group)}, ${first.model}</h3>
<div class="answer${troubled.length > 0 && " brief"}"><div>${cardFindings(group, view)}</div>${checklistTable(troubled.length > 0 ? troubled : rows, underTest)}</div></div>`;
}

/** Whether a card's own checklist stands whole among the answers. */
export function hasOwnChecklist(card: CardReport, { report }: RunView): boolean {
  const groups = cardGroups(report.cards);
  return groups.length <= mostWholeChecklists && groups.some((group) => group.length === 1 && group[0] === card);
}

/** What was found and what to do, beside the checklist, for each group of cards that were judged alike. */
export function answers(view: RunView): Content {
  const hasFindings = ([{ findings }]: Group<CardReport>) => Number(findings.length > 0);
  // Until the end, a card with a warning has the same verdict as one with none.
  const groups = cardGroups(view.report.cards).sort(
    (one, other) => gravestFirst(one, other) || hasFindings(other) - hasFindings(one),
  );
  return [runFindings(view), groups.map((group) => groupAnswer(group, view, groups.length > mostWholeChecklists))];
}
