import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type SensorSnapshot, sensorSnapshotSchema } from "@burnwatch/contract";
import { onTestFinished, vi } from "vitest";
import { root } from "../../../scripts/project.mjs";
import { createFakeNvml, type FakeNvmlOptions } from "../../../test-support/fake-nvml.ts";
import { type SensorOptions, startSensors } from "../src/index.ts";

/** Built by global-setup.ts. */
export const built = join(root, "node_modules/.cache/sensors-test");
export const entry = join(built, "sampler.js");

/** A folder of recordings that lies beside the repository, if it is there. */
export function captures(name: string): string | undefined {
  const directory = join(root, "../shared/captures", name);
  if (existsSync(directory)) return directory;
  console.warn(`Skipping the tests that read ../shared/captures/${name}.`);
  return undefined;
}

export type Tree = Record<string, string | number | Buffer>;

/** Writes each file whole, since a sampler may be reading. */
export function writeTree(directory: string, files: Tree, mode = 0o644): string {
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}~`, Buffer.isBuffer(content) ? content : `${content}\n`, { mode });
    renameSync(`${path}~`, path);
  }
  return directory;
}

export function temporaryTree(files: Tree = {}): string {
  const directory = mkdtempSync(join(tmpdir(), "sensors-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return writeTree(directory, files);
}

export const under = (directory: string, files: Tree): Tree =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${directory}/${name}`, content]));

export const uevent = (driver: string, id: string, pci: string, pciClass = "30000") =>
  `DRIVER=${driver}\nPCI_CLASS=${pciClass}\nPCI_ID=${id}\nPCI_SLOT_NAME=${pci}`;

export function setEnvironment(env: Record<string, string>): void {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

export function useFakeNvml(options?: FakeNvmlOptions) {
  const nvml = createFakeNvml(options);
  onTestFinished(nvml.remove);
  setEnvironment(nvml.env);
  return nvml;
}

/** Runs the real sampler until the test ends, holding each snapshot to the contract. */
export function watch(options: Partial<SensorOptions> = {}) {
  const snapshots: SensorSnapshot[] = [];
  const sensors = startSensors({
    entry,
    source: "auto",
    sysfsRoot: options.sysfsRoot ?? temporaryTree(),
    pace: "load",
    onSnapshot: (snapshot) => snapshots.push(sensorSnapshotSchema.parse(snapshot)),
    ...options,
  });
  onTestFinished(sensors.stop);
  /** Waits for a snapshot, from now on, that meets the condition. */
  function until(condition: (snapshot: SensorSnapshot) => unknown): Promise<SensorSnapshot> {
    const from = snapshots.length;
    return vi.waitFor(() => {
      const found = snapshots.slice(from).find(condition);
      if (!found) throw new Error(`No such snapshot. The last was ${JSON.stringify(snapshots.at(-1))}`);
      return found;
    }, 60_000);
  }
  return { ...sensors, snapshots, until };
}

export const states = ({ cards }: SensorSnapshot) => cards.map(({ state }) => state).join();

function status(pid: number | string): string {
  try {
    return readFileSync(`/proc/${pid}/status`, "utf8");
  } catch {
    return "";
  }
}

export const isRunning = (pid: number) => /^State:\s+[^Z]/m.test(status(pid));

export const childrenOf = (parent = process.pid) =>
  readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && status(pid).includes(`\nPPid:\t${parent}\n`))
    .map(Number)
    .filter(isRunning);
