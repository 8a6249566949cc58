import type { JoinedCard } from "./join-cards.ts";

const reachedByCuda = ({ adapters }: JoinedCard): boolean => adapters.some(({ backend }) => backend === "cuda");

/** Leaves out the NVIDIA cards that `CUDA_VISIBLE_DEVICES` hides. That variable reaches neither NVML nor Vulkan. */
export function visibleCards(cards: JoinedCard[], cudaVisibleDevices: string | undefined): JoinedCard[] {
  if (cudaVisibleDevices === undefined) return cards;
  const nvidia = cards.filter(({ identity }) => identity.vendor === "nvidia");
  const reached = nvidia.filter(reachedByCuda);
  const named = namedCards(nvidia, cudaVisibleDevices);
  // CUDA has the last word on its variable, but a card that it should list and does not is broken, not hidden.
  const visible = reached.length < named.length ? [...reached, ...named] : reached;
  return cards.filter((card) => !nvidia.includes(card) || visible.includes(card));
}

/** As in CUDA, an entry is an index or the start of a UUID, and the first that matches nothing ends the list. */
function namedCards(nvidia: JoinedCard[], list: string): JoinedCard[] {
  const named = new Set<JoinedCard>();
  for (const entry of list.split(",").map((text) => text.trim())) {
    const card = /^\d+$/.test(entry)
      ? nvidia[Number(entry)]
      : nvidia.find(({ identity }) => entry !== "" && identity.uuid.startsWith(entry));
    if (!card) break;
    named.add(card);
  }
  return [...named];
}
