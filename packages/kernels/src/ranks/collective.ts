import { blocksFor } from "../device/device.ts";
import { type DeviceBuffer, defineKernel, floatBits } from "../device/kernel.ts";
import { type Communicator, eachInTurn } from "./communicator.ts";
import { othersOf, type Sideline } from "./exchange.ts";

/** What sums the ranks' buffers: NCCL, or our own exchange. */
export interface Collective {
  /** Of the library. */
  version?: string;
  /** Queues the replacement of some FP32 numbers in each local rank's buffer by their sums. Both sizes are multiples of 16. */
  allReduce(buffers: DeviceBuffer[], offset: number, bytes: number): Promise<void>;
  /** Waits for submissions that hold its work. Rejects if that cannot end, or has not ended properly. */
  watch<Value>(finished: Promise<Value>): Promise<Value>;
}

const floats = (words: Uint32Array) => new Float32Array(words.buffer, words.byteOffset, words.length);

/** Replaces part of a bucket by the scaled sum of every rank's, in their order. `others` is [ranks][count], without `own`. */
export const sumRanks = defineKernel({
  name: "sum_ranks",
  threads: 256,
  reads: { others: "vec4f" },
  writes: { bucket: "vec4f" },
  params: ["count", "first", "ranks", "own", "scale"],
  cuda: { module: "collective" },
  wgsl: {
    main: /* wgsl */ `
      for (var index = thread; index < p.count; index += threads) {
        var sum = vec4f();
        for (var rank = 0u; rank < p.ranks; rank++) {
          if (rank == p.own) { sum += bucket[p.first + index]; } else { sum += others[rank * p.count + index]; }
        }
        bucket[p.first + index] = sum * bitcast<f32>(p.scale);
      }`,
  },
  js({ others, bucket, count, first, ranks, own, scale }) {
    const [theirs, ours, [factor = 0]] = [floats(others), floats(bucket), floats(Uint32Array.of(scale))];
    for (let index = 0; index < 4 * count; index++) {
      let sum = 0;
      for (let rank = 0; rank < ranks; rank++) {
        sum = Math.fround(sum + Number(rank === own ? ours[4 * first + index] : theirs[4 * rank * count + index]));
      }
      ours[4 * first + index] = sum * factor;
    }
  },
});

/**
 * Each rank gets everyone's values for one share of a bucket, sums them, and sends the result to all. So a link carries
 * as little as it can, and all ranks get the same bits. A bucket over `pieceBytes` goes in pieces, which bounds the
 * memory that receives it, on the cards and on the host. Each sum is multiplied by `scale`.
 */
export async function ownCollective(
  settings: Communicator["ranks"],
  queues: Pick<Sideline, "devices" | "transfer">,
  pieceBytes: number,
  scale = 1,
): Promise<Collective> {
  const ranks = settings.length;
  const pieceQuads = pieceBytes / 16;
  const shareQuads = Math.ceil(pieceQuads / ranks);
  const launches = await eachInTurn(queues.devices, (device) => device.compile(sumRanks));
  const inboxes = await eachInTurn(settings, ({ arena }) => arena.allocate(16 * shareQuads * ranks));
  const scaleBits = floatBits(scale);

  async function sumPiece(buckets: DeviceBuffer[], start: number, quads: number): Promise<void> {
    const boundary = (rank: number) => start + Math.floor((rank * quads) / ranks);
    const shares = settings
      .map((_, own) => ({ own, first: boundary(own), count: boundary(own + 1) - boundary(own) }))
      .filter(({ count }) => count > 0);
    const inBucket = (rank: number, first: number) => ({
      rank,
      buffer: buckets[rank] as DeviceBuffer,
      offset: 16 * first,
    });

    const gathering = settings.flatMap((_, sender) =>
      othersOf(sender, ranks)
        .flatMap((owner) => shares.find(({ own }) => own === owner) ?? [])
        .map(({ own, first, count }) => {
          const inbox = { rank: own, buffer: inboxes[own] as DeviceBuffer, offset: 16 * sender * count };
          return { from: inBucket(sender, first), to: [inbox], bytes: 16 * count };
        }),
    );
    await queues.transfer(gathering);
    for (const share of shares) {
      const buffers = { others: inboxes[share.own] as DeviceBuffer, bucket: buckets[share.own] as DeviceBuffer };
      launches[share.own]?.(blocksFor(share.count, sumRanks), { ...buffers, ...share, ranks, scale: scaleBits });
    }
    const spreading = shares.map(({ own, first, count }) => ({
      from: inBucket(own, first),
      to: othersOf(own, ranks).map((rank) => inBucket(rank, first)),
      bytes: 16 * count,
    }));
    await queues.transfer(spreading);
  }

  return {
    async allReduce(buckets, offset, bytes) {
      const end = (offset + bytes) / 16;
      for (let start = offset / 16; start < end; start += pieceQuads) {
        await sumPiece(buckets, start, Math.min(pieceQuads, end - start));
      }
    },
    watch: (finished) => finished,
  };
}
