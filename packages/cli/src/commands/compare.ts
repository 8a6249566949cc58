import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { setFlagsFromString } from "node:v8";
import { counted, type FleetVerdict, makeBaseline, type Recommendation, UsageError } from "@burnwatch/contract";
import {
  type Comparison,
  formatComparison,
  formatComparisonCsv,
  formatFleetPage,
  parsePrices,
  rank,
} from "@burnwatch/report";
import { saveJson, saveText } from "@burnwatch/runner";
import { recommend } from "@burnwatch/verdict";
import { readBaselineFile } from "../baseline-file.ts";
import { readRuns } from "../compared-runs.ts";
import { exitStatus, statusOf } from "../exit.ts";
import { readExpectations } from "../expecting.ts";
import { interrupted } from "../interruption.ts";
import { print, printJson, tell, useColor } from "../output.ts";
import type { Configuration } from "../settings/resolve.ts";
import { readSmallFile } from "../small-file.ts";
import { reasonOf } from "../system-error.ts";
import { folderNames, noteName, writeVendorFolder } from "../vendor-folders.ts";

const priceLimitKilobytes = 1024;
/** Each of these says that the user has come for the rankings. */
const rankingSettings = ["rank-by", "relative-to", "prices", "wall-watts"] as const;

/** Says what to do with each card of many runs, and ranks them. */
export async function compare(
  paths: string[],
  configuration: Configuration,
  interruption: AbortSignal,
): Promise<number> {
  // V8 would let the heap grow fourfold between collections, and so keep more garbage than a fleet has reports.
  setFlagsFromString("--heap-growing-percent=30");
  const { settings } = configuration;
  const prices = await configuration.using("prices", () => readPrices(settings.prices));
  const demands = { thresholds: settings.threshold, expectations: await readExpectations(configuration) };
  const found = await Promise.race([readRuns(paths, demands, settings["expect-hosts"]), interrupted(interruption)]);
  if (!found) return exitStatus.untested;

  const fleet = recommend(found.runs, found.silent);
  const comparison = rank(fleet, {
    rankBy: settings["rank-by"],
    relativeTo: settings["relative-to"],
    prices,
    wallReadings: settings["wall-watts"],
  });
  if (settings.json) printJson(comparison);
  else if (settings.csv) {
    for (const note of [...comparison.notes, ...comparison.unranked]) tell(note);
    print(await formatComparisonCsv(comparison));
  } else {
    const { rankings = rankingSettings.some((name) => configuration.isGiven(name)) } = settings;
    print(formatComparison(comparison, { color: useColor(), rankings }));
  }
  await savePageAndReturns(fleet, comparison, configuration);

  const baselinePath = settings["save-baseline"];
  if (baselinePath) await configuration.using("save-baseline", () => saveBaseline(baselinePath, fleet));
  return statusOf(comparison.verdict, settings["fail-on"]);
}

async function savePageAndReturns(fleet: FleetVerdict, comparison: Comparison, configuration: Configuration) {
  const { settings } = configuration;
  const { html: page, returns = page && `${page.replace(/\.html?$/i, "")}-returns` } = settings;
  if (returns === undefined) return;
  const refusal = (name: "html" | "returns", path: string) => (error: unknown) => {
    throw configuration.error(name, `cannot write ${path}: ${reasonOf(error)}.`);
  };
  const names = folderNames(fleet.cards.filter(({ action }) => action === "return"));
  if (page !== undefined) {
    const noteOf = (card: Recommendation) =>
      relative(dirname(page), join(returns, names.get(card) ?? "", noteName))
        .split(sep)
        .map(encodeURIComponent)
        .join("/");
    const text = formatFleetPage(fleet, comparison, { noteOf });
    await mkdir(dirname(page), { recursive: true })
      .then(() => saveText(page, text))
      .catch(refusal("html", page));
    tell(`The page is in ${page}`);
  }
  for (const [card, name] of names) {
    const folder = join(returns, name);
    await writeVendorFolder(card, folder, settings).catch(refusal(settings.returns ? "returns" : "html", folder));
  }
  if (names.size > 0) tell(`${returns} has ${counted(names.size, "folder")} for the vendor.`);
}

async function readPrices(path: string | undefined) {
  return path === undefined ? undefined : parsePrices(await readSmallFile(path, priceLimitKilobytes), path);
}

/** Each card counts once, by its latest run, so that one that ran often does not outweigh the others. */
async function saveBaseline(path: string, { cards }: FleetVerdict): Promise<void> {
  const kept = cards.filter(({ action }) => action === "keep");
  const baseline = makeBaseline(kept.map(({ run, card }) => ({ ...run.report, cards: [card] })));
  if (baseline.measurements.length === 0) {
    throw new UsageError(`no card to keep has a steady rate, so ${path} is not written.`);
  }
  if (existsSync(path) && !(await readBaselineFile(path).catch(() => undefined))) {
    throw new UsageError(`${path} exists and is not a baseline, so it is left as it is.`);
  }
  await saveJson(path, baseline).catch((error: unknown) => {
    throw new UsageError(`cannot write ${path}: ${reasonOf(error)}.`);
  });
  tell(`The baseline is in ${path}`);
}
