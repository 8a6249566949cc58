import { realpath } from "node:fs/promises";
import { dirname } from "node:path";
import { positive } from "../values.ts";
import { Files } from "./files.ts";

const files = new Files();
const gigatransfersByGeneration = [2.5, 5, 8, 16, 32, 64, 128];
/** Integrated devices claim 63 or 255 lanes, and a virtual machine's ports 32. */
const mostLanes = 16;

export interface Link {
  generation?: number;
  width?: number;
}

/** The link of the PCI device at `port`: as it is now, or at its best. */
export async function readLink(port: string, which: "current" | "max"): Promise<Link> {
  const speed = Number.parseFloat((await files.text(`${port}/${which}_link_speed`)) ?? "");
  const width = positive(await files.number(`${port}/${which}_link_width`));
  if (width === undefined || width > mostLanes) return {};
  return { generation: positive(gigatransfersByGeneration.indexOf(speed) + 1), width };
}

/**
 * The device whose link crosses the card's edge. Many AMD and Intel cards hold a switch, behind which the GPU's own
 * link never changes.
 */
export async function findEdgePort(directory: string): Promise<string> {
  const gpu = await realpath(directory).catch(() => directory);
  const [downstream, upstream] = [dirname(gpu), dirname(dirname(gpu))];
  const [own, ...above] = await Promise.all([gpu, downstream, upstream].map((port) => files.text(`${port}/vendor`)));
  return own !== undefined && above.every((vendor) => vendor === own) ? upstream : gpu;
}

/** The best that the port above a card offers. */
export const readSlot = async (directory: string): Promise<Link> =>
  readLink(dirname(await findEdgePort(directory)), "max");
