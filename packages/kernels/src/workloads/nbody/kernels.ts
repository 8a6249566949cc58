// A state is [2][bodies] vectors: position and mass, then velocity. Pulls are summed in [shares][bodies] vectors, so that
// several groups can work on one body, each with its share of the sources.
import { defineKernel } from "../../device/kernel.ts";
import { lines } from "../../device/unroll.ts";
import { bodiesWgsl, softening, startingValue, timeStep } from "./bodies.ts";

/** Also the sources that a group holds in shared memory at a time. */
export const attractThreads = 128;
const bodiesPerThread = 8;
export const bodiesPerGroup = attractThreads * bodiesPerThread;

/** Scaling places up and weights down changes no result, but frees places from the aligned registers that they arrive in. */
const placeScale = 8;
const sourcesPerTurn = 2;

const floats = (words: Uint32Array) => new Float32Array(words.buffer);
const cuda = { module: "nbody" };

export const placeBodies = defineKernel({
  name: "place_bodies",
  threads: 256,
  reads: {},
  writes: { state: "vec4f" },
  params: ["bodies", "seed"],
  cuda,
  wgsl: {
    declarations: bodiesWgsl,
    main: /* wgsl */ `
      for (var body = thread; body < p.bodies; body += threads) {
        state[body] = starting_body(body);
        state[p.bodies + body] = vec4f();
      }`,
  },
  js({ state, bodies, seed }) {
    const values = floats(state).fill(0);
    for (let index = 0; index < 4 * bodies; index++) values[index] = startingValue(seed, index >> 2, index & 3);
  },
});

/**
 * Adds the pull of `shares` times `perShare` sources, from `first` on, to `blocks` groups' worth of bodies. Scaling a
 * source by the inverse root of its mass takes the mass out of the inner loop.
 * `turn` moves each body to another group.
 */
export const attract = defineKernel({
  name: "attract",
  threads: attractThreads,
  reads: { state: "vec4f" },
  writes: { pulls: "vec4f" },
  params: ["bodies", "first", "shares", "perShare", "turn", "firstBlock", "blocks"],
  cuda: { ...cuda, sharedBytes: 20 * attractThreads },
  wgsl: {
    declarations: /* wgsl */ `
var<workgroup> sources: array<vec4f, ${attractThreads}>;
var<workgroup> softenings: array<f32, ${attractThreads}>;

fn pulled(pull: vec3f, place: vec3f, source: vec4f, softening: f32) -> vec3f {
  let towards = fma(vec3f(source.w), place, source.xyz);
  let inverse = inverseSqrt(fma(towards.x, towards.x, fma(towards.y, towards.y, fma(towards.z, towards.z, softening))));
  return fma(towards, vec3f(inverse * inverse * inverse), pull);
}`,
    main: /* wgsl */ `
      let share = group % p.shares;
      let own = (p.firstBlock + (group / p.shares + p.turn) % p.blocks) * ${bodiesPerGroup} + lane;
      ${lines(bodiesPerThread, (body) => `let place${body} = ${placeScale} * state[min(own + ${body * attractThreads}, p.bodies - 1)].xyz;`)}
      ${lines(bodiesPerThread, (body) => `var pull${body} = vec3f();`)}
      let start = p.first + share * p.perShare;
      for (var tile = start; tile < min(start + p.perShare, p.bodies); tile += ${attractThreads}) {
        let source = state[min(tile + lane, p.bodies - 1)];
        let weight = select(0, inverseSqrt(source.w), tile + lane < p.bodies);
        workgroupBarrier();
        sources[lane] = vec4f(source.xyz * weight, -weight / ${placeScale});
        softenings[lane] = ${softening} / source.w;
        workgroupBarrier();
        for (var index = 0u; index < ${attractThreads}; index += ${sourcesPerTurn}) {
      ${lines(sourcesPerTurn, (step) => `let source${step} = sources[index + ${step}]; let softening${step} = softenings[index + ${step}];`)}
      ${lines(sourcesPerTurn * bodiesPerThread, (pair) => {
        const [step, body] = [Math.floor(pair / bodiesPerThread), pair % bodiesPerThread];
        return `pull${body} = pulled(pull${body}, place${body}, source${step}, softening${step});`;
      })}
        }
      }
      ${lines(bodiesPerThread, (body) => {
        const index = `own + ${body * attractThreads}`;
        return `if (${index} < p.bodies) { pulls[share * p.bodies + ${index}] += vec4f(pull${body}, 0); }`;
      })}`,
  },
  js({ state, pulls, bodies, first, shares, perShare, firstBlock, blocks }) {
    const [values, sums] = [floats(state), floats(pulls)];
    const at = (index: number) => values[index] as number;
    const end = 4 * Math.min(bodies, first + shares * perShare);
    const ownEnd = 4 * Math.min(bodies, (firstBlock + blocks) * bodiesPerGroup);
    for (let own = 4 * firstBlock * bodiesPerGroup; own < ownEnd; own += 4) {
      let [x, y, z] = [0, 0, 0];
      for (let source = 4 * first; source < end; source += 4) {
        const dx = at(source) - at(own);
        const dy = at(source + 1) - at(own + 1);
        const dz = at(source + 2) - at(own + 2);
        const square = dx * dx + dy * dy + dz * dz + softening;
        const strength = at(source + 3) / (square * Math.sqrt(square));
        x += dx * strength;
        y += dy * strength;
        z += dz * strength;
      }
      for (const [axis, pull] of [x, y, z].entries()) sums[own + axis] = (sums[own + axis] as number) + pull;
    }
  },
});

/** One step of time for some bodies, which uses their pulls up. Gravity is 1 / bodies, so any number move alike. */
export const advance = defineKernel({
  name: "advance",
  threads: 256,
  reads: { state: "vec4f" },
  writes: { next: "vec4f", pulls: "vec4f" },
  params: ["bodies", "shares", "begin", "end"],
  cuda,
  wgsl: {
    main: /* wgsl */ `
      for (var body = p.begin + thread; body < p.end; body += threads) {
        var pull = vec4f();
        for (var share = 0u; share < p.shares; share++) {
          pull += pulls[share * p.bodies + body];
          pulls[share * p.bodies + body] = vec4f();
        }
        let velocity = state[p.bodies + body] + pull * (${timeStep} / f32(p.bodies));
        next[body] = state[body] + velocity * ${timeStep};
        next[p.bodies + body] = velocity;
      }`,
  },
  js({ state, next, pulls, bodies, begin, end }) {
    const [before, after, sums] = [floats(state), floats(next), floats(pulls)];
    for (let index = 4 * begin; index < 4 * end; index++) {
      const velocity = (before[4 * bodies + index] as number) + ((sums[index] as number) * timeStep) / bodies;
      after[index] = (before[index] as number) + velocity * timeStep;
      after[4 * bodies + index] = velocity;
    }
    sums.fill(0);
  },
});
