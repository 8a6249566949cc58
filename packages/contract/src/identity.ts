import { createHash } from "node:crypto";
import { hostname } from "node:os";
import type { Vendor } from "./card.ts";

/** Spells a PCI address as `0000:3b:00.0`, whatever its case and domain width. Undefined if it is not one. */
export function normalizePci(text: string): string | undefined {
  const match = /^(?:([0-9a-f]{1,8}):)?([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])$/.exec(text.trim().toLowerCase());
  if (!match) return undefined;
  const domain = Number.parseInt(match[1] ?? "0", 16).toString(16);
  return `${domain.padStart(4, "0")}:${match[2]}`;
}

/** The name that a scheduler knows the host by, where it has said so: a pod's own host name is not its node's. */
export const givenHostName = (): string | undefined => process.env.BURNWATCH_HOSTNAME || undefined;
export const hostName = (): string => givenHostName() ?? hostname();

/** Names a card that has no UUID after its host and place there: its PCI address, or failing that its model. */
export function slotUuid(place: string, host = hostName()): string {
  return `SLOT-${createHash("sha256").update(`${host}\n${place}`).digest("hex").slice(0, 16)}`;
}

const vendorsByPciId = new Map<number, Vendor>([
  [0x10de, "nvidia"],
  [0x1002, "amd"],
  [0x8086, "intel"],
  [0x106b, "apple"],
]);

export const vendorFromPciId = (id: number): Vendor => vendorsByPciId.get(id) ?? "other";
