import { freemem } from "node:os";
import { setImmediate } from "node:timers/promises";
import { type Adapter, SetupError, UnsupportedError } from "../../api.ts";
import { mebibytes } from "../../device/arena.ts";
import type { Device, Readback } from "../../device/device.ts";
import { type Arguments, bufferNames, type DeviceBuffer, type Kernel } from "../../device/kernel.ts";

interface HostBuffer extends DeviceBuffer {
  words: Uint32Array<ArrayBuffer>;
}

const wordsOf = (buffer: unknown) => (buffer as HostBuffer).words;

/** Runs each kernel's JavaScript on this thread, as it is queued. */
export class CpuDevice implements Device {
  readonly maxBufferBytes = 2 ** 31;
  private busyMilliseconds = 0;

  constructor(readonly adapter: Adapter) {}

  async allocate(bytes: number): Promise<HostBuffer> {
    try {
      return { bytes, words: new Uint32Array(bytes / 4), free() {} };
    } catch {
      throw new SetupError(`too little memory for a buffer of ${mebibytes(bytes)}`);
    }
  }

  async compile(kernel: Kernel) {
    const { js } = kernel;
    if (!js) throw new UnsupportedError(`${kernel.name} does not run on the CPU`);
    return (_groups: number, args: Record<string, unknown>) => {
      const views = Object.fromEntries(bufferNames(kernel).map((name) => [name, wordsOf(args[name])]));
      const start = performance.now();
      js({ ...args, ...views } as Arguments<string, string, Uint32Array>);
      this.busyMilliseconds += performance.now() - start;
    };
  }

  async freeBytes(): Promise<number> {
    return freemem();
  }

  clear(buffer: DeviceBuffer): void {
    wordsOf(buffer).fill(0);
  }

  write(buffer: DeviceBuffer, data: Float32Array, offset = 0): void {
    new Float32Array(wordsOf(buffer).buffer).set(data, offset / 4);
  }

  read(buffer: DeviceBuffer, offset: number, bytes: number): Readback {
    const copy = wordsOf(buffer).buffer.slice(offset, offset + bytes);
    return () => copy;
  }

  async submit(): Promise<number> {
    const seconds = this.busyMilliseconds / 1000;
    this.busyMilliseconds = 0;
    await setImmediate();
    return seconds;
  }

  close(): void {}
}
