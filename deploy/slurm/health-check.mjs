// For Slurm's HealthCheckProgram. See docs/reference/deployment.md.
//
//   health-check.mjs [--out DIR] [--minutes N] [--drain-untested] [-- COMMAND [FLAG...]]
//
// The check is an exclusive job, so Slurm itself keeps it apart from all others. No node is drained to make room for
// it, and so none ever has to be resumed.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "./drain-reason.mjs";
import { nodeName as name, readNode } from "./node-state.mjs";
import { exitStatus } from "./run-granted.mjs";

const options = /** @type {const} */ ({
  out: { type: "string", default: "/var/log/burnwatch" },
  minutes: { type: "string", default: "10" },
  "drain-untested": { type: "boolean", default: false },
});

function submitCheck() {
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (!/^[1-9]\d*$/.test(values.minutes)) throw new Error(`--minutes: "${values.minutes}" is not a whole number.`);
  const { state, partitions, gpus } = readNode(name);
  if (gpus === 0) return `${name} has no GPU, so it is not checked.`;
  if (state !== "idle") return `${name} is ${state}, so it is not checked.`;

  const folder = resolve(values.out);
  mkdirSync(folder, { recursive: true });
  const check = {
    folder,
    command: positionals.length > 0 ? positionals : ["run"],
    drainUntested: values["drain-untested"],
  };
  const job = JSON.stringify(new URL("health-job.mjs", import.meta.url));
  const script = `#!${process.execPath}\nimport(${job}).then((job) => job.checkNode(${JSON.stringify(check)}));\n`;
  const flags = [
    ...["--job-name=burnwatch-health", "--exclusive", "--mem=0", "--no-requeue", "--parsable"],
    ...[`--nodelist=${name}`, `--partition=${partitions.join(",")}`, `--gres=gpu:${gpus}`],
    // If another job takes the node first, Slurm drops this one.
    ...[`--time=${values.minutes}`, `--deadline=now+${Number(values.minutes) + 1}minutes`],
    ...["--chdir=/", `--output=${join(folder, name)}.log`, "--open-mode=append"],
  ];
  const id = execFileSync("sbatch", flags, { input: script, encoding: "utf8" }).trim();
  return `Job ${id} checks ${name}.`;
}

try {
  console.log(submitCheck());
} catch (error) {
  console.error(`burnwatch: ${messageOf(error)}`);
  process.exitCode = exitStatus.usage;
}
