import { didYouMean } from "./config-spelling.ts";
import { pairList } from "./config-values.ts";
import { defaultThresholds, type Thresholds, thresholdsSchema } from "./thresholds.ts";

/** By the name that a user types: `slow-warn-ratio` for `slowWarnRatio`. */
export const thresholdKeys = new Map(
  Object.keys(defaultThresholds).map((key) => [key.replace(/[A-Z]/g, "-$&").toLowerCase(), key as keyof Thresholds]),
);

/** The value of `NAME=VALUE`, or what is wrong with it. */
function thresholdIn(item: string): Partial<Thresholds> | string {
  const [name = "", ...rest] = item.toLowerCase().split("=");
  const key = thresholdKeys.get(name);
  if (!key) {
    const hint = didYouMean(name, [...thresholdKeys.keys()]) || " Give NAME=VALUE, such as slow-warn-ratio=3%.";
    return `names an unknown threshold.${hint}`;
  }
  const isRatio = key.endsWith("Ratio");
  const [, digits, percent] = (isRatio ? /^(\d*\.?\d+)(%)?$/ : /^(\d*\.?\d+)$/).exec(rest.join("=")) ?? [];
  const value = Number(digits) / (percent ? 100 : 1);
  if (thresholdsSchema.shape[key].safeParse(value).success) return { [key]: value };
  return `needs for ${name} ${isRatio ? "a share above 0 and up to 1, such as 0.05 or 5%" : "a number above 0"}.`;
}

/** `slow-warn-ratio=3%,hung-seconds=60`. */
export const thresholdList = pairList.transform((items, context): Partial<Thresholds> => {
  const values = items.map(thresholdIn);
  for (const value of values) if (typeof value === "string") context.addIssue(value);
  return Object.assign({}, ...values.filter((value) => typeof value !== "string"));
});
