// A real disk that fills: a small tmpfs, in a namespace of its own so that no root is needed.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { anyPort, burnwatch, eventually, scratch, start } from "./command.ts";
import { gpuHost, reportIn } from "./hosts.ts";

const mounting = (folder: string, then: string) => [
  "-Urm",
  "sh",
  "-c",
  `mount -t tmpfs -o size=4m disk "$0" && ${then}`,
  folder,
];
const mayMount = spawnSync("unshare", mounting("/tmp", "true")).status === 0;
const cpuGemm = ["run", "--device", "cpu", "--workload", "gemm-fp32", ...anyPort];
const longGemm = ["bench", "gemm-fp32", "--size", "64x64x64", "--duration", "1h", ...anyPort];

async function smallDisk(): Promise<string> {
  const folder = scratch();
  const holder = spawn("unshare", mounting(folder, "echo && exec cat"));
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, "data");
  return `/proc/${holder.pid}/root${folder}`;
}

/** Takes all the room that there is, and any that is given back later, as a runaway log does. */
function keepFull(disk: string): void {
  const timer = setInterval(() => {
    try {
      appendFileSync(join(disk, "log"), Buffer.alloc(4 * 2 ** 20));
    } catch {}
  }, 5);
  onTestFinished(() => clearInterval(timer));
}

/** Starts two cards, fills the disk, and then overheats one of them. */
async function failOnFullDisk() {
  const { nvml, env } = gpuHost({ cards: 2 });
  const disk = await smallDisk();
  const out = join(disk, "run");
  const command = start([...longGemm, "--out", out], { env });
  await eventually(() => expect(readFileSync(join(out, "recording.jsonl"), "utf8")).toContain('"type":"sample"'));
  keepFull(disk);
  await eventually(() => expect(command.output.stderr).toContain("The disk is full"));
  nvml.setCard(1, { temperature: 99 });
  const kept = () => ["reserve-0", "reserve-1"].map((name) => readFileSync(join(out, name), "utf8")).join();
  await eventually(() => expect(kept()).toContain('"verdict":"fail"'));
  return { command, out };
}

async function expectFailure(out: string): Promise<void> {
  const { status, stdout } = await burnwatch(["report", out, "--json"]);
  expect([status, reportIn(stdout).cards.map(({ verdict }) => verdict)]).toEqual([1, ["untested", "fail"]]);
}

test.runIf(mayMount)("a disk that is full from the start gets one line, and the verdict stands", async () => {
  const disk = await smallDisk();
  expect(() => appendFileSync(join(disk, "log"), Buffer.alloc(5 * 2 ** 20))).toThrow("ENOSPC");
  const out = join(disk, "run");
  const { status, stdout, stderr } = await burnwatch([...cpuGemm, "--duration", "2s", "--out", out], {
    env: { XDG_STATE_HOME: disk },
  });
  const line = `The disk is full, so the run's files in ${out} are missing or incomplete. Free some room, or give --out another directory.`;
  const aboutFiles = (text: string) => text.split("\n").filter((each) => each.includes(disk) || /space/i.test(each));
  // As with every note, it is told when it arises, and stands in the report.
  expect([status, aboutFiles(stderr), aboutFiles(stdout)]).toEqual([0, [expect.stringContaining(line)], [line]]);
  expect(readdirSync(disk, { recursive: true }).join()).not.toContain(".part");
});

describe.runIf(mayMount && hasFakeNvml())("a card that fails after the disk has filled", () => {
  test("is in report.json, and `report` says so", async () => {
    const { command, out } = await failOnFullDisk();
    command.pressCtrlC();
    expect((await command.finished).status).toBe(1);
    expect(reportIn(readFileSync(join(out, "report.json"), "utf8")).verdict).toBe("fail");
    await expectFailure(out);
  });

  test("is known to `report` and `compare` even if the run is then killed", async () => {
    const { command, out } = await failOnFullDisk();
    command.child.kill("SIGKILL");
    await command.finished;
    await expectFailure(out);
    expect((await burnwatch(["compare", out])).status).toBe(1);
  });
});

test("a run gives its reserve back, and a recording that was cut short cannot overrule its saved failure", async () => {
  const out = scratch();
  await burnwatch(["demo", "wrong-results", "--instant", "--seed", "1", "--out", out, ...anyPort]);
  expect(readdirSync(out).filter((name) => name.startsWith("reserve"))).toEqual([]);
  const recording = join(out, "recording.jsonl");
  writeFileSync(recording, `${readFileSync(recording, "utf8").split("\n")[0]}\n`);
  expect(await burnwatch(["report", out])).toMatchObject({ status: 1, stdout: expect.stringContaining("FAIL") });
});
