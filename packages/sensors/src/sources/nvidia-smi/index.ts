import { nowSeconds } from "@burnwatch/contract";
import { findNvidiaGpus, type PciGpu, readSleep } from "../../linux/pci.ts";
import { noNvidiaDriver } from "../../problems.ts";
import { dozeSeconds, isBusy } from "../card-poll.ts";
import { allAsleep } from "../nvidia.ts";
import { loadNvml } from "../nvml/library.ts";
import type { SourceDefinition, SourceRead } from "../source.ts";
import { findNvidiaSmi } from "./program.ts";

/** Whether the last read is recent, and another would keep an unused card from going to sleep. */
async function mayDoze(gpus: PciGpu[], last: SourceRead): Promise<boolean> {
  if (nowSeconds() - (last.takenAt ?? 0) > dozeSeconds || last.cards.some(({ readings }) => isBusy(readings))) {
    return false;
  }
  return (await Promise.all(gpus.map(({ directory }) => readSleep(directory)))).includes("sometimes");
}

export const nvidiaSmi: SourceDefinition = {
  name: "nvidia-smi",
  restSeconds: { load: 0.5, probe: 0.5, idle: 9 },
  deadlineSeconds: 10,
  open(context) {
    const onBus = findNvidiaGpus(context.sysfsRoot);
    const seen = new Set<string>();
    let last: SourceRead | undefined;
    return async () => {
      if (!context.chosen && (await loadNvml())) return undefined;
      const path = await findNvidiaSmi();
      if (!path)
        return context.chosen ? { cards: [], problem: noNvidiaDriver("nvidia-smi is not on PATH") } : undefined;
      const gpus = await onBus;
      if (context.pace === "idle") {
        const sleeping = await allAsleep(gpus);
        if (sleeping) {
          last = undefined;
          return { cards: sleeping };
        }
        if (last && (await mayDoze(gpus, last))) return last;
      }
      // The XML parser is loaded only on hosts that need it.
      const { query } = await import("./query.ts");
      const known = seen.size > 0 ? [...seen] : gpus.flatMap(({ identity }) => identity.pci ?? []);
      last = { ...(await query(path, known, context)), takenAt: nowSeconds() };
      for (const { identity, state } of last.cards) if (identity.pci && state === "up") seen.add(identity.pci);
      // The program is often left behind on a host that has no NVIDIA card.
      const expected = context.chosen || known.length > 0;
      return !expected && last.problem?.kind === "no-driver" ? undefined : last;
    };
  },
};
