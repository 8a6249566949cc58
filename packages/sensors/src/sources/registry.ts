import { nvidiaSmi } from "./nvidia-smi/index.ts";
import { nvml } from "./nvml/index.ts";
import type { SourceDefinition } from "./source.ts";
import { sysfs } from "./sysfs/index.ts";
import { systeminformation } from "./systeminformation.ts";

/** The sources of cards' readings, best first. */
export const sourceDefinitions: SourceDefinition[] = [nvml, nvidiaSmi, sysfs, systeminformation];
