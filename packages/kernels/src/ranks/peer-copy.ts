import { linkWorkload, median, UsageError } from "@burnwatch/contract";
import { type Slice, UnsupportedError } from "../api.ts";
import { formatBytes } from "../workloads/memory/size.ts";
import { prepareSweeper, randomContents } from "../workloads/memory/sweeper.ts";
import type { Prepared, Setting, Workload } from "../workloads/workload.ts";

/** Most of a millisecond on the fastest link, beside which starting a copy counts for little. */
const usualBytes = 2 ** 28;
/** A slice goes by the median of this many, so that a host that stalls does not look like a slow link. */
const copiesPerSlice = 5;

/** The first rank sends new data each time, and the second checks every byte. Only the copy is timed. */
async function prepare({ communicator }: Setting): Promise<Prepared> {
  const [sender, receiver] = communicator?.ranks ?? [];
  if (!communicator || !sender || !receiver) throw new UnsupportedError("it needs two cards");
  const { exchange } = communicator;
  const { seed } = sender;
  const memories = [sender, receiver].map(({ device }) => device.adapter.memoryBytes ?? Number.POSITIVE_INFINITY);
  const bytes = Math.min(usualBytes, 2 ** Math.floor(Math.log2(Math.min(...memories) / 8)));
  const writer = await prepareSweeper(sender.device, sender.arena);
  const reader = await prepareSweeper(receiver.device, receiver.arena);
  const from = { rank: 0, buffer: await sender.arena.allocate(bytes), offset: 0 };
  const to = { rank: 1, buffer: await receiver.arena.allocate(bytes), offset: 0 };
  const { device: source } = sender;
  const { device: target } = receiver;
  let generation = 0;

  async function copyOnce() {
    const contents = randomContents(seed, generation++);
    writer.write(from.buffer, { seed, write: contents });
    await source.submit();
    await exchange.transfer([{ from, to: [to], bytes }]);
    const copied = source.submit();
    copied.catch(() => {});
    reader.read(to.buffer, { seed, read: contents });
    const judge = reader.check();
    const [seconds] = await Promise.all([copied, target.submit()]);
    return { seconds, mismatches: judge() };
  }

  async function* run(stop: AbortSignal): AsyncGenerator<Slice, void> {
    while (!stop.aborted) {
      const copies = [];
      while (copies.length < copiesPerSlice && !stop.aborted) copies.push(await copyOnce());
      yield {
        amount: bytes * copies.length,
        seconds: (median(copies.map(({ seconds }) => seconds)) ?? 0) * copies.length,
        checks: copies.length,
        mismatches: copies.flatMap(({ mismatches }) => mismatches),
        covered: true,
      };
    }
  }

  return { run, amountPerRepeat: bytes, problem: formatBytes(bytes), wiring: exchange.wiring };
}

export const peerCopy: Workload = {
  name: linkWorkload,
  description: "Copies from each card to each other, one pair at a time",
  unit: "B/s",
  traits: { kind: "link" },
  variants: [""],
  comparable: false,
  inStep: false,
  multiGpuOnly: true,
  sweep: [],
  implementations: ["ptx"],
  checkProblem() {
    throw new UsageError(`${linkWorkload} has one size`);
  },
  prepare,
};
