// Input for promtool: one sample a minute in its notation, where `1x9` is ten ones and `0+60x9` counts up.
/** Values by series, without the metric's prefix. */
export type Values = Record<string, string | number | undefined>;
export type Labels = Record<string, string>;
export interface Series {
  series: string;
  values: string;
}

const minutes = 100;

export const hostLabels = (instance = "node-0"): Labels => ({ job: "burnwatch", instance });

export const cardLabels = (index = 0, instance = "node-0"): Labels => ({
  ...hostLabels(instance),
  uuid: `GPU-${index}`,
  gpu: String(index),
  model: "H100",
});

const spelled = (labels: Labels): string[] =>
  Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);

/** A number holds throughout, and `undefined` leaves the series out. */
function seriesOf(labels: Labels, values: Values): Series[] {
  return Object.entries(values).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const [name, ...own] = key.split(/[{}]/).filter(Boolean);
    return {
      series: `${name === "up" ? name : `burnwatch_${name}`}{${[...spelled(labels), ...own].join(",")}}`,
      values: typeof value === "number" ? `${value}x${minutes}` : value,
    };
  });
}

/** From one value to another at this minute. */
export const step = (before: number, minute: number, after: number) => `${before}x${minute - 1} ${after}x${minutes}`;
/** A value whose exporter goes away at this minute. */
export const until = (value: number, minute: number) => `${value}x${minute - 1} stale`;
export const rising = (perMinute: number) => `0+${perMinute}x${minutes}`;

/** A sound host, but for the changes. */
export const host = (changes: Values = {}, labels = hostLabels()) =>
  seriesOf(labels, {
    up: 1,
    gpus_present: 8,
    gpus_expected: 8,
    'sensor_up{source="nvml"}': 1,
    'sensor_age_seconds{source="nvml"}': 0.2,
    ...changes,
  });

/** A sound card under load at its power cap, but for the changes. */
export const card = (changes: Values = {}, labels = cardLabels()) =>
  seriesOf(labels, {
    'gpu_info{vendor="nvidia"}': 1,
    'gpu_state{state="lost"}': 0,
    'gpu_state{state="stale"}': 0,
    'gpu_utilization_ratio{domain="core"}': 1,
    'gpu_throttle_active{reason="power_cap"}': 1,
    'gpu_throttle_seconds_total{reason="power_cap"}': rising(60),
    'gpu_throttle_seconds_total{reason="sw_thermal"}': 0,
    'gpu_throttle_seconds_total{reason="power_brake"}': 0,
    gpu_temperature_headroom_celsius: 15,
    gpu_temperature_shutdown_headroom_celsius: 20,
    'gpu_ecc_errors_total{type="uncorrectable"}': 0,
    'gpu_xid_events_total{origin="hardware"}': 0,
    gpu_remap_failed: 0,
    gpu_remap_pending: 0,
    gpu_pcie_generation: 5,
    gpu_pcie_max_generation: 5,
    gpu_pcie_slot_generation: 5,
    gpu_pcie_lanes: 16,
    gpu_pcie_max_lanes: 16,
    gpu_pcie_slot_lanes: 16,
    ...changes,
  });

const gemm = { workload: "gemm-fp32", problem: "8192x8192x8192", implementation: "cublas", mode: "burn" };

const likeness = '{implementation_major="12",default_power_limit="700"}';
export const comparable = `workload_comparable${likeness}`;
export const rate = `workload_comparable_per_second${likeness}`;
export const clock = `workload_comparable_clock_hertz${likeness}`;

/** One workload of a card, with a steady rate of 100. */
export const work = (changes: Values = {}, labels = cardLabels()) =>
  seriesOf(
    { ...gemm, ...labels },
    {
      [rate]: 100,
      [clock]: 2000,
      workload_seconds_total: rising(60),
      ...changes,
    },
  );

/** Sound like cards, each on a host of its own. */
export const peers = (count: number, changes: Values = {}, labels: Labels = {}) =>
  Array.from({ length: count }, (_, index) =>
    work(changes, { ...cardLabels(index + 1, `node-${index + 1}`), ...labels }),
  ).flat();

/** Cards of one host, with this many of their two NVLinks up. */
export const nvlinks = (...counts: number[]) =>
  counts.flatMap((up, index) =>
    seriesOf(cardLabels(index), {
      'gpu_nvlink_up{link="0"}': Number(up > 0),
      'gpu_nvlink_up{link="1"}': Number(up > 1),
    }),
  );

export const goingOn: Values = { 'run_active{mode="burn"}': 1, run_start_timestamp_seconds: 0 };

/** A run that ends at this minute and lingers. */
export const endingAt = (minute: number): Values => ({
  'run_active{mode="burn"}': step(1, minute, 0),
  run_start_timestamp_seconds: 0,
  run_end_timestamp_seconds: `_x${minute} ${minute * 60}x${minutes}`,
});
