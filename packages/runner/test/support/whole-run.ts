// Runs a plan as the command does, with the built worker and sampler.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { EventOf, MultiGpuStep, Step, StreamEvent } from "@burnwatch/contract";
import { readHostInventory, startSensors } from "@burnwatch/sensors";
import { expect, onTestFinished, vi } from "vitest";
import { root } from "../../../../scripts/project.mjs";
import { type FakeCudaOptions, fakeCudaEnvironment } from "../../../../test-support/fake-cuda.ts";
import { createFakeNvml, type FakeCard } from "../../../../test-support/fake-nvml.ts";
import {
  type Discovery,
  type DiscoveryOptions,
  discover,
  type FoundCard,
  type Run,
  type RunOptions,
  selectCards,
  startRun,
} from "../../src/index.ts";

export const builtWorker = join(root, "dist/worker.js");
const samplerEntry = join(root, "dist/sampler.js");

export function scratch(): string {
  const directory = mkdtempSync(join(tmpdir(), "burnwatch-runner-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function setEnvironment(env: Record<string, string>): void {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Gives this host fake NVIDIA cards, and no Vulkan driver. */
export function useFakeCards(cards: FakeCard[], cuda: FakeCudaOptions = {}) {
  const nvml = createFakeNvml({ cards });
  onTestFinished(nvml.remove);
  const env = fakeCudaEnvironment({ cards: cards.length, ...cuda }, {});
  const LD_LIBRARY_PATH = [env.LD_LIBRARY_PATH, nvml.directory, process.env.LD_LIBRARY_PATH].join(delimiter);
  setEnvironment({ ...nvml.env, ...env, LD_LIBRARY_PATH, VK_DRIVER_FILES: "none", VK_ICD_FILENAMES: "none" });
  return nvml;
}

export function isRunning(pid: number): boolean {
  try {
    return /^State:\s+[^Z]/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}

export interface WholeRunOptions extends Partial<RunOptions> {
  /** As `--workload` spells each. */
  work?: string[];
  /** For each step. */
  seconds?: number;
  forever?: boolean;
  step?: Partial<Step>;
  joint?: MultiGpuStep[];
  discovery?: Partial<DiscoveryOptions>;
  alter?(card: FoundCard, discovery: Discovery): FoundCard;
}

export async function begin({ work = ["gemm-fp32"], seconds = 1, forever, discovery, ...more }: WholeRunOptions = {}) {
  const { workerEntry = builtWorker } = more;
  let run: Run | undefined;
  const sensors = startSensors({
    entry: samplerEntry,
    source: "auto",
    sysfsRoot: scratch(),
    pace: "load",
    onSnapshot: (snapshot) => run?.sensed(snapshot),
  });
  onTestFinished(sensors.stop);
  const asked = { workerEntry, backend: "auto", allowSoftware: false, hurry: true, ...discovery } as const;
  const found = await discover({ ...asked, sensed: sensors.first });
  const cards = selectCards(found, ["all"], asked.backend).map((card) => more.alter?.(card, found) ?? card);
  const steps = work.map((name): Step => {
    const [workload = "", variant = ""] = name.split(":");
    const retention = work.indexOf(name) < work.indexOf("memtest");
    return { workload, variant, seconds, required: false, retention, ...more.step };
  });
  const durationSeconds = forever ? null : seconds * steps.length;
  const events: StreamEvent[] = [];
  const directory = join(scratch(), "run");
  run = startRun({
    plan: { mode: "burn", cards: cards.map(({ card }) => card), steps, durationSeconds, joint: more.joint },
    cards,
    problems: [],
    workerEntry,
    version: "1.2.3",
    runDirectory: directory,
    cacheDirectory: scratch(),
    force: false,
    firstSnapshot: await sensors.first,
    readInventory: () => readHostInventory(samplerEntry),
    onEvent: (event) => events.push(event),
    ...more,
  });
  const { stop, report } = run;
  onTestFinished(async () => {
    stop();
    await report;
  });

  const all = <Type extends StreamEvent["type"]>(type: Type) =>
    events.filter((event): event is EventOf<Type> => event.type === type);
  return {
    stop,
    report,
    found,
    directory,
    all,
    /** Waits for an event, also one that has already come. */
    until: <Type extends StreamEvent["type"]>(type: Type, holds: (event: EventOf<Type>) => unknown = () => true) =>
      vi.waitFor(() => all(type).find(holds) ?? expect.fail(`No such ${type} event came.`), 60_000),
    /** Waits for this much more load on all cards together. */
    async loadFor(loadSeconds: number): Promise<void> {
      const loaded = () => all("sample").reduce((sum, { wallSeconds }) => sum + wallSeconds, 0);
      const goal = loaded() + loadSeconds;
      await vi.waitFor(() => expect(loaded()).toBeGreaterThan(goal), 60_000);
    },
  };
}
