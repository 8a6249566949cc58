// The rows that the sensors decide.

import { type Coverage, counted, inCelsius, inRate, inSeconds, inWatts, totalLoadSeconds } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import { boardModelOf, describePorts, nvlinksUp, pcieOf, portsOf, usesPcie } from "../links.ts";
import { largestAllReduce } from "../multi-gpu/jobs.ts";
import { loaded, onMains, peakTemperatures, type Readings } from "../readings.ts";
import { wearOf } from "../wear.ts";
import { inGibibytes, type RowContent } from "./row.ts";

export function memory(
  { card, facts, readings }: Evidence,
  { memoryTestedBytes, memoryTotalBytes }: Coverage,
): RowContent {
  const errors = readings.of("eccErrors.uncorrectable");
  const deferred = readings.of("eccErrors.deferred")?.most;
  const isEccOff = readings.of("eccEnabled")?.least === 0;
  const wear = wearOf(readings);
  const retained = facts.steps.find(({ work }) => work.retained)?.work.retained;
  const of = memoryTotalBytes ? ` of ${inGibibytes(memoryTotalBytes)}` : "";
  // The memory's size shows that the driver answers, and so that it is the card which has no ECC.
  const lacksEcc = !errors && !readings.of("eccEnabled") && readings.ever("memoryBytes.total");
  return {
    expected: errors ? "a whole memory test, no uncorrectable error, little wear" : "a whole memory test",
    got: [
      memoryTestedBytes > 0 && `${inGibibytes(memoryTestedBytes)}${of} tested`,
      retained && `${inGibibytes(retained.bytes)} held for ${retained.seconds.toFixed(0)} s`,
      isEccOff && "ECC is off",
      errors && counted(errors.first + errors.rise, "uncorrectable error"),
      deferred ? counted(deferred, "deferred error") : undefined,
      wear ?? (isEccOff ? "no record of wear" : lacksEcc && "no ECC and so no record of wear"),
    ],
    isCovered: memoryTestedBytes > 0 || errors !== undefined,
    missing: [memoryTestedBytes === 0 && "memtest", errors && card.vendor === "nvidia" && !wear && "wear"],
  };
}

function fans(readings: Readings): string | undefined {
  const speeds = readings.keysOf("eachFanRpm").map((fan) => Math.round(readings.of(`eachFanRpm.${fan}`)?.most ?? 0));
  if (speeds.length > 0) return `${speeds.length > 1 ? "fans" : "fan"} up to ${speeds.join(" / ")} rpm`;
  const share = readings.of("fanRatio")?.most;
  return share === undefined ? undefined : `fans up to ${Math.round(100 * share)}%`;
}

export function cooling({ readings }: Evidence): RowContent {
  const peaks = peakTemperatures(readings);
  const steered = readings.of("while.heat.atTarget", loaded)?.seconds ?? 0;
  const throttled = (readings.of("while.heat.active", loaded)?.seconds ?? 0) - steered;
  const target = readings.of("temperatureLimitCelsius.target")?.last ?? 0;
  return {
    expected: "under its limits, with no work lost to heat",
    got: [
      peaks && `at most ${peaks}`,
      fans(readings),
      steered > 0 && `held its target of ${inCelsius(target)} for ${inSeconds(steered)}`,
      throttled > 0 && `throttled for ${inSeconds(throttled)}`,
    ],
    isCovered: peaks !== "",
  };
}

export function power({ readings, expectations }: Evidence): RowContent {
  const usual = expectations?.powerLimitWatts ?? readings.of("defaultPowerLimitWatts")?.last;
  const limit = readings.of("powerLimitWatts", loaded) ?? readings.of("powerLimitWatts", onMains);
  const drawn = readings.of("powerWatts", ["full"]);
  const braked = readings.of("while.brake.active", onMains);
  return {
    expected: `${usual ? `a limit of ${inWatts(usual)}` : "the default limit"}, no power brake`,
    got: [
      limit && `a limit of ${inWatts(limit.least)}`,
      drawn && `a mean of ${inWatts(drawn.mean)}`,
      braked && `braked for ${inSeconds(braked.seconds)}`,
    ],
    isCovered: Boolean(limit && usual),
    missing: [readings.seconds(["battery"]) > 0 && "time on battery"],
  };
}

export function links(evidence: Evidence): RowContent {
  const { card, readings, peers } = evidence;
  const both = [pcieOf(evidence, "pcieGeneration"), pcieOf(evidence, "pcieWidth")] as const;
  const pcie = ([speed, lanes]: (number | undefined)[]) =>
    ["PCIe", speed, lanes && `x${lanes}`].filter(Boolean).join(" ");
  const wanted = both.map(({ allowed, best }) => allowed ?? best);
  const got = both.map(({ current }) => current && Math.round(current.mean));
  const isShort = both.some(({ best = 0 }, index) => (got[index] ?? best) < best);
  // With no word of the slot, only a link that does all that the card can is known to be sound.
  const isUnexplained = both.some(({ current, best, slot }) => current && (!best || (!slot && current.least < best)));
  const up = nvlinksUp(evidence);
  const hasNvlinks =
    boardModelOf(card)?.nvlinks !== undefined || peers.some((peer) => peer.readings.ever("nvlinks.up"));
  const ports = portsOf(evidence);
  const allReduce = largestAllReduce(evidence.jobs);
  const replays = readings.growth("pcieReplays").count;
  return {
    expected: wanted.some(Boolean) ? pcie(wanted) : "every link at its full rate under load",
    got: [
      got.some(Boolean) && pcie(got) + (isShort ? ` on a card that can do ${pcie(both.map(({ best }) => best))}` : ""),
      !usesPcie(card) && "joined to its CPU without PCIe",
      replays > 0 && counted(replays, "replay"),
      up !== undefined && readings.ever("nvlinks") && `${counted(up, "NVLink")} up`,
      ports.length > 0 && describePorts(ports.map(({ rate }) => rate.last)),
      allReduce?.sustained !== undefined && `all-reduce ${inRate(allReduce.sustained, allReduce.unit)}`,
      evidence.nodes?.best !== undefined && `${inRate(evidence.nodes.best, "B/s")} between nodes`,
    ],
    isCovered: got.some(Boolean) || Boolean(up),
    missing: [isUnexplained && "what the slot allows", hasNvlinks && !readings.ever("nvlinks") && "NVLink"],
  };
}

export function driver({ card, facts, readings }: Evidence, coverage: Coverage): RowContent {
  const codes = readings.keysOf("xids");
  return {
    expected: "no XID, crash, hang or call for a reset",
    got: [
      readings.ever("xidsWatched") && (codes.length > 0 ? `XID ${codes.join(", ")}` : "no XID"),
      facts.kernelFaults.length > 0 && counted(facts.kernelFaults.length, "kernel fault"),
      `${inSeconds(totalLoadSeconds(coverage))} of load`,
    ],
    isCovered: card.kind === "gpu",
  };
}
