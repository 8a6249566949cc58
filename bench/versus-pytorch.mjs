// Runs burnwatch and PyTorch in turn on the first card, and prints the ratios. Exits 1 if one is short of its floor.
// Needs `burnwatch` on PATH, a Python with PyTorch and torchvision, and an unused card. A round takes about eight minutes.
//
//   node bench/versus-pytorch.mjs [--rounds 2] [--seconds 3] [--only PATTERN] [--python python3] [--json FILE]
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { measureBurnwatch, startPytorch } from "./versus-pytorch/measure.mjs";
import { measurements, rows } from "./versus-pytorch/rows.mjs";

const text = (value) => ({ type: "string", default: value });
const { values: options } = parseArgs({
  options: {
    rounds: text("2"),
    seconds: text("3"),
    only: text("."),
    python: text("python3"),
    json: { type: "string" },
  },
});

const chosen = measurements
  .map((each) => ({ ...each, work: each.work.filter((name) => new RegExp(options.only).test(name)) }))
  .filter(({ work }) => work.length > 0);
const pytorch = startPytorch(options.python);
const results = [];

// Tuning comes first, so that every start that is timed finds its choice cached.
const tuned = [];
for (const by of ["cublas", "ptx", "wgsl"]) {
  const work = chosen.flatMap((each) => (each.by === by ? each.work.filter((name) => name.startsWith("gemm")) : []));
  if (work.length > 0) tuned.push(...measureBurnwatch(by, work, 0.2));
}

function measure(by, work, seconds) {
  if (by === "pytorch") return pytorch.measure(work, seconds);
  if (by === "same") return pytorch.measure(work, seconds, tuned.find((each) => each.work === work[0]).problem);
  return measureBurnwatch(by, work, seconds);
}

for (let round = 0; round < Number(options.rounds); round++) {
  for (const { by, work, length } of chosen) {
    const seconds = length * Number(options.seconds);
    const found = await measure(by, work, seconds);
    results.push(...found.map((result) => ({ ...result, by, round })));
    if (options.json) writeFileSync(options.json, JSON.stringify(results));
  }
}
pytorch.stop();

const all = (by, work, field) =>
  results.filter((each) => each.by === by && each.work === work).map((each) => each[field]);

function mean(by, work, field = "rate") {
  const values = all(by, work, field);
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

console.log(
  `${results.find(({ model }) => model)?.model}: each round, in images, tokens, or 10^12 operations or bytes, a second`,
);
for (const { by, work } of chosen) {
  for (const name of work) {
    const field = by !== "pytorch" && name.startsWith("pcie") ? "sustained" : "rate";
    const rates = all(by, name, field).map((rate) =>
      (name.startsWith("train") ? rate : rate / 1e12).toPrecision(4).padStart(11),
    );
    console.log(`${name.padEnd(24)}${by.padEnd(10)}${rates.join("")}`);
  }
}

console.log(`\n${"Mean of the rounds".padEnd(52)}   Value  Floor   Goal`);
for (const { title, floor, goal, value } of rows) {
  const reached = value(mean);
  if (Number.isNaN(reached) && options.only !== ".") continue;
  const meets = (target) => (goal < floor ? reached <= target : reached >= target);
  const outcome = meets(goal) ? "goal met" : meets(floor) ? "" : "SHORT OF THE FLOOR";
  const targets = [floor, goal].map((target) => (target?.toFixed(2) ?? "").padStart(7)).join("");
  console.log(`${title.padEnd(52)}${reached.toFixed(3).padStart(8)}${targets}  ${outcome}`.trimEnd());
  if (!meets(floor)) process.exitCode = 1;
}
