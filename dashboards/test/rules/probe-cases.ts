// Cards under `serve --probe-every 1h`.
import type { FiringCase } from "./firing-cases.ts";
import {
  card,
  cardLabels,
  clock,
  comparable,
  endingAt,
  host,
  hostLabels,
  peers,
  rate,
  rising,
  type Series,
  step,
  until,
  type Values,
  work,
} from "./series.ts";

const measuredAt = "workload_sustained_timestamp_seconds";
const before = "workload_previous_sustained_flops_per_second";
const clockBefore = "workload_previous_sustained_clock_hertz";
const ofPast = 'workload_reference_ratio{reference="history"}';
const ofPastBefore = 'workload_previous_reference_ratio{reference="history"}';
const day = 86_400;

const sound: Values = { [comparable]: 1, [measuredAt]: 0, [before]: 100, workload_seconds_total: undefined };
const probe = (changes: Values) => work({ ...sound, ...changes }, { ...cardLabels(), mode: "probe" });
const probedPeers = peers(3, sound, { mode: "probe" });
const atClock = (hertz: number): Values => ({
  [clock]: hertz,
  workload_sustained_clock_hertz: hertz,
  [clockBefore]: hertz,
});
const highestClock = card({ 'gpu_clock_max_hertz{domain="core"}': 2000 });
/** A run beside the daemon, whose end at minute 1 has expired by minute 62. */
const oldRun = host(endingAt(1));

/** The first bad probe is at minute 5, and the second an hour later. */
const hourly = (last: string, previous: string, good: number, bad: number): Values => ({
  [last]: step(good, 5, bad),
  [previous]: step(good, 65, bad),
  [measuredAt]: "-3300x4 300x59 3900x40",
});

const gpu = "GPU 0 (H100, GPU-0) on node-0";
const twice = "on gemm-fp32, in the second slow probe in a row.";
const slow = { alert: "SlowAgainstFleet", summary: `${gpu} is slower than like cards` };
const slower = { alert: "SlowAgainstPast", summary: `${gpu} is slower than it was` };

export const firingProbeCases: FiringCase[] = [
  {
    ...slow,
    when: "two hourly probes are slow, long after a run, until a good one",
    series: [...oldRun, ...probe({ ...hourly(rate, before, 100, 94), [rate]: "100x4 94x74 100x20" }), ...probedPeers],
    minute: 75,
    overBy: 81,
    description: `It is 6% under the fleet's median ${twice}`,
  },
  {
    ...slow,
    when: "two probes are slow, until the last is a day old",
    series: [...probe({ [rate]: 90, [before]: 80, [measuredAt]: 1800 - day }), ...probedPeers],
    overBy: 32,
    description: `It is 10% under the fleet's median ${twice}`,
  },
  {
    ...slower,
    when: "two hourly probes at the highest clock are under a lone card's past, long after a run",
    series: [...oldRun, ...highestClock, ...probe({ ...hourly(ofPast, ofPastBefore, 1, 0.94), ...atClock(2000) })],
    minute: 75,
    description: `It is 6% under its best earlier runs ${twice}`,
  },
  {
    ...slower,
    when: "two probes lose more than the clock's spread, until the last is a day old",
    series: [
      ...highestClock,
      ...probe({ [ofPast]: 0.91, [ofPastBefore]: 0.9, ...atClock(1800), [measuredAt]: 1800 - day }),
    ],
    overBy: 32,
    description: `It is 9% under its best earlier runs ${twice}`,
  },
  {
    alert: "WrongResults",
    when: "a single probe errs, long after a run",
    series: [...oldRun, ...card({ probe_errors_total: step(0, 65, 2) })],
    minute: 66,
    summary: `${gpu} gave wrong results`,
    description: "Failed checks: at least 2.",
  },
  {
    alert: "WrongResults",
    when: "a probe erred before the first scrape, for an hour",
    series: card({ probe_errors_total: 2, 'probe_outcome{outcome="wrong-results"}': 1, probe_age_seconds: rising(60) }),
    overBy: 62,
    summary: `${gpu} gave wrong results`,
    description: "Failed checks: at least 1.",
  },
  {
    alert: "ProbeFailed",
    when: "a probe hangs, until that is a day old",
    series: card({ 'probe_outcome{outcome="hung"}': 1, probe_age_seconds: `${day - 1800}+60x100` }),
    overBy: 32,
    labels: { ...cardLabels(), outcome: "hung" },
    summary: `${gpu} failed its last probe`,
    description: "That was 1435 minutes ago, and its outcome was: hung.",
  },
  {
    alert: "ExporterDown",
    when: "a daemon dies that published a finished run",
    series: host({ up: step(1, 5, 0), daemon_info: until(1, 5), 'run_active{mode="burn"}': until(0, 5) }),
    labels: hostLabels(),
    summary: "burnwatch on node-0 is down",
    description: "It has not answered for 15m or more, and had not just finished a run.",
  },
];

export const quietProbeCases: Record<string, Series[]> = {
  "one bad probe, however long it stands": [...probe({ [rate]: 50, [ofPast]: 0.5, [ofPastBefore]: 1 }), ...probedPeers],
  "a bad first probe": [...probe({ [rate]: 50, [ofPast]: 0.5, [before]: undefined }), ...probedPeers],
  "a good probe after a bad one": [...probe({ [before]: 50, [ofPast]: 1, [ofPastBefore]: 0.5 }), ...probedPeers],
  "probes that are slower than burn-ins": [...probe({ [rate]: 50, [before]: 50 }), ...peers(3)],
  "a burn-in that is slower than probes": [...work({ [rate]: 50 }), ...probedPeers],
  "probes at a 7% lower clock": [
    ...highestClock,
    ...probe({ [rate]: 93, [before]: 93, [ofPast]: 0.93, [ofPastBefore]: 0.93, ...atClock(1870) }),
    ...probedPeers,
  ],
  "a slow probe after one that only had a 7% lower clock": [
    ...probe({ [rate]: 80, [before]: 93, [clockBefore]: 1870 }),
    ...probedPeers,
  ],
  "a slow probe that is not fit to compare": probe({ [comparable]: undefined, [ofPast]: 0.5, [ofPastBefore]: 0.5 }),
  "one bad probe beside a run's finding": [
    ...card({ 'gpu_finding{kind="slow",cause="unexplained"}': 1 }),
    ...probe({ [ofPast]: 0.5, [ofPastBefore]: 1 }),
  ],
  "good and skipped probes, and old errors that outlast a restart": card({
    'probe_outcome{outcome="ok"}': 1,
    'probe_outcome{outcome="hung"}': 0,
    'probe_outcome{outcome="wrong-results"}': 0,
    probe_age_seconds: 60,
    probe_errors_total: "3x9 stale _x4 3x80",
    'probe_skips_total{reason="busy"}': rising(1),
  }),
};
