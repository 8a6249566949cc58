// Says where every GPU of the host went: how many there are, and why a run does not load some.
import { boardOf, type CardIdentity, cardIdentitySchema, type LeftOut, type SensorSnapshot } from "@burnwatch/contract";
import type { FoundCard } from "./found-card.ts";
import { hasDriverUuid, isMigSlice } from "./join-cards.ts";

const messages = {
  "not-selected": "It was not selected.",
  hidden: "CUDA_VISIBLE_DEVICES hides it.",
  integrated: "It is an integrated GPU that no backend reaches.",
};

export const leftOutAs = (reason: keyof typeof messages, card: CardIdentity): LeftOut => ({
  ...cardIdentitySchema.parse(card),
  reason,
  message: messages[reason],
});

interface Choice {
  cards: FoundCard[];
  discovered?: FoundCard[];
  leftOut?: LeftOut[];
  firstSnapshot: SensorSnapshot;
}

/** The GPUs that are not among a run's `cards`. */
export function leftOutOfRun({
  cards,
  discovered = cards,
  firstSnapshot,
  leftOut = firstSnapshot.leftOut ?? [],
}: Choice): LeftOut[] {
  const unselected = discovered.filter(({ card, spare }) => card.kind === "gpu" && !spare);
  return [...unselected.map(({ card }) => leftOutAs("not-selected", card)), ...leftOut].filter(
    ({ uuid }) => !cards.some(({ card }) => card.uuid === uuid),
  );
}

/** Slurm, Docker and Kubernetes hand out each slice as one GPU. A pod may get its slices without a variable. */
function isGrantOfMigSlices({
  CUDA_VISIBLE_DEVICES,
  NVIDIA_VISIBLE_DEVICES,
  KUBERNETES_SERVICE_HOST,
}: NodeJS.ProcessEnv) {
  if (`${CUDA_VISIBLE_DEVICES},${NVIDIA_VISIBLE_DEVICES}`.includes("MIG-")) return true;
  return KUBERNETES_SERVICE_HOST !== undefined && NVIDIA_VISIBLE_DEVICES !== "all";
}

/**
 * Counts GPUs, whoever sees them, unless the driver says that they are gone. A divided board counts once, so that its
 * slices cannot make up for a missing board, unless it is slices that were granted.
 */
export function countGpus({ cards, discovered = cards, firstSnapshot }: Choice, env = process.env): number {
  const gpus = discovered.map(({ card }) => card).filter(({ kind }) => kind === "gpu");
  const placeOf = (card: CardIdentity) => card.pci ?? boardOf(card);
  const boards = new Set(gpus.map(placeOf));
  for (const { identity, state } of firstSnapshot.cards) {
    // CUDA may know under its UUID a card that the sensors can neither name nor place.
    const mayBeCounted = state === "stale" && !identity.pci && !hasDriverUuid(identity);
    if (state === "lost" || mayBeCounted) boards.delete(placeOf(identity));
    else boards.add(placeOf(identity));
  }
  // Nor may an integrated GPU that is left out make up for a missing card.
  for (const { card, spare } of discovered) if (spare) boards.delete(placeOf(card));
  const slices = isGrantOfMigSlices(env) ? gpus.filter((card) => isMigSlice(card) && boards.has(placeOf(card))) : [];
  return boards.size + slices.length - new Set(slices.map(placeOf)).size;
}
