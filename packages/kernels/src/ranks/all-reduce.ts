import { crc32 } from "node:zlib";
import { type Mismatch, nodesWorkload } from "@burnwatch/contract";
import { UnsupportedError } from "../api.ts";
import type { CudaDevice } from "../backends/cuda/device.ts";
import { blocksFor, type Device } from "../device/device.ts";
import { defineKernel } from "../device/kernel.ts";
import { randomWord } from "../device/mix.ts";
import { runSlices, type SentSlice } from "../device/slices.ts";
import { formatBytes, parseBytes } from "../workloads/memory/size.ts";
import { prepareTally } from "../workloads/memory/tally.ts";
import type { Prepared, Setting, Workload } from "../workloads/workload.ts";
import { type Collective, ownCollective } from "./collective.ts";
import { type Communicator, eachInTurn } from "./communicator.ts";
import type { Sideline } from "./exchange.ts";

const terms = ["vectors", "seed", "ranks"] as const;
const common = { threads: 256, cuda: { module: "collective" } };

const fillTerms = defineKernel({
  ...common,
  name: "fill_terms",
  reads: {},
  writes: { data: "vec4u", votes: "vec4f" },
  params: [...terms, "rank", "vote"],
});

const checkSums = defineKernel({
  ...common,
  name: "check_sums",
  reads: { data: "vec4u" },
  writes: { tally: "atomic<u32>" },
  params: terms,
});

/** Small all-reduces are timed back to back, each on its own part of a buffer, so that every one can be checked. */
const mostInBatch = 20;
const batchBytes = 2 ** 26;

const powerOfTwoUnder = (bytes: number) => 2 ** Math.floor(Math.log2(bytes));

/** The sizes for cards of this much memory, from small to large. At the largest, latency counts for little. */
export function allReduceSizes(memoryBytes = Number.POSITIVE_INFINITY): string[] {
  const largest = Math.min(2 ** 30, powerOfTwoUnder(memoryBytes / 16));
  return [3, 2, 1, 0]
    .map((step) => largest / 16 ** step)
    .filter((bytes) => bytes >= 1024)
    .map(formatBytes);
}

async function collectiveFor(communicator: Communicator, queues: Sideline, bytes: number): Promise<Collective> {
  const { ranks, exchange, throughHost, meeting } = communicator;
  if (ranks[0].implementation !== "nccl") {
    // On the way through the host, every rank's piece is pinned at once.
    return ownCollective(ranks, queues, Math.min(bytes, exchange.path === "direct" ? 2 ** 28 : 2 ** 26));
  }
  if (throughHost && !meeting)
    throw new UnsupportedError("NCCL chooses its own path, so it cannot take --exchange host");
  return (await import("../backends/cuda/nccl.ts")).openNccl(queues.devices as CudaDevice[], meeting);
}

/**
 * Each slice sums new numbers in place, and every rank checks every element against its own sum of all ranks' terms.
 * Only the all-reduces are timed. They run on the ranks' second queues, which leaves the first free for other work.
 */
export async function prepareAllReduce(communicator: Communicator, problem?: string): Promise<Prepared> {
  const { ranks: settings, exchange, meeting } = communicator;
  const { ranks = settings.length, firstRank = 0 } = meeting ?? {};
  if (ranks < 2) throw new UnsupportedError("it needs two cards");
  const memoryBytes = Math.min(...settings.map(({ device }) => device.adapter.memoryBytes ?? Number.POSITIVE_INFINITY));
  const bytes = parseBytes(problem ?? allReduceSizes(memoryBytes).at(-1) ?? "");
  const batch = Math.max(1, Math.min(mostInBatch, Math.floor(Math.min(batchBytes, memoryBytes / 16) / bytes)));
  const vectors = (batch * bytes) / 16;
  const sharedSeed = meeting ? crc32(meeting.id) : settings[0].seed;
  const queues = exchange.beside();
  // The other node waits for this, so it comes before all that takes time.
  const collective = await collectiveFor(communicator, queues, bytes);
  const members = await eachInTurn(settings, async ({ arena }, rank) => {
    const device = queues.devices[rank] as Device;
    return {
      device,
      rank: firstRank + rank,
      data: await arena.allocate(16 * vectors),
      votes: await arena.allocate(16),
      tally: await prepareTally(device, arena),
      fill: await device.compile(fillTerms),
      check: await device.compile(checkSums),
    };
  });
  const [buckets, ballots] = [members.map(({ data }) => data), members.map(({ votes }) => votes)];
  const blocks = blocksFor(vectors / 4, fillTerms);
  // As nccl-tests counts: what each rank's link must carry, one way.
  const amountPerRepeat = (bytes * 2 * (ranks - 1)) / ranks;
  let generation = 0;

  function submit(): Promise<number[]> {
    const finished = Promise.all(members.map(({ device }) => device.submit()));
    finished.catch(() => {});
    return finished;
  }

  /** All ranks must queue the same collectives, so they vote on the end. The vote also starts their timers together. */
  async function send(wantsEnd: boolean, onAgreed: () => void): Promise<SentSlice> {
    const given = { vectors, seed: randomWord(sharedSeed, generation++), ranks };
    for (const { fill, data, votes, rank } of members) fill(blocks, { ...given, data, votes, rank, vote: +wantsEnd });
    await collective.allReduce(ballots, 0, 16);
    const counts = members.map(({ device, votes }) => device.read(votes, 0, 4));
    const voted = submit();
    for (let index = 0; index < batch; index++) await collective.allReduce(buckets, index * bytes, bytes);
    const summed = submit();
    const judges = members.map(({ check, data, tally, rank }) => {
      check(tally.expect(blocks), { ...given, data, tally: tally.buffer });
      const judge = tally.check();
      return () => judge().map(({ message }): Mismatch => ({ check: "exact", message: `rank ${rank} got ${message}` }));
    });
    const finished = collective.watch(Promise.all([summed, voted, submit()])).then(([each]) => Math.max(...each));
    finished.catch(() => {});
    function judge() {
      const ayes = counts.map((count) => new Float32Array(count())[0] ?? 0);
      if (ayes[0] === ranks) onAgreed();
      const isSound = ayes.every((each) => each === ayes[0] && Number.isInteger(each) && each >= 0 && each <= ranks);
      const miscount: Mismatch[] = isSound
        ? []
        : [{ check: "exact", message: `a count of ranks gave ${ayes.join(", ")}` }];
      const mismatches = [...judges.flatMap((each) => each()), ...miscount];
      return { amount: batch * amountPerRepeat, checks: batch * members.length, mismatches, covered: true };
    }
    return { repeats: batch, judge, finished, hostSeconds: undefined };
  }

  function run(stop: AbortSignal) {
    const agreed = new AbortController();
    const sender = { amountPerRepeat, send: () => send(stop.aborted, () => agreed.abort()) };
    return runSlices(settings[0].device, sender, meeting ? agreed.signal : stop);
  }

  return {
    run,
    amountPerRepeat,
    problem: formatBytes(bytes),
    implementationVersion: collective.version,
    ...(collective.version && { exchange: undefined }),
  };
}

function prepare({ communicator, request }: Setting): Promise<Prepared> {
  if (!communicator) throw new UnsupportedError("it needs two cards");
  return prepareAllReduce(communicator, request.problem);
}

export const allReduce: Workload = {
  name: "all-reduce",
  description: "Sums across all of the host's cards at once, from small to large, as bus bandwidth",
  unit: "B/s",
  traits: { kind: "all-reduce" },
  variants: [""],
  comparable: false,
  inStep: false,
  multiGpuOnly: true,
  sweep: [],
  implementations: ["nccl", "ptx"],
  checkProblem: parseBytes,
  prepare,
};

export const allReduceAcrossNodes: Workload = {
  ...allReduce,
  name: nodesWorkload,
  description: "The same with the cards of another node, in a few rounds of pairs",
  traits: { kind: "across-nodes" },
  implementations: ["nccl"],
};

/** For the node that leads a job across two. Calls NCCL, so it belongs in the process that will run the job. */
export const meetingId = async (): Promise<string> => (await import("../backends/cuda/nccl.ts")).uniqueId();
