// The bodies at the start are a function of seed and index, so the host knows them without reading them back.
// nbody.cu has the CUDA spelling.
import { mixWgsl, randomWord } from "../../device/mix.ts";

/** The square of the distance within which gravity is softened. The bodies start at rest in a cube of side 2. */
export const softening = 1 / 128;
export const timeStep = 1 / 64;

/** x, y and z from -1 to 1, or as part 3 a mass from 0.5 to 1.5. A float holds each exactly. */
export function startingValue(seed: number, body: number, part: number): number {
  const fraction = (randomWord(seed, 4 * body + part) >>> 9) / 2 ** 23;
  return part === 3 ? fraction + 0.5 : 2 * fraction - 1;
}

export const bodiesWgsl = /* wgsl */ `${mixWgsl}

fn starting_body(body: u32) -> vec4f {
  var fractions: vec4f;
  for (var part = 0u; part < 4; part++) { fractions[part] = f32(random_word(p.seed, 4 * body + part) >> 9) / 8388608; }
  return fractions * vec4f(2, 2, 2, 1) + vec4f(-1, -1, -1, 0.5);
}`;
