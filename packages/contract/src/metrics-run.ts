import { metricsOf } from "./metrics-definition.ts";
import type { Unit } from "./work.ts";

const run = metricsOf("host", "run_");
const card = metricsOf("card", "");
const workload = metricsOf("work", "workload_");
const likeness = { labels: ["implementation_major", "default_power_limit"] } as const;

/** What is published of a run and its verdicts. */
export const runMetrics = {
  active: run("active", "1 while the run goes on, 0 once it has ended.", { labels: ["mode"] }),
  start: run("start_timestamp_seconds", "When the run began."),
  end: run("end_timestamp_seconds", "When the run ended."),
  duration: run("duration_seconds", "Planned length of the run. A run that lasts until it is stopped has none."),
  progress: run("progress_ratio", "Share of the planned length that has passed."),
  verdict: run("verdict", "1 for the verdict of the whole run. Until it ends, that is untested or fail.", {
    labels: ["verdict"],
  }),
  errors: card("run_errors_total", "Failed checks. At 0 for every planned workload from the start, so alert on this.", {
    labels: ["workload", "variant", "mode"],
  }),
  cardEnd: card("gpu_run_end_timestamp_seconds", "When the card's own run ended. Under `serve`, others may go on."),
  cardVerdict: card("gpu_verdict", "1 for the card's verdict. Until the run ends, that is untested or fail.", {
    labels: ["verdict"],
  }),
  checklist: card(
    "gpu_checklist",
    "1 for the state of each row of the card's checklist. Other states have no series.",
    {
      labels: ["item", "state"],
    },
  ),
  finding: card("gpu_finding", "1 for each finding of the sensors, runs or probes, 0 for each other kind and cause.", {
    labels: ["kind", "cause"],
  }),
  alert: card("gpu_alert", "1 while the card calls for this alert, as a page or a ticket, and 0 afterwards.", {
    labels: ["pci", "serial", "alert", "severity"],
  }),
  rowSince: card(
    "gpu_checklist_since_timestamp_seconds",
    "Since when a row of the card's checklist fails or warns, by all that it is alerted on. Other rows have no series.",
    { labels: ["serial", "item", "state"] },
  ),
  hostAlert: run("alert", "The same for a failure that is no one card's.", { labels: ["alert", "severity"] }),
  slowLimit: card(
    "gpu_slow_limit_ratio",
    "The loss against cards of the same model and settings at which the card warns or fails: any loss, or one that is all clock while capped.",
    { labels: ["mode", "verdict", "loss"] },
  ),
};

/** What is published of every workload, whatever its unit. */
export const workloadMetrics = {
  running: workload("running", "1 while the card loops the workload."),
  seconds: workload("seconds_total", "Time spent on the workload, by the card's own timer."),
  checks: workload("checks_total", "Results that were checked."),
  errors: workload("errors_total", "Checks that failed."),
  memory: workload("memory_bytes", "Card memory that the workload holds while it runs."),
  sustainedAt: workload("sustained_timestamp_seconds", "When the sustained rate was last measured."),
  sustainedClock: workload("sustained_clock_hertz", "Median core clock while the sustained rate was measured."),
  sustainedPower: workload("sustained_power_watts", "Mean power while the sustained rate was measured."),
  comparable: workload(
    "comparable",
    "1 where the sustained rate is steady and fit to compare. Like cards also share these two labels.",
    likeness,
  ),
  comparableRate: workload(
    "comparable_per_second",
    "All work after warm-up over all its time, in the workload's own unit, where it is fit to compare. Rules rank cards by this.",
    likeness,
  ),
  comparableClock: workload(
    "comparable_clock_hertz",
    "The sustained clock, where the rate is fit to compare.",
    likeness,
  ),
  comparableCap: workload(
    "comparable_power_cap_watts",
    "The power limit, where it held the clock down and the rate is fit to compare.",
    likeness,
  ),
  referenceRatio: workload("reference_ratio", "The sustained rate over that of each reference that it is judged by.", {
    labels: ["reference"],
  }),
};

const throughputIn = (name: string, what: string) => ({
  rate: workload(`${name}_per_second`, `${what} a second, over the last second. Present only while running.`),
  total: workload(`${name}_total`, `${what} so far.`),
  sustained: workload(
    `sustained_${name}_per_second`,
    `${what} a second after warm-up, as judged. Kept between rounds.`,
  ),
  peak: workload(`peak_${name}_per_second`, `${what} a second that the hardware allows at its highest clock.`),
});

/** The throughput metrics of each unit. */
export const throughputMetrics: Record<Unit, ReturnType<typeof throughputIn>> = {
  "flop/s": throughputIn("flops", "Floating-point operations"),
  "op/s": throughputIn("ops", "Integer operations"),
  "B/s": throughputIn("bytes", "Bytes moved"),
  "image/s": throughputIn("images", "Images trained on"),
  "token/s": throughputIn("tokens", "Tokens trained on"),
};
