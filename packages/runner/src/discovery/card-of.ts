import { type Card, type CardIdentity, type SensorSnapshot, sensorsOf } from "@burnwatch/contract";
import { isProductName, isSameName } from "@burnwatch/hardware";
import type { Adapter } from "@burnwatch/kernels";

/** A card as the sensors name it, with what CUDA adds, whichever backend will run it. */
export function cardOf(identity: CardIdentity, gpu: number, cuda: Adapter | undefined, snapshot: SensorSnapshot): Card {
  const card: Card = { ...identity, gpu, kind: "gpu" };
  const isIntegrated = sensorsOf(card, snapshot)?.integrated || card.vendor === "apple";
  if (cuda ? cuda.unifiedMemory : isIntegrated) card.unifiedMemory = true;
  if (!cuda?.hardware) return card;
  if (cuda.model !== card.model) card.cudaModel = cuda.model;
  if (cuda.sharedBy) card.sharedBy = cuda.sharedBy;
  // Under another name than NVML's, such as a virtual GPU's, CUDA describes a part of the card or another card.
  if (isProductName(card.model) && !isSameName(card.model, cuda.model)) return card;
  const { sms, architecture, memoryBusBits = 0 } = cuda.hardware;
  return {
    ...card,
    units: sms,
    architecture,
    memoryBytes: cuda.memoryBytes,
    // The two may count a bus with or without the lines for ECC.
    memoryBusBits: Math.max(memoryBusBits, card.memoryBusBits ?? 0) || undefined,
  };
}
