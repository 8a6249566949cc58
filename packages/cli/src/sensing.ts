import { statSync } from "node:fs";
import type { SensorSnapshot } from "@burnwatch/contract";
import { startSensors } from "@burnwatch/sensors";
import { samplerEntry } from "./places.ts";
import type { Configuration } from "./settings/resolve.ts";

export type Sensors = ReturnType<typeof startSensors>;

/** Runs `use` with the configured sensors, and stops their process however that ends. */
export async function withSensors<Result>(
  configuration: Configuration,
  { pace, onSnapshot = () => {} }: { pace: "load" | "idle"; onSnapshot?: (snapshot: SensorSnapshot) => void },
  use: (sensors: Sensors) => Promise<Result>,
): Promise<Result> {
  const { sensors: source, sysfs: sysfsRoot } = configuration.settings;
  if (configuration.isGiven("sysfs") && !isFolder(sysfsRoot)) {
    throw configuration.error("sysfs", `${sysfsRoot} is not a folder that can be read.`);
  }
  const sensors = startSensors({ entry: samplerEntry, source, sysfsRoot, pace, onSnapshot });
  try {
    return await use(sensors);
  } finally {
    await sensors.stop();
  }
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
