import { counted } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import type { linkCounters } from "../facts/job-tally.ts";
import { usesPcie } from "../links.ts";
import { leastGrowthSeconds } from "../readings.ts";
import { claim, type Rule } from "./rule.ts";

/** DCGM allows a PCIe link one replay in 10^12 bits: 8 a minute at generation 3 x16, and 31 at generation 5. */
const replaysPerBit = 1e-12;
/** It is 8 GT/s at generation 3, and doubles with each. No slower or narrower link gets a lower limit than that one. */
const third = { generation: 3, bitsPerSecond: 8e9, lanes: 16 };
/** DCGM's limit for an NVLink's CRC errors. A replay mends one such error, so we use it for both. */
const nvlinkErrorsPerSecond = 100;

/** A counter's growth in the whole run, and in each full load, whose errors the quiet rest of a run must not thin out. */
function growthsOf({ card, readings, jobs }: Evidence, path: (typeof linkCounters)[number]) {
  const underFullLoad = jobs.flatMap(({ linkErrors, seconds }) => {
    const count = linkErrors?.[card.uuid]?.[path];
    return count ? { count, seconds: Math.max(leastGrowthSeconds, seconds), when: " under the full load" } : [];
  });
  return [{ ...readings.growth(path), when: "" }, ...underFullLoad];
}

function pcieReplays(evidence: Evidence): string | false {
  const { card, readings } = evidence;
  const generation = Math.max(third.generation, readings.of("pcieGeneration.current")?.most ?? 0);
  const bitsPerSecond = third.bitsPerSecond * 2 ** (generation - third.generation) * third.lanes;
  const allowedIn = (seconds: number) => Math.ceil(replaysPerBit * bitsPerSecond * seconds);
  const excess = growthsOf(evidence, "pcieReplays").find(({ count, seconds }) => count > allowedIn(seconds));
  if (!excess || !usesPcie(card)) return false;
  const { count, seconds, when } = excess;
  return `Its PCIe link had to send ${count} packets again${when}, where a sound one may send ${allowedIn(seconds)}. Reseat the card and any riser.`;
}

export const linkErrors: Rule = {
  name: "LinkErrors",
  kind: "link-errors",
  item: "links",
  blame: "card-or-slot",
  needs: [
    {
      name: "PCIe replays",
      anyOf: ["pcieReplays"],
      isOptional: true,
    },
    {
      name: "NVLink errors",
      anyOf: ["nvlinks.errors.recovery", "nvlinks.errors.replay", "nvlinks.errors.crc"],
      isOptional: true,
    },
  ],
  summary: "has errors on a link",
  when: {
    fail: `An NVLink broke down and had to recover, or the NVLinks had ${nvlinkErrorsPerSecond} CRC errors or replays a second.`,
    warn: `An NVLink replayed a packet, or the NVLinks had ${60 * nvlinkErrorsPerSecond} CRC errors in all. Or PCIe replayed over 8 a minute, which doubles with each generation after the third.`,
  },
  advice:
    "Reseat the card, and any riser or bridge. Then run again, in another slot if you can. Return the card if the errors follow it.",
  standsUntil: "pass-or-reset",
  judge(evidence) {
    const growth = (kind: "recovery" | "replay" | "crc") => evidence.readings.growth(`nvlinks.errors.${kind}`);
    const [recovery, replay, crc] = [growth("recovery"), growth("replay"), growth("crc")];
    const isFlooded = (["nvlinks.errors.replay", "nvlinks.errors.crc"] as const)
      .flatMap((path) => growthsOf(evidence, path))
      .some(({ count, seconds }) => count / seconds >= nvlinkErrorsPerSecond);
    // A long run must not thin a burst out.
    const hadBurst = crc.count >= 60 * nvlinkErrorsPerSecond;
    const mended = `Its NVLinks had ${counted(crc.count, "CRC error")} and ${counted(replay.count, "replay")}.`;
    return claim({
      fail: [
        recovery.count > 0 && `Its NVLinks broke down and had to recover ${counted(recovery.count, "time")}.`,
        isFlooded && mended,
      ],
      warn: [!isFlooded && (replay.count > 0 || hadBurst) && mended, pcieReplays(evidence)],
    });
  },
};
