import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { anyPort, burnwatch, eventually, type Options, processesOf, scratch, start } from "./command.ts";
import { gpuHost, reportIn } from "./hosts.ts";

const command = (line: string) => [...line.split(" "), ...anyPort];
const bench = (line: string, options?: Options) => burnwatch(command(`bench ${line}`), options);
const verdictsIn = ({ cards }: Report) => cards.map(({ verdict }) => verdict);

test.each([
  ["--scaling gemm-fp32", "--scaling cannot split gemm-fp32. It takes nbody"],
  ["--scaling --unchecked", "Leave out --sweep, --repeat and --unchecked"],
  ["all-reduce --unchecked", "is always checked"],
  ["full-load --duration forever", "needs a --duration that ends"],
  ["nbody --exchange host", "are for --scaling and --links"],
])("bench %s is refused", async (line, message) => {
  expect(await bench(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

describe.runIf(hasFakeNvml())("on fake cards", () => {
  test("--scaling gives speed-up and efficiency in every format, and again from the recording", async () => {
    const out = join(scratch(), "run");
    const { status, stdout } = await bench(`--scaling --bodies 2048 --duration 1s --out ${out}`, gpuHost({ cards: 2 }));
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/nbody +ptx +2048 +2 +2 +card to card .* \d\.\d\dx +\d+% +\d+ passed/),
    ]);
    const saved = (name: string) => readFileSync(join(out, name), "utf8");
    const { scaling = [] } = reportIn(saved("report.json"));
    const [one = 0, two = 0] = scaling.map(({ sustained }) => sustained);
    expect(scaling).toMatchObject([
      { speedUp: 1 },
      { speedUp: two / one, efficiency: two / one / 2, proofOnly: false },
    ]);
    expect(saved("results.csv")).toContain(`,${two / one},2,0 1,direct,false,${two / one / 2},`);
    expect(saved("report.html")).toMatch(/<h2>Scaling<\/h2>.*card to card/s);
    expect(reportIn((await burnwatch(["report", out, "--json"])).stdout).scaling).toEqual(scaling);
  });

  test("ranks that share a card are marked, and give no speed-up", async () => {
    const { status, stdout } = await bench(
      "--scaling --ranks 2 --exchange host --bodies 1100 --duration 1s",
      gpuHost(),
    );
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/ 2 +1 +through the host .* proof only +\d+ passed\n +Proof only: /),
    ]);
  });

  test("a card whose links are slow is warned of, in the report and the metrics", async () => {
    const pairs = [0, 1, 2].flatMap((from) => [0, 1, 2].map((to) => ({ from, to })));
    const links = pairs.map((pair) => ({ ...pair, bytesPerSecond: pair.from === 1 || pair.to === 1 ? 500 : 1000 }));
    const running = start(command("bench --links --duration 1s --linger 1m --json"), gpuHost({ cards: 3, links }));
    const metrics = await running.scrapeUntil((body) => expect(body).toMatch(/run_verdict\{verdict="warn"\} 1/));
    running.pressCtrlC();
    const report = reportIn((await running.finished).stdout);
    expect(verdictsIn(report)).toEqual(["pass", "warn", "pass"]);
    expect(report.links?.map(({ sustained = 0 }) => Math.round(sustained / 100))).toEqual([5, 10, 5, 5, 10, 5]);
    expect(metrics).toMatch(/gpu_peer_bytes_per_second\{.*peer_gpu="2",path="direct",.*,gpu="0".*\} (99\d|1000)\b/);
    expect(metrics).toMatch(/gpu_peer_reference_ratio\{.*peer_gpu="0",.*,gpu="1".*\} 0\.(49|5)/);
  });

  test("all-reduce reaches the report and the metrics, and is judged by --expect", async () => {
    const expected = join(scratch({ "host.yaml": "rates:\n  all-reduce: 0.9 kB/s\n" }), "host.yaml");
    const host = gpuHost({ cards: 2, nccl: { bytesPerSecond: 1000 } });
    const running = start(
      command(`bench all-reduce --size 16KiB --duration 1s --linger 1m --expect ${expected}`),
      host,
    );
    const metrics = await running.scrapeUntil((body) =>
      expect(body).toMatch(/gpu_all_reduce_bytes_per_second\{.*problem="16KiB"/),
    );
    await running.scrapeUntil((body) => expect(body).toMatch(/run_active\S* 0/));
    running.pressCtrlC();
    const { status, stdout } = await running.finished;
    expect(metrics).toMatch(
      /gpu_all_reduce_bytes_per_second\{.*problem="16KiB",implementation="nccl".*\} (99\d|1000)\b/,
    );
    expect(stdout.match(/(?<=all-reduce +nccl +)\w+/g)).toEqual(["16KiB"]);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/links +pass .*900 B\/s on\s+(\S.*)?all-reduce/s)]);
  });

  test("trouble in NCCL's set-up is named, and blames no card", async () => {
    const { status, stdout } = await bench(
      "all-reduce --duration 1s --json",
      gpuHost({ cards: 2, nccl: { fault: "shm" } }),
    );
    const { findings, cards } = reportIn(stdout);
    expect([status, findings, cards.flatMap((card) => card.findings)]).toEqual([3, [], []]);
    expect(cards[0]?.untested).toEqual([{ reason: "set-up", message: expect.stringContaining("--shm-size") }]);
  });

  test("the standard profile begins with the links, each in both directions", async () => {
    const out = join(scratch(), "run");
    const running = start(
      command(`run --profile standard --json --out ${out}`),
      gpuHost({ cards: 2, links: [{ from: 0, to: 1, kind: "none" }] }),
    );
    await eventually(() => expect(readFileSync(join(out, "recording.jsonl"), "utf8")).toMatch(/"work-ended","job":1/));
    running.pressCtrlC();
    const measured = { exchange: "host", errors: 0, sustained: expect.any(Number) };
    expect(reportIn((await running.finished).stdout).links).toMatchObject([measured, measured]);
  });

  test("wrong copies fail the run, and are blamed on a card only if it also errs alone", async () => {
    const line = "memory-global:copy --links --size 64KiB --duration 1s --json";
    const unplaced = await bench(line, gpuHost({ cards: 2, faults: { 1: { fault: "wrong-copies" } } }));
    expect([unplaced.status, ...verdictsIn(reportIn(unplaced.stdout))]).toEqual([1, "untested", "untested"]);
    const placed = await bench(line, gpuHost({ cards: 2, faults: { 1: { fault: "wrong-results" } } }));
    expect([placed.status, ...verdictsIn(reportIn(placed.stdout))]).toEqual([1, "pass", "fail"]);
  });

  test("the watchdog ends a multi-GPU job that hangs, and the card that hangs alone takes the blame", async () => {
    const host = gpuHost({ cards: 2, faults: { 1: { fault: "hang" } } });
    const report = reportIn((await bench("--links --duration 1s --threshold hung-seconds=1 --json", host)).stdout);
    expect([report.findings, verdictsIn(report)]).toEqual([[], ["pass", "fail"]]);
    expect(report.cards[0]?.coverage.notes).toContain("Where peer-copy failed, that is put down to GPU 1.");
  });

  test("the safety stop ends a multi-GPU job, and leaves no process", async () => {
    const host = gpuHost({ cards: 2 });
    const out = join(scratch(), "run");
    const running = start(
      command(`bench --scaling --bodies 2048 --duration 1h --max-temp 90 --json --out ${out}`),
      host,
    );
    await eventually(() => expect(readFileSync(join(out, "recording.jsonl"), "utf8")).toMatch(/"sample".*"job":/));
    for (const card of [1, 0]) host.nvml.setCard(card, { temperature: 91 });
    const { cards, scaling } = reportIn((await running.finished).stdout);
    expect(scaling).toMatchObject([{ cards: { length: 1 } }]);
    expect(cards.map(({ findings }) => findings[0]?.kind)).toEqual(["overheat", "overheat"]);
    expect(processesOf(running.state)).toEqual([]);
  });
});
