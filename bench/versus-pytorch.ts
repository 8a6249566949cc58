import type { CardIdentity } from "@burnwatch/contract";
import { Argument } from "commander";
import { benchmark, describeCard, figure, held, mean, positive, publish, required, table } from "./support/figures.ts";
import { type Measured, measureBurnwatch, startPytorch } from "./versus-pytorch/measure.ts";
import { type By, type Figure, type Part, parts, type Row } from "./versus-pytorch/parts.ts";

const program = benchmark(
  "Runs burnwatch and PyTorch in turn on the first card. Needs an unused card, and a Python with PyTorch and torchvision. A round of all parts takes about ten minutes.",
)
  .addArgument(new Argument("[parts...]", "what to measure").choices(Object.keys(parts)).default(Object.keys(parts)))
  .option("--rounds <number>", "how many rounds to take the mean of", positive, 2)
  .option("--seconds <number>", "the usual length of one measurement", positive, 3)
  .option("--python <file>", "the Python to run", "python3")
  .parse();
const options = program.opts<{ rounds: number; seconds: number; python: string }>();
const pytorch = startPytorch(options.python);
let card: Pick<CardIdentity, "model" | "driver"> | undefined;

/** Tuning comes first, so that every start that is timed finds its choice cached. It also tells each GEMM's problem. */
function tune({ measurements }: Part): Measured[] {
  return (["cublas", "ptx", "wgsl"] as const).flatMap((ours) => {
    const gemms = measurements.flatMap(({ by, work }) =>
      by === ours ? work.filter((name) => /^gemm/.test(name)) : [],
    );
    return gemms.length > 0 ? measureBurnwatch(ours, gemms, 0.2).measured : [];
  });
}

async function measure(by: By, work: string[], seconds: number, tuned: Measured[]): Promise<Measured[]> {
  const [first = ""] = work;
  if (by === "pytorch") return [await pytorch.measure(first, seconds)];
  if (by === "same") {
    const problem = required(tuned.find((each) => each.work === first)?.problem, `the problem of ${first}`);
    return [await pytorch.measure(first, seconds, problem)];
  }
  const run = measureBurnwatch(by, work, seconds);
  card = run.card;
  return run.measured;
}

function cells({ title, ours, peer, unit, targets: [floor, goal] }: Row, meanOf: (figure: Figure) => number) {
  const [own, other] = [meanOf(ours), typeof peer === "number" ? peer : meanOf(peer)];
  const ratio = own / other;
  const isMet = floor !== undefined && goal !== undefined && goal < floor ? ratio <= floor : ratio >= (floor ?? 0);
  return [title, figure(own / unit), figure(other / unit), held(ratio.toFixed(3), isMet), floor ?? "", goal ?? ""];
}

for (const name of program.processedArgs[0] as string[]) {
  const part = required(parts[name], name);
  const tuned = tune(part);
  const results: (Measured & { by: By })[] = [];
  for (let round = 0; round < options.rounds; round++) {
    for (const { by, work, length } of part.measurements) {
      const measured = await measure(by, work, length * options.seconds, tuned);
      for (const result of measured) {
        console.log(`${result.work} by ${by}: ${result.rate?.toPrecision(4)} a second`);
        results.push({ ...result, by });
      }
    }
  }
  const meanOf = ([by, work, field = "rate"]: Figure) =>
    mean(results.filter((each) => each.by === by && each.work === work).map((each) => Number(each[field])));
  const rows = part.rows.map((row) => cells(row, meanOf));
  const hardware = `${describeCard(required(card, "a card"))}, and PyTorch ${await pytorch.version}`;
  publish(hardware, [table(["Measured", "burnwatch", "Beside it", "Ratio", "Floor", "Goal"], rows)], name);
}
pytorch.stop();
