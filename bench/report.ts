import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { anyPort, parseReport, timeBurnwatch } from "./support/command.ts";
import { benchmark, held, publish, scratch, table, thisHost } from "./support/figures.ts";

const { duration } = benchmark("Times `burnwatch report` on a simulated day of eight H100.")
  .option("--duration <time>", "the length of the simulated run", "24h")
  .parse()
  .opts<{ duration: string }>();

const targets = { seconds: 30, megabytes: 300, pageMegabytes: 5 };
const directory = scratch();
const page = join(directory, "report.html");
const pageMegabytes = () => statSync(page).size / 1e6;

const flags = ["--instant", "--seed", "1", "--duration", duration, "--out", directory, ...anyPort];
const live = timeBurnwatch(["demo", "healthy", ...flags, "--json"]);
const livePage = pageMegabytes();
rmSync(page);
const { stdout, seconds, megabytes } = timeBurnwatch(["report", directory, "--json"]);
const isSame = isDeepStrictEqual(parseReport(stdout), parseReport(live.stdout));
const pages = `${pageMegabytes().toFixed(1)} MB, and ${livePage.toFixed(1)} MB as the run itself wrote it`;

publish(thisHost(), [
  table(
    ["", "Measured", "Target"],
    [
      ["Time", held(`${seconds.toFixed(1)} s`, seconds <= targets.seconds), `${targets.seconds} s`],
      ["Peak memory", held(`${megabytes.toFixed(0)} MB`, megabytes < targets.megabytes), `${targets.megabytes} MB`],
      ["`report.html`", held(pages, pageMegabytes() < targets.pageMegabytes), `${targets.pageMegabytes} MB`],
      ["The report", held(isSame ? "The same as the run's" : "Another", isSame), "The same"],
    ],
  ),
]);
