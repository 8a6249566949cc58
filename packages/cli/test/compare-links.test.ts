import type { Card, Report, Work } from "@burnwatch/contract";
import type { Comparison } from "@burnwatch/report";
import { makePlan, withMultiGpuWork } from "@burnwatch/runner";
import { expect, test } from "vitest";
import { gpu, planOf, Script } from "../../../test-support/script.ts";
import { burnwatch, scratch } from "./command.ts";

interface Host {
  /** In GB/s. A host without one has not run that work. */
  copies?: number;
  allReduce?: number;
  card?: Partial<Card>;
  board?: string;
  nvlink?: boolean;
  day?: number;
}

const sxm = { model: "NVIDIA H100 80GB HBM3" };

/** The report of two cards, with their scaling of ResNet-50 and whatever else the host states. */
function reportOf(hostname: string, { copies, allReduce, card, board, nvlink = true, day = 1 }: Host): Report {
  const cards = [0, 1].map((index) => gpu(index, { uuid: `GPU-${hostname}-${index}`, ...card }));
  const training = makePlan({ mode: "bench", cards, workloads: [{ work: "train-resnet50:fp32" }], scaling: true });
  const wish = { workload: "all-reduce", variant: "", problem: "1GiB", seconds: 1, required: true, cards: [] };
  const options = { scaling: true, links: copies ? ("required" as const) : undefined };
  const { joint = [] } = withMultiGpuWork({ ...training, joint: allReduce ? [wish] : [] }, options);
  const startedAt = `2026-01-0${day}T00:00:00.000Z`;
  const script = new Script({ ...planOf({ cards }), joint }, { startedAt }).add({
    type: "inventory",
    host: { hostname, board },
  });
  for (const [job, { workload, variant, traits, cards: ranks }] of joint.entries()) {
    const own: Record<string, [number, Partial<Work>]> = {
      link: [1e9 * Number(copies), { implementation: "ptx", exchange: "direct", wiring: { nvlink, grade: 0 } }],
      "all-reduce": [1e9 * Number(allReduce), { implementation: "nccl", implementationVersion: "2.28.3" }],
      training: [ranks.length === 1 ? 1000 : 1800, { unit: "image/s" }],
    };
    const [amount = 0, more] = own[traits?.kind ?? ""] ?? [];
    const usual = { problem: "1", implementation: "cudnn", unit: "B/s", amountPerRepeat: 1, memoryBytes: 1 } as const;
    script.add({ type: "work-started", job, work: { workload, variant, ...usual, ...more } });
    script.add({ type: "sample", job, warmUp: false, amount, seconds: 1, wallSeconds: 1, checks: 1, errors: 0 });
    script.add({ type: "work-ended", job, ending: "completed", covered: true, message: "" });
  }
  return script.startWorkers().round().end().report;
}

function folderOf(runs: [string, Host][]): string {
  return scratch(
    Object.fromEntries(
      runs.map(([name, host], index) => [`${index}/report.json`, JSON.stringify(reportOf(name, host))]),
    ),
  );
}

async function compared(...runs: [string, Host][]) {
  const comparison: Comparison = JSON.parse((await burnwatch(["compare", folderOf(runs), "--json"])).stdout);
  return { ...comparison, actions: Object.fromEntries(comparison.cards.map(({ host, action }) => [host, action])) };
}

test.each<[string, Host, Host, string]>([
  ["copies at a tenth", { copies: 36 }, { copies: 360 }, "fix the host"],
  [
    "SXM cards whose copies take PCIe",
    { copies: 36, nvlink: false, card: sxm },
    { copies: 360, card: sxm },
    "fix the host",
  ],
  ["an all-reduce at half", { copies: 360, allReduce: 230 }, { copies: 360, allReduce: 460 }, "fix the host"],
  ["a little less", { copies: 330, allReduce: 400 }, { copies: 360, allReduce: 460 }, "keep"],
  ["PCIe cards with no bridge", { copies: 25, nvlink: false, board: "A" }, { copies: 250, board: "A" }, "keep"],
  ["another server", { copies: 25, nvlink: false, board: "A" }, { copies: 50, nvlink: false, board: "B" }, "keep"],
  [
    "the same server",
    { copies: 25, nvlink: false, board: "A" },
    { copies: 50, nvlink: false, board: "A" },
    "fix the host",
  ],
])("%s, beside another host", async (_, slower, faster, action) => {
  expect((await compared(["a", slower], ["b", faster])).actions).toEqual({ a: action, b: "keep" });
});

test("slow links are cleared only by a run that measures them again", async () => {
  const first: [string, Host][] = [
    ["a", { copies: 36 }],
    ["b", { copies: 360 }],
  ];
  const later = await Promise.all([{}, { copies: 355 }].map((host) => compared(...first, ["a", { ...host, day: 2 }])));
  expect(later.map(({ actions }) => actions.a)).toEqual(["retest", "keep"]);
});

test("the rankings have each host's links, all-reduce and scaling", async () => {
  const folder = folderOf([
    ["a", { copies: 36, allReduce: 30 }],
    ["b", { copies: 360, allReduce: 300 }],
  ]);
  const { stdout } = await burnwatch(["compare", folder, "--rankings"]);
  expect(stdout).toContain("Its host's peer-copy ran at 36.00 GB/s, 90.0% under the 360.0 GB/s of other hosts");
  expect(stdout).toMatch(/^all-reduce +1 +2 +a +nccl +30\.00 GB\/s +10%/m);
  expect(stdout).toMatch(/^train-resnet50:fp32 +1 +2 +b +cudnn +1800 images\/s +1\.80x +90%/m);
});
