import { execFileSync } from "node:child_process";
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Card, RunStatus } from "@burnwatch/contract";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../runner/test/support/whole-run.ts";
import { claimForProbe, isWantedByRun } from "../src/host/card-locks.ts";
import { claimForRun, groupIdOf, RuntimeDirectory, removeSuperseded, runBoard, runsIn } from "../src/host/index.ts";
import { trustIn } from "../src/host/trust.ts";

const card = (uuid: string, pci?: string): Card => ({ uuid, pci, model: "GPU", vendor: "other", gpu: 0, kind: "gpu" });
const runtime = () => new RuntimeDirectory(join(scratch(), "burnwatch"));

const status = (startedAt: number, uuids: string[], changes: Partial<RunStatus> = {}): RunStatus => ({
  format: 1,
  mode: "burn",
  startedAt,
  elapsedSeconds: 5,
  durationSeconds: 60,
  ended: true,
  verdict: "pass",
  planned: [],
  cards: uuids.map((uuid) => ({ card: card(uuid), verdict: "pass", findings: [], works: [] })),
  ...changes,
});

const noticeName = (index: number) => `run-${String(index).padStart(16, "0")}.json`;

/** Leaves the files of runs whose processes are gone. */
function leave({ path }: RuntimeDirectory, ...runs: unknown[]): void {
  const aMinuteAgo = Date.now() / 1000 - 60;
  for (const [index, run] of runs.entries()) {
    writeFileSync(join(path, noticeName(index)), JSON.stringify(run));
    utimesSync(join(path, noticeName(index)), aMinuteAgo, aMinuteAgo);
  }
}

test("every user can use the folder and its files, whatever the umask", async () => {
  const umask = process.umask(0o077);
  const directory = runtime();
  await claimForRun(directory, [card("GPU-0")]);
  process.umask(umask);
  const modes = ["", ...directory.names()].map((name) => statSync(join(directory.path, name)).mode & 0o7777);
  expect(modes).toEqual([0o1777, 0o644, 0o644]);
});

test("a card is one run's, also under the made-up UUID of another container", async () => {
  const directory = runtime();
  const first = await claimForRun(directory, [card("SLOT-host", "0000:03:00.0")]);
  const cards = [card("SLOT-pod", "0000:03:00.0"), card("../GPU-1")];
  const second = await claimForRun(directory, cards);
  expect([...second.refusals.keys()]).toEqual(["SLOT-pod"]);
  expect(claimForProbe(directory, card("../GPU-1"))).toBeUndefined();
  first.release();
  second.release();
  expect((await claimForRun(directory, cards)).refusals.size).toBe(0);
});

test("a run waits for the probe that it sends away", async () => {
  const [directory, probed] = [runtime(), card("GPU-0")];
  const unlock = claimForProbe(directory, probed);
  expect([claimForProbe(directory, probed), isWantedByRun(directory, probed)]).toEqual([undefined, false]);
  const claiming = claimForRun(directory, [probed]);
  const waiting = new Promise((resolve) => setTimeout(resolve, 100, "waiting"));
  expect([await Promise.race([claiming, waiting]), isWantedByRun(directory, probed)]).toEqual(["waiting", true]);
  unlock?.();
  expect((await claiming).refusals.size).toBe(0);
});

test("a link is followed neither as the folder nor as a lock", async () => {
  const [directory, elsewhere] = [runtime(), scratch()];
  symlinkSync(elsewhere, join(directory.path, "link"));
  expect(() => new RuntimeDirectory(join(directory.path, "link"))).toThrow("not a folder");
  symlinkSync(join(elsewhere, "made"), join(directory.path, "card-GPU-0.run"));
  const { refusals } = await claimForRun(directory, [card("GPU-0")]);
  expect([refusals.get("GPU-0"), readdirSync(elsewhere)]).toEqual([expect.stringContaining("card-GPU-0.run"), []]);
});

test("files that are no run's status are skipped", () => {
  const directory = runtime();
  const good = status(1, ["GPU-0"]);
  const oversized = { ...good, padding: "x".repeat(2 ** 20) };
  const fromTheFuture = status(Date.now(), []);
  leave(directory, good, oversized, status(1, ["x".repeat(201)]), { ...good, mode: "probe" }, fromTheFuture, []);
  const path = (index: number) => join(directory.path, noticeName(index));
  writeFileSync(path(10), readFileSync(path(0)).subarray(0, 50));
  symlinkSync(path(0), path(11));
  mkdirSync(path(12));
  execFileSync("mkfifo", [path(13), path(0).replace(".json", ".lock")]);
  expect(runsIn(directory)()).toEqual([{ ...good, id: noticeName(0).replace(".json", ""), isTrusted: true }]);
});

test("a run that died keeps a failure and never a pass, and one that lives goes on", () => {
  const directory = runtime();
  leave(directory, status(1, ["GPU-0"], { ended: false }), status(2, [], { ended: false, verdict: "fail" }));
  runBoard(directory)
    .post()
    .update(status(3, [], { ended: false, verdict: "untested" }));
  expect(runsIn(directory)()).toMatchObject([
    { ended: true, verdict: "untested", cards: [{ verdict: "untested" }] },
    { ended: true, verdict: "fail" },
    { ended: false },
  ]);
});

test("a run's file goes once each of its cards has had a later run", () => {
  const directory = runtime();
  leave(directory, status(1, ["a", "b"]), status(2, ["a", "c"]), status(3, ["a"]), status(4, ["b"]));
  removeSuperseded(runBoard(directory));
  expect(directory.names().sort()).toEqual([1, 2, 3].map(noticeName));
});

test("a run that goes on supersedes one that began before the clock was put back", () => {
  const directory = runtime();
  leave(directory, status(7200, ["a"]));
  runBoard(directory)
    .post()
    .update(status(60, ["a"], { ended: false }));
  removeSuperseded(runBoard(directory));
  expect(runsIn(directory)()).toMatchObject([{ startedAt: 60 }]);
});

describe("a failed run's file", () => {
  const search = { seconds: 600, works: ["memtest"] };
  const failed = { verdict: "fail", findings: [{ kind: "wrong-results", severity: "fail" }], search } as const;
  const runOf = (startedAt: number, results: Record<string, object | undefined>): RunStatus => {
    const run = status(startedAt, Object.keys(results));
    const cards = run.cards.map((each) => ({ ...each, ...results[each.card.uuid] }));
    return { ...run, cards, verdict: cards.some(({ verdict }) => verdict === "fail") ? "fail" : "pass" };
  };
  const brief = { done: { ...search, seconds: 1 } };

  test.each([
    ["outlasts a brief pass", [{ a: failed }, { a: brief }, { a: brief }], [0, 2]],
    ["goes after a pass that is as long", [{ a: failed }, { a: { done: search } }, { a: brief }], [2]],
    [
      "keeps the pass that cleared one of its cards",
      [{ a: failed, b: failed }, { a: { done: search } }, { a: brief }],
      [0, 1, 2],
    ],
  ])("%s", (_, results, kept) => {
    const directory = runtime();
    leave(directory, ...results.map((each, index) => runOf(index, each)));
    removeSuperseded(runBoard(directory));
    expect(directory.names().sort()).toEqual(kept.map(noticeName));
  });

  test("is not cleared by an earlier pass, though its clock was a day behind", () => {
    const directory = runtime();
    const pass = { ...runOf(86_400, { a: { done: search } }), order: { "boot 1": 100 } };
    leave(directory, pass, { ...runOf(1, { a: failed }), order: { "boot 1": 900 } });
    removeSuperseded(runBoard(directory));
    expect(runsIn(directory)()).toMatchObject([{ verdict: "fail" }]);
  });

  test("is not replaced by another user's pass", () => {
    const directory = runtime();
    leave(directory, runOf(1, { a: failed }), runOf(2, { a: { done: search } }));
    const board = runBoard(directory);
    const notices = board
      .read()
      .map((notice) => ({ ...notice, owner: { uid: 1000 + (notice.value?.startedAt ?? 0), gid: 0 } }));
    vi.spyOn(board, "read").mockReturnValue(notices);
    removeSuperseded(board);
    expect(directory.names()).toHaveLength(2);
  });
});

test("a file stays until a daemon has had the time to read it", () => {
  const directory = runtime();
  leave(directory, status(1, ["a"]), status(2, ["a"]));
  utimesSync(join(directory.path, noticeName(0)), new Date(), new Date());
  removeSuperseded(runBoard(directory));
  expect(directory.names()).toHaveLength(2);
});

describe("trust", () => {
  const stranger = { uid: 54_321, gid: 54_321 };

  test("goes to root and to our own user, as to Helm's pods, and to no other", () => {
    const getuid = vi.spyOn(process as { getuid(): number }, "getuid").mockReturnValue(1000);
    onTestFinished(() => getuid.mockRestore());
    const trusts = trustIn(runtime());
    expect([0, 1000, stranger.uid].map((uid) => trusts({ ...stranger, uid }))).toEqual([true, true, false]);
  });

  test("goes to a member of the group, as the host's own database has it", () => {
    const nobody = { ...stranger, uid: Number(execFileSync("id", ["-u", "nobody"])) };
    const group = execFileSync("id", ["-gn", "nobody"], { encoding: "utf8" }).trim();
    const trusts = trustIn(runtime(), groupIdOf(group));
    expect([trusts(nobody), trusts(stranger), trustIn(runtime(), 12_345)(nobody)]).toEqual([true, false, false]);
    expect([groupIdOf("no such group"), groupIdOf("--help"), groupIdOf("1000")]).toEqual([undefined, undefined, 1000]);
  });

  test("goes to a container's user by the file's group, unless the folder gives that to every file", () => {
    const directory = runtime();
    expect(trustIn(directory, stranger.gid)(stranger)).toBe(true);
    chmodSync(directory.path, 0o3777);
    expect(trustIn(directory, stranger.gid)(stranger)).toBe(false);
  });

  test("is given by the file's owner, whatever the file says", () => {
    const directory = runtime();
    leave(directory, { ...status(1, ["a"]), isTrusted: true });
    const trusts = vi.fn(() => false);
    expect(runBoard(directory, trusts).read()).toMatchObject([{ isTrusted: false }]);
    expect(trusts).toHaveBeenLastCalledWith({ uid: process.getuid?.(), gid: process.getgid?.() });
  });
});
