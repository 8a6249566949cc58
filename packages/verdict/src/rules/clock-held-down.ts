import { inMegahertz } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import { onMains } from "../readings.ts";
import { claim, hasLasted, loweredRatio, type Rule } from "./rule.ts";

type Domain = "core" | "memory";

function applicationClock({ readings, expectations }: Evidence, domain: Domain): string | undefined {
  if (expectations?.[`${domain}ClockHertz`]) return undefined;
  const set = readings.of(`applicationClockHertz.${domain}`, onMains);
  const usual = readings.of(`defaultApplicationClockHertz.${domain}`)?.last ?? 0;
  const isLowered = (hertz: number) => hertz < loweredRatio * usual;
  if (!set || !isLowered(set.least) || !hasLasted(set.secondsWhere(isLowered), set.seconds)) return undefined;
  return `Its ${domain} application clock is set to ${inMegahertz(set.least)}, under the default of ${inMegahertz(usual)}.`;
}

function lockedClock({ card, readings, thresholds, expectations }: Evidence, domain: Domain): string | undefined {
  // Other vendors' cards lower their clocks without giving a reason, and a light load need not raise any card's.
  const share = card.vendor === "nvidia" ? readings.of(`while.none.busy.${domain}`, ["full"]) : undefined;
  const most = readings.of(`maxClockHertz.${domain}`)?.most;
  const meant = expectations?.[`${domain}ClockHertz`] ?? Number.POSITIVE_INFINITY;
  const isHeld = (each: number) => each < thresholds.heldClockRatio && each * (most ?? 0) < loweredRatio * meant;
  const seconds = share?.secondsWhere(isHeld) ?? 0;
  if (!share || !most || seconds < thresholds.speedSeconds || !hasLasted(seconds, readings.seconds(["full"]))) {
    return undefined;
  }
  return `Its ${domain} clock stays at ${inMegahertz(share.least * most)} of ${inMegahertz(most)}, with no throttling.`;
}

export const clockHeldDown: Rule = {
  name: "ClockHeldDown",
  kind: "restricted",
  item: "speed",
  blame: "host",
  needs: [
    { name: "clock", anyOf: ["clockHertz.core"] },
    {
      name: "clock",
      anyOf: ["clockHertz.memory", "applicationClockHertz.core", "applicationClockHertz.memory"],
      isOptional: true,
    },
  ],
  summary: "has its clock held down",
  when: {
    warn: "An application clock is under its default, or a busy NVIDIA card's clock is under 70% of its highest with no throttling. This must last for 30 s, or for half of a shorter run. A clock that `--expect` states does not count.",
  },
  advice:
    "Reset locked clocks with `nvidia-smi -rgc` and `-rmc`, and application clocks with `nvidia-smi -rac`. If the lower clock is meant, state it with `--expect`.",
  pendingSeconds: 120,
  judge: (evidence) =>
    claim({
      warn: (["core", "memory"] as const).flatMap((domain) => [
        applicationClock(evidence, domain),
        lockedClock(evidence, domain),
      ]),
    }),
};
