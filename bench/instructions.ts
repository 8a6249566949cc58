import { spawnSync } from "node:child_process";
import { parseReport } from "./support/command.ts";
import { benchmark, describeCard, held, publish, required } from "./support/figures.ts";

benchmark(
  "Counts how many of the kinds of machine instruction in a transformer's step `quick` runs under check. Needs an unused Hopper card, and Nsight Compute's `ncu` on PATH.",
).parse();

const floor = 90;
/** What one step of training and sampling a small transformer with experts runs, in PyTorch 2.11 on an H100. */
const transformer =
  `ACQBULK ATOMG ATOMS B2R BAR BMOV BMSK BRA BREAK BREV BSSY BSYNC CS2R DEPBAR ELECT EXIT F2F F2FP F2I FADD
  FCHK FENCE FFMA FLO FMNMX FMUL FSEL FSETP HFMA2 HGMMA HMMA I2F I2FP IABS IADD3 IMAD ISETP LD LDC LDG LDL LDS LEA LOP3 MEMBAR
  MOV MUFU.EX2 MUFU.LG2 MUFU.RCP MUFU.RSQ NANOSLEEP NOP P2R PLOP3 POPC PREEXIT PRMT R2P R2UR REDG REDUX S2R S2UR SEL SGXT SHF
  SHFL STAS STG STL STS STSM SYNCS UCGABAR_ARV UCGABAR_WAIT UIADD3 UIMAD UISETP ULDC ULEA ULOP3 UMOV UPLOP3 UPRMT USEL
  USETMAXREG USHF UTMACMDFLUSH UTMALDG UTMAREDG UTMASTG VIADD VIADDMNMX VIMNMX VOTE VOTEU WARPGROUP WARPSYNC YIELD`.split(
    /\s+/,
  );

// Without `memtest`, whose memory the profiler would save before each kernel.
const run = [
  "run",
  "--no-history",
  "--workload",
  "gemm-fp32,gemm-bf16,silicon,memory-global:copy,calibration",
  "--duration",
  "2s",
];
const metric = ["--metrics", "sass__inst_executed_per_opcode_with_modifier_all", "--print-metric-instances", "details"];
const firstLaunches = ["--target-processes", "all", "--kernel-id", ":::1", "--clock-control", "none", "--csv"];

// Tuning is cached by this, so that the kernels which it tries and drops are not counted.
const tuning = spawnSync("burnwatch", [...run, "--json"], { encoding: "utf8", maxBuffer: 2 ** 28 });
if (!tuning.stdout) throw new Error(`burnwatch gave no report: ${tuning.error?.message ?? tuning.stderr}`);
const card = required(parseReport(tuning.stdout).cards[0], "a card");
const { stdout, stderr, error } = spawnSync("ncu", [...metric, ...firstLaunches, "burnwatch", ...run], {
  encoding: "utf8",
  maxBuffer: 2 ** 28,
});
const counts = [...(stdout ?? "").matchAll(/\b(MUFU\.\w+|[A-Z][A-Z0-9_]+)[\w.]*: [1-9]/g)];
if (counts.length === 0) throw new Error(`Nsight Compute counted nothing: ${error?.message ?? stdout + stderr}`);
const kinds = new Set(counts.map(([, kind]) => kind));
const missing = transformer.filter((kind) => !kinds.has(kind));
const covered = transformer.length - missing.length;
publish(describeCard(card), [
  `They run ${held(covered, covered >= floor)} of the ${transformer.length}, and the floor is ${floor}. They do not run ${missing.map((kind) => `\`${kind}\``).join(", ")}.`,
]);
