import { type Crossover, type Mismatch, meanAndDeviation } from "@burnwatch/contract";
import type { Setting } from "../workload.ts";
import type { Job } from "./job.ts";

const runs = 10;
const repeatCounts = Array.from({ length: 11 }, (_, power) => 2 ** power);

/** The fewest repeats from which the card wins every row, after paying `setUpSeconds`. */
export function breakEven(rows: Crossover["rows"], setUpSeconds: number): number | undefined {
  const lastLoss = rows.findLastIndex(
    ({ cpu, transfer, compute }) => cpu.mean <= setUpSeconds + transfer.mean + compute.mean,
  );
  return rows[lastLoss + 1]?.repeats;
}

/** Times everything by the host's clock, as a program that waits for the answer would. */
export async function studyCrossover({ submit, openSeconds }: Setting, job: Job) {
  const mismatches: Mismatch[] = [];

  async function timed(work: () => unknown): Promise<number> {
    const start = performance.now();
    await work();
    return (performance.now() - start) / 1000;
  }

  const onCard = (queue: () => void) =>
    timed(() => {
      queue();
      return submit();
    });

  async function runOnCard(repeats: number) {
    let judge = (): Mismatch[] => [];
    const upload = await onCard(job.upload);
    const compute = await onCard(() => job.repeatOnCard(repeats));
    const download = await onCard(() => {
      judge = job.download(repeats);
    });
    mismatches.push(...judge());
    return { transfer: upload + download, compute };
  }

  // The first runs pay for compiling, on either side.
  job.repeatOnHost(4);
  await runOnCard(1);

  const rows: Crossover["rows"] = [];
  for (const repeats of repeatCounts) {
    const times: Record<"cpu" | "transfer" | "compute", number>[] = [];
    for (let run = 0; run < runs; run++) {
      times.push({ cpu: await timed(() => job.repeatOnHost(repeats)), ...(await runOnCard(repeats)) });
    }
    const timing = (part: "cpu" | "transfer" | "compute") => meanAndDeviation(times.map((time) => time[part]));
    const [cpu, transfer, compute] = [timing("cpu"), timing("transfer"), timing("compute")];
    rows.push({ repeats, cpu, transfer, compute, speedUp: cpu.mean / (transfer.mean + compute.mean) });
  }

  const setUpSeconds = openSeconds + job.setUpSeconds;
  const crossover: Crossover = {
    runs,
    setUpSeconds,
    rows,
    breakEven: breakEven(rows, 0),
    breakEvenWithSetUp: breakEven(rows, setUpSeconds),
  };
  return { crossover, mismatches };
}
