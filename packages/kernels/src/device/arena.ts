import { SetupError } from "../api.ts";
import { type Device, roundUp } from "./device.ts";
import type { DeviceBuffer } from "./kernel.ts";

/** Buffers and other resources that are freed together. */
export class Arena {
  bytes = 0;
  private releases: (() => void)[] = [];

  constructor(private readonly device: Device) {}

  async allocate(bytes: number): Promise<DeviceBuffer> {
    const { maxBufferBytes, adapter } = this.device;
    if (bytes > maxBufferBytes) {
      throw new SetupError(
        `the problem needs a buffer of ${mebibytes(bytes)}, and ${adapter.backend} allows ${Math.floor(maxBufferBytes / 2 ** 20)} MiB here`,
      );
    }
    const buffer = await this.device.allocate(roundUp(bytes, 16));
    this.bytes += buffer.bytes;
    this.onFree(() => buffer.free());
    return buffer;
  }

  onFree(release: () => void): void {
    this.releases.push(release);
  }

  free(): void {
    for (const release of this.releases.splice(0).reverse()) release();
    this.bytes = 0;
  }
}

export const mebibytes = (bytes: number) => `${Math.ceil(bytes / 2 ** 20)} MiB`;
