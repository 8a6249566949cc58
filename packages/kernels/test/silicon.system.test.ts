import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { hasSoftwareVulkan, hasTool } from "../../../test-support/tools.ts";
import type { Device } from "../src/device/device.ts";
import type { Kernel } from "../src/device/kernel.ts";
import { randomWord } from "../src/device/mix.ts";
import { Operands } from "../src/workloads/silicon/operands.ts";
import { openDevice } from "./support/exercise.ts";
import { injector, type Site } from "./support/inject.ts";
import { referenceErrors, runSilicon, siliconOn, streamsOn } from "./support/silicon.ts";

function fakeCard(variables: Record<string, string>): Promise<Device> {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(`FAKE_CUDA_${name}`, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return openDevice("cuda");
}

/** Changes the source of the device's kernels before they are compiled. */
function withEdit(device: Device, from: string | RegExp, to: string): Device {
  const compile = device.compile.bind(device);
  const edited = ({ cuda, wgsl }: Kernel) => ({
    cuda: cuda && "ptx" in cuda ? { ...cuda, ptx: cuda.ptx.replace(from, to) } : cuda,
    wgsl: wgsl && { ...wgsl, main: wgsl.main.replace(from, to) },
  });
  return Object.assign(device, { compile: (kernel: Kernel) => compile({ ...kernel, ...edited(kernel) }) });
}

describe("on the fake driver", () => {
  test.each([70, 89, 90])("the host agrees with every instruction of compute capability %i", async (architecture) => {
    expect(await referenceErrors(await openDevice("cuda", architecture), 8)).toEqual([]);
  });

  test("a sound card has no finding, and every scheduler is reached", async () => {
    const found = await runSilicon(await fakeCard({ SMS: "2", ARCHITECTURE: "90" }), 0, 1);
    expect(found).toMatchObject({ mismatches: [], reach: { sms: 2, schedulers: 8, gaps: [] } });
  });

  test("an SM that is never reached is named", async () => {
    const found = await runSilicon(await fakeCard({ SMS: "3", FAULT_0: "idle-sm 0" }), 0, 1, "fp16:1");
    expect(found).toMatchObject({ mismatches: [], reach: { sms: 2, gaps: ["SM 2"] } });
  });

  test("a wrong result is traced to its lane, with a command that finds it again", async () => {
    const device = await fakeCard({ SMS: "3", FAULT_0: "bad-sm 0" });
    const [first] = (await runSilicon(device, 0, 5)).mismatches;
    const { expected, got, operands = [], command = "" } = first?.location ?? {};
    expect(first).toMatchObject({
      message: "1 SM of 3 disagreed with the rest",
      location: { sm: 1, scheduler: 2, lane: 5, instruction: "ex2.approx.ftz.f32", replays: 16, recurrences: 16 },
    });
    const [operand = 0, result] = new Float32Array(Uint32Array.from([operands[0], expected], Number).buffer);
    expect([result, Number(expected) ^ Number(got)]).toEqual([Math.fround(2 ** operand), 1 << 12]);
    const again = await runSilicon(device, 0, 9, /--size (\S+)/.exec(command)?.[1]);
    expect(again.mismatches[0]).toEqual(first);
  });

  test.each([
    ["90", { mismatches: expect.arrayContaining([expect.objectContaining({ check: "reference" })]) }],
    ["89", { mismatches: [], reach: { gaps: ["silicon's bits"] } }],
  ])("SMs that agree against the host fail only on a design that has been run: %s", async (ARCHITECTURE, expected) => {
    const device = withEdit(await fakeCard({ ARCHITECTURE }), /^popc/m, "clz");
    expect(await runSilicon(device, 0, 1, "bits:1")).toMatchObject(expected);
  });

  test("a kernel that writes nothing does not pass", async () => {
    const device = withEdit(await fakeCard({}), /^st\.global.*\n/gm, "");
    expect((await runSilicon(device, 0, 1, "bits:1")).mismatches[0]?.message).toMatch(/threads left no result/);
  });

  test("injected faults are caught, on their SM and lane", async () => {
    const device = await fakeCard({ SMS: "3" });
    const { sites, trial } = await injector(device, streamsOn(device), 1);
    const faultAt = (draw: number) => {
      const site = sites[randomWord(1, draw) % sites.length] as Site;
      return { site, sm: draw % 3, lane: randomWord(2, draw) % 32, bit: randomWord(3, draw) % 64, rate: 1 };
    };
    for (let draw = 0; draw < 8; draw++) {
      const { site, sm, lane } = faultAt(draw);
      expect((await trial(faultAt(draw), 8)).location).toMatchObject({ sm, lane, instruction: site.operation });
    }
  });

  test("a fault for one exponent is replayed down to its operands, and one that does not come is not found", async () => {
    const { sites, trial } = await injector(await fakeCard({ SMS: "3" }), ["fp16"], 1);
    const fault = {
      site: sites.find(({ statement }) => statement.startsWith("add.rn")) as Site,
      sm: 2,
      lane: 9,
      bit: 3,
    };
    const { location } = await trial({ ...fault, rate: 1, exponent: 7 }, 1000);
    expect(location).toMatchObject({ sm: 2, lane: 9, instruction: "add.rn.f16x2", recurrences: 16 });
    expect((Number(location?.operands?.[0]) >> 10) & 31).toBe(7);
    expect((await trial({ ...fault, rate: 1e-9 }, 20)).location).toBeUndefined();
  });
});

describe.runIf(hasSoftwareVulkan())("on software Vulkan", () => {
  test("the host agrees with every operation", async () => {
    expect(await referenceErrors(await openDevice("webgpu"), 16)).toEqual([]);
  });

  test("a workgroup that errs is outvoted", async () => {
    const wrong = "countOneBits(a) ^ u32(block == 3 && lane == 37 && row > 40)";
    const device = withEdit(await openDevice("webgpu"), "countOneBits(a)", wrong);
    const { location } = (await runSilicon(device, 1, 1, "bits:1")).mismatches[0] ?? {};
    expect(location).toMatchObject({ lane: 5, instruction: "countOneBits(a) on u32", recurrences: 16 });
    expect([location?.sm, Number(location?.expected) ^ Number(location?.got)]).toEqual([undefined, 1]);
  });
});

const compiler = process.env.TEST_CUDA_COMPILER ?? "";

test.runIf(hasTool("CUDA 12.0's compiler", compiler)).each([60, 61, 70, 75, 80, 90])(
  "the kernels that compute capability %i brings assemble under driver 525",
  async (architecture) => {
    const kernelsOf = (each: number) => {
      const card = { architecture: each, maxSharedBytes: 48 * 1024, adapter: { backend: "cuda", driver: "CUDA 12.0" } };
      const { dialect, programs } = siliconOn(card as unknown as Device, new Operands(1, 128));
      return programs.map((program) => (dialect.kernelOf(program).cuda as { ptx: string }).ptx);
    };
    const older = architecture > 60 ? kernelsOf(architecture - 1) : [];
    const own = kernelsOf(architecture).filter((ptx) => !older.includes(ptx));
    for (const ptx of own) {
      const target = `sm_${architecture}${architecture === 90 ? "a" : ""}`;
      const { stderr } = await promisify(execFile)(join(compiler, "bin/ptxas"), [
        "-v",
        "-arch",
        target,
        "-o",
        devNull,
        "-ias",
        ptx,
      ]);
      expect(stderr).toContain(`for '${target}'`);
      expect(stderr).not.toMatch(/Performance Loss|warning/);
    }
    expect(own.length).toBeGreaterThan(0);
  },
);
