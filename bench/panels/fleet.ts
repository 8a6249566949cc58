// Made-up series of 125 hosts with eight cards each, all in a burn-in. Only what the dashboards read is here.
import * as contract from "@burnwatch/contract";
import { rules } from "@burnwatch/verdict";
import type { Stretch } from "../../dashboards/test/backfill.ts";

const findings = new Set(rules.flatMap(({ kind, causes = [""] }) => causes.map((cause) => `${kind}/${cause}`)));
const { cardMetrics: gpu, linkMetrics, runMetrics: run, throughputMetrics, workloadMetrics } = contract;

export const scrapeSeconds = 15;
export const end = Date.UTC(2026, 0, 15) / 1000;
const start = end - 1800;
const cards = 1000;
const cardsInHost = 8;
const stepSeconds = 60;

const models = ["Simulated H100 80GB HBM3", "Simulated A100-SXM4-80GB", "Simulated L40S"];
const steps: { workload: string; variant?: string; unit: contract.Unit; rate: number }[] = [
  { workload: "gemm-fp32", unit: "flop/s", rate: 52e12 },
  { workload: "gemm-bf16", unit: "flop/s", rate: 660e12 },
  { workload: "gemm-int8", unit: "op/s", rate: 1400e12 },
  { workload: "memory-l2", unit: "B/s", rate: 5.5e12 },
  { workload: "memory-global", variant: "copy", unit: "B/s", rate: 2.9e12 },
  { workload: "train-resnet50", variant: "fp32", unit: "image/s", rate: 843 },
  { workload: "train-resnet50", variant: "fp16", unit: "image/s", rate: 3725 },
];

export const uuidOf = (card: number) => `GPU-${card.toString(16).padStart(8, "0")}-0000-4000-8000-000000000000`;
const hostOf = (card: number) => Math.floor(card / cardsInHost);
const instanceOf = (card: number) => `node-${hostOf(card)}:9480`;
const noise = (seed: number) => Math.sin(seed * 12.9898);

const seriesWith =
  (labels: Stretch["labels"], from: number, to: number) =>
  (metric: Stretch["metric"], value: number | boolean | Stretch["valueAt"], more: Stretch["labels"] = {}): Stretch => {
    const valueAt = typeof value === "function" ? value : () => Number(value);
    return { metric, labels: { ...labels, ...more }, from, to, valueAt };
  };

type SeriesMaker = ReturnType<typeof seriesWith>;

function cardSeries(card: number, from: number, to: number, instance = instanceOf(card)) {
  const model = models[hostOf(card) % models.length] ?? "";
  return seriesWith({ instance, uuid: uuidOf(card), gpu: `${card % cardsInHost}`, model }, from, to);
}

function* burnIn(of: SeriesMaker, card: number) {
  const hot = card % 97 === 0;
  const near = (value: number, spread: number) => (time: number) =>
    Math.round(value * (1 + spread * (noise(card) + noise(card + time) / 4)));
  yield of(gpu.up, 1);
  yield of(gpu.info, 1, { pci: `0000:1${card % cardsInHost}:00.0`, serial: `${card}`, driver: "simulated" });
  yield of(gpu.temperature, near(hot ? 86 : 66, 0.04), { sensor: "core" });
  yield of(gpu.slowdownHeadroom, hot ? 0 : 20);
  yield of(gpu.clock, near(hot ? 1.4e9 : 1.7e9, 0.02), { domain: "core" });
  yield of(gpu.power, near(690, 0.01));
  yield of(gpu.eccErrors, 0, { type: "uncorrectable" });
  yield of(gpu.xids, 0, { origin: "hardware" });
  for (const reason of contract.throttleReasons) {
    yield of(gpu.throttleActive, reason === (hot ? "sw_thermal" : "power_cap"), { reason });
  }
  for (const verdict of contract.verdicts) {
    yield of(run.cardVerdict, verdict === (hot ? "fail" : "untested"), { verdict });
  }
  for (const [kind = "", cause = ""] of [...findings].map((each) => each.split("/"))) {
    yield of(run.finding, hot && kind === "thermal-throttle", { kind, cause });
  }
  for (const item of contract.checklistItems) {
    yield of(run.checklist, 1, { item, state: hot && item === "cooling" ? "fail" : "unchecked" });
  }
  if (hot) yield of(run.alert, 1, { alert: "ThermalThrottling", severity: "page" });
  if (hot) yield of(run.rowSince, start, { item: "cooling", state: "fail" });
  yield of(gpu.user, 1, { slurm_job: `${hostOf(card)}` });
  yield of(gpu.memoryUsed, 3e9);
  for (const unit of ["sm", "tensor", "memory"])
    yield of(gpu.activity, (time) => 0.8 + noise(card + time) / 10, { unit });
  for (const [index, { workload, variant = "", unit, rate }] of steps.entries()) {
    const work = { workload, variant, problem: "made-up", implementation: "ptx", mode: "burn" };
    const runsAt = (time: number) => Math.floor(time / stepSeconds) % steps.length === index;
    const rateAt = near(hot ? rate * 0.82 : rate, 0.015);
    yield of(run.errors, 0, { workload, variant, mode: "burn" });
    yield of(workloadMetrics.running, (time) => Number(runsAt(time)), work);
    yield of(throughputMetrics[unit].rate, (time) => (runsAt(time) ? rateAt(time) : undefined), work);
    yield of(throughputMetrics[unit].sustained, rateAt, work);
    yield of(workloadMetrics.sustainedClock, hot ? 1.4e9 : 1.7e9, work);
    yield of(workloadMetrics.sustainedPower, 690, work);
    yield of(workloadMetrics.referenceRatio, (time) => rateAt(time) / rate, { ...work, reference: "peers" });
    yield of(workloadMetrics.comparableRate, rateAt, { ...work, default_power_limit: "700" });
    yield of(workloadMetrics.memory, 3e9, work);
    if (unit !== "image/s") yield of(throughputMetrics[unit].peak, rate * 1.3, work);
  }
}

function* linksToNeighbours(of: SeriesMaker, card: number) {
  yield of(linkMetrics.allReduceRate, 460e9, { problem: "1GiB", implementation: "nccl" });
  for (let gpu = 0; gpu < cardsInHost; gpu++) {
    const peer = hostOf(card) * cardsInHost + gpu;
    if (peer === card) continue;
    const labels = { peer_uuid: uuidOf(peer), peer_gpu: `${gpu}` };
    const ratio = card === 500 ? 0.55 : 1 + 0.01 * noise(card + gpu);
    yield of(linkMetrics.rate, 370e9 * ratio, { ...labels, path: "direct" });
    yield of(linkMetrics.referenceRatio, ratio, labels);
    yield of(linkMetrics.errors, 0, labels);
  }
}

/** Half an hour of every card. */
export function* fleet() {
  for (let card = 0; card < cards; card++) {
    yield* burnIn(cardSeries(card, start, end), card);
    yield* linksToNeighbours(cardSeries(card, start, end), card);
    if (card % cardsInHost > 0) continue;
    const ofHost = seriesWith({ instance: instanceOf(card) }, start, end);
    yield ofHost(run.active, 1, { mode: "burn" });
    yield ofHost(run.start, start);
    yield ofHost(run.progress, (time) => (time - start) / 3600);
  }
}

/** The two weeks before that of the first card, under load throughout in another host, with 18 NVLinks. */
export function* oneCardOverWeeks() {
  const of = cardSeries(0, end - 14 * 86_400, start - scrapeSeconds, "bench-rig:9480");
  yield* burnIn(of, 0);
  yield of(gpu.powerLimit, 700);
  yield of(gpu.remappedRows, 1, { type: "correctable" });
  yield of(gpu.xidsByCode, 1, { xid: "31" });
  yield of(gpu.pcieGeneration, 5);
  yield of(gpu.pcieLanes, 16);
  yield of(gpu.pcieReplays, 0);
  for (const metric of [gpu.pcieTraffic, gpu.nvlinkTraffic]) {
    for (const direction of ["transmit", "receive"]) yield of(metric, 1e9, { direction });
  }
  for (let link = 0; link < 18; link++) {
    yield of(gpu.nvlinkUp, 1, { link: `${link}` });
    for (const type of ["replay", "recovery", "crc"]) yield of(gpu.nvlinkErrors, 0, { link: `${link}`, type });
  }
}
