// The script of the report and of the live page. The report has its charts' data in it, and the live page is fed them.
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import morphdom from "morphdom";
import uPlotStyle from "uplot/dist/uPlot.min.css";
import { stillCharts } from "../charts/time-charts.ts";
import type { LiveUpdate } from "../html/live-view.ts";
import { choices, choose } from "./address.ts";
import { Feed } from "./feed.ts";
import { Plots } from "./plots.ts";

const view = document.getElementById("view") as HTMLElement;
const embedded = document.getElementById("chart-data")?.textContent;
const plots = new Plots();
const feed = embedded ? undefined : new Feed(update);
const isInPlots = ({ target }: Event) => target instanceof Element && target.closest("#plots") !== null;
/** Redrawing under a held button or finger would end its drag. */
let deferredUpdate: { later?: () => void } | undefined;

/** Makes the page follow the card that is chosen. */
function render(): void {
  const { chosen } = plots;
  for (const each of view.querySelectorAll<HTMLElement>("[data-only]"))
    each.classList.toggle("other", chosen !== undefined && each.dataset.only !== chosen.id);
  for (const button of view.querySelectorAll<HTMLElement>(".legend [data-choose]"))
    button.ariaPressed = String(button.dataset.choose === (chosen?.id ?? ""));
  Object.assign(view.querySelector("#chosen") ?? {}, { hidden: !chosen, textContent: `${chosen?.label} only ×` });
  plots.draw();
}

/** Changes only what differs, so that focus, selected text and scrolled tables stay as they are. */
function update(fresh: LiveUpdate | undefined): void {
  if (deferredUpdate) {
    deferredUpdate.later = () => update(fresh);
    return;
  }
  const onBeforeElUpdated = (shown: HTMLElement, next: HTMLElement) => shown.id !== "plots" && !shown.isEqualNode(next);
  morphdom(view, `<main>${fresh?.markup ?? ""}</main>`, { childrenOnly: true, onBeforeElUpdated });
  plots.data = fresh?.charts;
  render();
}

/** Shows one card at the time of a finding. */
function goTo(place: string): void {
  const { card, at, panel } = Object.fromEntries(new URLSearchParams(place));
  const isOutOfView = at !== undefined && Number(at) < (plots.data?.span.from ?? 0);
  choose({ card, from: "", to: "", span: isOutOfView ? "all" : choices().span });
  if (isOutOfView) void feed?.connect();
  render();
  document.getElementById("plots")?.focus({ preventScroll: true });
  plots.reveal(at === undefined ? undefined : Number(at), panel);
}

async function openFile(link: HTMLAnchorElement, file: Promise<Blob>): Promise<void> {
  const copy = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await file), target: "_blank" });
  if (link.hasAttribute("download")) copy.download = link.getAttribute("href") ?? "";
  copy.click();
}

const zooms: Record<string, number> = { in: 0.5, out: 2, reset: Number.POSITIVE_INFINITY };

/** Whether the script has taken the click over. */
function onClick(control: HTMLElement): boolean {
  const { choose: card, span, zoom, place, file } = control.dataset;
  const href = control.getAttribute("href") ?? "";
  const blob = file === undefined ? undefined : feed?.file(href);
  if (card !== undefined) {
    choose({ card });
    render();
  } else if (span) {
    choose({ span, from: "", to: "" });
    void feed?.connect();
  } else if (zoom) plots.zoomBy(zooms[zoom] ?? 1);
  else if (place) goTo(place);
  else if (blob) void openFile(control as HTMLAnchorElement, blob);
  // Following such a link would wipe the choices from the address.
  else if (href.startsWith("#")) document.getElementById(href.slice(1))?.scrollIntoView();
  else return false;
  return true;
}

const keys: Record<string, (stride: number) => void> = {
  ArrowLeft: (stride) => plots.moveCursor(-stride),
  ArrowRight: (stride) => plots.moveCursor(stride),
  Home: () => plots.moveCursor(-1e6),
  End: () => plots.moveCursor(1e6),
  "+": () => plots.zoomBy(0.5),
  "=": () => plots.zoomBy(0.5),
  "-": () => plots.zoomBy(2),
  Escape() {
    plots.hideCursor();
    plots.zoomBy(Number.POSITIVE_INFINITY);
  },
};

addEventListener("click", (event) => {
  const control = event.target instanceof Element && event.target.closest<HTMLElement>("a, button");
  if (control && onClick(control)) event.preventDefault();
});
addEventListener("dblclick", (event) => isInPlots(event) && plots.zoomBy(Number.POSITIVE_INFINITY));
addEventListener("keydown", (event) => {
  const action = isInPlots(event) && !event.ctrlKey && !event.metaKey && !event.altKey && keys[event.key];
  if (!action) return;
  event.preventDefault();
  action(event.shiftKey ? 10 : 1);
});
addEventListener("pointerdown", (event) => {
  if (isInPlots(event)) deferredUpdate = {};
  else if (!(event.target instanceof Element && event.target.closest("[data-zoom]"))) plots.hideCursor();
});
for (const type of ["pointerup", "pointercancel", "blur"]) {
  addEventListener(type, () => {
    // After uPlot has seen the button go up.
    setTimeout(deferredUpdate?.later ?? (() => {}));
    deferredUpdate = undefined;
  });
}
addEventListener("pointermove", (event) => {
  if (event.pointerType === "mouse" && !isInPlots(event) && !deferredUpdate) plots.hidePointer();
});
addEventListener("scroll", () => plots.followScroll());
addEventListener("resize", () => plots.draw());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plots.draw());
addEventListener("hashchange", () => {
  void feed?.connect();
  render();
});
addEventListener("beforeprint", () => {
  const still = document.getElementById("still");
  if (feed && still && plots.data) still.innerHTML = stillCharts(plots.data).source;
});

document.head.append(Object.assign(document.createElement("style"), { textContent: uPlotStyle }));
document.documentElement.classList.add("has-script");
// A report that the live page has opened has no files beside it.
if (location.protocol === "blob:") view.querySelector("#files")?.remove();
if (embedded) {
  plots.data = JSON.parse(embedded);
  render();
}
void feed?.connect();
