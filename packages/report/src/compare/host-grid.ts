// Every host with its cards, in a few lines of the page each.
import { type Action, actions, counted, type FleetVerdict, type Recommendation } from "@burnwatch/contract";
import { groupBy } from "../card-groups.ts";
import { cardLabel } from "../figures.ts";
import { type Content, html } from "../html/markup.ts";
import { byHostName } from "./actions.ts";

/** More sound hosts than this would push all else off the screen. */
const mostSoundShown = 100;

/** A letter tells the action where there is no colour. */
export const looks: Record<Action, { tone: string; sign?: string }> = {
  keep: { tone: "keep" },
  retest: { tone: "untested", sign: "T" },
  "fix the host": { tone: "warn", sign: "F" },
  return: { tone: "fail", sign: "R" },
};

export const anchorOf = (host: string): string => `host-${encodeURIComponent(host)}`;

function cell({ card, action }: Recommendation): Content {
  const { tone, sign = card.gpu } = looks[action];
  const title = `${cardLabel(card)}, ${card.serial ?? card.uuid}: ${action}`;
  return html`<i class="${tone}" title="${title}">${sign}</i>`;
}

/** A card that has left its host is not among its cards. */
export function hostGrid({ cards, hostProblems }: FleetVerdict): Content {
  const parts = [
    ...cards.map((card) => ({ host: card.run.host, action: card.action, card })),
    ...hostProblems.map(({ host, action }) => ({ host, action, card: undefined })),
  ];
  const hosts = groupBy(parts, ({ host }) => host)
    .map((own) => {
      const present = own.flatMap(({ card }) => (card && !card.hasLeft ? card : []));
      const problem = own.find(({ card }) => !card)?.action;
      const gravity = Math.max(
        ...[...present.map(({ action }) => action), problem ?? "keep"].map((each) => actions.indexOf(each)),
      );
      return {
        name: own[0].host,
        present: present.sort((one, other) => one.card.gpu - other.card.gpu),
        problem,
        gravity,
      };
    })
    .sort((one, other) => other.gravity - one.gravity || byHostName(one.name, other.name));

  function line({ name, present, problem, gravity }: (typeof hosts)[number]): Content {
    const ofHost =
      problem && html`<i class="${looks[problem].tone} wide">${present.length > 0 ? "host" : "not tested"}</i>`;
    const label = gravity > 0 ? html`<a href="#${anchorOf(name)}">${name}</a>` : name;
    return html`<div><span>${label}</span><span>${present.map(cell)}${ofHost}</span></div>`;
  }
  const longest = Math.min(40, Math.max(0, ...hosts.map(({ name }) => name.length)));
  const grid = (some: typeof hosts) =>
    html`<div class="hosts" style="--name: ${longest + 1}ch">${some.map(line)}</div>`;
  const sound = hosts.filter(({ gravity }) => gravity === 0);
  const key = actions
    .toReversed()
    .map((action) => html`<span><i class="${looks[action].tone}">${looks[action].sign ?? 0}</i> ${action}</span>`);
  return [
    html`<div class="key hosts-key">${key}</div>`,
    sound.length <= mostSoundShown
      ? grid(hosts)
      : html`${grid(hosts.filter(({ gravity }) => gravity > 0))}<details><summary>${counted(sound.length, "host")} with only cards to keep</summary>${grid(sound)}</details>`,
  ];
}
