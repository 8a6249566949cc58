import { type Card, counted, inCelsius, inMegahertz, inPercent, inRate, inWatts, workName } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import { type Diagnosis, hasLowerPowerLimit, isThrottledBy } from "./diagnose.ts";

/** Clocks are read in steps of about 1%, and at a power cap they swing. */
const sameRatio = 0.025;
const sameCelsius = 5;
/** Modules and chips that are fixed to their board. */
export const immovable = /SXM|HBM3|H200(?! NVL)|\bG?B[123]\d\d\b|MI(250|3\d\d)|Laptop|Mobile|Apple/;

export const coolingAdvice = "Check its fans, airflow and heat sink.";
export const brakeAdvice = "Check the power supply and the card's power cables.";

function referenceName({ uuid }: Card, kind: Diagnosis["kind"], count = 1): string {
  const runs = count === 1 ? "earlier run" : `best ${count} earlier runs`;
  const names: Record<Diagnosis["kind"], string> = {
    peers: count === 1 ? "its peer" : `its ${counted(count, "peer")}`,
    fleet: `${counted(count, "other card")} of its model in these runs`,
    usual: "its own usual rate",
    baseline: "the baseline",
    history: uuid.startsWith("SLOT-") ? `this slot's ${runs}` : `in its ${runs}`,
    unthrottled: "without throttling",
    catalogue: "a sound card of its model",
    floor: "the least that a healthy card of its design does",
  };
  return names[kind];
}

export function split({ own, reference, loss, clock, factor }: Diagnosis): string {
  const { clockRatio = 0, workPerClockRatio = 0 } = loss;
  if (!clock) return "";
  const name = clock.domain === "core" ? "clock" : "memory clock";
  if (Math.abs(clockRatio) < Math.min(sameRatio, loss.rateRatio / 3)) {
    const apart = Math.abs((own.temperatureCelsius ?? Number.NaN) - (reference.temperatureCelsius ?? Number.NaN));
    return ` at the same ${name}${apart <= sameCelsius && !factor ? " and temperature" : ""}`;
  }
  const change = (lost: number) => `${inPercent(Math.abs(lost))} ${lost > 0 ? "lower" : "higher"}`;
  const clocks = `${inMegahertz(clock.own)} against ${inMegahertz(clock.reference)}`;
  const work = Math.abs(workPerClockRatio) < sameRatio ? "the same" : change(workPerClockRatio);
  return `: its ${name} is ${change(clockRatio)} (${clocks}), and its work per clock is ${work}`;
}

function powerAdvice({ own, reference, pace }: Diagnosis): string {
  if (isThrottledBy(pace, "brake")) return `A power brake holds it back. ${brakeAdvice}`;
  const [limit, usual] = [own.powerLimitWatts, reference.powerLimitWatts];
  if (limit && usual && hasLowerPowerLimit(own, reference)) {
    return `Its power limit is ${inWatts(limit)} against ${inWatts(usual)}. Raise the limit and run again.`;
  }
  return "It needs more power for the same clock. If its cooling is sound, it is the chip.";
}

export function advice(card: Card, diagnosis: Diagnosis): string {
  const { temperatureCelsius } = diagnosis.own;
  const retest = immovable.test(card.model)
    ? "Power the host off and on and run again; if it stays slow, report the module to the host's maker."
    : "Move it to another slot and run again; if it stays slow, it is the card.";
  switch (diagnosis.cause) {
    case "heat":
      return `It runs hot${temperatureCelsius ? `, at ${inCelsius(temperatureCelsius)}` : ""}. ${coolingAdvice}`;
    case "power-limit":
      return powerAdvice(diagnosis);
    case "clock-setting":
      return "Neither heat nor power holds its clock down. Look for locked or application clocks, and reset them.";
    case "unexplained":
      return retest;
    case "unknown":
      return "The sensors cannot tell why. Check its cooling, power limit and clock settings before you blame the card.";
  }
}

/** Work that burnwatch cannot see takes work per clock, just as a fault does. Gives a sentence if there may be some. */
export function doubtAbout({ facts, readings }: Evidence, { cause, isCertain }: Diagnosis): string | false {
  if (isCertain || (cause !== "unexplained" && cause !== "unknown")) return false;
  if (!facts.neighboursVisible) return "Other processes on the card could not be seen: make sure that there were none.";
  return readings.ever("displayActive") && "It drives a display: make sure that nothing drew on it then.";
}

/** What the catalogue expects, beside what the card gave. */
function figures({ factor, own, reference, result: { unit } }: Diagnosis): string[] {
  const [got, expected] = [inRate(own.sustained, unit), inRate(reference.sustained, unit)];
  if (factor === "work-per-cycle")
    return [`It did ${got} at ${inMegahertz(own.clockHertz ?? 0)}, where ${expected} are expected.`];
  return factor ? [`It did ${got}, where ${expected} are expected.`] : [];
}

/** Says how slow a card is, why, and what to do. Doubts, as sentences, come before the advice. */
export function explain(card: Card, diagnosis: Diagnosis, doubts: string[]): string {
  const { loss, reference, own, result } = diagnosis;
  if (diagnosis.factor === "true-clock") {
    const [counted, reported] = [own, reference].map(({ clockHertz = 0 }) => inMegahertz(clockHertz));
    const claim = `GPU ${card.gpu} runs at ${counted} by its own cycle counter, ${inPercent(loss.rateRatio)} under the ${reported} that its driver reports.`;
    return [claim, ...doubts, advice(card, diagnosis)].join(" ");
  }
  const than = referenceName(card, loss.reference, reference.count);
  const claim = `GPU ${card.gpu} is ${inPercent(loss.rateRatio)} slower than ${than} on ${workName(loss)}`;
  const gap = 1 - own.sustained / (result.sustained ?? 0);
  const stalls = gap > loss.rateRatio / 2 ? ["Its median sample is faster, so it is slow for a part of the time."] : [];
  return [`${claim}${split(diagnosis)}.`, ...figures(diagnosis), ...stalls, ...doubts, advice(card, diagnosis)].join(
    " ",
  );
}
