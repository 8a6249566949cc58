import { realpath } from "node:fs/promises";
import { Files } from "./files.ts";
import { pciDirectory } from "./pci.ts";

const files = new Files();
/** The CPU feature that a hypervisor sets, as the kernel numbers it. */
const hypervisorFeature = ",009F";

interface Place {
  node: number;
  /** From the host bridge down to the card. */
  path: string[];
}

async function readPlace(sysfsRoot: string, pci: string): Promise<Place | undefined> {
  const directory = await realpath(pciDirectory(sysfsRoot, pci)).catch(() => "");
  const path = /\/(pci[\da-f]+:[\da-f]+\/.*)/.exec(directory)?.[1]?.split("/");
  const node = path && (await files.number(`${directory}/numa_node`));
  return path && node !== undefined && node >= 0 ? { node, path } : undefined;
}

function routeBetween(from: Place, to: Place): string {
  const common = from.path.findIndex((part, depth) => part !== to.path[depth]);
  const nodes = from.node === to.node ? "within a node" : `node ${from.node} to ${to.node}`;
  const turn = common === 0 ? "the CPU" : `depth ${common}`;
  return `${nodes}, ${from.path.length - common} up to ${turn}, ${to.path.length - common} down`;
}

/**
 * Describes the PCIe way from one card to another, in words that are equal for pairs that lie alike. Unknown in a
 * virtual machine, whose PCI tree is made up.
 */
export async function readPciRoutes(sysfsRoot: string, addresses: string[]) {
  const isVirtual = (await files.text(`${sysfsRoot}/devices/system/cpu/modalias`))?.includes(hypervisorFeature);
  const places = isVirtual ? [] : await Promise.all(addresses.map((pci) => readPlace(sysfsRoot, pci)));
  return (fromPci = "", toPci = ""): string | undefined => {
    const [from, to] = [fromPci, toPci].map((pci) => places[addresses.indexOf(pci)]);
    return from && to && from !== to ? routeBetween(from, to) : undefined;
  };
}
