// One page for a fleet's acceptance. It has no script, and loads nothing.

import { type CardInRun, counted, type FleetVerdict, type Recommendation } from "@burnwatch/contract";
import { groupBy } from "../card-groups.ts";
import { cardLabel } from "../figures.ts";
import { checklistTable } from "../html/checklist.ts";
import { htmlDocument } from "../html/document.ts";
import { type Content, Html, html, list, section } from "../html/markup.ts";
import { htmlTable } from "../html/table.ts";
import { badge, statement } from "../html/verdict.ts";
import { byHostName, hostTallyOf, subjectOf, type Task, tallyOf, tasksOf } from "./actions.ts";
import type { Comparison } from "./comparison.ts";
import { placeAndTime, runsWithFindings } from "./evidence.ts";
import { anchorOf, hostGrid, looks } from "./host-grid.ts";
import { multiGpuColumns, multiGpuTitle } from "./multi-gpu-rates.ts";
import { spreads } from "./spread.ts";

/** A longer list of returns is read by its headings, and one of tasks by its hosts. */
const mostOpen = 12;

const style = `
.hosts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(var(--name) + 13rem, 100%), 1fr)); gap: .2rem 1.2rem; font-size: .8rem }
.hosts > div { display: grid; grid-template-columns: minmax(0, 1fr) 12.6rem; gap: .3rem; align-items: baseline }
.hosts > div > :first-child { text-align: right }
.hosts i, .hosts-key i {
  display: inline-block; min-width: 1.15rem; margin: 0 .1rem .1rem 0; border-radius: .15rem; text-align: center;
  background: var(--tone); color: var(--page); font-style: normal; font-weight: bold;
}
:is(.hosts, .hosts-key) i.keep { background: color-mix(in srgb, var(--pass) 18%, var(--page)); color: var(--text); font-weight: normal }
.hosts i.wide { padding: 0 .25rem }
summary { cursor: pointer }
summary.brief { overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
nav a { margin-right: 1rem }
.entry { padding: .3rem 0; border-bottom: 1px solid var(--rule) }
.entry h4 { margin: .7rem 0 .2rem; font-size: .875rem }
.entry p { margin: .3rem 0 .3rem 1rem }
:target { scroll-margin-top: 1rem; background: var(--panel) }
.spreads { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr)); gap: .4rem 2rem }
.spreads svg { color: var(--faint) }
.spreads line + line { stroke: var(--text) }
.spreads .outlier, .outliers { color: var(--fail); font-size: .8rem }
.outliers details { display: inline }
`;

export interface FleetPageOptions {
  /** The address of the note in a card's folder for the vendor, from the page. */
  noteOf(card: Recommendation): string;
}

function runEvidence(seen: CardInRun): Content {
  const rows = seen.card.checklist.map(({ expected, got, ...row }) => ({ ...row, expected: [expected], got: [got] }));
  const findings = seen.card.findings.map(({ severity, kind, message }) => statement(severity, kind, message));
  return html`<h4>${placeAndTime(seen)} <small>${seen.run.directory}</small></h4>${findings}${checklistTable(rows)}`;
}

function returns({ cards }: FleetVerdict, { noteOf }: FleetPageOptions, anchor: (host: string) => Content): Content {
  const returned = cards.filter(({ action }) => action === "return");
  return returned
    .sort((one, other) => byHostName(one.run.host, other.run.host) || one.card.gpu - other.card.gpu)
    .map((each) => {
      const { card, run, reason, hasLeft } = each;
      const evidence = runsWithFindings(each);
      const kinds = new Set(evidence.flatMap(({ card }) => card.findings.map(({ kind }) => kind)));
      const isTold = evidence.length === 1 && !hasLeft;
      return html`<details class="entry"${returned.length <= mostOpen && html` open`}>
<summary><b>${card.serial ?? card.uuid}</b>, ${card.model}, ${hasLeft && "formerly "}${cardLabel(card)} of ${run.host}: ${[...kinds].join(", ")}</summary>
<p${!hasLeft && anchor(run.host)}>${!isTold && reason} <a href="${noteOf(each)}">Its folder for the vendor</a></p>${evidence.map(runEvidence)}</details>`;
    });
}

function work(tasks: Task[], anchor: (host: string) => Content): Content {
  const hosts = groupBy(tasks, ({ host }) => host);
  const tag = ({ action }: Task) => html`<span class="badge ${looks[action].tone}">${action}</span>`;
  const line = (task: Task) => html`<p>${tag(task)} <b>${subjectOf(task)}.</b> ${task.reason}</p>`;
  return hosts.map((own) => {
    const [{ host }] = own;
    const kinds = [...new Set(own.map(({ action }) => action))].join(", ");
    return tasks.length <= 4 * mostOpen
      ? html`<div class="entry"${anchor(host)}>${own.map(line)}</div>`
      : html`<details class="entry"><summary class="brief"><b>${host}</b>: ${kinds}. ${own[0].reason.slice(0, 200)}</summary><div${anchor(host)}>${own.map(line)}</div></details>`;
  });
}

/** What is left to do comes before the rates. */
export function formatFleetPage(fleet: FleetVerdict, comparison: Comparison, options: FleetPageOptions): string {
  const { verdict, simulated, notes, cards, joint } = comparison;
  const anchored = new Set<string>();
  const anchor = (host: string) => !anchored.has(host) && anchored.add(host) && html` id="${anchorOf(host)}"`;
  const tasks = tasksOf(comparison).filter(({ action }) => action !== "return");
  const cleared = cards.flatMap((card) =>
    card.cleared.map((reason) => html`<li><b>${subjectOf({ ...card, cards: [card] })}.</b> ${reason}</li>`),
  );
  const days = fleet.runs.map(({ report }) => report.startedAt.slice(0, 10)).sort();
  const span = [...new Set([days[0], days.at(-1)])].join(" to ");
  const outlook = tasks.length > 0 ? "There is more to fix or to test." : "Nothing is left to fix or to test.";
  const parts = Object.entries({
    Hosts: hostGrid(fleet),
    "Cards to return": returns(fleet, options, anchor),
    "To fix or to test again": work(tasks, anchor),
    Notes: list(notes),
    "Spread of each rate": spreads(fleet),
    "Links and scaling":
      joint.length > 0 &&
      html`<details${joint.length <= 4 * mostOpen && html` open`}><summary>${multiGpuTitle}</summary>${htmlTable(multiGpuColumns, joint)}</details>`,
    "Cleared by a later run":
      cleared.length > 0 &&
      html`<details${cleared.length <= mostOpen && html` open`}><summary>${counted(cleared.length, "earlier finding")}</summary><ul>${cleared}</ul></details>`,
  }).map(([title, content]) => ({ title, part: section(title, content) }));
  const links = parts.map(({ title, part }) => {
    const id = /^<section id="([^"]+)"/.exec(part.source)?.[1];
    return id && html`<a href="#${id}">${title}</a> `;
  });
  const body = html`<style>${new Html(style)}</style>
<h1>${badge(verdict)} ${tallyOf(comparison)}</h1>
<p>${outlook} ${hostTallyOf(comparison)} <small>${days.length > 0 && `From ${counted(days.length, "run")} of ${span}.`}</small></p>
${simulated && html`<p class="banner warn">These cards are simulated. These runs test no hardware.</p>`}
<nav>${links}</nav>${parts.map(({ part }) => part)}`;
  return htmlDocument(`burnwatch: ${verdict}, ${counted(cards.length, "card")}`, body);
}
