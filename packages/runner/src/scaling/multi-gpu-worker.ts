import type { MultiGpuStep } from "@burnwatch/contract";
import type { FoundCard } from "../discovery/found-card.ts";
import { CardWorker, type ProcessContext } from "../run/card-worker.ts";
import type { NewEvent } from "../run/event-stream.ts";
import type { Worker } from "../run/worker.ts";

/** One process for several cards, under the same watch as a card's own. It takes joint steps. */
export function multiGpuWorker(members: [FoundCard, ...FoundCard[]], context: ProcessContext): Worker {
  const adapters = new Map(members.map((member) => [member.card.uuid, member.adapters]));

  async function findMoreAdapters() {
    const found = members.map(async ({ card, adapters: known, findMoreAdapters }) => {
      const more = (await findMoreAdapters?.()) ?? [];
      adapters.set(card.uuid, [...known, ...more]);
      return more;
    });
    return (await Promise.all(found)).flat();
  }

  function placementFor({ cards, throughHost = false }: MultiGpuStep) {
    const { hardware } = members.find(({ card }) => card.uuid === cards[0]) ?? {};
    return { ranks: cards.map((uuid) => adapters.get(uuid) ?? []), hardware, throughHost };
  }

  function emit(event: NewEvent): void {
    const isStart = event.type === "worker-started";
    const perCard = isStart
      ? [...adapters].map(([uuid, { length }]) => ({ ...event, uuid, backends: length }))
      : [event];
    for (const each of perCard) context.emit(each);
  }

  const team = { card: members[0].card, adapters: [...adapters.values()].flat(), findMoreAdapters };
  return new CardWorker(team, { ...context, emit }, (step) => placementFor(step as MultiGpuStep));
}
