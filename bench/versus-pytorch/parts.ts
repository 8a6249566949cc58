// What each part measures, and the figures that it holds to a floor and pushes toward a goal on an H100.
import type { Figures, Ours } from "./measure.ts";

/** `same` is PyTorch on burnwatch's problem. */
export type By = Ours | "pytorch" | "same";
export type Figure = [by: By, work: string, field?: keyof Figures];

export interface Row {
  title: string;
  ours: Figure;
  /** A number is a limit of the hardware, or another fixed amount. */
  peer: Figure | number;
  /** Both are shown in multiples of this. */
  unit: number;
  /** Of `ours` over `peer`. Where the goal is under the floor, less is better. */
  targets: [floor?: number, goal?: number];
}

export interface Part {
  /** In the order of one round, where each of ours follows its peer. `length` is a multiple of --seconds. */
  measurements: { by: By; work: string[]; length: number }[];
  rows: Row[];
}

const [tera, giga] = [1e12, 1e9];
const each = (bys: By[], work: string, length = 1) => bys.map((by) => ({ by, work: [work], length }));
const row = (title: string, ours: Figure, peer: Row["peer"], unit: number, ...targets: Row["targets"]): Row => ({
  title,
  ours,
  peer,
  unit,
  targets,
});

const names: Record<By, string> = {
  cublas: "cuBLAS",
  unchecked: "cuBLAS with no checks",
  cudnn: "cuDNN",
  ptx: "our PTX",
  wgsl: "WGSL",
  pytorch: "PyTorch",
  same: "PyTorch",
};
const beside = (work: string, ours: By, peer: By, unit: number, ...targets: Row["targets"]) =>
  row(`\`${work}\` by ${names[ours]}, beside ${names[peer]}`, [ours, work], [peer, work], unit, ...targets);

type TargetsByWork = Record<string, Row["targets"]>;
const cublasTargets: TargetsByWork = { "gemm-bf16": [1, 1.05], "gemm-fp32": [0.99, 1.03] };
const ptxTargets: TargetsByWork = { "gemm-fp32": [0.9, 1.02], "gemm-fp16": [0.65, 1], "gemm-bf16": [0.65, 1] };
const wgslTargets: TargetsByWork = { "gemm-fp32": [0.89, 1], "gemm-fp16": [0.42, 0.6], "gemm-int8": [] };
const gemms = ["fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"].map((precision) => `gemm-${precision}`);
/** These run long enough to meet a change of inputs, with its exact products. */
const headlines = ["gemm-fp32", "gemm-bf16"];

const gemm: Part = {
  measurements: gemms.flatMap((work) => [
    ...(headlines.includes(work)
      ? each(["pytorch", "cublas", "unchecked"], work, 2.5)
      : each(["pytorch", "cublas"], work)),
    ...each(work in wgslTargets ? ["ptx", "wgsl"] : ["ptx"], work),
  ]),
  rows: [
    ...gemms.map((work) => beside(work, "cublas", "pytorch", tera, ...(cublasTargets[work] ?? [0.99, 1.05]))),
    ...gemms.map((work) => beside(work, "ptx", "cublas", tera, ...(ptxTargets[work] ?? []))),
    ...Object.entries(wgslTargets).map(([work, targets]) => beside(work, "wgsl", "cublas", tera, ...targets)),
    ...headlines.map((work) => beside(work, "cublas", "unchecked", tera, 0.98, 0.995)),
    ...(["cublas", "ptx", "wgsl"] as const).flatMap((by) =>
      ["gemm-fp32", by === "wgsl" ? "gemm-fp16" : "gemm-bf16"].map((work) => {
        const title = `Watts on \`${work}\` by ${names[by]}, beside the limit`;
        return row(title, [by, work, "powerWatts"], [by, work, "powerLimitWatts"], 1, 0.95, 0.99);
      }),
    ),
    ...(["cublas", "wgsl"] as const).map((by) =>
      row(`Seconds from start to load by ${names[by]}, beside 5`, [by, "gemm-fp32", "startupSeconds"], 5, 1, 1, 0.4),
    ),
  ],
};

const sameProblem: Part = {
  measurements: headlines.flatMap((work) => each(["same", "cublas", "ptx"], work, 2.5)),
  rows: headlines.flatMap((work) =>
    (["cublas", "ptx"] as const).map((by) => beside(work, by, "same", tera, 0.95, 1.02)),
  ),
};

const attentions = ["attention:full", "attention:causal"];
const attention: Part = {
  measurements: [
    ...attentions.flatMap((work) => each(["pytorch", "ptx"], work)),
    ...each(["cublas", "ptx"], "gemm-fp8"),
  ],
  rows: [
    ...attentions.map((work) => beside(work, "ptx", "pytorch", tera, 0.85, 1.05)),
    beside("gemm-fp8", "ptx", "cublas", tera, 0.95, 1.05),
  ],
};

const copy = "memory-global:copy";
const links = ["pcie:to-card", "pcie:to-host"];
const withinSm = ["memory-l1", "memory-shared"];
const memory: Part = {
  measurements: [
    ...[copy, ...links].flatMap((work) => each(["pytorch"], work, 0.3)),
    { by: "ptx", work: [copy, ...links, "memtest", ...withinSm, "nbody"], length: 0.3 },
    { by: "wgsl", work: [copy, "memtest", ...withinSm, "nbody"], length: 0.3 },
  ],
  rows: [
    ...(["ptx", "wgsl"] as const).flatMap((by) => [
      beside(copy, by, "pytorch", giga, 0.96, 1.02),
      row(`\`memtest\` by ${names[by]}, beside the copy`, [by, "memtest"], [by, copy], giga, 0.8, 0.95),
      row(`\`nbody\` by ${names[by]}, beside 48 TFLOP/s`, [by, "nbody"], 48 * tera, tera, 0.85, 1),
      ...withinSm.map((work) => {
        const title = `Bytes a cycle for each SM on \`${work}\` by ${names[by]}, beside 128`;
        return row(title, [by, work, "amountPerUnitCycle"], 128, 1, 0.85, 0.97);
      }),
    ]),
    // Half of this workload's time goes to the way back, which is not counted.
    ...links.map((work) =>
      row(`\`${work}\`, beside PyTorch`, ["ptx", work, "sustained"], ["pytorch", work], giga, 0.97, 1),
    ),
  ],
};

const trainedIn = (...precisions: string[]) =>
  ["resnet50", "vgg16", "inception3"].flatMap((model) => precisions.map((precision) => `train-${model}:${precision}`));
const trainings = trainedIn("fp32", "tf32", "fp16", "bf16");
const held = (work: string, by: By) =>
  row(
    `GB of memory for that by ${names[by]}`,
    [by, work, "memoryBytes"],
    ["pytorch", work, "memoryBytes"],
    giga,
    1.25,
    0.8,
  );
const training: Part = {
  measurements: [
    ...trainings.flatMap((work) => each(["pytorch"], work, 0.5)),
    { by: "cudnn", work: trainings, length: 1 },
    { by: "wgsl", work: trainedIn("fp32"), length: 1 },
  ],
  rows: [
    ...trainings.flatMap((work) => [
      beside(work, "cudnn", "pytorch", 1, 1),
      row("The same, beside PyTorch's graph", ["cudnn", work], ["pytorch", work, "graphRate"], 1, 0.9, 1.2),
      held(work, "cudnn"),
    ]),
    ...trainedIn("fp32").flatMap((work) => [beside(work, "wgsl", "pytorch", 1, 0.4, 0.8), held(work, "wgsl")]),
  ],
};

const inBf16 = "train-gpt2:bf16";
const gpt2: Part = {
  measurements: [...each(["pytorch"], inBf16, 1.5), ...each(["cublas", "ptx"], inBf16, 2)],
  rows: [
    row("With cuBLAS, beside `torch.compile`", ["cublas", inBf16], ["pytorch", inBf16, "compiledRate"], 1, 0.95, 1.2),
    row("With only the driver, beside eager PyTorch", ["ptx", inBf16], ["pytorch", inBf16], 1, 1, 1.4),
  ],
};

export const parts: Record<string, Part> = { gemm, "same-problem": sameProblem, attention, memory, training, gpt2 };
