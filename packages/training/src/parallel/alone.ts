import { Arena } from "@burnwatch/kernels/device/arena.ts";
import { floatBits } from "@burnwatch/kernels/device/kernel.ts";
import { sumRanks } from "@burnwatch/kernels/ranks/collective.ts";
import { eachInTurn } from "@burnwatch/kernels/ranks/communicator.ts";
import { blocksOver } from "../kernels/define.ts";
import type { Replica } from "./replica.ts";

/** One card takes each step on every rank's batch in turn, and applies the mean of their gradients. Nothing is exchanged. */
export async function trainAlone(replica: Replica, seedsByStep: number[][]): Promise<void> {
  const { setting, trainer, closing } = replica;
  const launch = await setting.device.compile(sumRanks);
  const arena = new Arena(setting.device);

  async function runParts(parts: (() => void)[]): Promise<void> {
    for (const part of parts) {
      part();
      await setting.submit();
    }
  }

  try {
    const stages = await eachInTurn(replica.stages, async (stage) => ({
      ...stage,
      total: await arena.allocate(stage.bucket.bytes),
    }));
    replica.reset();
    for (const seeds of seedsByStep) {
      for (const { total } of stages) setting.device.clear(total);
      for (const [rank, seed] of seeds.entries()) {
        trainer.draw(seed);
        for (const { parts, bucket, total } of stages) {
          await runParts(parts);
          const pair = { count: bucket.bytes / 16, first: 0, ranks: 2, own: 1 };
          const intoTotal = { others: bucket, bucket: total, scale: floatBits(1) };
          const meanIntoBucket = { others: total, bucket, scale: floatBits(1 / seeds.length) };
          launch(blocksOver(pair.count), { ...pair, ...(rank < seeds.length - 1 ? intoTotal : meanIntoBucket) });
        }
      }
      await runParts(closing);
    }
  } finally {
    arena.free();
  }
}
