import type { CardReport, LinkResult, Report, Result, ScalingPoint } from "@burnwatch/contract";
import { checkOutcome } from "./bench-tables.ts";
import { formatCsv } from "./csv.ts";
import { perJouleOf } from "./figures.ts";
import { trainingFiguresOf } from "./training.ts";

const columns = [
  ...["gpu", "uuid", "model", "verdict", "workload", "variant", "problem", "implementation", "outcome", "reason"],
  ...["unit", "sustained", "burst", "amount_per_repeat", "seconds_per_repeat", "amount_per_unit_cycle"],
  ...["share_of_peak", "share_of_peak_at_clock", "clock_hertz", "power_watts", "checks", "errors"],
  ...["runs", "mean", "median", "deviation", "spread"],
  ...["repeats", "cpu_seconds", "cpu_deviation", "transfer_seconds", "transfer_deviation"],
  ...["compute_seconds", "compute_deviation", "set_up_seconds", "speed_up"],
  ...["ranks", "gpus", "exchange", "proof_only", "efficiency", "reference"],
  ...["memory_bytes", "per_joule", "over_fp32", "overall"],
] as const;

type Row = Partial<Record<(typeof columns)[number], string | number>>;

function resultRows(result: Result, _: number, results: Result[]): Row[] {
  const { workload, variant, problem, implementation, unit, sustained, burst, checks, errors } = result;
  const { rates, ...statistics } = result.repeated ?? {};
  const row: Row = {
    ...{ workload, variant, problem, implementation, unit, sustained, burst, checks, errors },
    outcome: checkOutcome(result),
    overall: result.overall,
    amount_per_repeat: result.amountPerRepeat,
    seconds_per_repeat: result.secondsPerRepeat,
    amount_per_unit_cycle: result.amountPerUnitCycle,
    share_of_peak: result.shareOfPeak,
    share_of_peak_at_clock: result.shareOfPeakAtClock,
    clock_hertz: result.clockHertz,
    power_watts: result.powerWatts,
    memory_bytes: result.memoryBytes,
    per_joule: perJouleOf(result),
    over_fp32: trainingFiguresOf(result, results).overFp32,
    runs: rates?.length,
    ...statistics,
  };
  const { crossover } = result;
  if (!crossover) return [row];
  return crossover.rows.map(({ repeats, cpu, transfer, compute, speedUp }) => ({
    ...row,
    repeats,
    cpu_seconds: cpu.mean,
    cpu_deviation: cpu.deviation,
    transfer_seconds: transfer.mean,
    transfer_deviation: transfer.deviation,
    compute_seconds: compute.mean,
    compute_deviation: compute.deviation,
    set_up_seconds: crossover.setUpSeconds,
    speed_up: speedUp,
  }));
}

function cardRows({ gpu, uuid, model, verdict, results, coverage, findings, untested }: CardReport): Row[] {
  const rows = [
    ...results.flatMap(resultRows),
    ...coverage.skipped.map(({ message, ...work }): Row => ({ ...work, outcome: "not run", reason: message })),
  ];
  // A card that did nothing still gets a row, so that it is not overlooked.
  if (rows.length === 0) rows.push({ outcome: "not run", reason: [...findings, ...untested][0]?.message });
  return rows.map((row) => ({ gpu, uuid, model, verdict, ...row }));
}

/** A job of several cards has no `gpu`, but `gpus`: one for each rank, or a link's sender and receiver. */
function multiGpuRow(result: ScalingPoint & LinkResult, { cards, verdict }: Report): Row {
  const { workload, variant, problem, implementation, unit, sustained, checks, errors, exchange } = result;
  return {
    ...{ verdict, workload, variant, problem, implementation, unit, sustained, checks, errors, exchange },
    outcome: checkOutcome(result),
    amount_per_repeat: result.amountPerRepeat,
    ranks: result.cards.length,
    gpus: result.cards.map((uuid) => cards.find((card) => card.uuid === uuid)?.gpu).join(" "),
    proof_only: String(result.proofOnly),
    speed_up: result.speedUp,
    efficiency: result.efficiency,
    reference: result.reference,
  };
}

/** A row for each card and step, then for each job of several cards, in base units. */
export function formatBenchCsv(report: Report): Promise<string> {
  const multiGpu = [report.links, report.allReduce, report.fullLoad, report.scaling]
    .flatMap((results) => results ?? [])
    .map((result) => multiGpuRow(result, report));
  return formatCsv(columns, [...report.cards.flatMap(cardRows), ...multiGpu]);
}
