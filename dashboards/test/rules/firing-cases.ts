import { rules } from "@burnwatch/verdict";
import {
  alert,
  cap,
  card,
  cardLabels,
  clock,
  goingOn,
  host,
  hostLabels,
  type Labels,
  leavingAt,
  loneRunUntil,
  peers,
  rate,
  rising,
  type Series,
  slowLimit,
  step,
  until,
  work,
} from "./series.ts";

export interface FiringCase {
  when: string;
  /** The only one that may fire. */
  alert: string;
  /** A page unless given. */
  severity?: string;
  series: Series[];
  /** At which it fires, 25 unless given, and by which it must have stopped. */
  minute?: number;
  overBy?: number;
  labels?: Labels;
  summary: string;
  description: string;
}

export const gpu = "GPU 0 (H100, GPU-0) on node-0";
export const slow = {
  alert: "SlowAgainstFleet",
  labels: { ...cardLabels(), against: "fleet" },
  summary: `${gpu} is slower than others of its model`,
};
const adviceOf = (name: string) => rules.find((rule) => rule.name === name)?.advice ?? "";
const wrong = { alert: "WrongResults", summary: `${gpu} gave wrong results`, description: adviceOf("WrongResults") };
const wrongPage = alert("WrongResults", "page");
const stalled = { alert: "BurnInStalled", severity: "ticket", summary: `The burn-in has stalled for ${gpu}` };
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
const crashed = {
  ...down,
  labels: { ...hostLabels(), during: "run" },
  description: "It stopped answering in the middle of a run, which may have crashed the host.",
};
const training = { workload: "train-vgg16", variant: "fp16", problem: "32", implementation: "cudnn" };
const under = (loss: number, name = "gemm-fp32") => `It is ${loss}% under the fleet's median on ${name}.`;
const ended = { gpu_run_end_timestamp_seconds: 1200 };
const capped = { [cap]: 700 };

const named = { pci: "0000:3b:00.0", serial: "165" };
const info = { 'gpu_info{pci="0000:3b:00.0",serial="165",driver="580"}': 1 };

export const firingCases: FiringCase[] = [
  {
    ...slow,
    when: "a card with a serial number is slow, and names the pod that has it and the job that has just left it",
    series: [
      ...card({
        ...info,
        'gpu_user_info{namespace="research",pod="train-0",container="main"}': 1,
        'gpu_user_info{slurm_job="42"}': until(1, 20),
        'gpu_user_info{slurm_job="41"}': until(1, 10),
      }),
      ...work({ [rate]: 80 }),
      ...peers(2),
    ],
    labels: { ...slow.labels, ...named },
    description: `${under(20)} Used lately by research/train-0 (main), Slurm job 42.`,
  },
  {
    ...stalled,
    when: "the work of a card with a serial number stops",
    series: [...host(goingOn), ...card(info), ...work({ workload_seconds_total: "0+60x5 300x90" })],
    labels: { ...cardLabels(), ...named },
    description: "The run goes on, but the card has done no work since its first 300 s.",
  },
  {
    ...wrong,
    when: "a daemon raises it, until that clears it",
    series: [...host(), ...card({ [wrongPage]: step(1, 90, 0) })],
    minute: 89,
    overBy: 91,
  },
  {
    ...wrong,
    when: "one scrape saw it, and the run's process ended long ago",
    series: [...loneRunUntil(3), ...card({ [wrongPage]: "_ _ 1 stale" })],
    minute: 95,
  },
  {
    ...wrong,
    when: "its host reboots, until the daemon is back without it",
    series: [
      ...host({ up: "1x9 0x9 1x80", gpus_present: "8x9 stale _x14 8x70" }),
      ...card({ [wrongPage]: until(1, 10) }),
    ],
    minute: 23,
    overBy: 26,
  },
  {
    ...wrong,
    when: "its target was taken out of Prometheus less than an hour ago",
    series: [...leavingAt(5, { up: until(1, 5) }), ...card({ [wrongPage]: until(1, 5) })],
    minute: 60,
    overBy: 66,
  },
  {
    alert: "PowerLimitLowered",
    severity: "ticket",
    when: "a lone run that was shorter than the hold ended less than an hour ago",
    series: [...loneRunUntil(2), ...card({ [alert("PowerLimitLowered", "ticket")]: "_ 1 stale" })],
    overBy: 64,
    summary: `${gpu} has a lowered power limit`,
    description: adviceOf("PowerLimitLowered"),
  },
  {
    ...slow,
    severity: "ticket",
    when: "a card at its cap does 6% less work per clock than those of other hosts, until its run is long over",
    series: [...host(), ...card(ended), ...work({ [rate]: 94, ...capped }), ...peers(2, capped)],
    overBy: 82,
    description: under(6),
  },
  {
    ...slow,
    severity: "ticket",
    when: "a card's clock is 6% lower, and no power cap holds it",
    series: [...card(), ...work({ [rate]: 94, [clock]: 1880 }), ...peers(3)],
    description: under(6),
  },
  {
    ...slow,
    severity: "ticket",
    when: "a card's clock is 6% lower at a lower cap",
    series: [...card(), ...work({ [rate]: 94, [clock]: 1880, [cap]: 600 }), ...peers(3, capped)],
    description: under(6),
  },
  {
    ...slow,
    severity: "ticket",
    when: "a card's clock at the cap is lower than chips differ",
    series: [...card(), ...work({ [rate]: 88, [clock]: 1760, ...capped }), ...peers(3, capped)],
    description: under(12),
  },
  {
    ...slow,
    severity: "ticket",
    when: "a card is 3% slow under a limit of 2%",
    series: [...card({ [slowLimit("warn", "any")]: 0.02 }), ...work({ [rate]: 97 }), ...peers(3)],
    description: under(3),
  },
  {
    ...slow,
    severity: "ticket",
    when: "a card is very slow, and its host cannot rule other processes out",
    series: [...card({ [slowLimit("fail", "any")]: undefined }), ...work({ [rate]: 50 }), ...peers(3)],
    description: under(50),
  },
  {
    ...slow,
    severity: "ticket",
    when: "a card is very slow on a shader",
    series: [
      ...card(),
      ...work({ [rate]: 50 }, { ...cardLabels(), implementation: "wgsl" }),
      ...peers(3, {}, { implementation: "wgsl" }),
    ],
    description: under(50),
  },
  {
    ...slow,
    when: "a card with no clock sensor is slow on two workloads, long after its run",
    series: [
      ...card(ended),
      ...work({ [rate]: 94, [clock]: undefined }),
      ...peers(2),
      ...work({ [rate]: 8 }, { ...cardLabels(), workload: "memory-global", variant: "copy" }),
      ...peers(2, { [rate]: 10 }, { workload: "memory-global", variant: "copy" }),
    ],
    minute: 95,
    description: under(20, "memory-global:copy"),
  },
  {
    ...slow,
    when: "a card trained slowly in a lone run that has left",
    series: [
      ...loneRunUntil(3),
      ...card(),
      ...work({ [rate]: until(85, 3) }, { ...cardLabels(), ...training }),
      ...peers(2, {}, training),
    ],
    minute: 95,
    description: "It is 15% under the fleet's median.",
  },
  {
    ...wrong,
    when: "its card is slow against the fleet as well, which then does not page",
    series: [...card({ [wrongPage]: 1, [slowLimit("warn", "any")]: 0.6 }), ...work({ [rate]: 50 }), ...peers(3)],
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
    when: "a daemon that followed a finished run dies",
    series: host({ up: "1 0 0 0 1 1 0x90", 'run_active{mode="burn"}': until(0, 1) }),
  },
  {
    ...down,
    when: "a daemon dies that published a finished run",
    series: leavingAt(5, { daemon_info: until(1, 5), 'run_active{mode="burn"}': until(0, 5) }),
  },
  {
    ...crashed,
    when: "a host died a minute ago in the middle of a run",
    series: leavingAt(5, { 'run_active{mode="burn"}': until(1, 5) }),
    minute: 6,
  },
  {
    ...crashed,
    when: "a daemon's host died in a run, once and until it is back",
    series: leavingAt(5, { up: "1x4 0x40 1x50", daemon_info: until(1, 5), 'run_active{mode="burn"}': until(1, 5) }),
    minute: 40,
    overBy: 47,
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
