import type { Location } from "@burnwatch/contract";
import { randomWord } from "@burnwatch/kernels/device/mix.ts";
import { openDevice } from "../packages/kernels/test/support/exercise.ts";
import { type Fault, injector, type Site } from "../packages/kernels/test/support/inject.ts";
import { runSilicon, streamsOn } from "../packages/kernels/test/support/silicon.ts";
import { benchmark, held, positive, publish, required, table } from "./support/figures.ts";

const options = benchmark(
  "Injects faults into `silicon`, and counts those that it catches within the time that `quick` gives it. Needs an unused NVIDIA card.",
)
  .option("--trials <count>", "how many faults to inject, of all three kinds", positive, 999)
  .option("--rate <share>", "how often the rarest kind errs", positive, 1e-6)
  .option("--seed <number>", "chooses the faults", positive, 1)
  .option("--sound-seconds <time>", "how long to look for false findings", positive, 180)
  .parse()
  .opts<{ trials: number; rate: number; seed: number; soundSeconds: number }>();

const quickSeconds = 8;
const floor = 0.99;

const { seed } = options;
let draws = 0;
const below = (count: number) => randomWord(seed, draws++) % count;
const device = await openDevice("cuda");
const sms = required(device.adapter.hardware?.sms, "the card's number of SMs");

const quick = await runSilicon(device, quickSeconds, seed);
const sound = await runSilicon(device, Math.max(0, options.soundSeconds - quickSeconds), seed + 1);
const falseFindings = [...quick.mismatches, ...sound.mismatches];
console.log(`${quick.turns} turns in ${quickSeconds} s. Reach: ${JSON.stringify(quick.reach)}`);
console.log(`False findings: ${falseFindings.length}`, falseFindings.slice(0, 3));

const { sites, trial } = await injector(device, streamsOn(device), seed);
const kinds: Record<string, (site: Site) => Pick<Fault, "rate" | "exponent">> = {
  Always: () => ({ rate: 1 }),
  "Only for operands of one exponent": (site) => ({ rate: 1, exponent: below(2 ** site.exponent.bits) }),
  [`Once in ${Math.round(1 / options.rate).toLocaleString("en")} times`]: () => ({ rate: options.rate }),
};

const trials = Math.ceil(options.trials / 3);
const rows = [];
for (const [name, when] of Object.entries(kinds)) {
  const caught: { fault: Fault; location: Location }[] = [];
  for (let left = trials; left > 0; left--) {
    const site = required(sites[below(sites.length)], "a result to damage");
    const fault = { site, sm: below(sms), lane: below(32), bit: below(64), ...when(site) };
    const { turns, location } = await trial(fault, quick.turns);
    if (location && turns <= quick.turns) caught.push({ fault, location });
    else
      console.error(`Missed: bit ${fault.bit} of ${site.statement} in ${site.operation}, exponent ${fault.exponent}`);
  }
  const onSm = caught.filter(({ fault, location }) => location.sm === fault.sm);
  const exact = onSm.filter(
    ({ fault, location }) => location.lane === fault.lane && location.instruction === fault.site.operation,
  );
  const row = [
    name,
    trials,
    held(caught.length, caught.length >= floor * trials),
    held(onSm.length, onSm.length >= floor * caught.length),
    exact.length,
    exact.filter(({ location }) => location.got).length,
  ];
  console.log(row.join(" | "));
  rows.push(row);
}

const soundSeconds = Math.max(quickSeconds, options.soundSeconds);
publish(`one ${device.adapter.model}`, [
  `Those ${quickSeconds} s are ${Math.round(quick.turns).toLocaleString("en")} turns of every stream, on a card with ${sms} SMs. There are ${sites.length.toLocaleString("en")} results to draw from.`,
  table(
    ["The lane errs", "Injected", "Caught", "With the right SM", "Also the lane and instruction", "Also the operands"],
    rows,
  ),
  `The target is ${100 * floor}% caught, and ${100 * floor}% of those with the right SM. The sound card had ${held(falseFindings.length, falseFindings.length === 0)} findings in ${soundSeconds} s.`,
]);
