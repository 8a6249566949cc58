// Draws each dashboard into a picture with Grafana's own UI libraries, from what a Prometheus holds.
// First: npm install --prefix bench/render-panels --no-package-lock --legacy-peer-deps
// Usage: node bench/render-panels.mjs PROMETHEUS_URL FOLDER [DASHBOARD...] [--host H] [--card UUID] [--to TIME] [--minutes N]
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { importTypeScript } from "../scripts/import-typescript.mjs";
import { root } from "../scripts/project.mjs";
import { testEnvironment } from "../scripts/test-tools.mjs";
import { spanOf } from "./panels/span.mjs";

const text = { type: "string" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { host: text, card: text, to: text, minutes: text },
});
const { to: time, minutes, ...chosen } = values;
const [url, folder, ...names] = positionals;

const { dashboards } = await importTypeScript("dashboards/src/boards/index.ts");
const grafana = await importTypeScript("dashboards/test/grafana.ts");
const prometheus = (await importTypeScript("test-support/prometheus.ts")).prometheusAt(url);

async function viewOf(dashboard) {
  const to = Math.floor((time ? Date.parse(time) : Date.now()) / 1000);
  const view = {
    from: to - (minutes ? minutes * 60 : spanOf(dashboard)),
    to,
    scrapeSeconds: 15,
    variables: { ...chosen },
  };
  for (const variable of grafana.queryVariablesOf(dashboard).filter(({ includeAll }) => !includeAll)) {
    view.variables[variable.name] ??= (await grafana.optionsOf(prometheus, variable, view))[0];
  }
  return view;
}

async function withAnswers(panel, view) {
  const answers = (await grafana.answersOf(prometheus, panel, view)).map(({ target, step, series }) => ({
    target,
    step,
    series: series.map((each) => ({ ...each, legend: grafana.legendOf(target, each) })),
  }));
  return { panel, answers };
}

const { outputFiles } = await build({
  absWorkingDir: join(root, "bench/render-panels"),
  entryPoints: ["page.jsx"],
  outdir: "unused",
  bundle: true,
  write: false,
  jsx: "automatic",
  loader: { ".ttf": "empty" },
  alias: { "react-custom-scrollbars-2": "./scrollbars.js" },
  define: { global: "window", "process.env.NODE_ENV": '"production"', "process.env": "{}" },
  logLevel: "error",
});
const bundled = (extension) => ({ content: outputFiles.find(({ path }) => path.endsWith(extension)).text });

const { executablePath, env } = JSON.parse(testEnvironment().TEST_CHROMIUM);
const browser = await chromium.launch({ executablePath, env: { ...process.env, ...env }, args: ["--disable-gpu"] });
// A table draws no rows outside the window, so that is as tall as any dashboard.
const page = await browser.newPage({ viewport: { width: 1600, height: 2200 }, locale: "en-US" });
page.setDefaultTimeout(120_000);
page.on("pageerror", (error) => {
  console.error(error);
  process.exitCode = 1;
});
// The libraries need an origin for their storage. Nothing is fetched from it.
await page.route("**", (route) => route.fulfill({ contentType: "text/html", body: "<!doctype html><main></main>" }));
await page.goto("http://localhost/");
await page.addStyleTag(bundled(".css"));
await page.addScriptTag(bundled(".js"));

mkdirSync(folder, { recursive: true });
for (const name of names.length > 0 ? names : Object.keys(dashboards)) {
  const view = await viewOf(dashboards[name]);
  const panels = await Promise.all(grafana.panelsOf(dashboards[name]).map((panel) => withAnswers(panel, view)));
  await page.evaluate((json) => window.draw(JSON.parse(json)), JSON.stringify({ name, panels, view }));
  // Charts measure their legends before they draw, and give no sign when they are done.
  await page.waitForTimeout(2000);
  await page.locator("main").screenshot({ path: join(folder, `${name}.png`) });
}
await browser.close();
