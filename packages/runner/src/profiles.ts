import type { ProfileName } from "@burnwatch/contract";

export interface ProfileStep {
  /** As `--workload` takes it. Its variants share the time. */
  work: string;
  seconds: number;
  /** Takes this step's place on a card that cannot run it. */
  standIn?: string;
}

export interface Profile {
  /** Stretched or shrunk so that a whole number of rounds fills the run. */
  round: ProfileStep[];
  /** Null lasts until the run is stopped. */
  durationSeconds: number | null;
}

/**
 * Five minutes. Arithmetic comes first, so that `silicon` and the memory are tested hot. Training follows
 * `memtest`, since until then half of the memory holds a pattern.
 */
const everySubsystem: ProfileStep[] = [
  { work: "gemm-fp32", seconds: 20 },
  { work: "gemm-fp64", seconds: 10 },
  { work: "gemm-tf32", seconds: 10 },
  { work: "gemm-fp8", seconds: 10 },
  { work: "gemm-int8", seconds: 10 },
  { work: "gemm-int4", seconds: 8 },
  { work: "gemm-int1", seconds: 8 },
  { work: "nbody", seconds: 10 },
  { work: "attention", seconds: 15 },
  { work: "gemm-fp16", seconds: 10 },
  { work: "gemm-bf16", seconds: 20 },
  { work: "silicon", seconds: 20 },
  { work: "memtest", seconds: 40 },
  { work: "train-gpt2:bf16", seconds: 20 },
  { work: "calibration", seconds: 5 },
  { work: "memory-global", seconds: 24 },
  { work: "memory-l2", seconds: 8 },
  { work: "memory-l1", seconds: 8 },
  { work: "memory-shared", seconds: 8 },
  { work: "pcie", seconds: 16 },
  { work: "pulse", seconds: 20 },
];

export const profiles: Record<ProfileName, Profile> = {
  quick: {
    round: [
      { work: "gemm-fp32", seconds: 14 },
      { work: "gemm-bf16", seconds: 15, standIn: "gemm-fp16" },
      { work: "silicon", seconds: 8 },
      { work: "memory-global:copy", seconds: 7 },
      { work: "calibration", seconds: 4 },
      { work: "memtest", seconds: 10 },
      { work: "pcie:to-host", seconds: 2 },
    ],
    durationSeconds: 60,
  },
  standard: { round: everySubsystem, durationSeconds: 900 },
  soak: { round: everySubsystem, durationSeconds: null },
};
