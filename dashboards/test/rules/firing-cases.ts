import {
  card,
  cardLabels,
  clock,
  endingAt,
  goingOn,
  host,
  hostLabels,
  type Labels,
  nvlinks,
  peers,
  rate,
  rising,
  type Series,
  step,
  until,
  work,
} from "./series.ts";

export interface FiringCase {
  when: string;
  /** The only one that may fire. */
  alert: string;
  series: Series[];
  /** At which it fires, 25 unless given, and by which it must have stopped. */
  minute?: number;
  overBy?: number;
  labels?: Labels;
  summary: string;
  description: string;
}

const gpu = "GPU 0 (H100, GPU-0) on node-0";
const thermal = { alert: "ThermalThrottling", summary: `Heat throttles ${gpu}` };
const nearLimit = { alert: "NearTemperatureLimit", summary: `${gpu} is near its temperature limit` };
const slow = { alert: "SlowAgainstFleet", summary: `${gpu} is slower than like cards` };
const wrong = { alert: "WrongResults", summary: `${gpu} gave wrong results` };
const failed = { alert: "BurnInFailed", summary: `${gpu} failed its burn-in` };
const stalled = { alert: "BurnInStalled", summary: `The burn-in has stalled for ${gpu}` };
const xid = {
  alert: "CriticalXid",
  summary: `The driver logged XID 79 for ${gpu}`,
  labels: { ...cardLabels(), xid: "79" },
};
const link = (name: string) => ({
  alert: "LinkDegraded",
  summary: `A link of ${gpu} is degraded`,
  labels: { ...cardLabels(), link: name },
});
const missing = { alert: "CardMissing", summary: "A GPU is missing on node-0", labels: hostLabels() };
const stale = {
  alert: "SensorsStale",
  summary: "The sensors on node-0 are stale",
  labels: { ...hostLabels(), source: "nvml" },
};
const down = {
  alert: "ExporterDown",
  labels: hostLabels(),
  summary: "burnwatch on node-0 is down",
  description: "It has not answered for 15m or more, and had not just finished a run.",
};
const training = { workload: "train-vgg16", variant: "fp16", problem: "32", implementation: "cudnn" };
const errors = 'run_errors_total{workload="gemm-fp32",mode="burn"}';

export const firingCases: FiringCase[] = [
  {
    ...thermal,
    when: "the driver counts throttled time",
    series: card({ 'gpu_throttle_seconds_total{reason="sw_thermal"}': rising(30) }),
    description: "Heat held its clock down for 50% of the last 5m.",
  },
  {
    ...thermal,
    when: "the driver has only a flag",
    series: card({ 'gpu_throttle_active{reason="hw_thermal"}': 1 }),
    description: "Heat held its clock down for 100% of the last 5m.",
  },
  {
    alert: "PowerBrake",
    when: "the brake comes in spells",
    series: card({ 'gpu_throttle_seconds_total{reason="power_brake"}': rising(3) }),
    summary: `A power brake slows ${gpu}`,
    description: "The brake held its clock down for 5% of the last 5m.",
  },
  {
    ...nearLimit,
    when: "slowdown is near",
    series: card({ gpu_temperature_headroom_celsius: 2 }),
    description: "In the last 5m it had as little as 2 C left before slowdown or shutdown.",
  },
  {
    ...nearLimit,
    when: "shutdown is near, and the card names no slowdown limit",
    series: card({ gpu_temperature_headroom_celsius: undefined, gpu_temperature_shutdown_headroom_celsius: 3 }),
    description: "In the last 5m it had as little as 3 C left before slowdown or shutdown.",
  },
  {
    ...slow,
    when: "a card does less work per clock than those of other hosts, until its run is long over",
    series: [...host(endingAt(20)), ...work({ [rate]: 94 }), ...peers(2)],
    overBy: 82,
    description: "It is 6% under the fleet's median on gemm-fp32.",
  },
  {
    ...slow,
    when: "a card's clock is lower than chips differ",
    series: [...work({ [rate]: 91, [clock]: 1820 }), ...peers(3)],
    description: "It is 9% under the fleet's median on gemm-fp32.",
  },
  {
    ...slow,
    when: "a card with no clock sensor is slow on two workloads, and runs another than its peers",
    series: [
      ...work({
        [rate]: 94,
        workload_running: 1,
        [clock]: undefined,
      }),
      ...peers(2, { workload_running: 0 }),
      ...work({ [rate]: 8, workload_running: 0 }, { ...cardLabels(), workload: "memory-global", variant: "copy" }),
      ...peers(2, { [rate]: 10, workload_running: 1 }, { workload: "memory-global", variant: "copy" }),
    ],
    description: "It is 20% under the fleet's median on memory-global:copy.",
  },
  {
    ...slow,
    when: "a card trains slowly",
    series: [...work({ [rate]: 90 }, { ...cardLabels(), ...training }), ...peers(2, {}, training)],
    description: "It is 10% under the fleet's median on train-vgg16:fp16.",
  },
  {
    alert: "SlowAgainstPast",
    when: "a lone card has declined",
    series: [
      ...work({ 'workload_reference_ratio{reference="history"}': 0.93 }),
      ...card({ 'gpu_finding{kind="slow",cause="unexplained"}': 1 }),
    ],
    summary: `${gpu} is slower than it was`,
    description: "It is 7% under its best earlier runs on gemm-fp32.",
  },
  {
    ...wrong,
    when: "errors came before the first scrape, and the run's process then ended",
    series: card({ [errors]: until(3, 1) }),
    overBy: 65,
    description: "Failed checks: at least 3.",
  },
  {
    ...wrong,
    when: "only the finding was seen",
    series: card({ 'gpu_finding{kind="wrong-results"}': until(1, 1) }),
    description: "Failed checks: at least 1.",
  },
  {
    ...wrong,
    when: "a run with errors lingers",
    series: [...host(endingAt(10)), ...card({ [errors]: step(0, 5, 1) })],
    overBy: 72,
    description: "Failed checks: at least 1.",
  },
  {
    alert: "UncorrectableEcc",
    when: "the count rises",
    series: card({ 'gpu_ecc_errors_total{type="uncorrectable"}': step(0, 20, 2) }),
    overBy: 82,
    labels: { ...cardLabels(), type: "uncorrectable" },
    summary: `${gpu} had uncorrectable memory errors`,
    description: "Errors in the last 1h: about 2.",
  },
  {
    alert: "RemapFailed",
    when: "a row could not be replaced",
    series: card({ gpu_remap_failed: 1 }),
    summary: `${gpu} cannot repair its memory`,
    description: "A bad memory row could not be replaced.",
  },
  {
    alert: "RemapPending",
    when: "a row waits for a reset",
    series: card({ gpu_remap_pending: 1 }),
    summary: `${gpu} needs a reset to repair its memory`,
    description: "A bad memory row or page is waiting to be replaced.",
  },
  {
    ...xid,
    when: "a code comes for the first time",
    series: card({
      'gpu_xid_events_total{origin="hardware"}': step(0, 10, 1),
      'gpu_xid_code_events_total{xid="79"}': "_x10 1x90",
    }),
    overBy: 72,
    description: "That means: the card fell off the bus. Events so far: 1.",
  },
  {
    ...xid,
    when: "a code comes again, and the card's readings go",
    series: card({
      'gpu_xid_events_total{origin="hardware"}': "1x69 2 stale",
      'gpu_xid_code_events_total{xid="79"}': "1x69 2 stale",
    }),
    minute: 80,
    description: "That means: the card fell off the bus. Events so far: 2.",
  },
  {
    ...link("PCIe lanes"),
    when: "a loaded card has half of its lanes",
    series: card({ gpu_pcie_lanes: 8 }),
    description: "PCIe lanes: 8, which is less than it should have.",
  },
  {
    ...link("PCIe generation"),
    when: "another vendor's link stays slow under the pcie workload",
    series: [
      ...card({ 'gpu_info{vendor="nvidia"}': undefined, gpu_pcie_generation: 3 }),
      ...work({ workload_running: 1 }, { ...cardLabels(), workload: "pcie" }),
    ],
    description: "PCIe generation: 3, which is less than it should have.",
  },
  {
    ...link("NVLinks up"),
    when: "a card has fewer NVLinks than its peers",
    series: nvlinks(1, 2, 2, 2),
    description: "NVLinks up: 1, which is less than it should have.",
  },
  {
    ...link("NVLinks up"),
    when: "one card of four has no NVLink",
    series: nvlinks(0, 2, 2, 2),
    description: "NVLinks up: 0, which is less than it should have.",
  },
  {
    alert: "CardLost",
    when: "a card drops off the bus",
    series: card({ 'gpu_state{state="lost"}': step(0, 20, 1) }),
    labels: { ...cardLabels(), state: "lost" },
    summary: `${gpu} is lost`,
    description: "The driver says that the card has failed or is gone.",
  },
  {
    ...missing,
    when: "a card is missing from the start",
    series: host({ gpus_present: 7 }),
    description: "The host has 1 fewer than it should.",
  },
  {
    ...missing,
    when: "a host with no expected count comes back with fewer cards",
    series: host({ gpus_expected: undefined, gpus_present: "8x4 stale _x4 6x90" }),
    description: "The host has 2 fewer than it should.",
  },
  {
    ...stale,
    when: "a source stops answering",
    series: host({ 'sensor_up{source="nvml"}': 0, 'sensor_age_seconds{source="nvml"}': rising(60) }),
    description: "nvml last answered 1500 s ago.",
  },
  {
    ...stale,
    when: "a source never answers",
    series: host({ 'sensor_up{source="nvml"}': 0, 'sensor_age_seconds{source="nvml"}': undefined }),
    description: "nvml has never answered.",
  },
  {
    alert: "SensorsStale",
    when: "one card hangs",
    series: [...host(), ...card({ 'gpu_state{state="stale"}': 1 })],
    labels: { ...cardLabels(), state: "stale" },
    summary: `The sensors of ${gpu} are stale`,
    description: "The card does not answer.",
  },
  { ...down, when: "an exporter never answers", series: host({ up: 0 }) },
  {
    ...down,
    when: "a host dies in the middle of a run",
    series: host({ up: step(1, 5, 0), run_duration_seconds: until(600, 5), run_progress_ratio: "0+0.1x4 stale" }),
  },
  {
    ...down,
    when: "a daemon that followed a finished run dies",
    series: host({ up: "1 0 0 1 1 0x90", 'run_active{mode="burn"}': until(0, 1) }),
  },
  {
    ...failed,
    when: "a failed run lingers",
    series: [
      ...host(endingAt(10)),
      ...card({
        'gpu_verdict{verdict="fail"}': 1,
        'gpu_finding{kind="overheat",cause="heat"}': 1,
        'gpu_finding{kind="hung"}': 1,
        'gpu_finding{kind="ecc"}': 0,
      }),
      ...work(),
    ],
    overBy: 72,
    description: "Findings: hung overheat.",
  },
  {
    ...failed,
    when: "a failed run's process has ended",
    series: card({ 'gpu_verdict{verdict="fail"}': "0x4 1 stale", 'gpu_finding{kind="hung"}': "0x4 1 stale" }),
    overBy: 67,
    description: "Findings: hung.",
  },
  {
    alert: "BurnInUntested",
    when: "a run ends without a verdict on the card",
    series: [...host(endingAt(5)), ...card({ 'gpu_verdict{verdict="untested"}': 1 }), ...work()],
    overBy: 67,
    labels: cardLabels(),
    summary: `The burn-in left ${gpu} untested`,
    description: "The run ended 20 minutes ago, with too little known of the card.",
  },
  {
    ...stalled,
    when: "a card's work stops",
    series: [...host(goingOn), ...work({ workload_seconds_total: "0+60x5 300x90" })],
    description: "The run goes on, but the card has done no work since its first 300 s.",
  },
  {
    ...stalled,
    when: "a card's work never starts",
    series: [...host(goingOn), ...card({ 'gpu_verdict{verdict="untested"}': 1 })],
    description: "The run goes on, but the card has done no work since its first 0 s.",
  },
];
