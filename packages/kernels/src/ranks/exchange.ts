import type { ExchangePath, Wiring } from "@burnwatch/contract";
import type { Device } from "../device/device.ts";
import type { DeviceBuffer } from "../device/kernel.ts";

/** A place in one rank's memory. `offset` is a multiple of 4. */
export interface Place {
  rank: number;
  buffer: DeviceBuffer;
  offset: number;
}

/** The same bytes, sent to each of some other ranks. */
export interface Copy {
  from: Place;
  to: Place[];
  bytes: number;
}

/** How the ranks of a job send each other data. */
export interface Exchange {
  /** Undefined where there is one rank. */
  path: ExchangePath | undefined;
  /** What joins the first two ranks, where they reach each other directly. */
  wiring?: Wiring;
  /** Every copy runs after all that any rank has queued, and before all that any rank queues once this resolves. */
  transfer(copies: Copy[]): Promise<void>;
  /** For copies and work that should overlap what the ranks queue next. Freed with this exchange. */
  beside(): Sideline;
  free(): void;
}

/** A second queue on each rank's card, with the same memory. Where a backend has none, it is the first. */
export interface Sideline extends Pick<Exchange, "transfer"> {
  devices: Device[];
  /** What is queued here next waits for all that the ranks have queued. */
  fork(): void;
  /** What the ranks queue next waits for all that is queued here. */
  join(): void;
}

/** The other ranks, beginning with the next, so that at any moment each rank is sent to by one other. */
export const othersOf = (rank: number, ranks: number): number[] =>
  Array.from({ length: ranks - 1 }, (_, index) => (rank + 1 + index) % ranks);

/** For a backend whose cards cannot wait for each other: the host waits for them all, and carries the data across. */
export function relayedExchange(devices: Device[]): Exchange {
  const exchange: Exchange = {
    path: devices.length > 1 ? "host" : undefined,
    async transfer(copies) {
      const sent = copies.filter(({ to }) => to.length > 0);
      if (sent.length === 0) return;
      const reads = sent.map(({ from, to, bytes }) => ({
        readback: (devices[from.rank] as Device).read(from.buffer, from.offset, bytes),
        to,
      }));
      await Promise.all(devices.map((device) => device.submit()));
      for (const { readback, to } of reads) {
        for (const { rank, buffer, offset } of to) devices[rank]?.write(buffer, new Float32Array(readback()), offset);
      }
    },
    beside: () => ({ devices, transfer: exchange.transfer, fork() {}, join() {} }),
    free() {},
  };
  return exchange;
}
