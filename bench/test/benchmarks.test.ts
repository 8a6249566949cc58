import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { benchmarks, bundleBenchmarks, sectionsIn, withSections } from "../../scripts/benchmarks.mjs";
import { manifest, root } from "../../scripts/project.mjs";
import { writeSlowedCopy } from "../slowdown/slowed-copy.ts";

const results = readFileSync(join(root, "bench/RESULTS.md"), "utf8");
const section = (name: string, text: string) => `<!-- ${name} -->\n${text}\n<!-- end -->`;

function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "burnwatch-bench-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("each benchmark has its place among the results, and each place its benchmark", () => {
  const owners = [...sectionsIn(results).keys()].map((name) => name.split(" ")[0]);
  expect(new Set(owners)).toEqual(new Set(benchmarks));
});

const page = (first: string, second: string) => `# Page\n${section("a", first)}\nProse\n${section("a b", second)}\n`;

test("new figures replace their own section, as text, and leave the rest", () => {
  expect(withSections(page("1", "2"), `log\n${section("a b", "$& 3")}\nlog\n`)).toBe(page("1", "$& 3"));
});

test("a section that was cut off replaces nothing", () => {
  expect(withSections(page("1", "2"), `<!-- a -->\n4\n${section("a b", "3")}\n`)).toBe(page("1", "3"));
  expect(() => withSections(page("1", "2"), "<!-- a -->\n4\n")).toThrow("no whole section");
});

test("figures that have no place are refused", () => {
  expect(() => withSections(page("1", "2"), section("c", "3"))).toThrow("no place for the figures of c");
});

test("a bundled benchmark runs away from the checkout, on the product's libraries alone", async () => {
  const host = scratch();
  await bundleBenchmarks(join(host, "built"));
  for (const library of Object.keys(manifest.dependencies)) {
    mkdirSync(join(host, "node_modules", library, ".."), { recursive: true });
    symlinkSync(join(root, "node_modules", library), join(host, "node_modules", library));
  }
  symlinkSync(join(root, "dist/burnwatch.js"), join(host, "burnwatch"));
  const env = { ...process.env, PATH: host + delimiter + process.env.PATH, XDG_STATE_HOME: host };
  const args = ["built/compare.js", "--runs", "2", "--page", join(host, "fleet.html")];
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: host, env, encoding: "utf8" });

  const figures = sectionsIn(withSections(results, stdout + stderr)).get("compare");
  expect(figures).toContain("`npm run bench -- compare --runs 2` on ");
  // Each output names the one slow card. Its time is no matter for a test.
  expect(figures?.match(/^\| \w+(?=.* \| 1 \|$)/gm)).toEqual(["| Table", "| CSV", "| Page", "| JSON", "| Target"]);
});

// The type checker cannot see these edits, since they match the bundle's text.
test("the slowed copy finds each place that it edits", () => {
  const [dist, copy] = [join(root, "dist"), scratch()];
  writeSlowedCopy(dist, copy, 0.05);
  const edited = readdirSync(dist).filter(
    (name) => !readFileSync(join(dist, name)).equals(readFileSync(join(copy, name))),
  );
  expect(new Set(edited.map((name) => /^[a-z]+/.exec(name)?.[0]))).toEqual(new Set(["calibrate", "chunk"]));
});
