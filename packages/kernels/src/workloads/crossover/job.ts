// The job is C[i] += A[i] * 3.14 + B[i] / 3.14. Each repeat is a launch of its own, which goes through memory,
// so no compiler can fold repeats together.
import type { Mismatch } from "@burnwatch/contract";
import { blocksFor } from "../../device/device.ts";
import { defineKernel } from "../../device/kernel.ts";
import { randomWord } from "../../device/mix.ts";
import type { Setting } from "../workload.ts";

export const flopsPerElement = 4;

const accumulate = defineKernel({
  name: "accumulate",
  threads: 256,
  reads: { a: "f32", b: "f32" },
  writes: { c: "f32" },
  params: ["elements"],
  cuda: { module: "accumulate" },
  wgsl: { main: "if (thread < p.elements) { c[thread] += a[thread] * 3.14 + b[thread] / 3.14; }" },
});

export type Job = Awaited<ReturnType<typeof prepareJob>>;

/** The job on one device, which is the card or the CPU. */
export async function prepareJob(
  { device, arena, seed, submit }: Pick<Setting, "device" | "arena" | "seed" | "submit">,
  elements: number,
) {
  const randomValues = (own: number) =>
    Float32Array.from({ length: elements }, (_, at) => 1 + randomWord(own, at) / 2 ** 32);
  const host = { a: randomValues(seed), b: randomValues(~seed) };
  const zeros = new Float32Array(elements);

  const start = performance.now();
  const launch = await device.compile(accumulate);
  const bytes = 4 * elements;
  const card = { a: await arena.allocate(bytes), b: await arena.allocate(bytes), c: await arena.allocate(bytes) };
  await submit();

  return {
    setUpSeconds: (performance.now() - start) / 1000,
    upload(): void {
      device.write(card.a, host.a);
      device.write(card.b, host.b);
      device.write(card.c, zeros);
    },
    restart: () => device.clear(card.c),
    repeat(repeats: number): void {
      for (let done = 0; done < repeats; done++) launch(blocksFor(elements, accumulate), { ...card, elements });
    },
    /** Queues a read of C. The function that it returns compares every element with float64. */
    download(repeats: number): () => Mismatch[] {
      const readback = device.read(card.c, 0, bytes);
      // Each sum rounds once, and may do so the same way every time.
      const tolerance = (repeats + 8) * 2 ** -23;
      const expected = (index: number) =>
        repeats * ((host.a[index] as number) * 3.14 + (host.b[index] as number) / 3.14);
      return () => {
        const actual = new Float32Array(readback());
        const wrong = actual.findIndex((value, index) => !(Math.abs(value / expected(index) - 1) <= tolerance));
        return wrong < 0
          ? []
          : [{ check: "reference", message: `C[${wrong}] is ${actual[wrong]}, not ${expected(wrong)}` }];
      };
    },
  };
}
