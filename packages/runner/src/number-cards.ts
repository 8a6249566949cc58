import type { Card, SensorSnapshot } from "@burnwatch/contract";

/** Numbers the cards that the sensors see, for a command that surveys no backend. */
export function numberCards(snapshot: SensorSnapshot): Card[] {
  return snapshot.cards.map(({ identity }, gpu) => ({ ...identity, gpu, kind: "gpu" }));
}
