import { boardOf } from "@burnwatch/contract";
import { hasDriverUuid, isMigSlice, type JoinedCard } from "./join-cards.ts";

const reachedByCuda = ({ adapters }: JoinedCard): boolean => adapters.some(({ backend }) => backend === "cuda");

export const entriesOf = (list: string): string[] => list.split(",").map((text) => text.trim());

/**
 * Leaves out the NVIDIA cards that `CUDA_VISIBLE_DEVICES` hides. That variable reaches neither NVML nor Vulkan.
 * `lost` has the UUIDs of the cards that the driver has lost.
 */
export function visibleCards(cards: JoinedCard[], list: string | undefined, lost: string[] = []): JoinedCard[] {
  if (list === undefined) return cards;
  const nvidia = cards.filter(({ identity }) => identity.vendor === "nvidia");
  const reached = nvidia.filter(reachedByCuda);
  const named = namedCards(nvidia, entriesOf(list));
  // CUDA has the last word on its variable, but a card that it should list and does not is broken, not hidden.
  // It skips a lost card when it counts, so that the next one would stand in for it.
  const broken =
    reached.length < named.length ? named : named.filter(({ identity }) => lost.includes(boardOf(identity)));
  return cards.filter((card) => !nvidia.includes(card) || reached.includes(card) || broken.includes(card));
}

/**
 * As in CUDA, an entry is a board's index or the start of a UUID, and the first that matches nothing ends the list.
 * A divided board stands for its slices.
 */
export function namedCards(nvidia: JoinedCard[], entries: string[]): JoinedCard[] {
  // Slurm names slices by UUID and whole cards by an index that counts slices too, so only its length tells a full grant.
  const slices = nvidia.filter(({ identity }) => isMigSlice(identity));
  const namesEverySlice = slices.length > 0 && slices.every(({ identity }) => entries.includes(identity.uuid));
  if (namesEverySlice && new Set(entries).size === nvidia.length) return nvidia;
  const boards = [...new Set(nvidia.map(({ identity }) => boardOf(identity)))];
  const named = new Set<JoinedCard>();
  for (const entry of entries) {
    const start = /^\d+$/.test(entry) ? boards[Number(entry)] : entry;
    const uuid =
      start && [...nvidia.map(({ identity }) => identity.uuid), ...boards].find((each) => each.startsWith(start));
    let cards = nvidia.filter(({ identity }) => identity.uuid === uuid || boardOf(identity) === uuid);
    // A UUID that matches nothing may be that of a card which no longer gives its own.
    if (!uuid && /^(GPU|MIG)-/.test(entry)) cards = nvidia.filter(({ identity }) => !hasDriverUuid(identity));
    if (cards.length === 0) break;
    for (const card of cards) named.add(card);
  }
  return [...named];
}
