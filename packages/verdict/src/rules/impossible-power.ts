import { inMegahertz, inSeconds, inWatts } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import { boardModelOf } from "../links.ts";
import { loaded } from "../readings.ts";
import { type Claim, hasLasted, type Rule } from "./rule.ts";
import { crawlingClockRatio } from "./throttling.ts";

/** The mean power of a capped card, as a share of its limit. The limit of one rail, or of a module, may come first. */
const fittingRatio = { least: 0.5, most: 1.25 };
/** Single readings swing too far to be judged. */
const meanSeconds = 5;
const advice = "Power the host off and on, and run again. If it comes back, the card's power sensor is broken.";

/** A power cap that holds the clock down while the mean power is nowhere near it. */
function falsePowerCap({ card, readings }: Evidence): Claim | undefined {
  const clock = readings.of("while.power-cap.slowed.clock", ["full"]);
  if (!clock || clock.seconds < meanSeconds || !hasLasted(clock.seconds, readings.seconds(["full"]))) return undefined;
  const watts = readings.of("while.power-cap.slowed.watts", ["full"])?.mean;
  const limit = readings.of("powerLimitWatts", ["full"]) ?? readings.of("defaultPowerLimitWatts");
  const highest = readings.of("maxClockHertz.core")?.most ?? 0;
  const held = `For ${inSeconds(clock.seconds)} a power cap held its clock at ${inMegahertz(clock.mean * highest)} of ${inMegahertz(highest)}.`;
  const isCrawling = clock.mean < crawlingClockRatio;
  if (watts === undefined || !limit) {
    // An integrated GPU may well crawl, on its share of a processor's few watts.
    const message = `${held} It does not give both its power and its limit, so nothing shows that the cap is true. Check its power supply.`;
    return isCrawling && card.vendor === "nvidia" ? { severity: "warn", blame: "unknown", message } : undefined;
  }
  const isOver = watts > fittingRatio.most * Math.max(limit.most, readings.of("defaultPowerLimitWatts")?.last ?? 0);
  // Other vendors' cards, a laptop's and a superchip's are also capped by limits that they do not show.
  const sharesPower = /Laptop|Max-Q Design/.test(card.model) || /laptop|superchip/.test(boardModelOf(card)?.form ?? "");
  const showsItsCap = card.vendor === "nvidia" && !sharesPower;
  if (!isOver && !((showsItsCap || isCrawling) && watts < fittingRatio.least * limit.least)) return undefined;
  return {
    severity: isCrawling && (isOver || showsItsCap) ? "fail" : "warn",
    message: `${held} It read a mean of ${inWatts(watts)} against a limit of ${inWatts(limit.mean)}, which cannot be true of a capped card. ${advice}`,
  };
}

function impossibleReading({ readings }: Evidence): Claim | undefined {
  const watts = readings.of("impossibleWatts", loaded);
  if (!watts || watts.seconds < meanSeconds || !hasLasted(watts.seconds, readings.seconds(loaded))) return undefined;
  const message = `For ${inSeconds(watts.seconds)} it read ${inWatts(watts.mean)}, over twice its limit, which no card draws. ${advice}`;
  return { severity: "warn", message };
}

export const impossiblePower: Rule = {
  name: "ImpossiblePower",
  kind: "impossible-power",
  item: "power",
  blame: "card-or-driver",
  summary: "reads a power that cannot be true",
  when: {
    fail: "A power cap kept the clock under a third of its highest, while the mean power was under half of the limit or a quarter over it.",
    warn: "A power cap kept the clock under 70% of its highest, while the mean power did not fit the limit. Or a cap kept the clock under a third on an NVIDIA card that gives no power or no limit. Or the card read over twice its limit. Each must last for 30 s, or for half of a shorter run.",
  },
  advice: `${advice} Check its power cables, and then return it.`,
  pendingSeconds: 120,
  judge: (evidence) => falsePowerCap(evidence) ?? impossibleReading(evidence),
};
