import { inWatts } from "@burnwatch/contract";
import { loaded, onMains } from "../readings.ts";
import { hasLasted, loweredRatio, type Rule } from "./rule.ts";

export const powerLimit: Rule = {
  name: "PowerLimitLowered",
  kind: "restricted",
  item: "power",
  blame: "host",
  needs: [
    { name: "power limit", anyOf: ["powerLimitWatts"] },
    { name: "power limit", anyOf: ["defaultPowerLimitWatts"] },
  ],
  summary: "has a lowered power limit",
  when: {
    warn: "The power limit is under its default, and `--expect` states none. This must last for 30 s, or for half of a shorter run.",
  },
  advice: "Raise the limit with `nvidia-smi -pl`. If the lower limit is meant, state it with `--expect`.",
  pendingSeconds: 120,
  judge({ readings, expectations }) {
    if (expectations?.powerLimitWatts) return undefined;
    // A laptop raises its limit only under load.
    const limit = readings.of("powerLimitWatts", loaded) ?? readings.of("powerLimitWatts", onMains);
    const usual = readings.of("defaultPowerLimitWatts")?.last ?? 0;
    const isLowered = (watts: number) => watts < loweredRatio * usual;
    if (!limit || !isLowered(limit.least) || !hasLasted(limit.secondsWhere(isLowered), limit.seconds)) return undefined;
    const message = `Its power limit is ${inWatts(limit.least)}, under the default of ${inWatts(usual)}.`;
    return { severity: "warn", message };
  },
};
