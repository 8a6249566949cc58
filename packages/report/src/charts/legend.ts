import type { Card } from "@burnwatch/contract";
import { cardLabel } from "../figures.ts";
import { type Content, Html, html } from "../html/markup.ts";
import { colourCount } from "../html/style.ts";

const numberOf = ({ kind, gpu }: Card): string => (kind === "gpu" ? String(gpu) : `${kind}${gpu}`);
const colourOf = ({ gpu }: Card): string => `c${gpu % colourCount}`;

/** For whatever is drawn of a card, so that the legend can pick it out. */
export const seriesOf = (card: Card): string => `series card-${numberOf(card)}`;
export const colouredSeriesOf = (card: Card): string => `${seriesOf(card)} ${colourOf(card)}`;

export const cardName = (card: Card): Html => html`<i class="swatch ${colourOf(card)}"></i>${cardLabel(card)}`;

/** Choosing a card fades the others in every chart, with no script. */
export function legend(cards: Card[]): Content {
  const fade = (number: string) => `body:has(#only-${number}:checked) .series:not(.card-${number}) { opacity: .08 }`;
  const choices = cards.map(
    (card) => html`<label><input type="radio" name="only" id="only-${numberOf(card)}">${cardName(card)}</label>`,
  );
  const all = html`<label><input type="radio" name="only" checked>All</label>`;
  const rules = new Html(cards.map(numberOf).map(fade).join("\n"));
  return cards.length > 1 && html`<div class="legend"><style>${rules}</style>${all}${choices}</div>`;
}
