import type { DeviceBuffer } from "@burnwatch/kernels/device/kernel.ts";
import { ownCollective } from "@burnwatch/kernels/ranks/collective.ts";
import type { Communicator } from "@burnwatch/kernels/ranks/communicator.ts";

/** Averages the ranks' gradients, beside whatever they queue next. */
export async function prepareAveraging({ ranks, exchange }: Communicator, pieceBytes: number) {
  const sideline = exchange.beside();
  const { allReduce } = await ownCollective(ranks, sideline, pieceBytes, 1 / ranks.length);
  return {
    /** Takes each rank's copy of one bucket, once the work that fills it is queued. */
    begin(buckets: DeviceBuffer[]): Promise<void> {
      sideline.fork();
      return allReduce(buckets, 0, buckets[0]?.bytes ?? 0);
    },
    /** What the ranks queue next finds every bucket averaged. */
    finish: sideline.join,
  };
}
