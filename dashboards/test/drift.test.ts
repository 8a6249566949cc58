import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { staleFiles } from "../../scripts/generated-files.mjs";
import { root } from "../../scripts/project.mjs";

test("the committed files are what the generator writes", () => {
  const script = join(root, "scripts/generate-dashboards.mjs");
  const { status, stderr } = spawnSync(process.execPath, [script, "--check"], { encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
});

test("a file that was edited, is missing or is left over counts as drift", () => {
  const folder = mkdtempSync(join(tmpdir(), "burnwatch-drift-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "deep"));
  for (const path of ["deep/same", "deep/edited", "left-over"]) writeFileSync(join(folder, path), "old");
  const wanted = new Map(Object.entries({ "deep/same": "old", "deep/edited": "new", missing: "new" }));
  expect(staleFiles(folder, wanted)).toEqual(["deep/edited", "missing", "left-over"]);
});
