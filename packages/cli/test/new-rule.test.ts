// The manual's sample rule, added as the manual says: one file, and one line in the registry.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { outputs } from "../../../dashboards/src/outputs.ts";
import { valuesOf } from "../../../test-support/metrics.ts";
import { sections } from "../../manual/src/index.ts";
import { h100 } from "../../simulator/src/models.ts";
import { soundCards, withFault } from "../../simulator/src/scenarios.ts";
import { VirtualHost } from "./virtual-host.ts";

vi.mock("../../verdict/src/rules/registry.ts", async (importOriginal) => {
  const { readFileSync } = await import("node:fs");
  const { join } = await import("node:path");
  const { build } = await import("esbuild");
  const { root } = await import("../../../scripts/project.mjs");
  const manual = readFileSync(join(root, "CONTRIBUTING.md"), "utf8");
  const contents = /## Add a verdict rule.*?```ts(.*?)```/s.exec(manual)?.[1] ?? "";
  const stdin = { contents, loader: "ts" as const, resolveDir: join(root, "packages/verdict/src/rules") };
  const { outputFiles } = await build({ stdin, bundle: true, write: false, format: "esm" });
  const sample = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0]?.text ?? "")}`);
  return { ...(await importOriginal<object>()), ...sample };
});

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date", "performance"] }));
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

const withMemoryAt = (memory: number) => ({ readings: { temperatureCelsius: { core: 60, memory } } });

test.each([2, 12])("gives its finding and metrics for a fault of 10 s at minute %i", async (minute) => {
  const at = 60 * minute;
  const change = { at, to: { ...withMemoryAt(97), change: { at: at + 10, to: withMemoryAt(70) } } };
  const fault = { ...withMemoryAt(70), change };
  const host = new VirtualHost("host");
  const { report } = await host.run((random) => withFault(soundCards(1, h100, random), 0, fault), at + 60);
  const [card] = report.cards;
  const finding = { kind: "hot-memory", severity: "warn", message: "Its memory reached 97 C." };
  expect(card).toMatchObject({ verdict: "warn", findings: [finding] });
  expect(card?.checklist).toContainEqual(expect.objectContaining({ item: "cooling", state: "warn" }));

  const metrics = await host.metrics();
  expect(valuesOf(metrics, "gpu_finding", { kind: "hot-memory" })).toEqual([1]);
  expect(valuesOf(metrics, "gpu_alert", { alert: "HotMemory", severity: "ticket" })).toEqual([1]);
});

test("gives its alert, and its entries in the runbook and the reference", () => {
  expect(outputs["prometheus/rules.yml"]).toMatch(/alert: BurnwatchHotMemory\n.*alert="HotMemory"/);
  expect(sections).toMatchObject({
    runbook: expect.stringMatching(/### BurnwatchHotMemory\n[^#]*Check the airflow/),
    alerts: expect.stringMatching(/BurnwatchHotMemory.*The memory was over 95 C/),
    findings: expect.stringMatching(/## HotMemory\n\nThe card has hot memory.*`hot-memory`/s),
  });
});
