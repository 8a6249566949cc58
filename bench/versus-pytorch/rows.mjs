// What is measured, and the ratios that are judged by a floor and pushed toward a goal on an H100.

const cublasPrecisions = ["fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"];
const ownPrecisions = ["fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8"];
const wgslPrecisions = ["fp32", "fp16", "int8"];
/** These run long enough to meet a change of inputs with its exact rounds, and also run unchecked. `same` is PyTorch on our problem. */
const headlinePrecisions = ["fp32", "bf16"];

const attentions = ["attention:full", "attention:causal"];
const copy = "memory-global:copy";
const links = ["pcie:to-card", "pcie:to-host"];
const levels = ["memory-l1", "memory-shared", "memory-l2", "memory-global:read", "memory-global:write"];
const models = ["train-resnet50", "train-vgg16", "train-inception3"];
const trainedIn = (...precisions) => models.flatMap((model) => precisions.map((precision) => `${model}:${precision}`));
const trainings = trainedIn("fp32", "tf32", "fp16", "bf16");
const gpt2 = "train-gpt2:bf16";

/** In the order of one round, where each of ours follows its peer. `length` is a multiple of --seconds. */
export const measurements = [
  ...cublasPrecisions.flatMap((precision) => {
    const work = [`gemm-${precision}`];
    const headline = headlinePrecisions.includes(precision);
    return [
      ...["pytorch", "cublas", ...(headline ? ["same", "unchecked"] : [])].map((by) => ({
        by,
        work,
        length: headline ? 2.5 : 1,
      })),
      ...(ownPrecisions.includes(precision) ? [{ by: "ptx", work, length: 1 }] : []),
      ...(wgslPrecisions.includes(precision) ? [{ by: "wgsl", work, length: 1 }] : []),
    ];
  }),
  ...attentions.flatMap((name) => ["pytorch", "ptx"].map((by) => ({ by, work: [name], length: 1 }))),
  ...[copy, ...links].map((name) => ({ by: "pytorch", work: [name], length: 0.3 })),
  { by: "ptx", work: [copy, ...links, "memtest", ...levels, "nbody", "gemm-int4", "gemm-int1"], length: 0.3 },
  { by: "wgsl", work: [copy, "memtest", "memory-l1", "memory-shared", "nbody"], length: 0.3 },
  ...trainings.map((name) => ({ by: "pytorch", work: [name], length: 0.5 })),
  { by: "cudnn", work: trainings, length: 1 },
  { by: "wgsl", work: trainedIn("fp32", "fp16"), length: 1 },
  { by: "pytorch", work: [gpt2], length: 1.5 },
  ...["cublas", "ptx"].map((by) => ({ by, work: [gpt2], length: 2 })),
];

const row = (title, floor, goal, value) => ({ title, floor, goal, value });
const ratio = (work, ours, peer, field) => (get) => get(ours, work, field) / get(peer, work, field);
const peerFloors = { bf16: [1, 1.05], fp32: [0.99, 1.03] };

/** `value` is given `get(by, work, field)`. Where the goal is under the floor, less is better. */
export const rows = [
  ...cublasPrecisions.map((name) =>
    row(
      `gemm-${name} by cuBLAS / PyTorch`,
      ...(peerFloors[name] ?? [0.99, 1.05]),
      ratio(`gemm-${name}`, "cublas", "pytorch"),
    ),
  ),
  ...headlinePrecisions.flatMap((name) =>
    ["cublas", "ptx"].map((by) =>
      row(`gemm-${name} by ${by} / PyTorch, same problem`, 0.95, 1.02, ratio(`gemm-${name}`, by, "same")),
    ),
  ),
  row("gemm-fp32 by PTX / cuBLAS", 0.9, 1.02, ratio("gemm-fp32", "ptx", "cublas")),
  row("gemm-fp16 by PTX / cuBLAS", 0.65, 1, ratio("gemm-fp16", "ptx", "cublas")),
  row("gemm-bf16 by PTX / cuBLAS", 0.65, 1, ratio("gemm-bf16", "ptx", "cublas")),
  row("gemm-fp8 by PTX / cuBLAS", 0.95, 1.05, ratio("gemm-fp8", "ptx", "cublas")),
  ...attentions.map((name) => row(`${name} / cuDNN`, 0.85, 1.05, ratio(name, "ptx", "pytorch"))),
  row("gemm-fp32 by WGSL / cuBLAS", 0.89, 1, ratio("gemm-fp32", "wgsl", "cublas")),
  row("gemm-fp16 by WGSL / cuBLAS", 0.42, 0.6, ratio("gemm-fp16", "wgsl", "cublas")),
  ...["ptx", "wgsl"].flatMap((by) => [
    row(`copy by ${by} / PyTorch`, 0.96, 1.02, ratio(copy, by, "pytorch")),
    row(`memtest / copy, by ${by}`, 0.8, 0.95, (get) => get(by, "memtest") / get(by, copy)),
    row(`nbody by ${by}, TFLOP/s`, 41, 48, (get) => get(by, "nbody") / 1e12),
    ...["memory-l1", "memory-shared"].map((work) =>
      row(`${work} by ${by} / 128 B a cycle`, 0.85, 0.97, (get) => get(by, work, "amountPerUnitCycle") / 128),
    ),
  ]),
  // Half of this workload's time goes to the way back, which is not counted.
  ...links.map((work) =>
    row(`${work} / PyTorch`, 0.97, 1, (get) => get("ptx", work, "sustained") / get("pytorch", work)),
  ),
  ...["cublas", "ptx", "wgsl"].flatMap((by) =>
    ["gemm-fp32", by === "wgsl" ? "gemm-fp16" : "gemm-bf16"].map((work) =>
      row(`power / limit, ${work} by ${by}`, 0.95, 0.99, (get) => get(by, work, "shareOfPowerLimit")),
    ),
  ),
  ...headlinePrecisions.map((name) =>
    row(
      `cost of checking gemm-${name}, %`,
      2,
      0.5,
      (get) => 100 * (1 - ratio(`gemm-${name}`, "cublas", "unchecked")(get)),
    ),
  ),
  ...["cublas", "wgsl"].map((by) =>
    row(`start to load by ${by}, s`, 5, 2, (get) => get(by, "gemm-fp32", "startupSeconds")),
  ),
  ...trainings.flatMap((name) => [
    row(`${name} / PyTorch eager`, 1, undefined, ratio(name, "cudnn", "pytorch")),
    row(`${name} / PyTorch's graph`, 0.9, 1.2, (get) => get("cudnn", name) / get("pytorch", name, "graphRate")),
    row(`${name} memory / PyTorch's`, 1.25, 0.8, ratio(name, "cudnn", "pytorch", "memoryBytes")),
  ]),
  row("train-gpt2 / torch.compile", 0.95, 1.2, (get) => get("cublas", gpt2) / get("pytorch", gpt2, "compiledRate")),
  row("train-gpt2 by PTX / PyTorch eager", 1, 1.4, ratio(gpt2, "ptx", "pytorch")),
  ...trainedIn("fp32").flatMap((name) => [
    row(`${name} by WGSL / PyTorch eager`, 0.4, 0.8, ratio(name, "wgsl", "pytorch")),
    row(`${name} by WGSL, memory / PyTorch's`, 1.25, 0.8, ratio(name, "wgsl", "pytorch", "memoryBytes")),
  ]),
];
