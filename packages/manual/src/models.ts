import {
  type Arithmetic,
  designOf,
  designs,
  type Model,
  measuredOn,
  measuredWith,
  models,
  otherVendors,
  type Product,
  type SourceName,
  sources,
  usualSources,
} from "@burnwatch/hardware";
import { type Cell, table } from "./markdown.ts";

const arithmetics: Arithmetic[] = ["fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8", "int4", "int1"];
const forms = { sxm: "SXM module", pcie: "PCIe card", laptop: "laptop", superchip: "superchip" };

const mark = (source: SourceName) => `[${Object.keys(sources).indexOf(source) + 1}]`;
const capability = (architecture: number) => (architecture / 10).toFixed(1);

/** A column whose head names its usual source, and whose cells name any other. */
function column(head: string, figure: keyof Product["sources"], of: (product: Product) => Cell) {
  const cell = (product: Product) => {
    const [value, source] = [of(product), product.sources[figure]];
    return value === undefined || source === usualSources[figure] ? value : `${value} ${mark(source)}`;
  };
  return { head: `${head} ${mark(usualSources[figure])}`, cell };
}

const columns = [
  { head: "Model", cell: ({ title, names }: Product) => [title, ...names.slice(1)].join(", ") },
  column("PCI ids", "ids", ({ pciIds }) => pciIds.map((id) => id.slice(5)).join(" ")),
  { head: "Design", cell: ({ architecture }: Product) => architecture && capability(architecture) },
  { head: "Form", cell: ({ form }: Product) => forms[form] },
  column("SMs", "sms", ({ sms }) => sms),
  column("GB", "memory", ({ gigabytes }) => gigabytes),
  column("Bus bits", "bus", ({ memoryBusBits }) => memoryBusBits),
  column("GB/s", "bus", ({ memoryBytesPerSecond }) => memoryBytesPerSecond && memoryBytesPerSecond / 1e9),
  column("PCIe", "pcie", ({ pcie }) => pcie && `${pcie.generation} x${pcie.lanes}`),
  column("NVLinks", "nvlinks", ({ nvlinks }) => nvlinks),
  column("Watts", "watts", ({ watts }) => watts),
];

function productTable(products: readonly Product[]): string {
  const filled = columns.filter(({ cell }) => products.some((product) => cell(product) !== undefined));
  return table(
    filled.map(({ head }) => head),
    products.map((product) => filled.map(({ cell }) => cell(product))),
  );
}

/** The models whose peaks are not their design's, with those that have the same ones on one row. */
function ownPeaks(): Cell[][] {
  const peaksOf = ({ perSmCycle }: Pick<Model, "perSmCycle">) => arithmetics.map((name) => perSmCycle[name]);
  const groups = new Map<string, { names: Set<string>; cells: Cell[] }>();
  for (const model of models) {
    if (String(peaksOf(model)) === String(peaksOf(designOf(model.architecture) ?? model))) continue;
    const cells = [capability(model.architecture), ...peaksOf(model), mark(model.sources.peaks)];
    const names = groups.get(String(cells))?.names ?? new Set();
    groups.set(String(cells), { names: names.add(String(model.names[0]).replace("GeForce ", "")), cells });
  }
  return [...groups.values()].map(({ names, cells }) => [[...names].join(", "), ...cells]);
}

function longRuns({ title, longRun = {} }: Model): Cell[][] {
  return Object.entries(longRun).map(([workload, { least, most }]) => {
    const [scale, unit] = workload.startsWith("gemm") ? [1e12, "TFLOP/s"] : [1e9, "GB/s"];
    return [title, `\`${workload}\``, `${[...new Set([least / scale, most / scale])].join(" to ")} ${unit}`];
  });
}

const measuredRows = (model: Model): Cell[][] =>
  (measuredOn(model) ?? []).map(({ workload, implementation, perSmCycle, bytesPerSecond }) => [
    model.title,
    `\`${workload}\``,
    implementation,
    perSmCycle,
    bytesPerSecond && bytesPerSecond / 1e9,
  ]);

const kinds = { measured: "Measured by burnwatch", reported: "Reported by a real card", published: "Published" };
const peakHeads = arithmetics.map((name) => name.toUpperCase());
const tested = models.filter((model) => measuredOn(model)).map(({ title }) => title);

const designRows = designs.map(({ architecture, name, perSmCycle, sources }) => [
  capability(architecture),
  name,
  ...arithmetics.map((each) => perSmCycle[each]),
  sources.map(mark).join(" "),
]);
const sourceRows = Object.entries(sources).map(([name, { kind, citation }]) => [
  mark(name as SourceName),
  kinds[kind],
  citation,
]);

export const modelSections = {
  "tested-models": `burnwatch has run on these models only: ${tested.join(", ")}. Every other figure comes from other people.`,
  "data-centre-models": productTable(models.filter(({ isDataCentre }) => isDataCentre)),
  "other-models": productTable(models.filter(({ isDataCentre }) => !isDataCentre)),
  "other-vendors": productTable(otherVendors),
  "design-peaks": table(["Design", "Name", ...peakHeads, "Source"], designRows),
  "model-peaks": table(["Models", "Design", ...peakHeads, "Source"], ownPeaks()),
  "measured-rates": [
    `burnwatch's own workloads reached these on sound cards, with driver ${measuredWith.driver} and cuBLAS ${measuredWith.cublas}.`,
    table(["Model", "Workload", "By", "Operations for each SM and cycle", "GB/s"], models.flatMap(measuredRows)),
  ].join("\n\n"),
  "long-runs": [
    `Healthy cards sustained these rates under other programs ${mark("longRuns")}. Most are from one card.`,
    table(["Model", "Nearest workload", "Rate"], models.flatMap(longRuns)),
  ].join("\n\n"),
  sources: table(["", "Kind", "Source"], sourceRows),
};
