import { boardOf, type Card } from "./card.ts";
import type { CardReadings, SensedCard, SensorSnapshot, SourceStatus } from "./readings.ts";

/** The sensors that watch a card: its own, or for a MIG slice its board's. */
export function sensorsOf(card: Card, snapshot: SensorSnapshot): SensedCard | undefined {
  return snapshot.cards.find(({ identity }) => identity.uuid === boardOf(card));
}

/** The state of the sources that a card's readings come from. */
export function sourcesOf(card: Card, snapshot: SensorSnapshot): SourceStatus[] {
  const used = sensorsOf(card, snapshot)?.sources ?? [];
  return snapshot.sources.filter(({ source }) => used.includes(source));
}

/** A card's readings. Work that runs on the CPU has the CPU's temperature. */
export function readingsOf(card: Card, snapshot: SensorSnapshot): CardReadings {
  if (card.kind === "gpu") return sensorsOf(card, snapshot)?.readings ?? {};
  const core = snapshot.host.cpuTemperatureCelsius;
  return core === undefined ? {} : { temperatureCelsius: { core } };
}

/** The temperature that people mean: the core's, or the hotspot's on a card that gives no other. */
export const temperatureOf = ({ temperatureCelsius }: CardReadings): number | undefined =>
  temperatureCelsius?.core ?? temperatureCelsius?.hotspot;
