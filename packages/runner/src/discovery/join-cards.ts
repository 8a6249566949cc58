import { type CardIdentity, type SensedCard, slotUuid } from "@burnwatch/contract";
import type { Adapter } from "@burnwatch/kernels";

/** One card, and every adapter that leads to it. */
export interface JoinedCard {
  identity: CardIdentity;
  adapters: Adapter[];
}

export const hasDriverUuid = ({ uuid }: CardIdentity): boolean => !uuid.startsWith("SLOT-");
export const isMigSlice = ({ uuid }: { uuid?: string }): boolean => uuid?.startsWith("MIG-") ?? false;
const sameName = (first: string, second: string): boolean => first.toLowerCase() === second.toLowerCase();

/** The sensed cards, each followed by its MIG slices. */
export function sensedIdentities(sensed: SensedCard[], adapters: Adapter[] = []): CardIdentity[] {
  // NVML may be slow to name a card that CUDA reaches. It will then go by CUDA's UUID.
  const isNamedByCuda = ({ state, identity }: SensedCard) =>
    state === "stale" &&
    !hasDriverUuid(identity) &&
    adapters.some(({ backend, pci }) => backend === "cuda" && pci !== undefined && pci === identity.pci);
  return sensed
    .filter((card) => !isNamedByCuda(card))
    .flatMap(({ identity, migSlices = [] }) => [
      identity,
      ...migSlices.map((uuid) => ({ ...identity, uuid, board: identity.uuid })),
    ]);
}

/** Joins adapters to the cards that the sensors see and to each other, and sorts the cards by PCI address. */
export function joinCards(sensed: CardIdentity[], adapters: Adapter[]): JoinedCard[] {
  const unreached = (identity: CardIdentity): JoinedCard => ({ identity, adapters: [] });
  const cards = sensed.filter((each) => !isMigSlice(each)).map(unreached);
  const slicesByUuid = new Map(sensed.filter(isMigSlice).map((identity) => [identity.uuid, unreached(identity)]));
  for (const adapter of adapters.filter(isMigSlice)) {
    const board = cards.find(({ identity: { pci } }) => pci !== undefined && pci === adapter.pci)?.identity;
    const identity = { ...board, ...identityOf(adapter), board: board?.uuid };
    slicesByUuid.set(identity.uuid, { identity, adapters: [adapter] });
  }
  const slices = [...slicesByUuid.values()];

  for (const adapter of adapters.filter((each) => !isMigSlice(each))) {
    const [card, ...others] = candidatesFor(adapter, cards);
    const taken = card?.adapters.some(({ backend }) => backend === adapter.backend);
    if (!card) cards.push({ identity: identityOf(adapter), adapters: [adapter] });
    // Work on a card that cannot be told from its twin might be credited to the wrong one.
    else if (!taken && others.length === 0) card.adapters.push(adapter);
    else if (!adapter.uuid && !adapter.pci && isUnsensedTwin(adapter, adapters, others.length + 1)) {
      cards.push({ identity: identityOf(adapter, `${adapter.model} ${cards.length}`), adapters: [] });
    }
  }

  const whole = cards.filter(({ identity: { pci } }) => !slices.some(({ identity }) => pci && identity.pci === pci));
  return [...whole, ...slices].sort((first, second) => comparePci(first.identity.pci, second.identity.pci));
}

function candidatesFor(adapter: Adapter, cards: JoinedCard[]): JoinedCard[] {
  const exact = cards.find(({ identity }) =>
    adapter.uuid && hasDriverUuid(identity) ? sameName(adapter.uuid, identity.uuid) : false,
  );
  const placed = exact ?? cards.find(({ identity }) => adapter.pci !== undefined && identity.pci === adapter.pci);
  if (placed) return [placed];
  return cards.filter(({ identity }) => {
    const knownToDiffer = (adapter.uuid && hasDriverUuid(identity)) || (adapter.pci && identity.pci);
    return !knownToDiffer && sameName(identity.model, adapter.model);
  });
}

/** Whether the adapter's backend lists more cards of its model than are known so far. */
const isUnsensedTwin = (adapter: Adapter, adapters: Adapter[], known: number): boolean =>
  adapters.filter(({ backend, model }) => backend === adapter.backend && model === adapter.model).length > known;

/** What an adapter says of its card. */
export function identityOf({ uuid, model, vendor, pci, driver }: Adapter, place = pci ?? model): CardIdentity {
  return { uuid: uuid ?? slotUuid(place), model, vendor, pci, driver };
}

/** Cards without an address come last. A longer domain is a higher one. */
function comparePci(first: string | undefined, second: string | undefined): number {
  if (first === undefined || second === undefined) return Number(first === undefined) - Number(second === undefined);
  return first.length - second.length || Number(first > second) - Number(first < second);
}
