// Measures what a long run, a crowd of clients and SIGKILL cost, and exits with 1 if a target is missed.
// Usage: node bench/endurance.mjs week [CARDS]     a week of simulated time
//        node bench/endurance.mjs crowd            a load on the CPU, with and without a crowd. Needs Linux and a build
//        node bench/endurance.mjs card [DURATION]  a soak of 9m on the first GPU, likewise. Needs `burnwatch` on PATH
//        node bench/endurance.mjs kill [DEVICE]    runs on the CPU or that card, killed. Needs Linux and a build
import { cpus, loadavg } from "node:os";
import { fileURLToPath } from "node:url";

const [mode, option] = process.argv.slice(2);
const built = fileURLToPath(new URL("../dist/burnwatch.js", import.meta.url));
const soak = async (command) => (await import("./endurance/soak.mjs")).soak(command);

const modes = {
  week: async () => (await import("./endurance/week.mjs")).week(Number(option ?? 4)),
  crowd: () => soak([process.execPath, built, ..."run --device cpu --workload gemm-fp32=6s --duration 2m".split(" ")]),
  card: () => soak(["burnwatch", ..."run --device 0 --profile soak --duration".split(" "), option ?? "9m"]),
  kill: async () => (await import("./endurance/kill.mjs")).kill(built, option ?? "cpu"),
};

if (!Object.hasOwn(modes, mode)) {
  console.error("Usage: node bench/endurance.mjs week [CARDS] | crowd | card [DURATION] | kill [DEVICE]");
  process.exit(2);
}
const targets = await modes[mode]();
for (const [target, met] of Object.entries(targets)) console.log(`${met ? "met   " : "MISSED"} ${target}`);
console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0]}`);
process.exitCode = Object.values(targets).every(Boolean) ? 0 : 1;
