import { type Content, html } from "./markup.ts";

/** As a terminal's `Column`, but a cell may also be markup. */
export interface HtmlColumn<Item> {
  title: string;
  cell(item: Item): Content;
  figure?: boolean;
}

/** A column that is empty for every item is left out. A table that is too wide scrolls by itself. */
export function htmlTable<Item>(columns: HtmlColumn<Item>[], items: Item[]): Content {
  const used = columns.filter((column) => items.some((item) => column.cell(item)));
  const align = ({ figure }: HtmlColumn<Item>) => figure && html` class="figure"`;
  const titles = used.map((column) => html`<th${align(column)}>${column.title}</th>`);
  const row = (item: Item) =>
    html`<tr>${used.map((column) => html`<td${align(column)}>${column.cell(item)}</td>`)}</tr>`;
  const table = html`<table><thead><tr>${titles}</tr></thead><tbody>${items.map(row)}</tbody></table>`;
  return used.length > 0 && html`<div class="scrolls">${table}</div>`;
}
