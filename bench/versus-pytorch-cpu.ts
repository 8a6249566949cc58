import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { medianBy } from "@burnwatch/contract";
import { parseReport, timeBurnwatch } from "./support/command.ts";
import { benchmark, figure, held, positive, publish, range, required, table, thisHost } from "./support/figures.ts";

const options = benchmark(
  "Runs the CPU backend and PyTorch in turn on the same cores and problems. Needs OpenBLAS, a Python with PyTorch and torchvision, and an idle machine. A round takes about two minutes.",
)
  .option("--rounds <number>", "how many rounds to take the median of", positive, 3)
  .option("--python <file>", "the Python to run", "python3")
  .parse()
  .opts<{ rounds: number; python: string }>();

const works = [
  { work: "gemm-fp32", seconds: 6, unit: "GFLOP/s", scale: 1e9, js: [0.2, 0.35], blas: [0.9, 1] },
  { work: "train-resnet50:fp32", seconds: 15, unit: "images/s", scale: 1, js: [0.15, 0.35], blas: [0.5, 1] },
] as const;

function ours(work: string, seconds: number, implementation: string) {
  const flags = ["--device", "cpu", "--implementation", implementation, "--repeat", "1", "--duration", `${seconds}s`];
  const { cards } = parseReport(timeBurnwatch(["bench", work, ...flags, "--no-history", "--json"]).stdout);
  return required(cards[0]?.results[0], `a result of ${work}`);
}

const python = (...args: string[]) => execFileSync(options.python, args, { encoding: "utf8" }).trim();

const rows = works.flatMap(({ work, seconds, unit, scale, ...targets }) => {
  const rounds = range(options.rounds).map(() => {
    const [js, blas] = [ours(work, seconds, "js"), ours(work, seconds, "blas")];
    const script = join(import.meta.dirname, "versus-pytorch/cpu.py");
    return { js, blas, pytorch: Number(python(script, work, required(js.problem, "a problem"), `${seconds}`)) };
  });
  const peer = Number(medianBy(rounds, ({ pytorch }) => pytorch));
  return (["js", "blas"] as const).map((by) => {
    const own = Number(medianBy(rounds, (round) => round[by].delivered));
    const { problem, cpu } = required(rounds[0], "a round")[by];
    const [floor, goal] = targets[by];
    const ratio = held((own / peer).toFixed(2), own / peer >= floor);
    return [
      `\`${work}\` at ${problem}, ${unit}`,
      cpu ?? by,
      figure(own / scale),
      figure(peer / scale),
      ratio,
      floor,
      goal,
    ];
  });
});
const hardware = `${thisHost()}, with PyTorch ${python("-c", "import torch; print(torch.__version__)")}`;
publish(hardware, [table(["Work", "On", "burnwatch", "PyTorch", "Ratio", "Floor", "Goal"], rows)]);
