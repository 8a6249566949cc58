import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { LineFile } from "../src/recording/line-file.ts";
import { scratch } from "./support/whole-run.ts";

const syncs = vi.hoisted((): (() => void)[] => []);
vi.mock("node:fs", async (original) => ({
  ...(await original<typeof import("node:fs")>()),
  fdatasync: (_descriptor: number, done: () => void) => syncs.push(done),
}));

test("a sync that a busy disk holds up does not keep a run's last lines from its recording", async () => {
  const onTrouble = vi.fn();
  const file = new LineFile(join(scratch(), "lines"), onTrouble);
  file.add("first");
  void file.flush();
  await vi.waitFor(() => expect(syncs).toHaveLength(1), 30_000);
  file.add("end");
  const closing = file.close();
  await vi.waitFor(() => expect(syncs).toHaveLength(2), 30_000);
  expect(readFileSync(file.path, "utf8")).toBe('"first"\n"end"\n');
  for (const finish of syncs) finish();
  await closing;
  expect(onTrouble).not.toHaveBeenCalled();
});
