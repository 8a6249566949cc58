import { UsageError } from "@burnwatch/contract";

const suffixes = ["KiB", "MiB", "GiB"];
const largestBytes = 2 ** 34;

/** Reads a size such as `256MiB`. */
export function parseBytes(text: string): number {
  const match = /^(\d+)\s*([kmg])(?:ib)?$/i.exec(text.trim());
  const bytes = match ? Number(match[1]) * 1024 ** (1 + "kmg".indexOf(String(match[2]).toLowerCase())) : 0;
  if (bytes < 1024 || bytes > largestBytes) {
    throw new UsageError(`a memory size is a whole number of KiB, MiB or GiB, at most 16GiB, not "${text}"`);
  }
  return bytes;
}

/** Spells a multiple of 1 KiB in the largest unit that divides it. */
export function formatBytes(bytes: number): string {
  const power = suffixes.findLastIndex((_, index) => bytes % 1024 ** (index + 1) === 0);
  return `${bytes / 1024 ** (power + 1)}${suffixes[power]}`;
}
