import { floatBits } from "@burnwatch/kernels/device/kernel.ts";
import { mixWgsl, randomWord } from "@burnwatch/kernels/device/mix.ts";
import type { Fill } from "../graph/operations.ts";
import type { Bindings } from "../tasks.ts";
import { blocksOver, eachQuad, forEachType, quadsOf } from "./define.ts";

/** From -1 to 1, and exact in FP32. */
const noise = (seed: number, element: number) => (randomWord(seed, element) >>> 8) * 2 ** -23 - 1;

/** Each element that a fill makes from a seed, before it is rounded for storing. */
export function filledValues({ tensor, stream, spread, level, levelRows = 1, padded }: Fill, seed: number) {
  const own = randomWord(seed, stream);
  return (element: number) =>
    (padded && element % 4 === 3 ? 0 : noise(own, element) * spread) +
    (element < levelRows * tensor.columns ? level : 0);
}

const fillTensor = forEachType("fill_tensor", {
  reads: {},
  writes: { y: "Quad" },
  params: ["count", "quads", "seed", "padded", "spread", "level"],
  declarations: /* wgsl */ `${mixWgsl}
fn noise(element: u32) -> f32 { return f32(random_word(p.seed, element) >> 8) * 0x1p-23 - 1; }`,
  main: eachQuad(/* wgsl */ `let last = select(noise(4 * index + 3), 0, p.padded != 0);
      let value = vec4(noise(4 * index), noise(4 * index + 1), noise(4 * index + 2), last) * bitcast<f32>(p.spread);
      y[index] = Quad(value + select(0, bitcast<f32>(p.level), index < p.quads));`),
});

/** Gives what queues these fills from a seed. */
export async function prepareFills(fills: Fill[], { compile, bufferOf }: Bindings): Promise<(seed: number) => void> {
  const launches: ((seed: number) => void)[] = [];
  for (const { tensor, stream, spread, level, levelRows = 1, padded } of fills) {
    const launch = await compile(fillTensor(tensor));
    const sizes = { count: quadsOf(tensor), quads: (levelRows * tensor.columns) / 4 };
    const args = {
      y: bufferOf(tensor),
      ...sizes,
      padded: Number(padded),
      spread: floatBits(spread),
      level: floatBits(level),
    };
    launches.push((seed) => launch(blocksOver(sizes.count), { ...args, seed: randomWord(seed, stream) }));
  }
  return (seed) => {
    for (const launch of launches) launch(seed);
  };
}
