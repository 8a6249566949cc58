import type { Card } from "@burnwatch/contract";
import type { Adapter, Hardware, Survey } from "@burnwatch/kernels";

export interface FoundCard {
  card: Card;
  /** Usable under the options, best first. Empty for a card that no backend reaches. */
  adapters: Adapter[];
  hardware?: Hardware;
}

export interface Discovery {
  /** Visible GPUs in PCI order, then software adapters. */
  cards: FoundCard[];
  cpu: FoundCard;
  surveys: Survey[];
}
