import { type CardIdentity, workName } from "@burnwatch/contract";

/** How a model takes one workload. */
export interface WorkloadProfile {
  problem: string;
  amountPerRepeat: number;
  /** The clock at which a typical chip draws its default power limit. Above the highest clock, it never does. */
  fullPowerHertz: number;
  /** Operations for each SM and clock. Memory work has none, and goes by the bandwidth. */
  peakPerSmCycle?: number;
  /** Training has no peak, and goes by its rate at the highest clock. */
  imagesPerSecond?: number;
  /** A transformer has both. */
  tokens?: { perSecond: number; flopsEach: number };
  /** `silicon` goes by its rate too. */
  operationsPerSecond?: number;
  /** A transfer goes by its link. */
  linkBytesPerSecond?: number;
  shareOfPeak: number;
  /** The share of a sample's time that the card's own counters span, where it is not all. */
  countedShare?: number;
  /** Only its fastest launch is counted, so the counters miss whatever interrupts it. */
  countsFastest?: boolean;
  /** Where it is not the usual share of the card's. */
  memoryBytes?: number;
  /** The deviation between samples. In arithmetic it is the clock's, and only at the power cap. */
  noise: number;
}

export interface Model {
  name: string;
  /** What the real card says of itself, by which the catalogue finds it. */
  real: Required<Pick<CardIdentity, "model" | "pciId" | "architecture" | "memoryBusBits">>;
  sms: number;
  memoryBytes: number;
  bytesPerSecond: number;
  maxClockHertz: number;
  memoryClockHertz: number;
  idleWatts: number;
  limitWatts: number;
  /** How far above the air each watt heats the chip, given time. */
  celsiusPerWatt: number;
  /** Where heat begins to lower the clock. */
  throttleCelsius: number;
  shutdownCelsius: number;
  pcieGeneration: number;
  nvlinks: number;
  /** By workload or, where its variants differ, by `workload:variant`. */
  work: Record<string, WorkloadProfile>;
}

const gibibyte = 2 ** 30;

const gemm = (m: number, k: number, n: number) => ({ problem: `${m}x${k}x${n}`, amountPerRepeat: 2 * m * k * n });

const tensorGemm = (peakPerSmCycle: number, shareOfPeak: number, fullPowerHertz: number): WorkloadProfile => ({
  ...gemm(2816, 65536, 3072),
  ...{ peakPerSmCycle, shareOfPeak, fullPowerHertz },
  countedShare: 0.993,
  noise: 0.008,
});

/** The shares are a real H100's. */
const calibration = (sms: number, peakPerSmCycle: number, fullPowerHertz: number): WorkloadProfile => ({
  problem: "32x1280",
  amountPerRepeat: 12 * sms * 256 * 2 * 32 * 1280,
  ...{ peakPerSmCycle, fullPowerHertz },
  shareOfPeak: 0.9837,
  countedShare: 0.963,
  countsFastest: true,
  memoryBytes: 2 ** 20,
  noise: 0.004,
});

/** The rate and the power are made up. */
const silicon = (sms: number, fullPowerHertz: number): WorkloadProfile => ({
  problem: "all",
  amountPerRepeat: sms * 1024 * 400,
  operationsPerSecond: sms * 2e10,
  fullPowerHertz,
  shareOfPeak: 1,
  memoryBytes: 2 ** 26,
  noise: 0.004,
});

function memoryWork(
  fullPowerHertz: number,
  shareOfPeak: number,
  linkBytesPerSecond: number,
): Record<string, WorkloadProfile> {
  const stream = { problem: "1GiB", amountPerRepeat: 2 * gibibyte, fullPowerHertz, shareOfPeak, noise: 0.002 };
  const transfer = { problem: "256MiB", amountPerRepeat: gibibyte / 4, shareOfPeak: 1, noise: 0.004 };
  return {
    "memory-global": stream,
    "memory-global:read": { ...stream, shareOfPeak: shareOfPeak + 0.05 },
    "memory-global:write": { ...stream, shareOfPeak: shareOfPeak + 0.076 },
    memtest: stream,
    pcie: { ...transfer, linkBytesPerSecond, fullPowerHertz: 2 * fullPowerHertz },
  };
}

type Network = { workload: string; gibibytes: number; rates: Record<"fp32" | "tf32" | "fp16", number> };

/** The rates are PyTorch's on a real H100, at a batch of 32 in a CUDA graph. Memory and power are made up. */
export const networks: Network[] = [
  { workload: "train-resnet50", gibibytes: 3, rates: { fp32: 843, tf32: 2130, fp16: 3725 } },
  { workload: "train-vgg16", gibibytes: 4.5, rates: { fp32: 559, tf32: 1441, fp16: 2412 } },
  { workload: "train-inception3", gibibytes: 3.5, rates: { fp32: 557, tf32: 1303, fp16: 1935 } },
];

function trainingWork({ workload, gibibytes, rates }: Network): [string, WorkloadProfile][] {
  const batch = { problem: "32", amountPerRepeat: 32, fullPowerHertz: 2200e6, shareOfPeak: 1, noise: 0.004 };
  return Object.entries(rates).map(([variant, imagesPerSecond]) => {
    const memoryBytes = gibibytes * gibibyte * (variant === "fp16" ? 0.6 : 1);
    return [workName({ workload, variant }), { ...batch, imagesPerSecond, memoryBytes }];
  });
}

/** Rates, heat and noise follow runs of a real one. So do the clocks of FP32, BF16 and FP8; the others' are made up. */
export const h100: Model = {
  name: "H100 80GB HBM3",
  real: { model: "NVIDIA H100 80GB HBM3", pciId: "10de:2330", architecture: 90, memoryBusBits: 5120 },
  sms: 132,
  memoryBytes: 79.6 * gibibyte,
  bytesPerSecond: 3352e9,
  maxClockHertz: 1980e6,
  memoryClockHertz: 2619e6,
  idleWatts: 120,
  limitWatts: 700,
  celsiusPerWatt: 0.045,
  throttleCelsius: 87,
  shutdownCelsius: 95,
  pcieGeneration: 5,
  nvlinks: 18,
  work: {
    "gemm-fp32": {
      ...gemm(2816, 32768, 3072),
      fullPowerHertz: 1990e6,
      peakPerSmCycle: 256,
      shareOfPeak: 0.8375,
      noise: 0.004,
    },
    "gemm-fp64": {
      ...gemm(2816, 16384, 3072),
      fullPowerHertz: 2100e6,
      peakPerSmCycle: 256,
      shareOfPeak: 0.972,
      noise: 0.004,
    },
    "gemm-tf32": tensorGemm(2048, 0.977, 1400e6),
    "gemm-fp16": tensorGemm(4096, 0.985, 1310e6),
    "gemm-bf16": tensorGemm(4096, 0.985, 1369e6),
    "gemm-fp8": tensorGemm(8192, 0.95, 1225e6),
    calibration: calibration(132, 256, 2400e6),
    silicon: silicon(132, 2400e6),
    ...memoryWork(2600e6, 0.902, 51.8e9),
    ...Object.fromEntries(networks.flatMap(trainingWork)),
    // As on a real H200, which its power limit holds to about 1,500 MHz.
    "train-gpt2:bf16": {
      ...{ problem: "32", amountPerRepeat: 32 * 1024, memoryBytes: 18.1 * gibibyte },
      ...{ tokens: { perSecond: 765_000, flopsEach: 798e6 }, fullPowerHertz: 1515e6, shareOfPeak: 1, noise: 0.004 },
    },
  },
};

/** Gives 9.15 TFLOP/s in FP32. */
export const p100: Model = {
  name: "Tesla P100",
  real: { model: "Tesla P100-PCIE-16GB", pciId: "10de:15f8", architecture: 60, memoryBusBits: 4096 },
  sms: 56,
  memoryBytes: 16 * gibibyte,
  bytesPerSecond: 732e9,
  maxClockHertz: 1328e6,
  memoryClockHertz: 715e6,
  idleWatts: 30,
  limitWatts: 250,
  celsiusPerWatt: 0.16,
  throttleCelsius: 82,
  shutdownCelsius: 85,
  pcieGeneration: 3,
  nvlinks: 0,
  work: {
    "gemm-fp32": {
      ...gemm(1792, 32768, 2048),
      fullPowerHertz: 1430e6,
      peakPerSmCycle: 128,
      shareOfPeak: 0.9612,
      noise: 0.004,
    },
    "gemm-fp16": {
      ...gemm(1792, 65536, 2048),
      fullPowerHertz: 1480e6,
      peakPerSmCycle: 256,
      shareOfPeak: 0.47,
      noise: 0.004,
    },
    calibration: calibration(56, 128, 1600e6),
    silicon: silicon(56, 1600e6),
    ...memoryWork(1800e6, 0.75, 13e9),
  },
};

/** Gives the published long rates: 23 TFLOP/s in FP16, and 233 GB/s. */
export const t4: Model = {
  name: "Tesla T4",
  real: { model: "Tesla T4", pciId: "10de:1eb8", architecture: 75, memoryBusBits: 256 },
  sms: 40,
  memoryBytes: 15 * gibibyte,
  bytesPerSecond: 320e9,
  maxClockHertz: 1590e6,
  memoryClockHertz: 5001e6,
  idleWatts: 16,
  limitWatts: 70,
  celsiusPerWatt: 0.55,
  throttleCelsius: 85,
  shutdownCelsius: 96,
  pcieGeneration: 3,
  nvlinks: 0,
  work: {
    "gemm-fp32": {
      ...gemm(1280, 32768, 2048),
      fullPowerHertz: 1050e6,
      peakPerSmCycle: 128,
      shareOfPeak: 0.85,
      noise: 0.008,
    },
    "gemm-fp16": {
      ...gemm(1280, 65536, 2048),
      fullPowerHertz: 900e6,
      peakPerSmCycle: 1024,
      shareOfPeak: 0.63,
      noise: 0.008,
    },
    calibration: calibration(40, 128, 1400e6),
    silicon: silicon(40, 1400e6),
    ...memoryWork(1900e6, 0.73, 13e9),
  },
};
