// From the runs of many hosts to the page, and to the folders for the vendor.
import { execFile } from "node:child_process";
import { appendFileSync, chmodSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { hasChromium, openTab, overflowOf } from "../../../test-support/browser.ts";
import { fakePci, hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { anyPort, burnwatch, root, scratch, start, withoutGpu } from "./command.ts";
import { gpuHost, reportIn, smallGemm } from "./hosts.ts";

const read = (...path: string[]) => readFileSync(join(...path), "utf8");

/** The manual's commands that have these words. */
async function followManual(words: string[], cwd: string): Promise<string> {
  const blocks = read(root, "docs/fleet.md")
    .split("```sh\n")
    .map((block) => block.split("```")[0] ?? "");
  const script = words.map((each) => blocks.find((block) => block.includes(each))).join("\n");
  const command = `burnwatch() { "${process.execPath}" "${root}/dist/burnwatch.js" "$@"; }`;
  const env = { ...withoutGpu(scratch()), BURNWATCH_LISTEN: "127.0.0.1:0" };
  return (await promisify(execFile)("bash", ["-c", `${command}\n${script}\ntrue`], { cwd, env })).stdout;
}

test.runIf(hasChromium())("the manual's rehearsal ends with two cards to return", { timeout: 240_000 }, async () => {
  const cwd = scratch();
  const compare = "--html fleet.html";
  const output = await followManual(["burn first", compare, "burn second", compare], cwd);
  const [first, second] = output
    .split(/^Verdict.*\n/m)
    .map((text) => text.match(/^(return|retest|fix the host): \w+/gm));
  expect([...new Set(first)], output).toEqual([
    "return: gpu01",
    ...["gpu03", "gpu05"].map((host) => `fix the host: ${host}`),
    ...["gpu02", "gpu04", "gpu08"].map((host) => `retest: ${host}`),
  ]);
  expect([output.startsWith("return: "), second], output).toEqual([true, ["return: gpu01", "return: gpu02"]]);
  expect(output).toContain("66 cards on 8 hosts: 2 to return, 64 to keep.");

  const { page, requests, errors } = await openTab({ viewport: { width: 390, height: 800 } });
  await page.goto(pathToFileURL(join(cwd, "fleet.html")).href);
  expect(await page.locator("body").innerText()).toContain("Nothing is left to fix or to test.");
  expect([await page.locator(".hosts i.keep").count(), requests.length, errors, await overflowOf(page)]).toEqual([
    64,
    1,
    [],
    0,
  ]);
  expect(await page.locator("#spread-of-each-rate .outliers").first().innerText()).toBe("");
  await page.locator(".entry", { hasText: "SIMULATEDGPU02-2" }).getByRole("link").click();
  expect(await page.locator("body").innerText()).toMatch(/IS SIMULATED.*another card passed in its slot.*FAIL lost/s);
});

test.runIf(hasFakeNvml())(
  "a vendor's folder has the dump and the log of the fault, and a command that runs",
  async () => {
    const record = (text: string) => `4,9,88123456,-;${text}\n`;
    const xid = `NVRM: Xid (PCI:${fakePci(1).slice(0, -2)}): 48, pid=41, DBE`;
    const cwd = scratch({
      "sys/module/nvidia/version": "580",
      "dev/kmsg": record("NVRM: from yesterday"),
      "bin/nvidia-smi": '#!/bin/sh\necho "the dump, $1"',
    });
    chmodSync(join(cwd, "bin/nvidia-smi"), 0o755);
    const env = {
      ...gpuHost({ cards: 2 }).env,
      PATH: join(cwd, "bin") + delimiter + process.env.PATH,
      BURNWATCH_SYSFS: join(cwd, "sys"),
    };
    const run = start([...smallGemm, "--duration=4s", "--out=runs/a", ...anyPort], { cwd, env });
    await run.scrapeUntil((body) => expect(body).toContain("burnwatch_workload_flops_total{"));
    appendFileSync(join(cwd, "dev/kmsg"), record("audit: a secret") + record(xid));
    expect((await run.finished).status).toBe(1);

    await burnwatch(["compare", "runs", "--returns=back"], { cwd });
    const card = join(cwd, "back/1650000000001");
    const [folder = ""] = readdirSync(card);
    expect(read(card, folder, "kernel.log")).toBe(`[   88.123456] ${xid}\n`);
    expect(read(card, folder, "nvidia-smi.txt")).toMatch(
      /^# nvidia-smi -q, \d s into the run, after a finding\nthe dump, -q\n/,
    );
    expect((await burnwatch(["report", join(card, folder)])).status).toBe(1);
    const note = read(card, "README.txt");
    expect([note.includes("MISSING"), note]).toEqual([
      false,
      expect.stringMatching(/FAIL xid: The driver logged XID 48/),
    ]);

    const repeat = /this card: burnwatch (.*)/.exec(note)?.[1]?.split(" ") ?? [];
    const again = await burnwatch([...repeat, "--json", ...anyPort], { env });
    const planOf = (json: string) => reportIn(json).facts?.header.plan;
    expect(planOf(again.stdout)).toEqual(planOf(read(cwd, "runs/a/report.json")));
  },
);
