import type { HostInventory } from "@burnwatch/contract";
import { baseboard, cpu, osInfo, system } from "systeminformation";

const phrase = (...words: (string | null | undefined)[]) =>
  words.filter((word) => word && !/^(unknown|-|default string|to be filled.*)$/i.test(word)).join(" ") || undefined;

/** What systeminformation knows of the host beyond what Node does. */
export async function readInventory(): Promise<Partial<HostInventory>> {
  const [os, processor, board, machine] = await Promise.all([osInfo(), cpu(), baseboard(), system()]);
  return {
    os: phrase(os?.distro, os?.release),
    cpu: phrase(processor?.manufacturer, processor?.brand),
    cpuCores: processor?.cores || undefined,
    board: phrase(board?.manufacturer, board?.model) ?? phrase(machine?.manufacturer, machine?.model),
  };
}
