// `npm run bench -- NAME [FLAGS...]` runs a benchmark on a new build, and puts its figures into bench/RESULTS.md.
// `--build-only` leaves them all in .bench, for a host with no build tools, and `--record FILE` takes in their output.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { benchmarks, bundleBenchmarks, withSections } from "./benchmarks.mjs";
import { fromUser, installDependencies, messageOf, root, withScratch } from "./project.mjs";

const built = join(root, ".bench");
const page = join(root, "bench/RESULTS.md");

/** @param {string} output */
const record = (output) => writeFileSync(page, withSections(readFileSync(page, "utf8"), output));

/**
 * Runs a benchmark with this clone's `burnwatch` on PATH.
 * @param {string} name
 * @param {string[]} flags
 */
function runAndRecord(name, flags) {
  return withScratch(async (bin) => {
    symlinkSync(join(root, "dist/burnwatch.js"), join(bin, "burnwatch"));
    const child = spawn(process.execPath, [join(built, `${name}.js`), ...flags], {
      cwd: fromUser("."),
      env: { ...process.env, PATH: bin + delimiter + process.env.PATH },
      stdio: ["ignore", "pipe", "inherit"],
    });
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      output += text;
      process.stdout.write(text);
    });
    const [status] = await once(child, "close");
    process.exitCode = status ?? 1;
    if (output.includes("<!-- end -->")) record(output);
  });
}

try {
  const [name, ...rest] = process.argv.slice(2);
  if (name === undefined) {
    console.log(benchmarks.join("\n"));
  } else if (name === "--record" && rest.length > 0) {
    record(rest.map((file) => readFileSync(fromUser(file), "utf8")).join("\n"));
  } else if (name === "--build-only" || benchmarks.includes(name)) {
    installDependencies();
    await bundleBenchmarks(built);
    if (name !== "--build-only") {
      await import("./build.mjs");
      await runAndRecord(name, rest);
    }
  } else {
    throw new Error(`Give --build-only, --record FILE, or one of these: ${benchmarks.join(", ")}.`);
  }
} catch (error) {
  console.error(`bench: ${messageOf(error)}`);
  process.exitCode = 2;
}
