/** How a model takes one workload. */
export interface Appetite {
  problem: string;
  amountPerRepeat: number;
  /** The clock at which a typical chip draws its default power limit. Above the highest clock, it never does. */
  fullPowerHertz: number;
  /** Operations for each SM and clock. Memory work has none, and goes by the bandwidth. */
  peakPerUnitClock?: number;
  shareOfPeak: number;
  /** The deviation between samples. */
  noise: number;
}

export interface Model {
  name: string;
  units: number;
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
  work: Record<string, Appetite>;
}

const gibibyte = 2 ** 30;

const gemm = (m: number, k: number, n: number) => ({ problem: `${m}x${k}x${n}`, amountPerRepeat: 2 * m * k * n });

function memoryWork(fullPowerHertz: number): Record<string, Appetite> {
  const stream = { problem: "1GiB", amountPerRepeat: 2 * gibibyte, fullPowerHertz, noise: 0.002 };
  return { "memory-global": { ...stream, shareOfPeak: 0.89 }, memtest: { ...stream, shareOfPeak: 0.8 } };
}

/** Rates, clocks, heat and noise follow a recording of a real one. */
export const h100: Model = {
  name: "H100 80GB HBM3",
  units: 132,
  memoryBytes: 79.6 * gibibyte,
  bytesPerSecond: 3350e9,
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
      ...gemm(8448, 8192, 8192),
      fullPowerHertz: 1965e6,
      peakPerUnitClock: 256,
      shareOfPeak: 0.778,
      noise: 0.004,
    },
    "gemm-bf16": {
      ...gemm(8448, 16384, 8192),
      fullPowerHertz: 1375e6,
      peakPerUnitClock: 4096,
      shareOfPeak: 0.92,
      noise: 0.008,
    },
    ...memoryWork(2600e6),
  },
};

/** Gives 9.15 TFLOP/s in FP32. */
export const p100: Model = {
  name: "Tesla P100",
  units: 56,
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
      ...gemm(7168, 8192, 4096),
      fullPowerHertz: 1430e6,
      peakPerUnitClock: 128,
      shareOfPeak: 0.9612,
      noise: 0.004,
    },
    "gemm-fp16": {
      ...gemm(7168, 16384, 4096),
      fullPowerHertz: 1480e6,
      peakPerUnitClock: 256,
      shareOfPeak: 0.47,
      noise: 0.004,
    },
    ...memoryWork(1800e6),
  },
};

export const t4: Model = {
  name: "Tesla T4",
  units: 40,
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
      ...gemm(5120, 8192, 4096),
      fullPowerHertz: 1050e6,
      peakPerUnitClock: 128,
      shareOfPeak: 0.85,
      noise: 0.008,
    },
    "gemm-fp16": {
      ...gemm(5120, 16384, 4096),
      fullPowerHertz: 1080e6,
      peakPerUnitClock: 1024,
      shareOfPeak: 0.75,
      noise: 0.008,
    },
    ...memoryWork(1900e6),
  },
};
