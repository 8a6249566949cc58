// What nvidia-smi says that each series should be. Written apart from the product's parser, so that it checks that too.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { XMLParser } from "fast-xml-parser";
import type { CardSeries } from "../support/command.ts";

/** An element's children, each with its text. Drivers differ in which they have. */
type Texts = Partial<Record<string, string>>;

interface Gpu {
  uuid: string;
  product_name: string;
  serial: string;
  vbios_version: string;
  fan_speed?: string;
  performance_state?: string;
  gpu_recovery_action?: string;
  pci: { pci_bus_id: string; replay_counter?: string; pci_gpu_link_info: { pcie_gen: Texts; link_widths: Texts } };
  temperature: Texts;
  utilization: Texts;
  fb_memory_usage: Texts;
  gpu_power_readings?: Texts;
  clocks?: Texts;
  max_clocks?: Texts;
  applications_clocks?: Texts;
  default_applications_clocks?: Texts;
  clocks_event_reasons?: Texts;
  clocks_event_reasons_counters?: Texts;
  ecc_mode?: Texts;
  mig_mode?: Texts;
  ecc_errors?: { volatile?: Texts; aggregate?: Texts } & Partial<
    Record<"unrepairable_memory" | `${"channel" | "tpc"}_repair_pending`, string>
  >;
  remapped_rows?: { row_remapper_histogram?: Texts; [count: `remapped_row_${string}`]: string | undefined };
  retired_pages?: {
    multiple_single_bit_retirement?: Texts;
    double_bit_retirement?: Texts;
    pending_retirement?: string;
  };
  processes?: { process_info?: { type: string }[] };
}

const parser = new XMLParser({
  parseTagValue: false,
  stopNodes: ["*.supported_clocks"],
  isArray: (name) => name === "gpu" || name === "process_info",
});
const factors: Record<string, number> = { MHz: 1e6, MiB: 2 ** 20, "%": 0.01, us: 1e-6 };
const words: Record<string, number> = { Active: 1, "Not Active": 0, Yes: 1, No: 0, Enabled: 1, Disabled: 0 };

export async function nvidiaSmi(...args: string[]) {
  const { stdout } = await promisify(execFile)("nvidia-smi", args, { maxBuffer: 2 ** 26, timeout: 10_000 });
  return stdout;
}

function value(text = ""): number | undefined {
  const [, digits, unit = ""] = /^P?(-?[\d.]+) ?(\S*)$/.exec(text) ?? [];
  return digits ? Number(digits) * (factors[unit] ?? 1) : words[text];
}

const difference = (a?: number, b?: number) => (a === undefined || b === undefined ? undefined : a - b);

function total(group: Texts | undefined, pattern: RegExp) {
  const entries = Object.entries(group ?? {}).filter(([name]) => pattern.test(name));
  const numbers = entries.flatMap(([, text]) => value(text) ?? []);
  return numbers.length > 0 ? numbers.reduce((a, b) => a + b) : undefined;
}

function temperatures({ temperature }: Gpu) {
  const [core, margin] = [value(temperature.gpu_temp), value(temperature.gpu_temp_tlimit)];
  const headroom = (limit: string) =>
    difference(margin, value(temperature[`gpu_temp_${limit}_tlimit_threshold`])) ??
    difference(value(temperature[`gpu_temp_${limit}_threshold`]), core);
  const ofMemory =
    difference(margin, value(temperature.gpu_temp_max_mem_tlimit_threshold)) ??
    difference(value(temperature.gpu_temp_max_mem_threshold), value(temperature.memory_temp));
  const toSlowdown = [headroom("slow"), headroom("max_gpu"), ofMemory].filter((celsius) => celsius !== undefined);
  return {
    "temperature_celsius core": core,
    "temperature_celsius memory": value(temperature.memory_temp),
    // Where nvidia-smi shows margins in their place, NVML may still give the limits.
    ...("gpu_temp_max_threshold" in temperature && {
      "temperature_limit_celsius operating": value(temperature.gpu_temp_max_gpu_threshold),
      "temperature_limit_celsius slowdown": value(temperature.gpu_temp_slow_threshold),
      "temperature_limit_celsius shutdown": value(temperature.gpu_temp_max_threshold),
    }),
    "temperature_limit_celsius target": value(temperature.gpu_target_temperature),
    temperature_headroom_celsius: toSlowdown.length > 0 ? Math.min(...toSlowdown) : undefined,
    temperature_shutdown_headroom_celsius: headroom("max"),
  };
}

function clocks(gpu: Gpu): CardSeries {
  const groups = {
    clock_hertz: gpu.clocks,
    clock_max_hertz: gpu.max_clocks,
    clock_application_hertz: gpu.applications_clocks,
    clock_default_application_hertz: gpu.default_applications_clocks,
  };
  return Object.fromEntries(
    Object.entries(groups).flatMap(([series, group]) => [
      [`${series} core`, value(group?.sm_clock ?? group?.graphics_clock)],
      [`${series} memory`, value(group?.mem_clock)],
    ]),
  );
}

/** Each reason's flag, and its timer where it has one. */
const throttleElements = {
  idle: ["gpu_idle"],
  applications_clocks: ["applications_clocks_setting"],
  power_cap: ["sw_power_cap", "sw_power_cap"],
  hw_slowdown: ["hw_slowdown"],
  sync_boost: ["sync_boost", "sync_boost"],
  sw_thermal: ["sw_thermal_slowdown", "sw_therm_slowdown"],
  hw_thermal: ["hw_thermal_slowdown", "hw_therm_slowdown"],
  power_brake: ["hw_power_brake_slowdown", "hw_power_brake"],
  display_clocks: ["display_clocks_setting"],
};

function throttling(gpu: Gpu) {
  const series: CardSeries = {};
  for (const [reason, [flag, timer]] of Object.entries(throttleElements)) {
    series[`throttle_active ${reason}`] = value(gpu.clocks_event_reasons?.[`clocks_event_reason_${flag}`]);
    const seconds = value(gpu.clocks_event_reasons_counters?.[`clocks_event_reasons_counters_${timer}`]);
    if (seconds !== undefined) series[`throttle_seconds_total ${reason}`] = seconds;
  }
  return series;
}

const memoryHealth = ({ ecc_errors: ecc, remapped_rows: rows, retired_pages: pages }: Gpu) => ({
  "ecc_errors_total correctable": total(ecc?.volatile, /_correctable/),
  "ecc_errors_total uncorrectable": total(ecc?.volatile, /_uncorrectable/),
  "ecc_lifetime_errors_total correctable": total(ecc?.aggregate, /_correctable/),
  "ecc_lifetime_errors_total uncorrectable": total(ecc?.aggregate, /_uncorrectable/),
  "remapped_rows_total correctable": value(rows?.remapped_row_corr),
  "remapped_rows_total uncorrectable": value(rows?.remapped_row_unc),
  "retired_pages_total correctable": value(pages?.multiple_single_bit_retirement?.retired_count),
  "retired_pages_total uncorrectable": value(pages?.double_bit_retirement?.retired_count),
  remap_pending: value(rows?.remapped_row_pending) ?? value(pages?.pending_retirement),
  remap_failed: value(rows?.remapped_row_failure),
  ...Object.fromEntries(
    ["max", "high", "partial", "low", "none"].map((spare) => [
      `memory_banks ${spare}`,
      value(rows?.row_remapper_histogram?.[`row_remapper_histogram_${spare}`]),
    ]),
  ),
  "health_flag sram_threshold_exceeded": value(ecc?.aggregate?.sram_threshold_exceeded),
  "health_flag unrepairable_memory": value(ecc?.unrepairable_memory),
  "health_flag channel_repair_pending": value(ecc?.channel_repair_pending),
  "health_flag tpc_repair_pending": value(ecc?.tpc_repair_pending),
});

function computeProcesses({ processes, fb_memory_usage: memory }: Gpu) {
  const listed = processes?.process_info ?? [];
  // Where memory is held by processes that the driver hides, burnwatch publishes no count.
  if (listed.length === 0 && Number(value(memory.used)) > 2 ** 28) return undefined;
  return listed.filter(({ type }) => type.includes("C")).length;
}

function seriesOfGpu(gpu: Gpu, driver: string): CardSeries {
  const power = gpu.gpu_power_readings ?? {};
  const { pcie_gen: generation, link_widths: width } = gpu.pci.pci_gpu_link_info;
  return {
    "info model": gpu.product_name,
    "info driver": driver,
    "info pci": gpu.pci.pci_bus_id.slice(-12).toLowerCase(),
    "info serial": gpu.serial === "N/A" ? undefined : gpu.serial,
    "info vbios": gpu.vbios_version,
    ...temperatures(gpu),
    ...clocks(gpu),
    power_watts: value(power.instant_power_draw ?? power.power_draw),
    power_limit_watts: value(power.current_power_limit),
    power_default_limit_watts: value(power.default_power_limit),
    ...throttling(gpu),
    "utilization_ratio core": value(gpu.utilization.gpu_util),
    "utilization_ratio memory": value(gpu.utilization.memory_util),
    "utilization_ratio encoder": value(gpu.utilization.encoder_util),
    "utilization_ratio decoder": value(gpu.utilization.decoder_util),
    memory_reserved_bytes: value(gpu.fb_memory_usage.reserved),
    memory_total_bytes: value(gpu.fb_memory_usage.total),
    memory_used_bytes: value(gpu.fb_memory_usage.used),
    memory_free_bytes: value(gpu.fb_memory_usage.free),
    fan_speed_ratio: value(gpu.fan_speed),
    performance_state: value(gpu.performance_state),
    ecc_enabled: value(gpu.ecc_mode?.current_ecc),
    ...memoryHealth(gpu),
    pcie_generation: value(generation.current_link_gen),
    pcie_max_generation: value(generation.max_link_gen),
    pcie_lanes: value(width.current_link_width),
    pcie_max_lanes: value(width.max_link_width),
    pcie_replays_total: value(gpu.pci.replay_counter),
    ...(gpu.gpu_recovery_action && { "recovery_action none": Number(gpu.gpu_recovery_action === "None") }),
    mig_enabled: value(gpu.mig_mode?.current_mig),
    compute_processes: computeProcesses(gpu),
  };
}

/** By UUID and series. A series that is listed but undefined should be absent. */
export function expectedSeries(xml: string): Record<string, CardSeries> {
  const log: { driver_version: string; gpu: Gpu[] } = parser.parse(xml).nvidia_smi_log;
  return Object.fromEntries(log.gpu.map((gpu) => [gpu.uuid, seriesOfGpu(gpu, log.driver_version)]));
}

/** Likewise, from `nvidia-smi nvlink -s` and `-e`, summed over each card's links. */
export function expectedNvlinks(states: string, errors: string): Record<string, CardSeries> {
  const byCard = (text: string) =>
    text.split(/^(?=GPU \d+:)/m).map((part) => [/UUID: ([^)]+)/.exec(part)?.[1] ?? "", part] as const);
  const errorsByCard = new Map(byCard(errors));
  const cards = byCard(states).filter(([, part]) => /Link \d+:/.test(part));
  return Object.fromEntries(
    cards.map(([uuid, part]) => {
      const series: Record<string, number> = { nvlink_up: part.match(/Link \d+: [\d.]+ GB/g)?.length ?? 0 };
      for (const [, type = "", count] of (errorsByCard.get(uuid) ?? "").matchAll(
        /(Replay|Recovery|CRC) Errors: (\d+)/g,
      )) {
        const name = `nvlink_errors_total ${type.toLowerCase()}`;
        series[name] = (series[name] ?? 0) + Number(count);
      }
      return [uuid, series];
    }),
  );
}
