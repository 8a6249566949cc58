// What the panels say of made-up cards, whose right figures are known.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  cardMetrics,
  hostMetrics,
  linkMetrics,
  runMetrics,
  throughputMetrics,
  type Verdict,
  verdicts,
  workloadMetrics,
} from "@burnwatch/contract";
import type { ValueMap } from "@grafana/grafana-foundation-sdk/dashboard";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasPrometheus, type Prometheus, startPrometheus } from "../../test-support/prometheus.ts";
import { dashboards } from "../src/boards/index.ts";
import { backfill, type Stretch } from "./backfill.ts";
import { answersOf, labelValues, legendOf, panelsOf, queriesOf, type View } from "./grafana.ts";
import { grafanaWith, hasScenes } from "./scenes.ts";

const now = Math.floor(Date.now() / 1000);
const recently = { from: now - 600, to: now };
const ended = { from: now - 1500, to: now - 900 };
const lastWeek = { from: now - 7 * 86_400, to: now - 7 * 86_400 + 60 };

function seriesOf(labels: Record<string, string>, span = recently) {
  return (metric: Stretch["metric"], value: number, more = {}): Stretch => ({
    metric,
    labels: { ...labels, ...more },
    ...span,
    valueAt: () => value,
  });
}

interface Card {
  uuid: string;
  instance: string;
  gpu?: string;
  model?: string;
  pod?: string;
}

interface Run {
  verdict?: Verdict;
  rate?: number;
  steady?: boolean;
}

/** A card with no sensors. */
function card(labels: Card, span = recently, { verdict, rate, steady = true }: Run = {}) {
  const of = seriesOf({ gpu: "0", model: "Big", ...labels }, span);
  const work = { workload: "gemm-fp32", problem: "8x8x8", implementation: "ptx", mode: "burn" };
  const { sustained, rate: current, peak } = throughputMetrics["flop/s"];
  return [
    of(cardMetrics.up, 1),
    of(cardMetrics.info, 1),
    ...(verdict ? verdicts.map((each) => of(runMetrics.cardVerdict, Number(each === verdict), { verdict: each })) : []),
    ...(rate ? [of(sustained, rate, work), of(current, rate, work), of(peak, 200, work)] : []),
    ...(rate ? [of(workloadMetrics.sustainedClock, 25, work)] : []),
    ...(rate ? [of(workloadMetrics.sustainedPower, 50, work)] : []),
    ...(rate && steady ? [of(workloadMetrics.comparableRate, rate, work)] : []),
  ];
}

/** A card at 500 W, whose network holds 1,000 bytes. */
function trainer(uuid: string, problem: string, rates: Record<string, number>) {
  const work = { workload: "train-vgg16", problem, implementation: "cudnn", mode: "bench" };
  const of = seriesOf({ uuid, instance: "t", gpu: "0", model: "Trainer", ...work });
  return Object.entries(rates).flatMap(([variant, rate]) => [
    of(throughputMetrics["image/s"].sustained, rate, { variant }),
    of(workloadMetrics.sustainedPower, 500, { variant }),
    of(workloadMetrics.memory, 1000, { variant }),
  ]);
}

/** A link whose like links carry 100 bytes a second. */
function link(peer: string, rate: number, errors: number) {
  const of = seriesOf({ uuid: "sender", instance: "l", gpu: "0", model: "Linked", peer_gpu: peer }, ended);
  return [
    of(linkMetrics.rate, rate, { path: "direct" }),
    of(linkMetrics.referenceRatio, rate / 100),
    of(linkMetrics.errors, errors),
  ];
}

const mover = { uuid: "mover", instance: "a", gpu: "0", model: "Big" };
const stretches = [
  ...card({ ...mover, instance: "old", gpu: "5" }, lastWeek, { rate: 120 }),
  ...card({ ...mover, pod: "first" }, ended, { verdict: "pass", rate: 100 }),
  ...card({ ...mover, pod: "second" }, recently, { verdict: "untested", rate: 100 }),
  seriesOf({ instance: "a" })(runMetrics.active, 1),
  ...card({ uuid: "slow", instance: "b" }, ended, { verdict: "fail", rate: 80 }),
  ...card({ uuid: "sound", instance: "c" }, ended, { verdict: "pass", rate: 102 }),
  ...card({ uuid: "killed", instance: "d", model: "Small" }, ended, { verdict: "untested", rate: 10 }),
  ...card({ uuid: "idle", instance: "e" }),
  seriesOf({ uuid: "new", instance: "g" }, { from: now, to: now })(cardMetrics.power, 70),
  ...card({ uuid: "disturbed", instance: "f", model: "Small" }, ended, { rate: 10 }),
  ...card({ uuid: "disturbed", instance: "f", model: "Small" }, recently, { rate: 5, steady: false }),
  seriesOf({ instance: "f" })(runMetrics.active, 1),
  ...card({ uuid: "done", instance: "h", model: "Other" }, recently, { verdict: "untested" }),
  seriesOf({ uuid: "done", instance: "h", model: "Other" })(runMetrics.cardEnd, ended.to),
  seriesOf({ instance: "h" })(runMetrics.active, 1),
  ...["a", "b"].flatMap((instance) => [
    seriesOf({ uuid: `failed-${instance}`, instance }, ended)(runMetrics.rowSince, ended.from, { item: "memory" }),
    seriesOf({ instance }, instance === "a" ? recently : ended)(hostMetrics.gpusPresent, 8),
  ]),
  seriesOf(mover)(cardMetrics.user, 1, { slurm_job: "42" }),
  seriesOf(mover)(cardMetrics.activity, 0.25, { unit: "sm" }),
  ...trainer("both", "32", { fp32: 500, fp16: 2000 }),
  ...trainer("half", "32", { fp16: 3000 }),
  ...trainer("half", "64", { fp32: 600 }),
  ...link("1", 100, 0),
  ...link("2", 40, 3),
];

describe.runIf(hasPrometheus())("with backfilled cards", () => {
  let folder: string;
  let prometheus: Prometheus;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "burnwatch-boards-"));
    backfill(folder, stretches, 15);
    prometheus = await startPrometheus(folder, {});
  });
  afterAll(async () => {
    await prometheus.stop();
    rmSync(folder, { recursive: true });
  });

  async function shown(name: string, title: string, view: Partial<View> = {}) {
    const panels = panelsOf(dashboards[name] ?? expect.unreachable());
    const panel = panels.find((each) => each.title?.startsWith(title)) ?? expect.unreachable();
    const answers = await answersOf(prometheus, panel, { from: now - 1800, to: now, scrapeSeconds: 15, ...view });
    const texts = (panel.fieldConfig?.defaults.mappings?.[0] as ValueMap | undefined)?.options;
    return answers.flatMap(({ target, series }) =>
      series.map((each) => {
        const value = Number((each.value ?? each.values?.at(-1))?.[1]);
        return { ...each.metric, legend: legendOf(target, each), value, text: texts?.[value]?.text };
      }),
    );
  }

  test("tiles keep a verdict after its run, and an earlier pass hides nothing", async () => {
    expect(await shown("burn-in", "Verdicts", { variables: { host: "[a-e]" } })).toMatchObject([
      { uuid: "slow", text: "Fail" },
      { uuid: "mover", text: "Running" },
      { uuid: "killed", text: "Untested" },
      { uuid: "sound", text: "Pass" },
      { uuid: "idle", text: "No run" },
    ]);
  });

  test("a card whose run has ended is not running because its neighbour is", async () => {
    expect(await shown("burn-in", "Verdicts", { variables: { host: "h" } })).toMatchObject([{ text: "Untested" }]);
  });

  test("a card that two pods served is one line, named by host, index and model", async () => {
    const lines = await shown("burn-in", "Compute throughput", { variables: { cards: "mover" } });
    expect(lines).toMatchObject([{ legend: "a GPU\u00a00 · Big" }]);
  });

  test("a card is compared with its own model in the whole fleet, whichever host is chosen", async () => {
    const onHost = (host: string) => shown("fleet", "Speed", { variables: { host } });
    expect(await onHost("b")).toMatchObject([{ uuid: "slow", value: 0.8, cards: "3" }]);
    expect(await onHost("d")).toMatchObject([{ uuid: "killed", value: 1, cards: "1" }]);
  });

  test("a card whose rate is no longer fit to compare is not called slow", async () => {
    expect(await shown("fleet", "Speed", { variables: { model: "Small" } })).toMatchObject([{ uuid: "killed" }]);
  });

  test("a card that lacks a sensor shows no figure for it, and not a zero", async () => {
    const idle = { variables: { cards: "idle" } };
    for (const title of ["Power", "Throttled now", "Cards failed"])
      expect(await shown("fleet", title, idle)).toEqual([]);
    expect(await shown("fleet", "Hosts now", idle)).toMatchObject([{ instance: "e", value: 1 }]);
  });

  test("a card is followed to another host, and a minute's run shows in two weeks", async () => {
    const weeks = { from: now - 14 * 86_400, variables: { card: "mover", host: "a" } };
    const [here, before] = await shown("card", "Where it has been", weeks);
    expect([here, before]).toMatchObject([{ instance: "a", value: now * 1000 }, { instance: "old" }]);
    expect(Math.abs(Number(before?.value) / 1000 - lastWeek.to)).toBeLessThanOrEqual(300);
    expect(await shown("card", "Sustained compute", weeks)).toMatchObject([{ value: 100 }, { value: 120 }]);
    expect(await shown("card", "Work per clock", weeks)).toMatchObject([{ value: 100 / 25 }, { value: 120 / 25 }]);
  });

  test("a card that came a moment ago already shows among weeks", async () => {
    const weeks = { from: now - 14 * 86_400, variables: { card: "new" } };
    expect(await shown("card", "Highest power", weeks)).toMatchObject([{ value: 70 }]);
  });

  test("a model's figures are its median rate, its peak, their ratio, and the rate over the power", async () => {
    const big = { variables: { model: "Big" } };
    expect(await shown("benchmarks", "Floating", big)).toMatchObject([{ value: 100 }, { value: 200 }, { value: 0.5 }]);
    expect(await shown("benchmarks", "Work per joule", big)).toMatchObject([{ value: 100 / 50 }]);
  });

  test("each link keeps its own rate, share and errors after its run", async () => {
    const cells: Record<string, unknown>[] = await shown("benchmarks", "Links");
    const row = (peer: string) => cells.filter((cell) => cell.peer_gpu === peer).map(({ value }) => value);
    expect([row("1"), row("2")]).toEqual([
      [100, 1, 0],
      [40, 0.4, 3],
    ]);
  });

  test("training keeps batches apart, and sets FP16 only against the same card's FP32", async () => {
    const cells = await shown("benchmarks", "Training");
    const row = (variant: string, problem: string) =>
      cells.filter((cell: Record<string, unknown>) => cell.variant === variant && cell.problem === problem);
    expect(row("fp16", "32").map(({ value }) => value)).toEqual([2500, 4, 1000, 5]);
    expect(row("fp32", "64").map(({ value }) => value)).toEqual([600, 1000, 1.2]);
  });

  test("Fleet opens on the rows that fail, which a host that has gone keeps and one that cleared them does not", async () => {
    expect(panelsOf(dashboards.fleet ?? expect.unreachable())[0]?.title).toMatch(/^Checklist/);
    expect(await shown("fleet", "Checklist")).toMatchObject([
      { uuid: "failed-b", item: "memory", value: 1000 * ended.from },
    ]);
    expect(await shown("fleet", "Who uses")).toMatchObject([1, 0.25].map((value) => ({ slurm_job: "42", value })));
  });

  describe.runIf(hasScenes())("in Grafana's own variables", () => {
    const all = Object.values(dashboards);
    let open: Awaited<ReturnType<typeof grafanaWith>>;
    beforeAll(async () => {
      open = await grafanaWith(all, (query) => labelValues(prometheus, query, { from: now - 1800, to: now }));
    });

    /** The cards that the queries of the dashboard at this address choose. */
    async function cardsAt(address: string): Promise<string[]> {
      const { dashboard, inQuery } = await open(address);
      const queries = panelsOf(dashboard)
        .flatMap(queriesOf)
        .map(({ expr }) => expr);
      const matchers = /{((?:instance=~"\$host", model=~"\$model", )?uuid=~?"\$cards?")/.exec(queries.join())?.[1];
      const query = inQuery(`label_values(${cardMetrics.up.name}{${matchers}}, uuid)`);
      expect(inQuery("$datasource")).toBe("second");
      return labelValues(prometheus, query, { from: now - 1800, to: now });
    }

    test.each([
      ["nothing", "", ["disturbed", "done", "idle", "killed", "mover", "slow", "sound"]],
      ["hosts and a model", "var-host=b&var-host=d&var-host=c&var-model=Big", ["slow", "sound"]],
      ["two cards", "var-cards=slow&var-cards=sound", ["slow", "sound"]],
      ["one card", "var-cards=sound", ["sound"]],
    ])("with %s chosen, each link keeps the choice, and Card opens on its first card", async (_, choice, cards) => {
      for (const from of all) {
        const { linkTo } = await open(`/d/${from.uid}?var-datasource=second&${choice}`);
        for (const to of all) {
          expect(await cardsAt(linkTo(to)), linkTo(to)).toEqual(to === dashboards.card ? cards.slice(0, 1) : cards);
        }
      }
    });

    test("each tile and each UUID in a table opens that card", async () => {
      const links = JSON.stringify(all).matchAll(/"url":"(\/d\/[^"]+)"/g);
      const urls = [...new Set([...links].map(([, url = ""]) => url))];
      const { click } = await open("/d/burnwatch-fleet?var-datasource=second&var-host=b");
      const field = { name: "UUID", type: "string", config: {}, labels: { uuid: "sound" }, values: ["sound"] };
      expect(urls).toHaveLength(2);
      for (const url of urls) expect(await cardsAt(click(url, field))).toEqual(["sound"]);
    });
  });
});
