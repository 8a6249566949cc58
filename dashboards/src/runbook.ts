// What to do about each alert: the entries of the manual's runbook, and the same as a page for Prometheus to serve.
import { html, withCommands } from "@burnwatch/report";
import { rules } from "@burnwatch/verdict";
import { alertName } from "./rules/alert.ts";
import { alerts } from "./rules/index.ts";

/** By the alerts' names. */
export const runbook = [...new Set(alerts.map(({ name }) => name))].sort().map((name) => {
  const rule = rules.find((each) => each.name === name);
  const named = alerts.filter((alert) => alert.name === name);
  const meaning = rule ? [`The card ${rule.summary}.`] : Object.values(named.at(-1)?.when ?? {});
  return {
    title: alertName(name),
    text: [...meaning, ...named.map(({ advice }) => advice)].join(" "),
    severities: named.flatMap(({ when }) => Object.entries(when).filter(([, condition]) => condition)),
  };
});

function entry({ title, text, severities }: (typeof runbook)[number]) {
  const conditions = severities
    .filter(([, condition]) => !text.includes(condition))
    .map(([severity, condition]) => html`<li><b>${severity}:</b> ${withCommands(condition)}</li>`);
  return html`<section id="${title.toLowerCase()}"><h2>${title}</h2><p>${withCommands(text)}</p><ul>${conditions}</ul></section>
`;
}

export const runbookPage = html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>burnwatch alert runbook</title>
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; max-width: 48rem; margin: auto; }
section { padding: 0.1rem 1rem; }
:target { outline: 2px solid; }
</style>
<h1>burnwatch alert runbook</h1>
<p>A page needs action now, and a ticket needs a look. To drain a card is to keep jobs off it. The manual's <code>docs/alerts.md</code> says when an alert ends.</p>
${runbook.map(entry)}</html>
`.source;
