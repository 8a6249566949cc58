// From nvidia-smi's output to the verdict. Each case edits the output of a real H100.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defaultThresholds } from "@burnwatch/contract";
import { judgeSensors, SensorWindow } from "@burnwatch/verdict";
import { expect, test } from "vitest";
import { gpu, snapshotOf } from "../../../test-support/script.ts";
import { parseQuery } from "../src/sources/nvidia-smi/parse.ts";
import { expectOutcome, type Outcome } from "./judged.ts";
import { loadedH100, smiOutput } from "./smi-fixtures.ts";
import { captures } from "./support.ts";

/** New texts for elements. `parent/name` picks the first of that name from the parent on. */
type Edits = Record<string, string | number>;

function edited(edits: Edits): string {
  return Object.entries(edits).reduce((xml, [path, text]) => {
    const element = new RegExp(`(<${path.replace("/", ">.*?<")}>)[^<]*`, "s");
    expect(xml).toMatch(element);
    return xml.replace(element, (_, opening) => `${opening}${text}`);
  }, loadedH100);
}

const cardsIn = (output: string) => parseQuery(output, () => expect.unreachable())?.cards ?? [];
const joined = { "fabric/state": "Completed", "fabric/status": "Success" };
const falseCap = {
  "clocks/sm_clock": "210 MHz",
  "gpu_power_readings/instant_power_draw": "1588.00 W",
  clocks_event_reason_sw_power_cap: "Active",
};

// biome-ignore format: a case a row
test.each<[string, Edits[], Outcome]>([
  ["the card as it was", [{}], { findings: "", row: ["memory", "no wear"], notCovered: "NVLink" }],
  ["single readings from 123 to 875 W", [123, 875, 700, 875, 690].map((watts) => ({ ...falseCap, "clocks/sm_clock": "1350 MHz", "gpu_power_readings/instant_power_draw": `${watts} W` })), { findings: "" }],
  ["a false power cap", [falseCap], { findings: "impossible-power fail" }],
  ["the same, with heat as a reason", [{ ...falseCap, clocks_event_reason_sw_thermal_slowdown: "Active" }], { findings: "impossible-power fail" }],
  ["SRAM past its threshold", [{ sram_threshold_exceeded: "Yes" }], { findings: "worn fail" }],
  ["memory that cannot be repaired", [{ unrepairable_memory: "Yes" }], { findings: "worn fail" }],
  ["a channel that waits for repair", [{ channel_repair_pending: "Yes" }], { findings: "ecc warn" }],
  ["a TPC that does", [{ tpc_repair_pending: "Yes" }], { findings: "ecc warn" }],
  ["a row that does", [{ remapped_row_pending: "Yes" }], { findings: "ecc warn" }],
  ["a failed remap", [{ remapped_row_failure: "Yes" }], { findings: "ecc fail" }],
  ["110 remapped rows", [{ remapped_row_corr: 110 }], { findings: "worn warn", row: ["memory", "110 remapped rows"] }],
  ["a row remapped in the run", [{}, { remapped_row_unc: 1 }], { findings: "ecc fail" }],
  ["a bank with no spare row", [{ row_remapper_histogram_none: "1 bank(s)" }], { findings: "worn warn" }],
  ["63 retired pages", [{ "multiple_single_bit_retirement/retired_count": 3, "double_bit_retirement/retired_count": 60 }], { findings: "worn fail" }],
  ["400 errors in its life", [{ "aggregate/dram_uncorrectable": 400 }], { findings: "worn warn" }],
  ["a storm of corrected errors", [{}, { "volatile/dram_correctable": 354_000 }], { findings: "correctable-errors fail" }],
  ["ECC off", [{ current_ecc: "Disabled" }], { findings: "", row: ["memory", "ECC is off"] }],
  ["ECC off, where it is expected", [{ current_ecc: "Disabled" }], { expectations: { eccEnabled: true }, findings: "unexpected fail" }],
  ["a healthy fabric", [{ ...joined, "health/summary": "Healthy", "health/bandwidth": "Full" }], { findings: "" }],
  ["a card that could not join", [{ ...joined, "fabric/status": "Insufficient Resources" }], { findings: "fabric fail" }],
  ["an unknown error in joining", [{ ...joined, "fabric/status": "Unknown Error" }], { findings: "fabric fail" }],
  ["an unhealthy route", [{ ...joined, route_unhealthy: "True" }], { findings: "fabric fail" }],
  ["less than its bandwidth", [{ ...joined, "health/bandwidth": "Degraded" }], { findings: "fabric warn" }],
  ["500,000 PCIe replays", [{}, { replay_counter: 500_000 }], { findings: "link-errors warn" }],
  ["x1 of x16", [{ current_link_width: "1x" }], { findings: "", row: ["links", "x1 on a card that can do"] }],
  ["a call for a reset", [{ gpu_recovery_action: "Reset" }], { findings: "xid fail" }],
])("%s", (name, edits, outcome) => {
  expectOutcome(name, [edits.flatMap((each) => cardsIn(edited(each)))], outcome);
});

test("a corrupt infoROM, of which it warns outside the document", () => {
  const output = `${smiOutput([{ temperature: { gpu_temp: "50 C" } }])}WARNING: infoROM is corrupted at gpu 0000:01:00.0\n`;
  expectOutcome("infoROM", [cardsIn(output)], { findings: "inforom warn" });
});

test("memory at its limit leaves no headroom, however cool the core is", () => {
  const core = { gpu_temp: "52 C", gpu_temp_slow_threshold: "87 C", gpu_temp_max_gpu_threshold: "83 C" };
  const cards = cardsIn(
    smiOutput([{ temperature: { ...core, memory_temp: "85 C", gpu_temp_max_mem_threshold: "85 C" } }]),
  );
  expect(cards[0]?.readings.temperatureHeadroomCelsius?.slowdown).toBe(0);
  expectOutcome("hot memory", [cards], { findings: "thermal-throttle warn heat" });
});

const folder = captures("");
test.runIf(folder)("nothing is counted against any card that was captured", () => {
  const files = readdirSync(folder ?? "", { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".xml"),
  );
  const cards = files.flatMap((file) => cardsIn(readFileSync(join(folder ?? "", file), "utf8")));
  const found = cards.flatMap(({ identity, readings }) => {
    const [card, window] = [gpu(0, identity), new SensorWindow(defaultThresholds)];
    for (let t = 0; t < 60; t += 5) window.add(card, snapshotOf([card], readings), t);
    return judgeSensors([{ card, readings: window.facts() }], { thresholds: defaultThresholds });
  });
  expect(found.length).toBeGreaterThan(8);
  expect(found.flat()).toEqual([]);
});
