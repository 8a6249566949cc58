import { counted } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import { sensorWindowSeconds } from "../facts/sensor-window.ts";
import { type Claim, claim, type Rule } from "./rule.ts";

/** NVIDIA names no rate. A sound card corrects a few errors in a year, and a storm brings thousands each second. */
const perSecond = { warn: 1, fail: 1000 };
const sinceLoaded = 1_000_000;

function judge({ readings }: Evidence): Claim | undefined {
  const { count, seconds } = readings.growth("eccErrors.correctable");
  // A long run must not thin a storm out.
  const rate = count / Math.min(seconds, sensorWindowSeconds);
  const earlier = readings.of("eccErrors.correctable")?.first ?? 0;
  const now = `ECC corrected ${count} memory errors while the card was watched.`;
  return claim({
    fail: [rate >= perSecond.fail && `${now} That is a storm.`],
    warn: [
      rate >= perSecond.warn && rate < perSecond.fail && now,
      earlier >= sinceLoaded && `It had already corrected ${earlier} errors since the driver was loaded.`,
    ],
  });
}

export const correctableEcc: Rule = {
  name: "CorrectableEcc",
  kind: "correctable-errors",
  item: "memory",
  blame: "card",
  needs: [{ name: "ECC", anyOf: ["eccErrors.correctable"], isOptional: true }],
  summary: "corrects many memory errors",
  when: {
    fail: `ECC corrected ${perSecond.fail} errors a second, as a mean over one to five minutes.`,
    warn: "ECC corrected one error a second, or a million since the driver was loaded.",
  },
  advice:
    "The results are still right, but the memory is failing. Return a new card. Reset one that is in service, so that it can replace the bad memory. Then run `burnwatch run --workload memtest=10m`, and return it if the errors come back.",
  standsUntil: "pass-or-reset",
  judge,
  note(evidence) {
    const { count } = evidence.readings.growth("eccErrors.correctable");
    return count > 0 && !judge(evidence) ? `ECC corrected ${counted(count, "memory error")}.` : undefined;
  },
};
