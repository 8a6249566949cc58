// Times `burnwatch report` on a simulated day of eight H100, and exits with 1 if a target is missed. Needs a build.
// Usage: node bench/report.mjs [DURATION]
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { cost, timeBurnwatch } from "./time-burnwatch.mjs";

const duration = process.argv[2] ?? "24h";
const targets = { seconds: 30, megabytes: 300, pageMegabytes: 5 };
const directory = mkdtempSync(join(tmpdir(), "burnwatch-replay-"));
const page = join(directory, "report.html");
const burnwatch = (...args) => timeBurnwatch([...args, "--json"]);

try {
  const flags = ["--instant", "--seed", "1", "--duration", duration, "--out", directory, "--listen", "127.0.0.1:0"];
  const live = burnwatch("demo", "healthy", ...flags);
  console.log(`Simulating ${duration}: ${cost(live)}`);
  rmSync(page);
  const replay = burnwatch("report", directory);
  const isSame = isDeepStrictEqual(JSON.parse(replay.stdout), JSON.parse(live.stdout));
  console.log(`Replaying: ${cost(replay)}, ${isSame ? "the same report" : "ANOTHER REPORT"}`);
  for (const name of readdirSync(directory)) {
    console.log(`${name}: ${(statSync(join(directory, name)).size / 1e6).toFixed(1)} MB`);
  }
  const isSmall = replay.megabytes < targets.megabytes && statSync(page).size < targets.pageMegabytes * 1e6;
  if (!isSame || !isSmall || replay.seconds > targets.seconds) process.exitCode = 1;
} finally {
  rmSync(directory, { recursive: true, force: true });
}
