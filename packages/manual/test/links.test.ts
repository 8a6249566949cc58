import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import Slugger from "github-slugger";
import { expect, test } from "vitest";
import { root } from "../../../scripts/project.mjs";
import { pages, read, tokensOf } from "./pages.ts";

function anchorsOf(page: string): string[] {
  const slugger = new Slugger();
  return tokensOf(read(page)).flatMap((token) => (token.type === "heading" ? slugger.slug(token.text) : []));
}

function brokenLinks(page: string, markdown = read(page)): string[] {
  return tokensOf(markdown)
    .flatMap((token) => (token.type === "link" || token.type === "image" ? token.href : []))
    .filter((href) => {
      if (URL.canParse(href)) return false;
      const [file, anchor] = href.split("#");
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(join(root, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
    });
}

test("a link to a missing file or heading is found", () => {
  const markdown = "[a](#limits) [b](#absent)\n\n| c |\n|---|\n| [d](docs/absent.md) |";
  expect(brokenLinks("README.md", markdown)).toEqual(["#absent", "docs/absent.md"]);
});

test.each(pages)("every link in %s leads somewhere", (page) => {
  expect(brokenLinks(page)).toEqual([]);
});

const brokenFromRoot = (targets: string[]) => brokenLinks("README.md", targets.map((each) => `[](${each})`).join(" "));

test("every alert's link leads to its entry in the runbook", () => {
  const rules = read("dashboards/generated/prometheus/rules.yml");
  const targets = [...rules.matchAll(/runbook_url: .*}}(#\w+)/g)].map(([, anchor]) => `docs/alerts.md${anchor}`);
  expect(targets).toHaveLength(rules.match(/- alert: /g)?.length ?? -1);
  expect(brokenFromRoot(targets)).toEqual([]);
});

test("the links in the rules of release 0.1.0 still lead to the runbook", () => {
  const released = `BurnInFailed BurnInStalled BurnInUntested CardLost CardMissing CriticalXid ExporterDown LinkDegraded
    NearTemperatureLimit PowerBrake ProbeFailed RemapFailed RemapPending RunFailed SensorsStale SlowAgainstFleet
    SlowAgainstPast ThermalThrottling UncorrectableEcc WrongResults`.split(/\s+/);
  expect(brokenFromRoot(released.map((name) => `docs/alerts.md#burnwatch${name.toLowerCase()}`))).toEqual([]);
});

test("every file and folder that CONTRIBUTING.md names exists, or is one that its recipes write", () => {
  const files = execFileSync("git", ["ls-files"], { cwd: root, encoding: "utf8" });
  const paths = tokensOf(read("CONTRIBUTING.md"))
    .flatMap((token) => (token.type === "codespan" ? token.text : []))
    .filter(
      (text) => /^\w[\w./-]*(\/[\w.-]+|\.ts)$/.test(text) && !/squares|hot-memory|probe-file|rocm|^dist/.test(text),
    );
  expect(paths).toContain("runner/src/registry.ts");
  expect(paths.filter((path) => !files.includes(path))).toEqual([]);
});

test("every page that a message, a script or the chart names exists", () => {
  const grep = ["grep", "-ohE", "docs/[a-z/-]+\\.md(#[a-z-]+)?", "--", ":!*.md", ":!*/test/*"];
  expect(brokenFromRoot(execFileSync("git", grep, { cwd: root, encoding: "utf8" }).trim().split("\n"))).toEqual([]);
});
