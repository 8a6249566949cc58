import { loaded } from "../readings.ts";
import { coolingAdvice } from "../speed/explain.ts";
import type { Rule } from "./rule.ts";
import { judgingThrottle } from "./throttling.ts";

export const thermalThrottle: Rule = {
  name: "ThermalThrottling",
  kind: "thermal-throttle",
  item: "cooling",
  blame: "host",
  mayFollowCard: true,
  causes: ["heat"],
  needs: [
    { name: "throttling", anyOf: ["throttleActive.sw_thermal"] },
    { name: "throttling", anyOf: ["throttleActive.hw_thermal"], isOptional: true },
  ],
  summary: "is throttled by heat",
  advice:
    "Check the card's fans, airflow and heat sink. If its neighbours are hot too, look at the host's fans and the inlet air. If it alone stays hot in a well-cooled slot, have its cooler remounted or return it.",
  ...judgingThrottle({
    throttle: "heat",
    cause: "heat",
    name: "Heat",
    // Some laptops give heat as the reason for an idle card's low clock.
    under: loaded,
    counters: ["sw_thermal", "hw_thermal"],
    advice: coolingAdvice,
  }),
};
