// Times one piece of work on the first card, by burnwatch or by PyTorch.
import { spawn, spawnSync } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { workName } from "@burnwatch/contract";
import { parseReport } from "../support/command.ts";
import { scratch } from "../support/figures.ts";

const flags = {
  cublas: ["--backend", "cuda", "--implementation", "cublas"],
  unchecked: ["--backend", "cuda", "--implementation", "cublas", "--unchecked"],
  cudnn: ["--backend", "cuda", "--implementation", "cudnn"],
  ptx: ["--backend", "cuda", "--implementation", "ptx"],
  wgsl: ["--backend", "webgpu"],
};
export type Ours = keyof typeof flags;

export interface Figures {
  /** burnwatch's is the work over the wall clock, with every check and pause. */
  rate?: number;
  sustained?: number;
  /** PyTorch's, as a CUDA graph and by `torch.compile`. */
  graphRate?: number;
  compiledRate?: number;
  memoryBytes?: number;
  amountPerUnitCycle?: number;
  powerWatts?: number;
  powerLimitWatts?: number;
  startupSeconds?: number;
}

export interface Measured extends Figures {
  work: string;
  problem?: string;
}

const runs = scratch();
let runCount = 0;

/** A result with a wrong check is left out, so its ratios fail. */
export function measureBurnwatch(by: Ours, work: string[], seconds: number) {
  const duration = `${Math.max(1, seconds * work.length)}s`;
  const out = join(runs, String(runCount++));
  const once = ["--device", "0", "--repeat", "1", "--duration", duration, "--no-history", "--json", "--out", out];
  const args = ["bench", ...work, ...flags[by], ...once];
  const { stdout, stderr, error } = spawnSync("burnwatch", args, { encoding: "utf8" });
  const card = stdout ? parseReport(stdout).cards[0] : undefined;
  if (!card) throw new Error(`burnwatch ${args.join(" ")} gave no report: ${error?.message ?? stderr}`);
  const complaints = [...card.findings, ...card.untested.filter(({ reason }) => reason !== "unchecked")];
  for (const { message } of complaints) console.error(`${by} ${work}: ${message}`);
  if (card.results.length === 0) throw new Error(`burnwatch ${args.join(" ")} measured nothing.`);
  const measured = card.results
    .filter(({ errors }) => errors === 0)
    .map(
      (result): Measured => ({
        ...result,
        work: workName(result),
        rate: result.delivered,
        startupSeconds: card.startupSeconds,
      }),
    );
  return { card, measured };
}

export function startPytorch(python: string) {
  const env = { ...process.env, CUDA_DEVICE_ORDER: "PCI_BUS_ID" };
  const script = join(import.meta.dirname, "versus-pytorch/peer.py");
  const peer = spawn(python, [script], { env, stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(peer.stdout)[Symbol.asyncIterator]();
  async function answer(): Promise<string> {
    const { done, value } = await lines.next();
    if (done) throw new Error("PyTorch ended early.");
    return value;
  }
  const version = answer();
  return {
    version,
    async measure(work: string, seconds: number, shape = "8192x8192x8192"): Promise<Measured> {
      await version;
      peer.stdin.write(`${work} ${seconds} ${shape}\n`);
      return { work, ...JSON.parse(await answer()) };
    },
    stop: () => peer.stdin.end(),
  };
}
