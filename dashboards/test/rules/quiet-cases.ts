import {
  alert,
  cap,
  card,
  cardLabels,
  clock,
  goingOn,
  host,
  loneRunUntil,
  peers,
  rate,
  type Series,
  slowLimit,
  until,
  work,
} from "./series.ts";

const halfAsFast = { [rate]: 50 };
const untested = { 'gpu_verdict{verdict="untested"}': 1 };

/** No alert at all may fire in these. */
export const quietCases: Record<string, Series[]> = {
  "a healthy card at its power cap": [...host(goingOn), ...card(untested), ...work({ [cap]: 700 }), ...peers(3)],
  "a chip that holds a 7% lower clock at the cap": [
    ...card(),
    ...work({ [rate]: 93, [clock]: 1870, [cap]: 700 }),
    ...peers(3, { [cap]: 700 }),
  ],
  "a card that is 4% slow": [...card(), ...work({ [rate]: 96 }), ...peers(3)],
  "a card that is 7% slow under a limit of 12%, beside one with the default limit": [
    ...card({ [slowLimit("warn", "any")]: 0.12 }),
    ...card({}, cardLabels(1, "node-1")),
    ...work({ [rate]: 93 }),
    ...peers(3),
  ],
  "a change of workload, with four minutes of set-up": [
    ...host(goingOn),
    ...work({ workload_flops_per_second: until(100, 10), workload_seconds_total: "0+60x9 540x90" }),
    ...work(
      { ...halfAsFast, workload_flops_per_second: "_x13 50x90", workload_seconds_total: "_x13 0+60x90" },
      { ...cardLabels(), workload: "gemm-fp64" },
    ),
    ...peers(3, { workload_flops_per_second: 100 }),
  ],
  "a restart or reboot": host({
    up: "1x9 0x9 1x80",
    gpus_present: "8x9 stale _x9 0 8x80",
    'sensor_up{source="nvml"}': "1x9 stale _x9 0 1x80",
  }),
  "a daemon's restart during a run": host({ up: "1x9 0 1x80", 'run_active{mode="burn"}': "1x9 stale 1x80" }),
  "a first figure that is low": [
    ...host(goingOn),
    ...card(untested),
    ...work({ [rate]: "_ 80x3 100x90" }),
    ...peers(3),
  ],
  "one of only two cards of a model": [...card(), ...work(halfAsFast), ...peers(1)],
  "a mixed fleet": [
    ...peers(9),
    ...[
      { model: "T4" },
      { implementation: "wgsl" },
      { problem: "64x64x64" },
      { mode: "bench" },
      { variant: "other" },
    ].flatMap((difference, index) => [
      ...card({}, cardLabels(10 + index)),
      ...work(halfAsFast, Object.assign(cardLabels(10 + index), difference)),
    ]),
    ...[rate.replace("700", "350"), rate.replace("12", "13")].flatMap((unlike, index) => [
      ...card({}, cardLabels(20 + index)),
      ...work({ [rate]: undefined, [clock]: undefined, [unlike]: 50 }, cardLabels(20 + index)),
    ]),
  ],
  "a finding that passed again just before a lone run left": [
    ...loneRunUntil(10),
    ...card({ [alert("SlowAgainstPast", "page")]: "_x8 1 0 stale" }),
  ],
  "a card's old run, which a daemon publishes beside another card's": [
    ...host(goingOn),
    ...card({ gpu_run_end_timestamp_seconds: -7200 }),
    ...work({ [rate]: 94, workload_seconds_total: 540 }),
    ...peers(3),
  ],
  "an exporter that leaves at its run's end": loneRunUntil(10),
};
