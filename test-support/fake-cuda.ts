import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";

const sources = join(import.meta.dirname, "fake-cuda");
const kernels = ["kernels", "training"].map((name) => join(import.meta.dirname, "../packages", name, "src"));

export type CudaFault =
  | "wrong-results"
  | "wrong-copies"
  | "bad-sm"
  | "idle-sm"
  | "hang"
  | "lost"
  | "launch-failed"
  | "illegal-address"
  | "crash"
  | "out-of-memory"
  | "status"
  | "no-context";

export interface FakeFault {
  fault: CudaFault;
  /** From when the worker opens the card. */
  afterSeconds?: number;
  /** The CUresult that work gives under `status`, and that making the context gives under `no-context`. */
  status?: number;
  /** A path that does not exist yet. With it, only the first process to meet the fault has it. */
  once?: string;
}

/** One direction between two cards. `none` has no peer access, and `exhausted` has no room for another peer. */
export interface FakeLink {
  from: number;
  to: number;
  kind?: "nvlink" | "pcie" | "none" | "exhausted";
  /** Adds to the card's timer, without taking that time. */
  bytesPerSecond?: number;
}

export interface FakeNccl {
  /** `shm` is a set-up that fails. A process that is `killed` or hangs does so once a job is under way. */
  fault?: "shm" | "wrong" | "killed" | "hang";
  /** Adds to the card's timer, without taking that time. The slower of two processes sets it. */
  bytesPerSecond?: number;
}

export interface FakeCudaOptions {
  cards?: number;
  /** By card. */
  faults?: Record<number, FakeFault>;
  /** By card, its number of MIG slices. A process that can see any slice is shown the first, and nothing else. */
  slices?: Record<number, number>;
  /** Those not listed are NVLink. */
  links?: FakeLink[];
  /** With cuDNN. */
  cublas?: boolean;
  /** Absent unless given. */
  nccl?: FakeNccl;
  /** A CUresult for `cuInit` to give, such as 803 for a version mismatch. */
  initError?: number;
  driverVersion?: number;
  architecture?: number;
  /** Of every card. */
  name?: string;
  sms?: number;
  /** What the SM's own counters show. */
  trueClockHertz?: number;
  operationsPerCycle?: number;
}

/** Compiles the libraries, once for each state of their sources. */
function compiled(): string {
  const hash = createHash("sha256");
  for (const folder of [sources, ...kernels]) {
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
    for (const file of files.filter((name) => /\.(cu|cuh|cpp|h)$/.test(name)))
      hash.update(readFileSync(join(folder, file)));
  }
  const folder = join(import.meta.dirname, "../node_modules/.cache/fake-cuda", hash.digest("hex").slice(0, 16));
  if (existsSync(folder)) return folder;
  const draft = `${folder}-${process.pid}`;
  mkdirSync(join(draft, "cublas"), { recursive: true });
  const flags = [
    "-std=c++17",
    "-O2",
    "-fopenmp-simd",
    "-fno-strict-aliasing",
    "-fcf-protection=none",
    "-shared",
    "-fPIC",
    "-Wl,-Bsymbolic",
  ];
  const driver = join(draft, "libcuda.so.1");
  const units = ["driver.cpp", "kernels.cpp", "gemm.cpp", "training.cpp", "tensor-cores.cpp", "ptx.cpp"].map((name) =>
    join(sources, name),
  );
  execFileSync("g++", [...flags, ...units, "-Wl,-soname,libcuda.so.1", "-o", driver]);
  execFileSync("g++", [...flags, join(sources, "cublas.cpp"), driver, "-o", join(draft, "cublas/libcublasLt.so.12")]);
  execFileSync("g++", [...flags, join(sources, "cudnn.cpp"), driver, "-o", join(draft, "cublas/libcudnn.so.9")]);
  execFileSync("g++", [...flags, join(sources, "nccl.cpp"), driver, "-o", join(draft, "cublas/libnccl.so.2")]);
  try {
    renameSync(draft, folder);
  } catch (error) {
    // Another test may have finished the same build first.
    if (!existsSync(folder)) throw error;
    rmSync(draft, { recursive: true });
  }
  return folder;
}

/**
 * The variables under which a process finds a fake CUDA driver that runs our kernels on the CPU. Card i has the UUID
 * and PCI address of the fake NVML's card i. Give the environment to build on, so that its library path is kept.
 */
export function fakeCudaEnvironment(options: FakeCudaOptions = {}, base: NodeJS.ProcessEnv = process.env) {
  const { cards = 1, faults = {}, cublas = true, initError = 0, driverVersion = 12040, architecture = 89 } = options;
  const folder = compiled();
  const asked = Object.entries(faults).flatMap(([card, { fault, afterSeconds = 0, status = 0, once }]) => [
    [`FAKE_CUDA_FAULT_${card}`, `${fault} ${afterSeconds}`],
    [`FAKE_CUDA_STATUS_${card}`, String(status)],
    ...(once ? [[`FAKE_CUDA_ONCE_${card}`, once]] : []),
  ]);
  const links = (options.links ?? []).map(({ from, to, kind = "nvlink", bytesPerSecond = 0 }) => [
    `FAKE_CUDA_LINK_${from}_${to}`,
    `${kind} ${bytesPerSecond}`,
  ]);
  const slices = Object.entries(options.slices ?? {}).map(([card, count]) => [`FAKE_CUDA_SLICES_${card}`, `${count}`]);
  return {
    LD_LIBRARY_PATH: [folder, base.LD_LIBRARY_PATH].filter(Boolean).join(delimiter),
    BURNWATCH_CUBLAS: join(folder, cublas ? "cublas" : "absent"),
    BURNWATCH_CUDNN: join(folder, cublas ? "cublas" : "absent"),
    BURNWATCH_NCCL: join(folder, options.nccl ? "cublas" : "absent"),
    FAKE_NCCL_FAULT: options.nccl?.fault ?? "",
    FAKE_NCCL_RATE: String(options.nccl?.bytesPerSecond ?? 1e15),
    FAKE_CUDA_CARDS: String(cards),
    ...(options.name && { FAKE_CUDA_NAME: options.name }),
    FAKE_CUDA_SMS: String(options.sms ?? 1),
    FAKE_CUDA_INIT_ERROR: String(initError),
    FAKE_CUDA_VERSION: String(driverVersion),
    FAKE_CUDA_ARCHITECTURE: String(architecture),
    FAKE_CUDA_TRUE_CLOCK: String(options.trueClockHertz ?? 1.98e9),
    FAKE_CUDA_OPERATIONS_PER_CYCLE: String(options.operationsPerCycle ?? 252),
    ...Object.fromEntries([...asked, ...links, ...slices]),
  } as Record<string, string>;
}
