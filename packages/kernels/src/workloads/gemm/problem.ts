import { UsageError } from "@burnwatch/contract";
import type { Adapter, Hardware } from "../../api.ts";
import { roundUp } from "../../device/device.ts";
import { operationsPerSmClock } from "../../device/peaks.ts";
import type { Shape } from "../../tiles/shape.ts";
import { accumulatorFormat, type Precision } from "./precisions.ts";

const maxSide = 65536;
/** Kernels index elements with 32 bits, padding included. */
const maxElements = 2 ** 31;

export const operationsOf = ({ m, k, n }: Shape) => 2 * m * k * n;

/** Reads `MxKxN`, or one number for a cube. */
export function parseShape(text: string): Shape {
  const match = /^(\d+)(?:[x×](\d+)[x×](\d+))?$/i.exec(text.trim().replace(/\s*([x×])\s*/gi, "$1"));
  if (!match) throw new UsageError(`a GEMM size is MxKxN, such as 4096x2048x1024, not "${text}"`);
  const m = Number(match[1]);
  const k = Number(match[2] ?? m);
  const n = Number(match[3] ?? m);
  if (Math.min(m, k, n) < 1 || Math.max(m, k, n) > maxSide) {
    throw new UsageError(`each side of a GEMM size is from 1 to ${maxSide}, unlike ${text}`);
  }
  if (Math.max(m * k, k * n, m * n) > maxElements) {
    throw new UsageError(`a matrix holds at most ${maxElements} elements, and ${text} needs more`);
  }
  return { m, k, n };
}

const cube = (side: number): Shape => ({ m: side, k: side, n: side });

/** As many tiles of 256 x 256 as there are SMs, in a near square, which reads the least. Some counts have none. */
function squareOfTiles(sms: number): Omit<Shape, "k"> | undefined {
  for (let down = Math.floor(Math.sqrt(sms)); 4 * down ** 2 >= sms; down--) {
    if (sms % down === 0) return { m: 256 * down, n: (256 * sms) / down };
  }
  return undefined;
}

/**
 * A whole number of tiles for each SM leaves none idle in the last wave. The output is written and digested once however
 * long K is, so the faster the arithmetic, the longer K must be to make both cheap.
 */
function shapeFor({ input }: Precision, sms: number): Shape {
  const square = input.bits >= 16 ? squareOfTiles(sms) : undefined;
  if (square) return { ...square, k: 2 ** 20 / input.bits };
  const large = sms >= 64 && sms % 2 === 0;
  const strip = { m: sms * (large ? 64 : 128), n: large ? 8192 : 4096 };
  return input.bits >= 32 ? { ...strip, k: 8192 } : { ...strip, n: strip.n / 2, k: input.bits === 16 ? 32768 : 65536 };
}

/** Only data-centre chips have more than this, and most of those have FP64 at its full rate. */
const hbmBytesPerSecond = 2e12;

/** Whether the card has so few cores for this precision that the full problem would take seconds. */
function hasTokenRate({ name }: Precision, hardware: Hardware): boolean {
  const perClock = operationsPerSmClock(hardware, name);
  return perClock ? perClock < 64 : name === "fp64" && hardware.memoryBytesPerSecond < hbmBytesPerSecond;
}

/** The problem for a card. It follows the model alone, so that cards of one model run the same one. */
export function defaultShape(precision: Precision, adapter: Adapter, hardware: Hardware | undefined): Shape {
  if (adapter.kind !== "gpu") return cube(adapter.kind === "cpu" ? 1024 : 256);
  if (!hardware) return cube(adapter.unifiedMemory && adapter.vendor !== "apple" ? 2048 : 4096);
  const shape = shapeFor(precision, hardware.sms);
  if (hasTokenRate(precision, hardware)) return { m: 128 * hardware.sms, k: 1024, n: 1024 };
  return shrinkToFit(shape, precision, (adapter.memoryBytes ?? Number.POSITIVE_INFINITY) / 4);
}

function shrinkToFit(shape: Shape, precision: Precision, bytes: number): Shape {
  const { m, k, n } = shape;
  const needed = ((2 * m * k + k * n) * precision.input.bits + m * n * accumulatorFormat(precision).bits) / 8;
  if (needed <= bytes || k <= 128) return shape;
  return shrinkToFit(k > n || n < 512 ? { m, k: k / 2, n } : { m, k, n: roundUp(n / 2, 256) }, precision, bytes);
}
