import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { hasTool } from "../../../test-support/tools.ts";
import type { CudaDevice } from "../src/backends/cuda/device.ts";
import { ptxFor } from "../src/backends/cuda/modules.ts";
import type { Kernel } from "../src/device/kernel.ts";
import { listCandidates } from "../src/workloads/gemm/kernels/ptx/index.ts";
import { precisions } from "../src/workloads/gemm/precisions.ts";
import { settingOn } from "./support/exercise.ts";

const run = promisify(execFile);
const generated = join(import.meta.dirname, "../src/generated");
const files = readdirSync(generated).filter((name) => name.endsWith(".ptx"));
const forDriver525 = files.filter((name) => !/^(mma-fp8|linear-wgmma)\./.test(name));
const compiler = process.env.TEST_CUDA_COMPILER ?? "";

describe.runIf(hasTool("CUDA 12.0's compiler", compiler))("with the compiler of driver 525's time", () => {
  test("the committed PTX matches its source", async () => {
    const { stderr } = await run(process.execPath, [
      join(import.meta.dirname, "../../../scripts/generate-ptx.mjs"),
      "--check",
    ]);
    expect(stderr).toBe("");
  });

  test.each(forDriver525)("%s assembles for its oldest card, with no loss of speed reported", async (name) => {
    const target = String(/sm_\w+/.exec(name));
    const { stderr } = await run(join(compiler, "bin/ptxas"), [
      "-v",
      "-arch",
      target,
      join(generated, name),
      "-o",
      devNull,
    ]);
    expect(stderr).toContain(`for '${target}'`);
    expect(stderr).not.toMatch(/Performance Loss|warning/);
  });
});

test.each(forDriver525)("%s is of a PTX version that driver 525 loads", (name) => {
  expect(readFileSync(join(generated, name), "utf8")).toMatch(/^\.version 8\.0$/m);
});

test.each([
  [60, "fp64 fp32 fp16", 48],
  [61, "fp64 fp32 fp16 int8", 48],
  [70, "fp64 fp32 fp16 int8", 96],
  [75, "fp64 fp32 fp16 int8 int4 int1", 64],
  [86, "fp64 fp32 tf32 fp16 bf16 int8 int4 int1", 99],
  [89, "fp64 fp32 tf32 fp16 bf16 fp8 int8 int4 int1", 99],
  [90, "fp64 fp32 tf32 fp16 bf16 fp8 int8 int4 int1", 227],
  [120, "fp64 fp32 tf32 fp16 bf16 fp8 int8 int4 int1", 99],
])(
  "compute capability %i has kernels for %s that fit its %i KiB of shared memory",
  async (architecture, names, kibibytes) => {
    const fitting = new Set<string>();
    for (const precision of precisions) {
      async function compile({ name, cuda }: Kernel) {
        expect(await ptxFor(cuda && "module" in cuda ? cuda.module : "", architecture)).toContain(`.entry ${name}(`);
        if (Number(cuda?.sharedBytes) <= 1024 * kibibytes) fitting.add(precision.name);
      }
      const setting = settingOn({ architecture, adapter: { driver: "CUDA 12.4" }, compile } as unknown as CudaDevice);
      const listed = await listCandidates(setting, precision, { m: 1, k: 1, n: 1 }).catch(() => ({ candidates: [] }));
      for (const kernel of listed.candidates) await kernel.compile(kernel.output, setting.arena);
    }
    expect([...fitting].join(" ")).toBe(names);
  },
);
