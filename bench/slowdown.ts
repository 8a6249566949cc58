import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type CardReport, workName } from "@burnwatch/contract";
import { InvalidArgumentError, Option } from "commander";
import { writeSlowedCopy } from "./slowdown/slowed-copy.ts";
import { distFolder, parseReport } from "./support/command.ts";
import { benchmark, describeCard, outputFolder, publish, required, table } from "./support/figures.ts";

function shares(list: string): number[] {
  const numbers = list.split(",").map(Number);
  if (!numbers.every((share) => share >= 0 && share < 1))
    throw new InvalidArgumentError("Give shares from 0 to under 1.");
  return numbers;
}

const program = benchmark(
  "Finds the smallest loss that a lone card's verdict names, with copies of burnwatch that waste a known share of its time. Needs an unused card, and a folder around burnwatch that it may write to.",
)
  .addOption(new Option("--backend <name>", "the backend to slow").choices(["cuda", "webgpu"]).default("cuda"))
  .option("--losses <shares>", "the shares to waste, with commas", shares, [0, 0.01, 0.02, 0.03, 0.05, 0.15])
  .option("--out <folder>", "where the runs go")
  .argument("[flags...]", "more flags of `burnwatch run`, after --")
  .parse();
const options = program.opts<{ backend: string; losses: number[]; out?: string }>();
const out = outputFolder(options.out);

function runSlowed(loss: number): CardReport[] {
  // Beside the original, so that it finds the same dependencies.
  const folder = mkdtempSync(`${distFolder()}-slowed-`);
  try {
    writeSlowedCopy(distFolder(), folder, loss);
    const flags = ["--backend", options.backend, "--no-history", "--json", "--out", join(out, `loss-${loss}`)];
    const args = [join(folder, "burnwatch.js"), "run", ...flags, ...program.args];
    const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8", maxBuffer: 2 ** 28 });
    if (!stdout) throw new Error(stderr);
    return parseReport(stdout).cards;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const runs = options.losses.flatMap((loss) =>
  runSlowed(loss).map((card) => {
    const wasted = `${Number((100 * loss).toFixed(1))}%`;
    console.log([`${wasted} wasted: ${card.verdict}`, ...card.findings.map(({ message }) => message)].join("\n  "));
    const ratios = card.results.flatMap(({ workload, sustained, references }) =>
      sustained && references?.catalogue ? `${workload} ${(sustained / references.catalogue).toFixed(3)}` : [],
    );
    console.log(`  Rates over the catalogue's: ${ratios.join(", ")}`);
    const slow = card.findings.flatMap(({ kind, loss }) => (kind === "slow" && loss ? `\`${workName(loss)}\`` : []));
    return { card, row: [wasted, `\`${card.verdict}\``, slow.length > 0 ? `Yes, on ${slow.join(" and ")}` : "No"] };
  }),
);
const figures = table(
  ["Wasted", "Verdict", "Named as `slow`"],
  runs.map(({ row }) => row),
);
publish(describeCard(required(runs[0]?.card, "a card")), [figures], options.backend);
