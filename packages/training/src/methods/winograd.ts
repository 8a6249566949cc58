// Winograd's F(4 x 4, 3 x 3): a tile of 16 outputs takes 36 products for each pair of channels, where 144 are usual.
// Both operands are spread into 36 planes, each plane is a 1 x 1 convolution, and the result is gathered from those.
import type { Convolution } from "../engines/card.ts";
import type { Size } from "../graph/layers.ts";
import { operandsOf, type Tensor, type Window } from "../graph/operations.ts";
import { blocksOver, launching } from "../kernels/define.ts";
import type { Task } from "../tasks.ts";
import { gathering, spreading } from "./winograd-kernels.ts";

const points = 36;

/** With fewer channels, moving the planes costs more than the products that they save. */
const fewestChannels = 80;

/** The weight gradient's long sums are cut into pieces, to give a large card about this many 128 x 128 tiles. */
const tilesWanted = 528;

/** Only FP32 has the bits to spare. */
export function suitsWinograd({ window: { kernel, stride, input, output } }: Convolution): boolean {
  const harmonicMean = 2 / (1 / input.channels + 1 / output.channels);
  return kernel.every((side) => side === 3) && stride === 1 && Math.round(harmonicMean) >= fewestChannels;
}

function piecesOf({ input, output }: Window, tiles: number): number {
  let pieces = Math.ceil(tilesWanted / points / Math.ceil(input.channels / 128) / Math.ceil(output.channels / 128));
  while (tiles % pieces > 0) pieces--;
  return pieces;
}

export function winogradTasks(convolution: Convolution, multiply: (product: Convolution) => Task[]): Task[] {
  const { pass, window } = convolution;
  const { batch, input, output, padding } = window;
  const { x, w, y } = operandsOf(convolution);
  const tiled = pass === "x" ? input : output;
  const grid = { tilesDown: Math.ceil(tiled.height / 4), tilesAcross: Math.ceil(tiled.width / 4) };
  const tiles = batch * grid.tilesDown * grid.tilesAcross;
  const pieces = pass === "w" ? piecesOf(window, tiles) : 1;

  const planesOf = (rows: number, columns: number): Tensor => ({ rows: points * rows, columns, type: "f32" });
  const planes = {
    x: planesOf(tiles, input.channels),
    w: planesOf(pieces * output.channels, input.channels),
    y: planesOf(tiles, output.channels),
  };
  const ofImage = (size: Size, padding = 0) => ({
    ...size,
    ...grid,
    count: tiles * size.channels,
    padding,
    flipped: 0,
    pieces: 1,
  });
  // A filter is an image of one tile. The input gradient is the forward pass of dy with each filter turned round.
  const ofFilters = {
    ...{ height: 3, width: 3, channels: input.channels, tilesDown: 1, tilesAcross: 1 },
    ...{ count: output.channels * input.channels, padding: 0, flipped: Number(pass === "x"), pieces },
  };
  const move = (kernel: (typeof spreading)[3], source: Tensor, sink: Tensor, params: typeof ofFilters) =>
    launching(kernel, blocksOver(params.count), { source, sink }, params);

  const pixel = (channels: number) => ({ height: 1, width: 1, channels });
  const product = (a: Tensor, b: Tensor, result: Tensor) =>
    multiply({
      kind: "convolve",
      pass,
      planes: points * pieces,
      window: {
        batch: tiles / pieces,
        input: pixel(input.channels),
        output: pixel(output.channels),
        kernel: [1, 1],
        stride: 1,
        padding: [0, 0],
      },
      reads: { a, b },
      writes: { result },
    });

  const spreadX = move(spreading[6], x, planes.x, ofImage(input, padding[0]));
  const spreadW = move(spreading[3], w, planes.w, ofFilters);
  switch (pass) {
    case "y":
      return [
        spreadW,
        spreadX,
        ...product(planes.x, planes.w, planes.y),
        move(gathering[4], planes.y, y, ofImage(output)),
      ];
    case "x":
      return [
        spreadW,
        move(spreading[6], y, planes.y, ofImage(output, 2 - padding[0])),
        ...product(planes.w, planes.y, planes.x),
        move(gathering[4], planes.x, x, ofImage(input)),
      ];
    case "w":
      return [
        spreadX,
        move(spreading[4], y, planes.y, ofImage(output)),
        ...product(planes.x, planes.y, planes.w),
        move(gathering[3], planes.w, w, ofFilters),
      ];
  }
}
