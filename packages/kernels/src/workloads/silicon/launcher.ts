// Compiles the streams for a card, and launches each with its vote.
import type { Setting } from "../workload.ts";
import { lanes, type Operands } from "./operands.ts";
import { type Dialect, mostSms, type Program, placeBits, resultIn } from "./program.ts";
import { anySm, readTally, tallyBytes, vote, type Window } from "./vote.ts";

export type Launcher = Awaited<ReturnType<typeof prepareLauncher>>;

export async function prepareLauncher(
  { device, arena, submit }: Pick<Setting, "device" | "arena" | "submit">,
  table: Operands,
  dialect: Dialect,
  programs: Program[],
) {
  const { blocks, period } = dialect;
  const kernels = programs.map(dialect.kernelOf);
  const launches: Awaited<ReturnType<typeof device.compile>>[] = [];
  for (const kernel of kernels) {
    launches.push(await device.compile(kernel));
    // Compiling all of them can take seconds, in which the worker must go on answering.
    await submit();
  }
  const launchVote = await device.compile(vote);
  const count = blocks * (kernels[0]?.threads ?? 0);
  const mostWords = Math.max(...programs.map(({ owners }) => owners.length));
  const operands = await arena.allocate(table.data.byteLength);
  const digests = await arena.allocate(4 * count * (mostWords + 1));
  const scratch = await arena.allocate(4 * count);
  const tally = await arena.allocate(tallyBytes);
  const reached = await arena.allocate(4 * mostSms * programs.length);
  const agreed = await arena.allocate(4 * lanes * mostWords);
  device.write(operands, new Float32Array(table.data.buffer));
  for (const buffer of [digests, tally, reached]) device.clear(buffer);
  let stamp = 0;
  let blocksQueued = 0;

  /** With `watched`, only that SM's dissent counts. */
  function launch(window: Window, watched = anySm): void {
    const words = programs[window.program]?.owners.length ?? 0;
    stamp = (stamp % (2 ** (32 - placeBits.stamp) - 1)) + 1;
    launches[window.program]?.(blocks, { operands, digests, scratch, stamp, ...window } as never);
    launchVote(count / vote.threads, {
      digests,
      tally,
      reached,
      agreed,
      count,
      period,
      words,
      stamp,
      watched,
      ...window,
    });
    blocksQueued += count / vote.threads;
  }

  return {
    table,
    dialect,
    programs,
    threads: count,
    launch,
    /** Covers the launches since the last call. */
    tally() {
      const readback = device.read(tally, 0, tallyBytes);
      device.clear(tally);
      const expected = blocksQueued;
      blocksQueued = 0;
      return () => {
        const { absent, blocksVoted, ...found } = readTally(readback());
        return { ...found, absent: absent + Math.abs(expected - blocksVoted) * vote.threads };
      };
    },
    /** Runs a program for one turn, and gives the majority's result for a word and a lane. */
    results(program: number, row: number) {
      launch({ program, first: row, turns: 1 });
      const readback = device.read(agreed, 0, agreed.bytes);
      return () => new Uint32Array(readback()).map(resultIn);
    },
    /** Gives, for each program and SM, a bit for each scheduler that has run it. */
    reached() {
      const readback = device.read(reached, 0, reached.bytes);
      return () => programs.map((_, program) => new Uint32Array(readback(), 4 * mostSms * program, mostSms));
    },
  };
}
