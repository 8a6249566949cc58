import { type Card, type CardReadings, inCelsius, type Thresholds, temperatureOf } from "@burnwatch/contract";

export const lostToSensors = "The driver says that the card is gone.";

/** How far a card is from the nearest limit at which its load stops. */
export interface SafetyMargin {
  celsius: number;
  /** Completes "The card was ...". */
  position: string;
}

/**
 * Where a GPU's load stops if the card names no limit. Each is above where any card throttles that sensor: hotspots
 * and GDDR6X are sound at 105 C, and are throttled at 110 C.
 */
const defaultLimitsCelsius = { core: 105, memory: 115, hotspot: 115 } as const;

/** Undefined where the readings allow no safety stop. A limit at which the card only slows down is never one. */
export function safetyMargin(
  { kind }: Pick<Card, "kind">,
  readings: CardReadings,
  { maxTemperatureCelsius, shutdownMarginCelsius }: Thresholds,
): SafetyMargin | undefined {
  const temperature = temperatureOf(readings);
  const toShutdown = readings.temperatureHeadroomCelsius?.shutdown;
  const margins: SafetyMargin[] = [];
  if (toShutdown !== undefined) {
    const at = temperature === undefined ? "" : `at ${inCelsius(temperature)}, `;
    margins.push({
      celsius: toShutdown - shutdownMarginCelsius,
      position: `${at}${inCelsius(toShutdown)} from its shutdown limit`,
    });
  }
  if (temperature !== undefined && maxTemperatureCelsius !== undefined) {
    margins.push({
      celsius: maxTemperatureCelsius - temperature,
      position: `at ${inCelsius(temperature)}, with --max-temp at ${maxTemperatureCelsius} C`,
    });
  }
  for (const sensor of ["core", "memory", "hotspot"] as const) {
    const [celsius, limit] = [readings.temperatureCelsius?.[sensor], defaultLimitsCelsius[sensor]];
    // NVIDIA's shutdown limit is the core's alone. A CPU runs up to its own limit by design.
    if (celsius === undefined || kind !== "gpu" || (sensor === "core" && toShutdown !== undefined)) continue;
    margins.push({
      celsius: limit - celsius,
      position: `at ${inCelsius(celsius)} on its ${sensor} sensor, whose limit is ${inCelsius(limit)}`,
    });
  }
  return margins.sort((first, second) => first.celsius - second.celsius)[0];
}
