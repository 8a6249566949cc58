import type { Card } from "@burnwatch/contract";
import type { Adapter, Hardware, Survey } from "@burnwatch/kernels";
import type { WorkerProcess } from "../worker-process.ts";

export interface FoundCard {
  card: Card;
  /** Usable under the options, best first. Empty for a card that no backend reaches. */
  adapters: Adapter[];
  hardware?: Hardware;
  /** The process that found the card, kept to go on as its worker. */
  surveyor?: WorkerProcess;
  /** Asks the backends that were put off for a quick start. */
  findMoreAdapters?(): Promise<Adapter[]>;
}

export interface Discovery {
  /** Visible GPUs in PCI order, then software adapters. */
  cards: FoundCard[];
  cpu: FoundCard;
  surveys: Survey[];
}
