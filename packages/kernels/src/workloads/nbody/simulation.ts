import { UsageError } from "@burnwatch/contract";
import type { Adapter, Hardware } from "../../api.ts";
import { blocksFor, maxBlocks } from "../../device/device.ts";
import type { Setting } from "../workload.ts";
import { advance, attractOn, bodiesPerBlock, placeBodies, sourcesPerTile } from "./kernels.ts";

/** The customary count, whatever the instructions. */
export const flopsPerPair = 20;
export const usualGpuBodies = 640_000;
const maxBodies = 2 ** 24;
/** Each share costs a vector for each body, so a split job takes no more than this to fill its cards. */
const mostAddedShares = 32;

export function parseBodies(text: string): number {
  const bodies = /^\d+$/.test(text.trim()) ? Number(text) : 0;
  if (bodies < 1 || bodies > maxBodies) throw new UsageError(`nbody takes 1 to ${maxBodies} bodies, not "${text}"`);
  return bodies;
}

/** Consecutive blocks of `bodiesPerBlock` bodies. */
export interface Blocks {
  firstBlock: number;
  blocks: number;
}

export const allBlocks = (bodies: number): Blocks => ({ firstBlock: 0, blocks: Math.ceil(bodies / bodiesPerBlock) });

export const bodiesIn = ({ firstBlock, blocks }: Blocks, bodies: number) => ({
  begin: firstBlock * bodiesPerBlock,
  end: Math.min(bodies, (firstBlock + blocks) * bodiesPerBlock),
});

/** Cuts a step into launches that are short, yet have enough blocks to fill each rank's card to the end. */
function split(bodies: number, { kind }: Adapter, hardware: Hardware | undefined, ranks: number) {
  const { blocks } = allBlocks(bodies);
  const pairs = kind !== "gpu" ? 2 ** (kind === "cpu" ? 26 : 22) : hardware ? hardware.sms * 2 ** 28 : 2 ** 32;
  const launches = Math.ceil(bodies ** 2 / pairs);
  const tiles = Math.ceil(bodies / launches / sourcesPerTile);
  const alone = Math.ceil((64 * (hardware?.sms ?? 32)) / blocks);
  const wanted = Math.max(alone, Math.min(alone * ranks, mostAddedShares, Math.floor(maxBlocks / blocks)));
  const shares = Math.min(tiles, wanted);
  return { shares, perShare: Math.ceil(tiles / shares) * sourcesPerTile };
}

/** The bodies on one card. A body's sums have the same order whichever others the card moves, for given `ranks`. */
export async function prepareSimulation({ device, arena, hardware }: Setting, bodies: number, ranks = 1) {
  const { shares, perShare } = split(bodies, device.adapter, hardware, ranks);
  const launchPlace = await device.compile(placeBodies);
  const launchAttract = await device.compile(attractOn(device.adapter));
  const launchAdvance = await device.compile(advance);
  const buffers = { state: await arena.allocate(32 * bodies), next: await arena.allocate(32 * bodies) };
  const pulls = await arena.allocate(16 * bodies * shares);
  device.clear(pulls);
  const perLaunch = Math.min(bodies, shares * perShare);

  return {
    buffers,
    /** The sources that one launch takes in. */
    perLaunch,
    place: (seed: number) => launchPlace(blocksFor(bodies, placeBodies), { state: buffers.state, bodies, seed }),
    /** Queues the launch that begins at source `first`, and with the step's last launch writes `next`. */
    launch(own: Blocks, first: number, turn = 0): void {
      const { state, next } = buffers;
      launchAttract(own.blocks * shares, { state, pulls, bodies, first, shares, perShare, turn, ...own });
      if (first + perLaunch < bodies) return;
      const { begin, end } = bodiesIn(own, bodies);
      device.clear(next);
      launchAdvance(blocksFor(end - begin, advance), { state, next, pulls, bodies, shares, begin, end });
    },
    swap(): void {
      [buffers.state, buffers.next] = [buffers.next, buffers.state];
    },
  };
}

export type Simulation = Awaited<ReturnType<typeof prepareSimulation>>;
