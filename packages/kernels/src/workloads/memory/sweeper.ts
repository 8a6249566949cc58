import type { Mismatch } from "@burnwatch/contract";
import type { Arena } from "../../device/arena.ts";
import { type Device, groupsFor } from "../../device/device.ts";
import type { DeviceBuffer } from "../../device/kernel.ts";
import { copySweep, readSweep, tallyHeader, tallyRecords, vectorsPerThread, writeSweep } from "./sweep-kernels.ts";

const hex = (value: number, digits = 8) => `0x${value.toString(16).padStart(digits, "0")}`;

function describeErrors(tally: Uint32Array): string {
  const wrong = tally[0] ?? 0;
  const places = Array.from({ length: Math.min(wrong, tallyRecords) }, (_, record) => {
    const [index = 0, word = 0, expected = 0, actual = 0] = tally.subarray(tallyHeader + 4 * record);
    return `bits ${hex((expected ^ actual) >>> 0)} at offset ${hex(16 * index + 4 * word)}`;
  });
  return `${wrong} wrong ${wrong === 1 ? "word" : "words"}: ${places.join(", ")}${wrong > tallyRecords ? ", ..." : ""}`;
}

/** Queues sweeps over buffers, and judges what they found. */
export async function prepareSweeper(device: Device, arena: Arena, seed: number) {
  const launchRead = await device.compile(readSweep);
  const launchWrite = await device.compile(writeSweep);
  const launchCopy = await device.compile(copySweep);
  const tally = await arena.allocate(4 * (tallyHeader + 4 * tallyRecords));
  device.clear(tally);
  let groupsQueued = 0;

  function over(buffer: DeviceBuffer, readKey: number, writeKey: number) {
    const vectors = buffer.bytes / 16;
    const groups = device.adapter.backend === "cpu" ? 1 : groupsFor(vectors / vectorsPerThread, readSweep);
    groupsQueued += groups;
    return { groups, args: { tally, vectors, seed, readKey, writeKey } };
  }

  return {
    read(source: DeviceBuffer, key: number): void {
      const { groups, args } = over(source, key, 0);
      launchRead(groups, { source, ...args });
    },
    write(sink: DeviceBuffer, key: number): void {
      const { groups, args } = over(sink, 0, key);
      launchWrite(groups, { sink, ...args });
    },
    copy(source: DeviceBuffer, sink: DeviceBuffer, readKey: number, writeKey: number): void {
      const { groups, args } = over(source, readKey, writeKey);
      launchCopy(groups, { source, sink, ...args });
    },
    /** Covers the sweeps queued since the last call. */
    check(): () => Mismatch[] {
      const readback = device.read(tally, 0, tally.bytes);
      device.clear(tally);
      const expectedGroups = groupsQueued;
      groupsQueued = 0;
      return () => {
        const words = new Uint32Array(readback());
        if (words[0] !== 0) return [{ check: "pattern", message: describeErrors(words) }];
        if (words[1] === expectedGroups) return [];
        return [{ check: "pattern", message: `${words[1]} of ${expectedGroups} thread groups ran` }];
      };
    },
  };
}
