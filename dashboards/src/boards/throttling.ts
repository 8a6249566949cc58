import { cardMetrics, type ThrottleReason } from "@burnwatch/contract";
import { colours, inColour } from "./panels.ts";
import { chosen, perCard } from "./promql.ts";
import { cardColumns, table } from "./table.ts";

const faults: ThrottleReason[] = ["sw_thermal", "hw_thermal", "hw_slowdown", "power_brake"];

/** 1 for each card and reason that speaks of heat or a power brake. The power cap is healthy. */
export const throttledByFault = chosen(cardMetrics.throttleActive, `reason=~"${faults.join("|")}"`);

const colourOfReason: Partial<Record<ThrottleReason, string>> = {
  power_cap: "green",
  sw_thermal: "orange",
  hw_thermal: "red",
  hw_slowdown: "dark-red",
  power_brake: "purple",
};

/** The healthy reason is green, and the faults stand out. */
export const reasonColours = Object.entries(colourOfReason).map(([reason, colour]) => inColour(reason, colour));

export const throttledCards = (width: number) =>
  table(
    {
      title: "Throttled by heat or a power brake",
      description: "The share of the time range's readings in which the reason held the card's clock down.",
      unit: "percentunit",
      whenEmpty: "No card reports such throttling",
      width,
      height: 7,
    },
    {
      labels: [...cardColumns, { label: "reason", heading: "Reason", width: 110 }],
      values: [
        {
          heading: "Share",
          expression: perCard(`avg_over_time(${throttledByFault}[$__range]) > 0`, "reason"),
          decimals: 1,
          colours: colours("orange"),
        },
      ],
      sortBy: { heading: "Share", descending: true },
    },
  );
