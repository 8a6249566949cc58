import type { Implementation, Unit } from "@burnwatch/contract";
import type { Prepared, Setting } from "../workloads/workload.ts";
import type { Exchange } from "./exchange.ts";

/** What a job that several ranks share is set up with. */
export interface Team {
  /** They differ in device, arena and `submit`. */
  ranks: [Setting, ...Setting[]];
  exchange: Exchange;
}

/** Work that several cards do as one job. */
export interface JointWorkload {
  name: string;
  unit: Unit;
  /** Fastest first. */
  implementations: readonly Implementation[];
  /** The ranks' results are compared bit for bit, which only cards of one model promise. */
  needsLikeCards: boolean;
  prepare(team: Team): Promise<Prepared>;
}

/** Sets the ranks up one after another, since a library works on whichever card was used last. */
export async function eachInTurn<Item, Made>(items: Item[], make: (item: Item, rank: number) => Promise<Made>) {
  const made: Made[] = [];
  for (const [rank, item] of items.entries()) made.push(await make(item, rank));
  return made;
}
