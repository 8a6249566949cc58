// Damages a kernel's real output on the card, as failing hardware would.
import type { CudaDevice } from "../../src/backends/cuda/device.ts";
import type { Device } from "../../src/device/device.ts";
import type { DeviceBuffer, Kernel } from "../../src/device/kernel.ts";
import { tamper } from "./tamper.ts";

export interface Fault {
  /** The kernels whose output is damaged, and the argument that holds it. */
  kernel: RegExp;
  buffer: string;
  /** Which of their launches, counting from 0. */
  when(launch: number): boolean;
  /** Word `index` becomes (word & keep) ^ flip. Without this, the kernel does not run at all. */
  damage?: { index: number; keep: number; flip: number };
}

export const flipBit = (bit: number, index = 37) => ({ index, keep: 0xffffffff, flip: 2 ** bit });
export const stickBit = (bit: number, index = 37) => ({ index, keep: ~(2 ** bit) >>> 0, flip: 0 });
export const setWord = (value: number, index = 37) => ({ index, keep: 0, flip: value });

export const always = () => true;
export const onlyAt = (wanted: number) => (launch: number) => launch === wanted;

/** The same device with a fault. `injected` counts how often it struck. */
export async function withFault(device: Device, fault: Fault) {
  const counts = { launches: 0, injected: 0 };
  return { device: faulty(device, fault, counts), counts };
}

function faulty(device: Device, fault: Fault, counts: { launches: number; injected: number }): Device {
  const { kernel: pattern, buffer, when, damage } = fault;
  const secondStream = () => faulty((device as CudaDevice).secondStream(), fault, counts);

  async function compile(kernel: Kernel) {
    const launch = await device.compile(kernel);
    if (!pattern.test(kernel.name)) return launch;
    const launchTamper = await device.compile(tamper);
    return (blocks: number, args: Parameters<typeof launch>[1]) => {
      const strikes = when(counts.launches++);
      if (strikes) counts.injected++;
      if (!strikes || damage) launch(blocks, args);
      if (strikes && damage) launchTamper(1, { words: args[buffer] as DeviceBuffer, ...damage });
    };
  }

  return new Proxy(device, {
    get(target, key) {
      const value = key === "compile" ? compile : key === "secondStream" ? secondStream : Reflect.get(target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}
