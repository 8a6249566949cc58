import { roundUp } from "../../device/device.ts";

/** Holds many times what the slices in flight can read. */
export const ringBytes = 2 ** 25;

/** Places for reads to land in one block of pinned memory, which is used round and round. */
export class ReadRing {
  /** Positions count on through every lap. */
  private end = 0;
  /** Where each read begins that the host has yet to collect, the oldest first. */
  private readonly uncollected = new Set<number>();

  /** Throws rather than give a place that is in use, since an overwritten result would be blamed on the card. */
  take(bytes: number): { offset: number; release(): void } {
    if (bytes > ringBytes / 8) throw new RangeError(`A read of ${bytes} bytes is too large.`);
    const start = (this.end % ringBytes) + bytes > ringBytes ? roundUp(this.end, ringBytes) : this.end;
    const [oldest = start] = this.uncollected;
    if (start + bytes - oldest > ringBytes) throw new RangeError("Too many reads are in flight.");
    this.end = start + roundUp(bytes, 64);
    this.uncollected.add(start);
    return { offset: start % ringBytes, release: () => this.uncollected.delete(start) };
  }
}
