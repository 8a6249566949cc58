import { inSeconds } from "@burnwatch/contract";
import { peakTemperatures } from "../readings.ts";
import { coolingAdvice } from "../speed/explain.ts";
import type { Rule } from "./rule.ts";

export const overheat: Rule = {
  name: "Overheated",
  kind: "overheat",
  item: "cooling",
  blame: "host",
  mayFollowCard: true,
  causes: ["heat"],
  needs: [
    { name: "temperature", anyOf: ["temperatureCelsius.core", "temperatureCelsius.hotspot"] },
    { name: "memory temperature", anyOf: ["temperatureCelsius.memory"], isOptional: true },
  ],
  summary: "overheated",
  when: { fail: "The safety stop ended the load, or a sensor stayed at its safety limit for 10 s." },
  advice: "Take the load off the card. Check its fans, airflow and heat sink, and then run a burn-in again.",
  standsUntil: "pass",
  judge({ facts: { stopped }, readings, thresholds }) {
    const hotSeconds = readings.of("safetyMarginCelsius")?.secondsWhere((margin) => margin <= 0) ?? 0;
    const account =
      stopped?.reason === "overheat"
        ? `${stopped.message} Its load was stopped ${inSeconds(stopped.t)} into the run.`
        : hotSeconds >= thresholds.staleSeconds &&
          `For ${inSeconds(hotSeconds)} it was past its safety limit. It reached ${peakTemperatures(readings)}.`;
    return account ? { severity: "fail", cause: "heat", message: `${account} ${coolingAdvice}` } : undefined;
  },
};
