import { inCelsius, inSeconds } from "@burnwatch/contract";
import { coolingAdvice } from "../speed/explain.ts";
import type { Rule } from "./rule.ts";
import { thermalThrottle } from "./thermal-throttle.ts";

const leastSeconds = 60;

export const nearLimit: Rule = {
  name: "NearTemperatureLimit",
  kind: "near-limit",
  item: "cooling",
  blame: "host",
  needs: [
    {
      name: "temperature limits",
      anyOf: ["temperatureHeadroomCelsius.slowdown", "temperatureHeadroomCelsius.shutdown"],
      isOptional: true,
    },
  ],
  summary: "is near its temperature limit",
  when: { warn: "For a minute in all, the card was within 2 C of slowing down or 4 C of shutting down." },
  advice:
    "Warmer air would throttle the card or stop its load. Clean the filters, check the fans, and compare it with the other cards of its host.",
  pendingSeconds: 300,
  judge(evidence) {
    const { shutdownMarginCelsius } = evidence.thresholds;
    // Twice the margin for shutdown, so that this comes before the safety stop.
    const margins = { slowdown: shutdownMarginCelsius, shutdown: 2 * shutdownMarginCelsius };
    for (const limit of ["shutdown", "slowdown"] as const) {
      const headroom = evidence.readings.of(`temperatureHeadroomCelsius.${limit}`);
      // A laptop's target is often its operating limit too.
      const byDesign = limit === "slowdown" ? (evidence.readings.of("atTarget")?.seconds ?? 0) : 0;
      const seconds = (headroom?.secondsWhere((celsius) => celsius <= margins[limit]) ?? 0) - byDesign;
      if (!headroom || seconds < leastSeconds || thermalThrottle.judge(evidence)) continue;
      const message = `For ${inSeconds(seconds)} it was within ${inCelsius(margins[limit])} of its ${limit} limit. ${coolingAdvice}`;
      return { severity: "warn", message };
    }
    return undefined;
  },
};
