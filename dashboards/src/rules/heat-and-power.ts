import { cardMetrics, defaultThresholds, hostMetrics } from "@burnwatch/contract";
import { beyondWindowSeconds, card, count, percent, sameHost, type Time, type Topic, windowSeconds } from "./alert.ts";

const { throttleSeconds, throttleActive, slowdownHeadroom, shutdownHeadroom } = cardMetrics;
const { throttleWarnRatio, shutdownMarginCelsius } = defaultThresholds;

const throttledShare = "burnwatch:gpu_throttled:ratio";

export function heatAndPower(time: Time): Topic {
  const window = time(windowSeconds);
  const harmful = '{reason=~"sw_thermal|hw_thermal|power_brake"}';
  const throttledBy = (reasons: string) => `
    max without (reason) (${throttledShare}{reason=~"${reasons}"}) >= ${throttleWarnRatio}
    unless on (${sameHost}) ${hostMetrics.onBattery.name} == 1`;
  return {
    name: "heat-and-power",
    records: [
      {
        record: throttledShare,
        // The driver's counter also sees what falls between two scrapes, but not every driver has it.
        expr: `
          clamp_max(rate(${throttleSeconds.name}${harmful}[${window}]), 1)
          or avg_over_time(${throttleActive.name}${harmful}[${window}])`,
      },
    ],
    alerts: [
      {
        name: "ThermalThrottling",
        severity: "page",
        holdSeconds: beyondWindowSeconds,
        expr: throttledBy("sw_thermal|hw_thermal"),
        summary: `Heat throttles ${card}`,
        description: `Heat held its clock down for ${percent} of the last ${window}.`,
      },
      {
        name: "PowerBrake",
        severity: "page",
        holdSeconds: 60,
        expr: throttledBy("power_brake"),
        summary: `A power brake slows ${card}`,
        description: `The brake held its clock down for ${percent} of the last ${window}.`,
      },
      {
        name: "NearTemperatureLimit",
        severity: "ticket",
        // Longer than the hold of the throttling that inhibits it.
        holdSeconds: 600,
        // Twice the margin for shutdown, so that this comes before the safety stop.
        expr: `
          min_over_time(${slowdownHeadroom.name}[${window}]) <= ${shutdownMarginCelsius}
          or min_over_time(${shutdownHeadroom.name}[${window}]) <= ${2 * shutdownMarginCelsius}`,
        summary: `${card} is near its temperature limit`,
        description: `In the last ${window} it had as little as ${count} C left before slowdown or shutdown.`,
      },
    ],
  };
}
