import { type Card, type CardStatus, hostWideId, type RunStatus } from "@burnwatch/contract";
import { collectDescription } from "./collect-cards.ts";
import { collectCardInRun, collectRunProgress, endOf } from "./collect-run.ts";
import type { Scrape } from "./scrape.ts";

/** Runs that go on come last, so that they count. */
const oldestFirst = (a: RunStatus, b: RunStatus) => Number(b.ended) - Number(a.ended) || endOf(a) - endOf(b);

/** A run numbers only the cards that it was given, so the daemon's own labels take the place of the run's. */
function asSensed(card: Card, sensed: Card[]): Card {
  const same = sensed.find((each) => hostWideId(each) === hostWideId(card) || each.uuid === card.uuid);
  return same ?? { ...card, gpu: sensed.find(({ uuid }) => uuid === card.board)?.gpu ?? card.gpu };
}

/** Adds other processes' runs: for each card its latest, and for the host the latest with those that overlapped it. */
export function collectRunsBeside(scrape: Scrape, unsorted: RunStatus[], sensed: Card[]): void {
  const runs = unsorted.toSorted(oldestFirst);
  const latest = runs.at(-1);
  if (!latest) return;

  const byCard = new Map<string, { run: RunStatus; status: CardStatus }>();
  for (const run of runs) {
    for (const status of run.cards) {
      const card = asSensed(status.card, sensed);
      byCard.set(card.uuid, { run, status: { ...status, card } });
    }
  }
  for (const { run, status } of byCard.values()) {
    if (!sensed.includes(status.card)) collectDescription(scrape, status.card);
    collectCardInRun(scrape, run, status);
  }

  const shown = [...byCard.values()].map(({ run }) => run);
  const overlapping = shown.filter((run) => !run.ended || endOf(run) >= latest.startedAt);
  collectRunProgress(scrape, [latest, ...overlapping]);
}
