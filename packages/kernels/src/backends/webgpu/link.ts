import { SetupError } from "../../api.ts";
import { mebibytes } from "../../device/arena.ts";
import type { Link } from "../../device/device.ts";
import type { DeviceBuffer } from "../../device/kernel.ts";
import { mapRead, mapWrite, usage } from "./flags.ts";

interface Copier {
  /** Resolves to the seconds that the copy took. */
  copy(source: GPUBuffer, target: GPUBuffer): Promise<number>;
  handleOf(buffer: DeviceBuffer): GPUBuffer;
  /** Of the card's own memory, or 0 where that is unknown. */
  freeBytes(): Promise<number>;
}

/** WebGPU lets a host buffer serve one direction only, so the CPU carries the data from one to the other, untimed. */
export async function openLink(gpu: GPUDevice, size: number, { copy, handleOf, freeBytes }: Copier): Promise<Link> {
  const freeBefore = await freeBytes();
  gpu.pushErrorScope("out-of-memory");
  const arriving = gpu.createBuffer({ size, usage: usage.mapRead | usage.copyTarget });
  const leaving = gpu.createBuffer({ size, usage: usage.mapWrite | usage.copySource });
  if (await gpu.popErrorScope()) throw new SetupError(`too little host memory for two buffers of ${mebibytes(size)}`);
  return {
    // Dawn puts upload buffers in the largest heap that the CPU can write, and that may be the card's.
    timesUploads: freeBefore - (await freeBytes()) < size / 2,
    toHost: (source) => copy(handleOf(source), arriving),
    async toCard(target) {
      await Promise.all([arriving.mapAsync(mapRead), leaving.mapAsync(mapWrite)]);
      new Uint8Array(leaving.getMappedRange()).set(new Uint8Array(arriving.getMappedRange()));
      arriving.unmap();
      leaving.unmap();
      return copy(leaving, handleOf(target));
    },
    free() {
      arriving.destroy();
      leaving.destroy();
    },
  };
}
