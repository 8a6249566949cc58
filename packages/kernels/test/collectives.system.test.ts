import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { type FakeCudaOptions, fakeCudaEnvironment } from "../../../test-support/fake-cuda.ts";
import { hasTool } from "../../../test-support/tools.ts";
import { constants, prototypes } from "../src/backends/cuda/nccl.ts";
import { type Adapter, BrokenLibraryError, survey } from "../src/index.ts";
import { always, flipBit, onlyAt } from "./support/faults.ts";
import { exerciseOnRanks, ranksOnOneCard } from "./support/multi-gpu.ts";

async function fakeCards(options: FakeCudaOptions): Promise<Adapter[]> {
  // The fake cards put work off until something waits for it, so work that is not ordered gives a wrong result.
  const environment = { ...fakeCudaEnvironment({ nccl: {}, ...options }), FAKE_CUDA_LAZY: "1" };
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  return (await survey("cuda")).adapters.toReversed();
}

afterEach(() => void vi.unstubAllEnvs());

const allReduce = { workload: "all-reduce", problem: "17KiB" };

describe.each(["nccl", "ptx"] as const)("all-reduce by %s", (implementation) => {
  const request = { ...allReduce, implementation };

  test.each([2, 3, 8])("is exact on %i cards, and counts bus bandwidth as nccl-tests does", async (cards) => {
    const { work, mismatches, checks, amount } = await exerciseOnRanks(await fakeCards({ cards }), request);
    expect(mismatches).toEqual([]);
    expect(work.amountPerRepeat).toBe((17 * 1024 * 2 * (cards - 1)) / cards);
    // Every rank checks every all-reduce.
    expect(checks).toBe(Math.round((cards * amount) / work.amountPerRepeat));
  });

  test("finds one bit of one rank's last term, in a later slice", async () => {
    const fault = { kernel: /^fill_terms$/, buffer: "data", when: onlyAt(1), damage: flipBit(22, 15 * 17 * 256 - 1) };
    const { mismatches } = await exerciseOnRanks(await fakeCards({ cards: 2 }), request, { fault });
    expect(mismatches.map(({ message }) => message.slice(0, 23))).toEqual([
      "rank 0 got 1 wrong word",
      "rank 1 got 1 wrong word",
    ]);
  });
});

test("NCCL is preferred, and its rate is that of the slowest link", async () => {
  const cards = await fakeCards({ cards: 4, nccl: { bytesPerSecond: 1000 } });
  const { work, amount, seconds } = await exerciseOnRanks(cards, allReduce);
  expect(work).toMatchObject({ implementation: "nccl", implementationVersion: "2.28.3" });
  expect(amount / seconds).toBeCloseTo(1500, -1);
});

test("our own exchange takes ranks that share a card, and the way through the host", async () => {
  const cards = await fakeCards({ cards: 2 });
  const own = (exchange: string) => ({ mismatches: [], work: { implementation: "ptx", exchange } });
  expect(await exerciseOnRanks(await ranksOnOneCard("cuda"), allReduce)).toMatchObject(own("direct"));
  expect(await exerciseOnRanks(cards, allReduce, { throughHost: true })).toMatchObject(own("host"));
});

test("trouble in NCCL's set-up is named, and is not hidden by our own exchange", async () => {
  const attempt = exerciseOnRanks(await fakeCards({ cards: 5, nccl: { fault: "shm" } }), allReduce);
  await expect(attempt).rejects.toThrow(BrokenLibraryError);
  await expect(attempt).rejects.toThrow(
    /NCCL could not be set up: .*\/dev\/shm\/nccl-fake\. Give \/dev\/shm more room/,
  );
});

describe("full-load", () => {
  const fullLoad = { workload: "full-load", problem: "40" };

  test.each([
    [1, undefined, "ptx"],
    [2, undefined, "nccl"],
    [2, "ptx", "ptx"],
  ] as const)("on %i cards, asked for %s, is right by %s", async (cards, implementation, expected) => {
    const { work, mismatches, amount } = await exerciseOnRanks(await fakeCards({ cards }), {
      ...fullLoad,
      implementation,
    });
    expect([work.implementation, mismatches]).toEqual([expected, []]);
    expect(amount).toBeGreaterThan(0);
  });

  test.each([
    [/^gemm|^mma/, "c", 1, /^in GEMM on rank 1, /],
    [/^write_sweep$/, "sink", 1, /^in a transfer to the host and back on rank 1, 1 wrong word/],
    [/^fill_terms$/, "data", undefined, /^in all-reduce, rank 0 got 1 wrong word/],
  ])("finds damage after %s, and knows whose it is if it can", async (kernel, buffer, rank, message) => {
    const fault = { kernel, buffer, when: always, damage: flipBit(30, 0) };
    const cards = await fakeCards({ cards: 2, cublas: false });
    const [first] = (await exerciseOnRanks(cards, fullLoad, { fault })).mismatches;
    expect([first?.rank, first?.message]).toEqual([rank, expect.stringMatching(message)]);
  });
});

const nccl = process.env.TEST_NCCL ?? "";

test.runIf(hasTool("NCCL", nccl))("our calls, and the fake's, are those of NCCL's header", () => {
  const folder = mkdtempSync(join(tmpdir(), "burnwatch-nccl-"));
  const header = join(nccl, "include/nccl.h");
  for (const [, name = ""] of readFileSync(header, "utf8").matchAll(/#include <(cuda\w+\.h)>/g)) {
    writeFileSync(join(folder, name), "#include <cstddef>\ntypedef struct CUstream_st* cudaStream_t;\n");
  }
  // C++ refuses a C function that is declared again with other types.
  const source = [
    ...Object.values(prototypes).map((prototype) => `extern "C" ${prototype};`),
    ...Object.entries(constants).map(([name, value]) => `static_assert(${name} == ${value});`),
    "static_assert(sizeof(ncclResult_t) == 4 && sizeof(ncclDataType_t) == 4 && sizeof(ncclRedOp_t) == 4);",
    "static_assert(sizeof(ncclComm_t) == 8 && sizeof(ncclUniqueId) == NCCL_UNIQUE_ID_BYTES);",
    `#include "${join(import.meta.dirname, "../../../test-support/fake-cuda/nccl.cpp")}"`,
  ].join("\n");
  const compile = (input: string) => () =>
    execFileSync("g++", ["-std=c++17", "-fsyntax-only", `-I${folder}`, "-include", header, "-xc++", "-"], {
      input,
      stdio: "pipe",
    });
  expect(compile(source)).not.toThrow();
  expect(compile(source.replace("size_t count", "int count"))).toThrow(/conflicting declaration/);
  for (const name of Object.keys(prototypes)) expect(readFileSync(header, "utf8")).toContain(` ${name}(`);
});
