import type { Setting } from "../workloads/workload.ts";

export type Communicator = NonNullable<Setting["communicator"]>;

/** Sets the ranks up one after another, since a library works on whichever card was used last. */
export async function eachInTurn<Item, Made>(items: Item[], make: (item: Item, rank: number) => Promise<Made>) {
  const made: Made[] = [];
  for (const [rank, item] of items.entries()) made.push(await make(item, rank));
  return made;
}
