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

const limitsIn = (mode: string): Values =>
  Object.fromEntries(
    Object.entries({ warn: [0.05, 0.08], fail: [0.1, 0.15] }).flatMap(([verdict, [any, capped]]) => [
      [slowLimit(verdict, "any", mode), any],
      [slowLimit(verdict, "capped", mode), capped],
    ]),
  );

export const slowLimit = (verdict: string, loss: string, mode = "burn") =>
  `gpu_slow_limit_ratio{mode="${mode}",verdict="${verdict}",loss="${loss}"}`;
export const alert = (name: string, severity: string) => `gpu_alert{alert="${name}",severity="${severity}"}`;

/** A sound card with the default limits, but for the changes. */
export const card = (changes: Values = {}, labels = cardLabels()) =>
  seriesOf(labels, { 'gpu_state{state="stale"}': 0, ...limitsIn("burn"), ...limitsIn("probe"), ...changes });

const gemm = { workload: "gemm-fp32", problem: "8192x8192x8192", implementation: "cublas", mode: "burn" };

const likeness = '{implementation_major="12",default_power_limit="700"}';
export const comparable = `workload_comparable${likeness}`;
export const rate = `workload_comparable_per_second${likeness}`;
export const cap = `workload_comparable_power_cap_watts${likeness}`;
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

/** Sound cards of one model, each on a host of its own. */
export const peers = (count: number, changes: Values = {}, labels: Labels = {}) =>
  Array.from({ length: count }, (_, index) =>
    work(changes, { ...cardLabels(index + 1, `node-${index + 1}`), ...labels }),
  ).flat();

export const goingOn: Values = { 'run_active{mode="burn"}': 1 };

/** A host whose exporter goes away at this minute. */
export const leavingAt = (minute: number, changes: Values = {}) =>
  host({ up: step(1, minute, 0), gpus_present: until(8, minute), gpus_expected: undefined, ...changes });

/** A lone run, which is scraped once more after its end and leaves at this minute. */
export const loneRunUntil = (minute: number) =>
  leavingAt(minute, { 'run_active{mode="burn"}': `1x${minute - 2} 0 stale` });
