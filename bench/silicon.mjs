// Injects faults into silicon on a real card, and counts those that it catches within the time that `quick` gives it.
// Exits with 1 if a floor is missed. Needs an unused NVIDIA card.
//
//   node bench/silicon.mjs [--trials 999] [--rate 1e-6] [--seed 1] [--sound-seconds 180] [--built DIR]
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const defaults = {
  trials: "999",
  rate: "1e-6",
  seed: "1",
  "sound-seconds": "180",
  built: "node_modules/.cache/bench-silicon",
};
const { values } = parseArgs({
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]),
  ),
});
const quickSeconds = 8;
const floor = 0.99;

// A folder that is given and already built serves a host that has no build tools.
if (values.built === defaults.built || !existsSync(values.built)) {
  const { bundle } = await import("../scripts/bundle.mjs");
  const support = ["inject", "exercise", "silicon"].map((name) => [name, `packages/kernels/test/support/${name}.ts`]);
  await bundle({ ...Object.fromEntries(support), mix: "packages/kernels/src/device/mix.ts" }, resolve(values.built));
}
const load = (name) => import(pathToFileURL(resolve(values.built, `${name}.js`)));
const { injector, openDevice, runSilicon, streamsOn, randomWord } = Object.assign(
  {},
  ...(await Promise.all(["inject", "exercise", "silicon", "mix"].map(load))),
);

const seed = Number(values.seed);
let draws = 0;
const below = (count) => randomWord(seed, draws++) % count;
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const device = await openDevice("cuda");

const quick = await runSilicon(device, quickSeconds, seed);
const sound = await runSilicon(device, Math.max(0, values["sound-seconds"] - quickSeconds), seed + 1);
const falseFindings = [...quick.mismatches, ...sound.mismatches];
console.log(
  `${device.adapter.model}: ${quick.turns} turns in ${quickSeconds} s. Reach: ${JSON.stringify(quick.reach)}`,
);
console.log(`False findings in ${values["sound-seconds"]} s: ${falseFindings.length}`, falseFindings.slice(0, 3));
if (falseFindings.length > 0) process.exitCode = 1;

const { sites, trial } = await injector(device, streamsOn(device), seed);
const classes = {
  Always: () => ({ rate: 1 }),
  "One exponent": (site) => ({ rate: 1, exponent: below(2 ** site.exponent.bits) }),
  [`Once in ${1 / values.rate}`]: () => ({ rate: Number(values.rate) }),
};
console.log(`${sites.length} sites`);
row("Fault", "Trials", "Caught", "Right SM", "Also lane and instruction", "With operands", "Seconds");
for (const [name, when] of Object.entries(classes)) {
  const [start, trials, caught] = [performance.now(), Math.ceil(values.trials / 3), []];
  for (let left = trials; left > 0; left--) {
    const site = sites[below(sites.length)];
    const fault = { site, sm: below(device.adapter.hardware.sms), lane: below(32), bit: below(64), ...when(site) };
    const { turns, location } = await trial(fault, quick.turns);
    if (location && turns <= quick.turns) caught.push({ fault, location });
    else
      console.error(`Missed: bit ${fault.bit} of ${site.statement} in ${site.operation}, exponent ${fault.exponent}`);
  }
  const onSm = caught.filter(({ fault, location }) => location.sm === fault.sm);
  const exact = onSm.filter(
    ({ fault, location }) => location.lane === fault.lane && location.instruction === fault.site.operation,
  );
  const seconds = ((performance.now() - start) / 1000).toFixed(0);
  row(
    name,
    trials,
    caught.length,
    onSm.length,
    exact.length,
    exact.filter(({ location }) => location.got).length,
    seconds,
  );
  if (caught.length < floor * trials || onSm.length < floor * caught.length) process.exitCode = 1;
}
