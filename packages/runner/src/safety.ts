import { type CardReadings, type Thresholds, temperatureOf } from "@burnwatch/contract";

/** How far a card is from the nearest limit at which its load stops. */
export interface SafetyMargin {
  celsius: number;
  /** Completes "The card was ...". */
  position: string;
}

/** Undefined where the readings allow no safety stop: the limit is the card's own or the user's, never a guess. */
export function safetyMargin(readings: CardReadings, thresholds: Thresholds): SafetyMargin | undefined {
  const temperature = temperatureOf(readings);
  const toShutdown = readings.temperatureHeadroomCelsius?.shutdown;
  const { maxTemperatureCelsius, shutdownMarginCelsius } = thresholds;
  const margins: SafetyMargin[] = [];
  if (toShutdown !== undefined) {
    const at = temperature === undefined ? "" : `at ${Math.round(temperature)} C, `;
    margins.push({
      celsius: toShutdown - shutdownMarginCelsius,
      position: `${at}${Math.round(toShutdown)} C from its shutdown limit`,
    });
  }
  if (temperature !== undefined && maxTemperatureCelsius !== undefined) {
    margins.push({
      celsius: maxTemperatureCelsius - temperature,
      position: `at ${Math.round(temperature)} C, with --max-temp at ${maxTemperatureCelsius} C`,
    });
  }
  return margins.sort((first, second) => first.celsius - second.celsius)[0];
}
