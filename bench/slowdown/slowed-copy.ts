// Edits a copy of the built command, so that its kernels waste a known share of the card's time.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The calibration loop's body has this many multiply-adds. */
const loopLength = 256;

/** Each is a pattern in the bundle, and what takes its place for a loss. */
function editsFor(loss: number): { file: RegExp; pattern: RegExp; edit(...match: string[]): string }[] {
  const extra = loss / (1 - loss);
  const wasted = Math.round(loopLength * extra);
  const wastesAt = (at: number) =>
    Math.floor(((at + 1) * wasted) / loopLength) > Math.floor((at * wasted) / loopLength);
  const places = JSON.stringify(Array.from({ length: loopLength }, (_, at) => wastesAt(at)));
  let seen = 0;
  return [
    // The calibration loop multiplies some of its sums by one once more.
    {
      file: /^calibrate/,
      pattern: /fma\.rn\.f32\s+(%f\d+), %f\d+, (%f\d+), %f\d+;/g,
      edit: (line, sum, one) => (wastesAt(seen++) ? `${line} mul.rn.f32 ${sum}, ${sum}, ${one};` : line),
    },
    {
      file: /^chunk/,
      pattern: /\((\w+)\) => `(value\$\{\w+ % accumulators\}) = fma\([^`]*`/g,
      edit: (line, at, sum) => `${line} + (${places}[${at}] ? \`${sum} = fma(${sum}, one, f32(p.turns >> 31));\` : "")`,
    },
    // Every other loop runs repeats that do not count.
    {
      file: /^chunk/,
      pattern: /(function sendSlice\(device, loop, repeats\) \{\s+const judge = loop\.enqueue\(repeats\);)/g,
      edit: (start) => `${start}
        globalThis.owed = (globalThis.owed ?? 0) + (globalThis.isCalibration ? 0 : ${extra} * repeats);
        const more = Math.floor(globalThis.owed);
        globalThis.owed -= more;
        if (more > 0) loop.enqueue(more);`,
    },
    {
      file: /^chunk/,
      pattern: /function enqueue\(repeats\) \{(?=\s+const tables = )/g,
      edit: (start) =>
        `${start} globalThis.isCalibration = true; queueMicrotask(() => { globalThis.isCalibration = false; });`,
    },
  ];
}

export function writeSlowedCopy(dist: string, folder: string, loss: number): void {
  cpSync(dist, folder, { recursive: true });
  for (const { file, pattern, edit } of editsFor(loss)) {
    const paths = readdirSync(folder).flatMap((name) => (file.test(name) ? join(folder, name) : []));
    const matching = paths.filter((path) => readFileSync(path, "utf8").match(pattern));
    if (matching.length !== 1) throw new Error(`${matching.length} files of the bundle match ${pattern}`);
    for (const path of matching) writeFileSync(path, readFileSync(path, "utf8").replace(pattern, edit));
  }
}
