// What the rules for heat and for power brakes share: throttling is judged by its time, and by the work that it cost.
import {
  type Cause,
  inCelsius,
  inPercent,
  inSeconds,
  type Load,
  referenceKinds,
  sum,
  type ThrottleReason,
} from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import type { ReadingPath } from "../facts/reading-values.ts";
import { ratio } from "../facts/series.ts";
import { loaded } from "../readings.ts";
import { unthrottledSeconds } from "../speed/compare.ts";
import { slowAgainst } from "../speed/slowest.ts";
import type { Rule } from "./rule.ts";

/** Under any card's base clock, so that at least half of the work is lost whatever the card would have done. */
export const crawlingClockRatio = 1 / 3;
/** The core's sensor and the driver's margin are read at different moments, and differ by a few degrees for that alone. */
const hotSpotCelsius = 8;

interface Throttling {
  throttle: "heat" | "brake";
  cause?: Cause;
  /** Begins a sentence. */
  name: string;
  under: readonly Load[];
  /** The driver's counters for it, which also catch what falls between two readings. */
  counters: ThrottleReason[];
  advice: string;
}

function timeOf(
  { readings, thresholds }: Evidence,
  { throttle, under, counters }: Throttling,
  isTargetExcused: boolean,
) {
  const whole = readings.seconds(under);
  const sampled = readings.of(`while.${throttle}.active`, under);
  const secondsOf = (path: ReadingPath) => readings.of(path, under)?.seconds ?? 0;
  // A card is made to steer for its target temperature, and misreads heat along with its power.
  const excused = secondsOf("impossibleWatts") + (isTargetExcused ? secondsOf("atTarget") : 0);
  const counted = counters.map(
    (reason) => (readings.of(`throttleSeconds.${reason}`, under)?.rise ?? 0) - (reason === "sw_thermal" ? excused : 0),
  );
  const seen = (sampled?.seconds ?? 0) - (isTargetExcused ? secondsOf(`while.${throttle}.atTarget`) : 0);
  const seconds = Math.min(whole, Math.max(seen, ...counted));
  const matters = seconds >= Math.max(thresholds.throttleSeconds, thresholds.throttleWarnRatio * whole);
  return { whole, seconds, matters, onset: sampled?.firstAt };
}

/** Only steps that also ran unthrottled can tell. */
function knownLoss({ facts }: Evidence, { throttle }: Throttling) {
  const throttled = facts.steps.flatMap(({ hot, braked, unthrottled, comparable }) => {
    const pace = throttle === "heat" ? hot : braked;
    const freeRate = comparable && unthrottled.seconds >= unthrottledSeconds ? unthrottled.rate : undefined;
    return pace ? { seconds: pace.seconds, share: ratio(pace.rate, freeRate) } : [];
  });
  const known = throttled.filter(({ share }) => share !== undefined);
  const lostSeconds = sum(known.map(({ seconds, share = 1 }) => seconds * Math.max(0, 1 - share)));
  return known.length > 0 ? ratio(lostSeconds, facts.loadSeconds) : undefined;
}

/** A card is given one loss, so this is silent where its `slow` finding has the same cause. */
function lossSentence(evidence: Evidence, { cause }: Throttling, lost: number | undefined): string | undefined {
  if (cause && slowAgainst(evidence, ...referenceKinds, "usual")?.cause === cause) return undefined;
  return lost === undefined
    ? "The work lost is not known."
    : `The throttling cost at least ${inPercent(lost)} of the run's work.`;
}

function temperatures({ readings }: Evidence): string[] {
  const celsius = readings.of("while.heat.celsius", loaded);
  if (!celsius) return [];
  const limit = (readings.of("temperatureLimitCelsius.operating") ?? readings.of("temperatureLimitCelsius.slowdown"))
    ?.last;
  const margin = readings.of("temperatureHeadroomCelsius.slowdown", loaded)?.least ?? Number.POSITIVE_INFINITY;
  // This explains a card that throttles while it reads well under its limit.
  const hasHotSpot = limit && limit - celsius.most - margin >= hotSpotCelsius;
  return [
    `It was at ${inCelsius(celsius.first)} then, and reached ${inCelsius(celsius.most)}.`,
    hasHotSpot
      ? `Its limit is ${inCelsius(limit)}, but the margin at its hottest point fell to ${inCelsius(margin)}.`
      : "",
  ];
}

export function judgingThrottle(throttling: Throttling): Pick<Rule, "when" | "pendingSeconds" | "judge" | "note"> {
  const { throttle, cause, name, advice } = throttling;
  return {
    when: {
      fail: "That cost 10% of the run's work, or left the clock under a third of its highest for a fifth of the load.",
      warn: `${name} held the clock down for 3 s and 1% of the time.${throttle === "heat" ? " A card that holds its target temperature warns only if that cost 10% of the work." : ""}`,
    },
    pendingSeconds: 60,
    judge(evidence) {
      const { readings, facts, thresholds } = evidence;
      const { whole, seconds, matters, onset } = timeOf(evidence, throttling, false);
      if (!matters) return undefined;
      const lost = knownLoss(evidence, throttling);
      const isByDesign = !timeOf(evidence, throttling, true).matters;
      if (isByDesign && (lost ?? 0) < thresholds.throttleFailRatio) return undefined;
      const clock = readings.of(`while.${throttle}.clock.core`, loaded);
      const crawling = clock?.secondsWhere((share) => share < crawlingClockRatio) ?? 0;
      const lostByClock = crawling >= thresholds.throttleSeconds ? crawling / 2 / readings.seconds(loaded) : 0;
      const isRun = facts.firstLoadAt !== undefined;
      const when = onset === undefined ? ", in brief spells" : isRun && `, from ${inSeconds(onset)} into the run`;
      const sentences = [
        `${name} throttled the card for ${inSeconds(seconds)} of ${inSeconds(whole)}${when || ""}.`,
        ...(throttle === "heat" ? temperatures(evidence) : []),
        crawling > 0 && `For ${inSeconds(crawling)} its clock was under a third of its highest.`,
        lossSentence(evidence, throttling, lost),
        advice,
      ];
      const severity =
        !isByDesign && Math.max(lost ?? 0, lostByClock) >= thresholds.throttleFailRatio ? "fail" : "warn";
      return { severity, cause, message: sentences.filter(Boolean).join(" ") };
    },
    note(evidence) {
      const { seconds, matters } = timeOf(evidence, throttling, true);
      const isMinor = evidence.facts.stopped && seconds >= 1 && !matters;
      return isMinor
        ? `${name} throttled the card for ${inSeconds(seconds)}, which is too little to count.`
        : undefined;
    },
  };
}
