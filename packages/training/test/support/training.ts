// Shared with the GPU suite, so nothing here may need vitest.
import type { BackendName } from "@burnwatch/contract";
import { cacheChoices } from "@burnwatch/kernels";
import type { WebGpuDevice } from "@burnwatch/kernels/backends/webgpu/device.ts";
import type { Device } from "@burnwatch/kernels/device/device.ts";
import { instructionFor } from "@burnwatch/kernels/tiles/matrices.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { runUntilCovered, settingOn } from "../../../kernels/test/support/exercise.ts";
import { operationErrors } from "../../src/checks/operations.ts";
import { cardEngine } from "../../src/engines/card.ts";
import { miniature } from "../../src/graph/models.ts";
import { deriveProgram, type Precision } from "../../src/graph/program.ts";
import { bodiesOn, cudaBodies, implicitMethods, type MakeBody } from "../../src/methods/implicit/index.ts";
import { convolutional, openEngine } from "../../src/networks.ts";
import { type Layout, layOut, prepareTrainer } from "../../src/trainer.ts";
import { training } from "../../src/workload.ts";

export const precisionsOn: Record<BackendName, Precision[]> = {
  cpu: ["fp32"],
  cuda: ["fp32", "tf32", "fp16", "bf16"],
  webgpu: ["fp32", "fp16"],
};

/** A quarter of what the product allows. */
export const healthyErrors: Record<Precision, number> = { fp32: 5e-5, tf32: 2.5e-3, fp16: 2.5e-3, bf16: 1.25e-2 };

export async function withSetting<Outcome>(
  device: Device,
  variant: Precision,
  use: (setting: Setting) => Promise<Outcome>,
) {
  const setting = { ...settingOn(device), request: { workload: "", variant, problem: "4" } };
  try {
    return await use(setting);
  } finally {
    setting.arena.free();
    await cacheChoices(setting.autotuner.choices);
  }
}

/** Does every convolution with one of our own kernels, and splits its sums as far as it ever would. */
function engineWith(body: MakeBody, setting: Setting, precision: Precision) {
  const methods = implicitMethods([body], precision === "fp16" ? "f16" : "f32");
  return cardEngine(setting, precision, {
    libraries: [],
    scratchBytes: () => 2 ** 20,
    methods: (convolution, scratchBytes) => methods(convolution, scratchBytes).slice(-1),
    time: () => Promise.reject(new Error("There is nothing to choose from.")),
  });
}

/** The operation of the miniature network that is furthest from float64. */
export const worstOperation = (device: Device, precision: Precision, body?: MakeBody) =>
  withSetting(device, precision, async (setting) => {
    const engine = body ? engineWith(body, setting, precision) : await openEngine(setting, precision);
    const errors = await operationErrors(setting, engine, convolutional(miniature).deriveMiniature(precision));
    return errors.reduce((worst, each) =>
      each.error <= worst.error ? worst : Number.isNaN(worst.error) ? worst : each,
    );
  });

/** Every convolution kernel of our own that some card may choose. */
export function everyBody(device: Device) {
  const named = (precision: Precision, units: string, bodies: MakeBody[]) =>
    bodies.map((body, index) => ({ name: `${precision} on ${units}, tiling ${index}`, precision, body }));
  const { backend } = device.adapter;
  if (backend !== "webgpu") return named("fp32", "cores", backend === "cuda" ? cudaBodies : []);
  const instruction = instructionFor(device as WebGpuDevice, { name: "fp16" });
  return [
    ...named("fp32", "cores", bodiesOn(undefined)),
    ...named("fp16", "cores", bodiesOn(undefined).slice(-1)),
    ...named("fp16", "matrices", instruction ? bodiesOn(instruction) : []),
  ];
}

/** Takes the miniature network through all that a real model goes through. */
export const exerciseTraining = (device: Device, precision: Precision, slices?: number) =>
  withSetting(device, precision, async (setting) =>
    runUntilCovered(await training("miniature", "", convolutional(miniature)).prepare(setting), slices),
  );

/** Gives each tensor a buffer of its own. */
const takenApart = ({ slots }: Layout) =>
  slots.flatMap(({ lives }) => lives.map((life) => ({ bytes: life.bytes, lives: [{ ...life, offset: 0 }] })));

/** The mean loss of each step on one batch, and the weights at the end. With `apart`, no tensors share memory. */
export const trainOnOneBatch = (device: Device, precision: Precision, steps: number, apart = false) =>
  withSetting(device, precision, async (setting) => {
    const batch = 4;
    const program = deriveProgram({ model: miniature(), batch, precision, rate: 0.02 });
    const engine = await openEngine(setting, precision);
    const layout = layOut(engine, program);
    const trainer = await prepareTrainer(setting, apart ? { ...layout, slots: takenApart(layout) } : layout);
    trainer.reset(3);
    trainer.draw(5);
    const losses: number[] = [];
    for (let step = 0; step < steps; step++) {
      for (const part of trainer.parts) part();
      const read = trainer.read(program.losses);
      await setting.submit();
      losses.push(read().reduce((sum, loss) => sum + loss) / batch);
    }
    const reads = program.parameters.map(({ weights }) => trainer.read(weights));
    await setting.submit();
    return { losses, weights: reads.flatMap((read) => [...read()]) };
  });
