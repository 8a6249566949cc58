import { chownSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "@burnwatch/contract";
import { describe, expect, test } from "vitest";
import { type FakeCard, hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { anyPort, burnwatch, eventually, type Options, scratch, start } from "./command.ts";
import { sensedHost } from "./hosts.ts";

async function check(env: Options["env"], ...flags: string[]) {
  const { status, stdout } = await burnwatch(["check", "--json", ...flags], { env });
  const { cards, findings, untested }: Report = JSON.parse(stdout);
  const rows = cards.map(({ checklist }) =>
    checklist.flatMap(({ item, state }) => (state === "pass" || state === "not-covered" ? [] : `${item} ${state}`)),
  );
  return { status, rows, ofHost: [...findings, ...untested].map(({ message }) => message) };
}

describe.runIf(hasFakeNvml())("check", () => {
  test("passes sound cards, busy or on a resting link, and names the rows that need a load", async () => {
    const busy = { throttleBits: 0x4, powerWatts: 140, answers: { utilization: "100 30", "clock.1": 900 } };
    const { env } = sensedHost({ cards: [{ answers: { pcieGeneration: 1 } }, busy] });
    const cwd = scratch({
      "order.yaml": "model: H100\ncount: 2\npcie-generation: 5\nrates:\n  gemm-bf16: 650 TFLOP/s\n",
    });
    const { status, stdout } = await burnwatch(["check", "--expect=order.yaml"], { env, cwd });
    expect(stdout).toContain("Verdict: PASS (cards: 2 pass). Not covered: results, speed;");
    expect([status, stdout.includes("earlier XIDs")]).toEqual([0, true]);
  });

  test("puts each fault on its row, and leaves open what one look cannot judge", async () => {
    const answers: FakeCard["answers"][] = [
      { remap: "0 0 0 1" },
      { "field.230.0": "1 1" },
      { powerLimit: 200_000 },
      { memoryBus: 4096 },
    ];
    const cards = [...answers.map((each) => ({ answers: each })), { throttleBits: 0x80 }, { temperature: 94 }, {}];
    expect(await check(sensedHost({ cards }).env, "--expect-gpus=8")).toEqual({
      status: 1,
      rows: [
        ["memory fail"],
        ["driver fail"],
        ["power warn"],
        ["identity fail"],
        ["power unchecked"],
        ["cooling unchecked"],
        [],
      ],
      ofHost: ["Found 7 GPUs of the 8 expected. Compare `burnwatch devices` with the cards that are fitted."],
    });
  });

  test("neither passes nor fails a host whose driver does not start", async () => {
    const { env } = sensedHost({ fault: "version-mismatch" });
    expect(await check(env, "--expect-gpus=1")).toMatchObject({ status: 3, rows: [] });
  });

  test("fails a card for what only the daemon saw, unless any user could have started that daemon", async () => {
    const { nvml, env: sensing } = sensedHost({ cards: 2 });
    const env = { ...sensing, BURNWATCH_RUNTIME_DIR: scratch() };
    const daemon = start(["serve", ...anyPort], { env });
    await daemon.scrapeUntil((body) => expect(body).toContain("xid_events_total"));
    nvml.raiseXid(1, 48);
    await eventually(() => expect(daemon.output.stderr).toContain("calls for a page"));
    expect(await check(env)).toEqual({ status: 1, rows: [[], ["driver fail"]], ofHost: [] });

    if (process.getuid?.() !== 0) return;
    const folder = env.BURNWATCH_RUNTIME_DIR;
    for (const [uid, status] of [
      [61_184, 1],
      [1234, 0],
    ] as const) {
      for (const name of readdirSync(folder)) chownSync(join(folder, name), uid, uid);
      expect(await check(env)).toMatchObject({ status, rows: [[], [status ? "driver fail" : "driver warn"]] });
    }
  });
});
