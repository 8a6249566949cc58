// Shared with the GPU suite and the benchmark, so nothing here may need vitest.
import type { Mismatch, Reach } from "@burnwatch/contract";
import type { Device } from "../../src/device/device.ts";
import { randomWord } from "../../src/device/mix.ts";
import { openDeviceContext } from "../../src/index.ts";
import { prepareLauncher } from "../../src/workloads/silicon/launcher.ts";
import { Operands } from "../../src/workloads/silicon/operands.ts";
import { programsOf } from "../../src/workloads/silicon/program.ts";
import { ptxDialect } from "../../src/workloads/silicon/ptx/dialect.ts";
import { disagreements } from "../../src/workloads/silicon/reference.ts";
import { wgslDialect } from "../../src/workloads/silicon/wgsl/dialect.ts";
import { cacheDirectory, settingOn } from "./exercise.ts";

export function siliconOn(device: Device, table: Operands) {
  const dialect = (device.adapter.backend === "cuda" ? ptxDialect : wgslDialect)(
    device,
    table,
    device.adapter.hardware?.sms,
  );
  return { dialect, programs: dialect.streams.flatMap((stream) => programsOf(stream, dialect)) };
}

/** Holds a turn from each of `zones` kinds of operands to the host. Gives the first wrong result of each instruction. */
export async function referenceErrors(device: Device, zones: number, seed = 1) {
  const setting = settingOn(device);
  const table = new Operands(seed, 128 * zones);
  const { dialect, programs } = siliconOn(device, table);
  const launcher = await prepareLauncher(setting, table, dialect, programs);
  const errors = new Map<string, object>();
  for (let zone = 0; zone < zones; zone++) {
    const row = 128 * zone + (randomWord(seed, zone) % 128);
    const results = programs.map((program, index) => ({ program, read: launcher.results(index, row) }));
    const tally = launcher.tally();
    await device.submit();
    if (tally().earliest || tally().absent) errors.set("vote", tally());
    for (const { program, read } of results) {
      for (const wrong of disagreements(program, table, row, read()))
        errors.set(wrong.instruction, errors.get(wrong.instruction) ?? wrong);
    }
  }
  setting.arena.free();
  return [...errors.values()];
}

export const streamsOn = (device: Device): string[] => [
  ...new Set(siliconOn(device, new Operands(0, 128)).programs.map(({ stream }) => stream.name)),
];

/** Runs the workload for a time, and sums it up. */
export async function runSilicon(device: Device, seconds: number, seed: number, problem?: string) {
  const { adapter } = device;
  const context = openDeviceContext(
    { adapters: [adapter], hardware: adapter.hardware, cacheDirectory },
    async () => device,
  );
  const load = await context.prepare({ workload: "silicon", variant: "", problem }, seed);
  const [stop, until] = [new AbortController(), performance.now() + 1000 * seconds];
  const total = { turns: 0, mismatches: [] as Mismatch[], reach: undefined as Reach | undefined };
  for await (const { amount, mismatches, reach } of load.run(stop.signal)) {
    total.turns += amount / load.work.amountPerRepeat;
    total.mismatches.push(...mismatches);
    total.reach = reach;
    if (performance.now() >= until) stop.abort();
  }
  load.dispose();
  return total;
}
