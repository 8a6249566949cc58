import type { Mismatch } from "@burnwatch/contract";
import type { Device } from "../../device/device.ts";
import type { DeviceBuffer } from "../../device/kernel.ts";
import { randomWord } from "../../device/mix.ts";
import { softening, startingValue, timeStep } from "./bodies.ts";

/** Of the sum of the pulls' sizes. Rounding, most of it in the distance of the closest pairs, errs by a tenth of this or less. */
const tolerance = 5e-4;
const positionRounding = 2 ** -22;

/** The velocities of some bodies after the first step, in float64, each with the error that a healthy card may have. */
function firstVelocities(bodies: number, seed: number, sampled: number[]) {
  const samples = sampled.map((body) => {
    const [x = 0, y = 0, z = 0] = [0, 1, 2].map((axis) => startingValue(seed, body, axis));
    return { body, x, y, z, pullX: 0, pullY: 0, pullZ: 0, size: 0 };
  });
  for (let source = 0; source < bodies; source++) {
    const x = startingValue(seed, source, 0);
    const y = startingValue(seed, source, 1);
    const z = startingValue(seed, source, 2);
    const mass = startingValue(seed, source, 3);
    for (const sample of samples) {
      const square = (x - sample.x) ** 2 + (y - sample.y) ** 2 + (z - sample.z) ** 2 + softening;
      const strength = mass / (square * Math.sqrt(square));
      sample.pullX += (x - sample.x) * strength;
      sample.pullY += (y - sample.y) * strength;
      sample.pullZ += (z - sample.z) * strength;
      sample.size += mass / square;
    }
  }
  const scale = timeStep / bodies;
  return samples.map(({ pullX, pullY, pullZ, size }) => ({
    velocity: [pullX * scale, pullY * scale, pullZ * scale],
    slack: tolerance * size * scale,
  }));
}

/** Compares the last body and two others after the first step with the host's own sums. */
export function checkFirstStep(device: Device, state: DeviceBuffer, bodies: number, seed: number) {
  const sampled = [bodies - 1, randomWord(seed, -1) % bodies, randomWord(seed, -2) % bodies];
  const readbacks = sampled.map((body) => [body, bodies + body].map((index) => device.read(state, 16 * index, 16)));

  return (): Mismatch | undefined => {
    for (const [index, { velocity, slack }] of firstVelocities(bodies, seed, sampled).entries()) {
      const body = sampled[index] as number;
      const [place, moving] = (readbacks[index] ?? []).map((readback) => new Float32Array(readback()));
      for (const [axis, expected] of velocity.entries()) {
        const reached = startingValue(seed, body, axis) + expected * timeStep;
        const right =
          Math.abs(Number(moving?.[axis]) - expected) <= slack &&
          Math.abs(Number(place?.[axis]) - reached) <= slack + positionRounding;
        if (right) continue;
        const found = `${place?.[axis]} at velocity ${moving?.[axis]}`;
        return {
          check: "reference",
          message: `body ${body} is at ${"xyz"[axis]} = ${found}, not ${reached} at ${expected}`,
        };
      }
    }
    return undefined;
  };
}
