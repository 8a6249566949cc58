import type { Implementation } from "@burnwatch/contract";
import { SetupError, type Slice, UnsupportedError } from "../api.ts";
import type { CudaDevice } from "../backends/cuda/device.ts";
import { looping } from "../device/slices.ts";
import { defaultShape, parseShape } from "../workloads/gemm/problem.ts";
import { prepareGemm } from "../workloads/gemm/workload.ts";
import { pcie } from "../workloads/memory/pcie.ts";
import { hottestPrecision } from "../workloads/pulse.ts";
import type { Prepared, Setting, Workload } from "../workloads/workload.ts";
import { prepareAllReduce } from "./all-reduce.ts";
import { eachInTurn } from "./communicator.ts";

/** One of the loads that run side by side, each on a stream of its own. */
interface Part {
  name: string;
  /** Absent where several cards share it. */
  rank?: number;
  /** Its work and its time make the job's rate. */
  isTimed?: boolean;
  run: Prepared["run"];
}

async function gemmOn(setting: Setting, rank: number) {
  const { device, hardware, request } = setting;
  const precision = hottestPrecision(setting);
  const shape = request.problem ? parseShape(request.problem) : defaultShape(precision, device.adapter, hardware);
  const by = (implementation: Implementation) => prepareGemm({ ...setting, implementation }, precision, shape);
  const { loop, problem } = await by("cublas").catch((error) => {
    if (error instanceof UnsupportedError || error instanceof SetupError) return by("ptx");
    throw error;
  });
  return { name: "GEMM", rank, isTimed: true, problem, ...looping(device, loop) };
}

/** Each of two streams sends data to the host and back, so one goes out while the other comes in. */
function transfersOn(setting: Setting, rank: number): Promise<Part[]> {
  if (setting.device.adapter.unifiedMemory) return Promise.resolve([]);
  // The second stream is the all-reduce's.
  const third = (setting.device as CudaDevice).secondStream().secondStream();
  return eachInTurn([third, third.secondStream()], async (device, index) => {
    const request = { workload: pcie.name, variant: "to-host" };
    const { run } = await pcie.prepare({ ...setting, device, request, seed: setting.seed + index });
    return { name: "a transfer to the host and back", rank, run };
  });
}

/** Yields the slices of all parts as they come. A part goes on only once its last slice has been taken. */
async function* runTogether(parts: Part[], cards: number, stop: AbortSignal): AsyncGenerator<Slice, void> {
  type Running = { part: Part; slices: ReturnType<Part["run"]> };
  const arrived: (Running & { next: Promise<IteratorResult<Slice, void>> })[] = [];
  const uncovered = new Set(parts);
  let wake = () => {};
  function pull(running: Running): void {
    const next = running.slices.next();
    void Promise.allSettled([next]).then(() => {
      arrived.push({ ...running, next });
      wake();
    });
  }

  for (const part of parts) pull({ part, slices: part.run(stop) });
  for (let left = parts.length; left > 0; ) {
    if (arrived.length === 0) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
    const { next, ...running } = arrived.shift() as (typeof arrived)[number];
    const { done, value: slice } = await next;
    if (done) {
      left--;
      continue;
    }
    const { name, rank, isTimed } = running.part;
    if (slice.covered) uncovered.delete(running.part);
    const where = rank === undefined ? name : `${name} on rank ${rank}`;
    yield {
      amount: isTimed ? slice.amount : 0,
      seconds: isTimed ? slice.seconds / cards : 0,
      checks: slice.checks,
      mismatches: slice.mismatches.map(({ check, message }) => ({ check, rank, message: `in ${where}, ${message}` })),
      covered: uncovered.size === 0,
    };
    pull(running);
  }
}

async function prepare({ communicator, implementation }: Setting): Promise<Prepared> {
  if (!communicator) throw new UnsupportedError("it runs as a multi-GPU job");
  const { ranks } = communicator;
  if (ranks.length === 1 && implementation === "nccl") throw new UnsupportedError("one card has no use for NCCL");
  const summing = ranks.length > 1 ? await prepareAllReduce(communicator) : undefined;
  const gemms = await eachInTurn(ranks, gemmOn);
  const transfers = await eachInTurn(ranks, transfersOn);
  const parts: Part[] = [...gemms, ...transfers.flat(), ...(summing ? [{ name: "all-reduce", run: summing.run }] : [])];
  const { problem = "", amountPerRepeat = 0 } = gemms[0] ?? {};
  return { ...summing, problem, amountPerRepeat, run: (stop) => runTogether(parts, ranks.length, stop) };
}

export const fullLoad: Workload = {
  name: "full-load",
  description: "GEMM on every card, transfers to and from the host, and all-reduce, all at once",
  unit: "flop/s",
  traits: { kind: "full-load" },
  variants: [""],
  comparable: false,
  inStep: false,
  multiGpuOnly: true,
  sweep: [],
  implementations: ["nccl", "ptx"],
  checkProblem: parseShape,
  prepare,
};
