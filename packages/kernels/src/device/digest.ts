import type { Arena } from "./arena.ts";
import { blocksFor, type Device } from "./device.ts";
import { type DeviceBuffer, defineKernel } from "./kernel.ts";
import { golden } from "./mix.ts";
import { maxRepeatsPerSlice } from "./slices.ts";

/** A digest has a word for each thread of a block, which spreads the atomic sums without a reduction. */
const digestWords = 256;

/** Adds up a scrambling of each word and its place. That is one to one, so a single wrong word always shows. */
const digestKernel = defineKernel({
  name: "digest",
  threads: digestWords,
  reads: { data: "vec4u" },
  writes: { digests: "atomic<u32>" },
  params: ["vectors", "slot"],
  cuda: { module: "digest" },
  wgsl: {
    main: /* wgsl */ `
      var sums = vec4u();
      for (var index = thread; index < p.vectors; index += threads) {
        let words = data[index];
        let scrambled = ((words ^ (words >> vec4u(16))) + 4 * index + vec4u(0, 1, 2, 3)) * ${golden}u;
        sums += scrambled ^ (scrambled >> vec4u(15));
      }
      atomicAdd(&digests[p.slot * ${digestWords} + lane], sums.x + sums.y + sums.z + sums.w);`,
  },
});

/** Gives a queued digest once the card has made it. */
export type PendingDigest = () => Buffer;

/** Reduces outputs on the card, so that repeats can be compared bit for bit without reading them back. */
export async function prepareDigests(device: Device, arena: Arena) {
  const launch = await device.compile(digestKernel);
  const digestBytes = digestWords * 4;
  const digests = await arena.allocate(maxRepeatsPerSlice * digestBytes);

  /** Begins a slice's digests. They come back in one read, which `finish` queues after the last of them. */
  return function begin() {
    let count = 0;
    let readback = () => new ArrayBuffer(0);
    return {
      add(data: DeviceBuffer, bytes: number): PendingDigest {
        if (count === 0) device.clear(digests);
        const slot = count++;
        const vectors = Math.ceil(bytes / 16);
        launch(blocksFor(vectors / 16, digestKernel), { data, digests, vectors, slot });
        return () => Buffer.from(readback(), slot * digestBytes, digestBytes);
      },
      finish(): void {
        if (count > 0) readback = device.read(digests, 0, count * digestBytes);
      },
    };
  };
}

/** Whether a repeat matches the first result. An empty digest never does: its kernel did not run. */
export const sameDigest = (first: Buffer, repeat: Buffer) => first.equals(repeat) && repeat.some((byte) => byte !== 0);
