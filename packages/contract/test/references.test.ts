import { expect, test } from "vitest";
import { groupAlike, type Measurement, typicalOf } from "../src/index.ts";

const measured = (differences: Partial<Measurement>): Measurement => ({
  model: "NVIDIA H100 80GB HBM3",
  workload: "gemm-bf16",
  variant: "default",
  problem: "8192",
  implementation: "cublas",
  mode: "burn",
  sustained: 1,
  ...differences,
});

test("like measurements share a group, whether or not others lie between them", () => {
  const implementations = ["cublas", "cublas", "ptx", "cublas", "ptx", "ptx"];
  const groups = groupAlike(
    implementations.map((implementation, index) => measured({ implementation, sustained: index + 1 })),
  );
  expect(groups.map((group) => group.map(({ sustained }) => sustained))).toEqual([
    [1, 2, 4],
    [3, 5, 6],
  ]);
});

test("a typical figure is the median among the measurements that have it, and zero is one", () => {
  const typical = typicalOf([0, undefined, 10, 50].map((temperatureCelsius) => measured({ temperatureCelsius })));
  expect(typical).toMatchObject({ temperatureCelsius: 10, clockHertz: undefined, count: 4 });
});
