// Gradients are gathered, never scattered, so that sums have a fixed order.
import type { Kernel } from "@burnwatch/kernels/device/kernel.ts";
import type { Tensor, Window } from "../graph/operations.ts";
import { blocksOver, eachQuad, forEachType, type Lowerings, launching, quadsOf } from "./define.ts";

const params = ["count", "quads", "height", "width", "outHeight", "outWidth", "side", "stride", "padding"] as const;

/** Runs `body` for each `input` quad under the window of the output quad at `index`. The padding wraps round. */
const eachInput = (body: string) => /* wgsl */ `
      let pixel = index / p.quads;
      let image_row = pixel / p.outWidth;
      for (var down = 0u; down < p.side; down++) {
        for (var along = 0u; along < p.side; along++) {
          let row = image_row % p.outHeight * p.stride + down - p.padding;
          let column = pixel % p.outWidth * p.stride + along - p.padding;
          if (row >= p.height || column >= p.width) { continue; }
          let input = ((image_row / p.outHeight * p.height + row) * p.width + column) * p.quads + index % p.quads;
          let tap = down * p.side + along;
          ${body}
        }
      }`;

/** Runs `body` for each `output` quad whose window covers the input quad at `index`. */
const eachOutput = (body: string) => /* wgsl */ `
      let pixel = index / p.quads;
      let image_row = pixel / p.width;
      let at = vec2(pixel % p.width, image_row % p.height) + p.padding;
      let last = min(at / p.stride, vec2(p.outWidth, p.outHeight) - 1);
      for (var row = last.y; row < p.outHeight && at.y - row * p.stride < p.side; row--) {
        for (var column = last.x; column < p.outWidth && at.x - column * p.stride < p.side; column--) {
          let output = ((image_row / p.height * p.outHeight + row) * p.outWidth + column) * p.quads + index % p.quads;
          let tap = (at.y - row * p.stride) * p.side + at.x - column * p.stride;
          ${body}
        }
      }`;

const maxPool = forEachType("max_pool", {
  reads: { x: "Quad" },
  writes: { y: "Quad", winners: "u32" },
  params,
  main: eachQuad(/* wgsl */ `var best = vec4f(-3e38);
      var taps = vec4u();
      ${eachInput(`let value = vec4f(x[input]);
          taps = select(vec4(tap), taps, value <= best);
          best = select(value, best, value <= best);`)}
      y[index] = Quad(best);
      winners[index] = pack4xU8(taps);`),
});

const maxPoolBack = forEachType("max_pool_back", {
  reads: { dy: "Quad", winners: "u32" },
  writes: { dx: "Quad" },
  params,
  main: eachQuad(/* wgsl */ `var sum = vec4f();
      ${eachOutput("sum += select(vec4f(), vec4f(dy[output]), unpack4xU8(winners[output]) == vec4(tap));")}
      dx[index] = Quad(sum);`),
});

const averagePool = forEachType("average_pool", {
  reads: { x: "Quad" },
  writes: { y: "Quad" },
  params,
  main: eachQuad(/* wgsl */ `var sum = vec4f();
      ${eachInput("sum += vec4f(x[input]);")}
      y[index] = Quad(sum / f32(p.side * p.side));`),
});

const averagePoolBack = forEachType("average_pool_back", {
  reads: { dy: "Quad" },
  writes: { dx: "Quad" },
  params,
  main: eachQuad(/* wgsl */ `var sum = vec4f();
      ${eachOutput("sum += vec4f(dy[output]);")}
      dx[index] = Quad(sum / f32(p.side * p.side));`),
});

/** The task that has a thread for each quad of `result`. */
function sliding<Reads extends string, Writes extends string>(
  kernelFor: (tensor: Tensor) => Kernel<Reads, Writes, (typeof params)[number]>,
  result: Tensor,
  { reads, writes, window }: NoInfer<{ reads: Record<Reads, Tensor>; writes: Record<Writes, Tensor>; window: Window }>,
) {
  const { input, output, kernel, stride, padding } = window;
  const count = quadsOf(result);
  const sizes = { height: input.height, width: input.width, outHeight: output.height, outWidth: output.width };
  const values = { count, quads: input.channels / 4, ...sizes, side: kernel[0], stride, padding: padding[0] };
  return [launching(kernelFor(result), blocksOver(count), { ...reads, ...writes }, values)];
}

export const pooling: Lowerings<"maxPool" | "maxPoolBack" | "averagePool" | "averagePoolBack"> = {
  maxPool: (operation) => sliding(maxPool, operation.writes.y, operation),
  maxPoolBack: (operation) => sliding(maxPoolBack, operation.writes.dx, operation),
  averagePool: (operation) => sliding(averagePool, operation.writes.y, operation),
  averagePoolBack: (operation) => sliding(averagePoolBack, operation.writes.dx, operation),
};
