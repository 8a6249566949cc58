import type { Device } from "../../../device/device.ts";
import { formats } from "../formats.ts";
import { formatShape, type Shape } from "../problem.ts";
import { type Multiplier, type Offer, padTo, roundedSumError } from "./multiplier.ts";
import { tileCount } from "./tile-order.ts";
import { fmaKernel, type Tiling } from "./wgsl-fma.ts";

/** From large tiles for cards with many registers down to small ones for integrated GPUs and small problems. */
export const tilings: readonly Tiling[] = [
  { tile: { m: 128, n: 128, k: 8 }, rows: 16, columns: 8, lanesAcross: 8 },
  { tile: { m: 128, n: 128, k: 8 }, rows: 8, columns: 16, lanesAcross: 4 },
  { tile: { m: 128, n: 128, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  { tile: { m: 128, n: 64, k: 8 }, rows: 8, columns: 8, lanesAcross: 8 },
  { tile: { m: 64, n: 64, k: 8 }, rows: 8, columns: 4, lanesAcross: 8 },
  { tile: { m: 32, n: 32, k: 8 }, rows: 4, columns: 4, lanesAcross: 8 },
];

export function fmaMultiplier(device: Device, tiling: Tiling, shape: Shape): Multiplier {
  const { tile, rows, columns, lanesAcross } = tiling;
  const padded = padTo(shape, tile);
  return {
    name: `fma ${formatShape(tile)} ${rows}x${columns}/${lanesAcross}`,
    padded,
    kInner: { a: false, b: false },
    output: formats.f32,
    sumError: roundedSumError(shape.k),
    async compile() {
      const launch = await device.compile(fmaKernel(tiling, padded));
      return (operands) => launch(tileCount(padded, tile), { ...operands, steps: padded.k / tile.k });
    },
  };
}

export const offer: Offer = async ({ device }, _precision, shape) => {
  // An emulated adapter compiles large tiles slowly and gains nothing from them.
  const usable = device.adapter.kind === "software" ? tilings.slice(-2) : tilings;
  return { multipliers: usable.map((tiling) => fmaMultiplier(device, tiling, shape)) };
};
