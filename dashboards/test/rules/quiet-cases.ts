import {
  card,
  cardLabels,
  clock,
  endingAt,
  goingOn,
  host,
  nvlinks,
  peers,
  rate,
  rising,
  type Series,
  step,
  until,
  work,
} from "./series.ts";

const halfAsFast = { [rate]: 50 };
const untested = { 'gpu_verdict{verdict="untested"}': 1, 'gpu_verdict{verdict="fail"}': 0 };
/** Away from minute 10 to minute 20. */
const rebooting = (before: string, after: string) => `${before}x9 stale _x9 ${after}x80`;

/** No alert at all may fire in these. */
export const quietCases: Record<string, Series[]> = {
  "a healthy card at its power cap": [
    ...host(goingOn),
    ...card({ ...untested, 'run_errors_total{workload="gemm-fp32",mode="burn"}': 0 }),
    ...work({ 'workload_reference_ratio{reference="history"}': 0.99 }),
    ...peers(3),
    ...nvlinks(2, 2, 2, 2),
  ],
  "a chip that holds a 7% lower clock at the cap": [
    ...card({ 'gpu_finding{kind="slow",cause="power-limit"}': 0 }),
    ...work({
      [rate]: 93,
      [clock]: 1870,
      'workload_reference_ratio{reference="history"}': 0.93,
    }),
    ...peers(3),
  ],
  "a card that is 4% slow": [...work({ [rate]: 96 }), ...peers(3)],
  "a change of workload, with four minutes of set-up": [
    ...host(goingOn),
    ...work({ workload_flops_per_second: until(100, 10), workload_seconds_total: "0+60x9 540x90" }),
    ...work(
      { ...halfAsFast, workload_flops_per_second: "_x13 50x90", workload_seconds_total: "_x13 0+60x90" },
      { ...cardLabels(), workload: "gemm-fp64" },
    ),
    ...peers(3, { workload_flops_per_second: 100 }),
  ],
  "a restart or reboot, which resets every counter": [
    ...host({
      up: "1x9 0x9 1x80",
      gpus_present: "8x9 stale _x9 0 8x80",
      'sensor_up{source="nvml"}': "1x9 stale _x9 0 1x80",
    }),
    ...card({
      'gpu_throttle_seconds_total{reason="sw_thermal"}': rebooting("900", "0"),
      'gpu_throttle_seconds_total{reason="power_brake"}': rebooting("900", "0"),
      'gpu_ecc_errors_total{type="uncorrectable"}': rebooting("2", "0"),
      'gpu_xid_events_total{origin="hardware"}': rebooting("1", "0"),
      'gpu_xid_code_events_total{xid="48"}': until(1, 10),
    }),
  ],
  "warm-up, and a first figure that is low": [
    ...host(goingOn),
    ...card(untested),
    ...work({ workload_flops_per_second: "20 100x90", [rate]: "_ 90x3 100x90" }),
    ...peers(3),
  ],
  "one brief spell of heat": card({
    'gpu_throttle_seconds_total{reason="sw_thermal"}': step(0, 10, 20),
    gpu_temperature_headroom_celsius: "15x9 0 15x90",
  }),
  "a laptop that is throttled on its battery": [
    ...host({ host_on_battery: 1 }),
    ...card({ 'gpu_throttle_seconds_total{reason="power_brake"}': rising(60) }),
  ],
  "an AMD card that holds 5 C under shutdown, and lowers its link under compute": card({
    'gpu_info{vendor="nvidia"}': undefined,
    gpu_temperature_shutdown_headroom_celsius: 5,
    gpu_pcie_generation: 1,
  }),
  "an idle link, before and after load": card({
    'gpu_utilization_ratio{domain="core"}': "0x9 1x9 0x80",
    gpu_pcie_generation: "1x9 5x9 1x80",
  }),
  "a x16 card in a x8 slot": card({ gpu_pcie_lanes: 8, gpu_pcie_slot_lanes: 8 }),
  "the odd card out of NVLink bridges": nvlinks(2, 2, 0),
  "an application's XID": card({
    'gpu_xid_events_total{origin="application"}': step(0, 10, 1),
    'gpu_xid_code_events_total{xid="31"}': "_x10 1x90",
  }),
  "corrected memory errors": card({ 'gpu_ecc_errors_total{type="correctable"}': rising(1) }),
  "a shared card, whose sustained rate leaves that time out": [
    ...card({ gpu_compute_processes: 2, 'gpu_finding{kind="shared"}': 1 }),
    ...work({ workload_flops_per_second: 54 }),
    ...peers(3, { workload_flops_per_second: 100 }),
  ],
  "a rate that is not fit to compare": [
    ...work({ workload_sustained_flops_per_second: 50, [rate]: undefined, [clock]: undefined }),
    ...peers(3),
  ],
  "one of only two like cards": [...work(halfAsFast), ...peers(1)],
  "a mixed fleet": [
    ...peers(9),
    ...[
      { model: "T4" },
      { implementation: "wgsl" },
      { problem: "64x64x64" },
      { mode: "bench" },
      { variant: "other" },
    ].flatMap((difference, index) => work(halfAsFast, Object.assign(cardLabels(10 + index), difference))),
    ...[rate.replace("700", "350"), rate.replace("12", "13")].flatMap((unlike, index) =>
      work({ [rate]: undefined, [clock]: undefined, [unlike]: 50 }, cardLabels(20 + index)),
    ),
  ],
  "a failing verdict that passes again": card({ 'gpu_verdict{verdict="fail"}': "0 1x3 0x90" }),
  "a run that passes and lingers": [
    ...host(endingAt(10)),
    ...card({ 'gpu_verdict{verdict="untested"}': step(1, 10, 0) }),
    ...work({ workload_seconds_total: "0+60x9 540x90" }),
  ],
  "a new run soon after the last one's end": [
    ...host({ run_start_timestamp_seconds: step(0, 6, 360), run_end_timestamp_seconds: "_x5 300 stale" }),
    ...card({ 'gpu_verdict{verdict="untested"}': "1x4 0 1x90" }),
  ],
  "a card's old run, which a daemon publishes beside another card's": [
    ...host({ run_start_timestamp_seconds: 0, 'run_active{mode="burn"}': 1 }),
    ...card({
      gpu_run_end_timestamp_seconds: -7200,
      'gpu_verdict{verdict="fail"}': 1,
      'run_errors_total{workload="gemm-fp32",mode="burn"}': 3,
    }),
    ...work({ ...halfAsFast, workload_seconds_total: 540 }),
    ...peers(3),
  ],
  "a new run on a card whose wrong results a daemon has published for hours": card({
    gpu_run_end_timestamp_seconds: until(-7200, 10),
    'run_errors_total{workload="gemm-fp32",mode="burn"}': step(3, 10, 0),
  }),
  "an exporter that leaves at its run's end": host({
    up: step(1, 10, 0),
    run_duration_seconds: until(570, 10),
    run_progress_ratio: "0+0.105x9 stale",
  }),
  "an exporter that leaves after lingering": host({ up: step(1, 10, 0), 'run_active{mode="burn"}': "1x7 0 0 stale" }),
};
