// Gradients are averaged in buckets, which hold many of them end to end in FP32. Places and counts are in quads.
import { eachQuad, forEachType } from "../kernels/define.ts";

export const pack = forEachType("pack", {
  module: "parallel",
  reads: { gradient: "Quad" },
  writes: { bucket: "vec4f" },
  params: ["count", "first"],
  main: eachQuad("bucket[p.first + index] = vec4f(gradient[index]);"),
});

export const unpack = forEachType("unpack", {
  module: "parallel",
  reads: { bucket: "vec4f" },
  writes: { gradient: "Quad" },
  params: ["count", "first"],
  main: eachQuad("gradient[index] = Quad(bucket[p.first + index]);"),
});
