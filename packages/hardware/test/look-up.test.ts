import { expect, test } from "vitest";
import { type Arithmetic, modelOf, type Named, peakPerSmCycle, productOf, variantsOf } from "../src/index.ts";

const rtx3080 = "NVIDIA GeForce RTX 3080";
const h100 = { model: "NVIDIA H100 80GB HBM3", pciId: "10de:2330" };

test.each<[string, Named, string[]]>([
  ["an id picks the variant", { model: rtx3080, pciId: "10de:220a" }, ["GeForce RTX 3080 (12 GB)"]],
  [
    "a name alone stands for all of its variants",
    { model: rtx3080 },
    ["GeForce RTX 3080 (10 GB)", "GeForce RTX 3080 (12 GB)"],
  ],
  ["a name picks among models that share an id", { model: "NVIDIA A16", pciId: "10de:25b6" }, ["A16"]],
  ["an old driver leaves out the vendor", { model: "GeForce RTX 3090" }, ["GeForce RTX 3090"]],
  ["an old driver has no name", { model: "Graphics Device", pciId: "10de:2184" }, ["GeForce GTX 1660"]],
  ["only CUDA has a name", { model: "AD102", cudaModel: "NVIDIA GeForce RTX 4090" }, ["GeForce RTX 4090"]],
  ["Max-Q", { model: "NVIDIA GeForce RTX 2070 with Max-Q Design", pciId: "10de:1f14" }, ["GeForce RTX 2070 (laptop)"]],
  ["a Radeon", { model: "AMD Radeon RX 7900 XT", pciId: "1002:744c" }, ["Radeon RX 7900 XT"]],
  ["an Arc", { model: "Intel Arc B580", pciId: "8086:e20b" }, ["Arc B580"]],
  ["an unknown id", { ...h100, pciId: "10de:23ff" }, []],
  ["an unknown edition of a known chip", { ...h100, model: "NVIDIA H100 Lite" }, []],
  ["a MIG slice", { ...h100, board: "GPU-1" }, []],
  ["a virtual GPU under its board's name", { ...h100, virtualization: "vgpu" }, []],
  ["a virtual GPU that only CUDA names", { model: "Tesla T4", cudaModel: "GRID T4-8Q" }, []],
])("%s", (_, card, titles) => {
  expect(variantsOf(card).map(({ title }) => title)).toEqual(titles);
});

test("of several variants, a card is the nearest", () => {
  const titleWith = (gibibytes: number) => modelOf({ model: rtx3080, memoryBytes: gibibytes * 2 ** 30 })?.title;
  expect([titleWith(9.8), titleWith(11.7)]).toEqual(["GeForce RTX 3080 (10 GB)", "GeForce RTX 3080 (12 GB)"]);
});

test("another vendor's card is a product, and no NVIDIA model", () => {
  const card = { model: "AMD Radeon RX 7900 XTX" };
  expect([productOf(card)?.gigabytes, modelOf(card)]).toEqual([24, undefined]);
});

test.each<[string, Arithmetic]>([
  ["GeForce GTX 1660 Ti", "fp16"],
  ["CMP 90HX", "fp32"],
  ["GeForce RTX 5090", "fp8"],
  ["GeForce RTX 3090", "fp8"],
])("the %s is compared with no %s peak", (name, arithmetic) => {
  const model = modelOf({ model: name });
  expect([model?.title, peakPerSmCycle(model, arithmetic)]).toEqual([name, undefined]);
});
