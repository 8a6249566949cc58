// A state is [2][bodies] vectors: position and mass, then velocity. Pulls are summed in [shares][bodies] vectors, so that
// several blocks can work on one body, each with its share of the sources.

import type { Adapter } from "../../api.ts";
import { defineKernel } from "../../device/kernel.ts";
import { unroll } from "../../device/unroll.ts";
import { geometry } from "../../generated/geometry.ts";
import { bodiesWgsl, softening, timeStep } from "./bodies.ts";

export const bodiesPerBlock = geometry.nbody.ATTRACT_THREADS * geometry.nbody.BODIES_PER_THREAD;
/** A share is a whole number of these, each of which is a whole number of what a block holds in shared memory. */
export const sourcesPerTile = geometry.nbody.ATTRACT_THREADS;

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
});

function attractWgsl(threads: number) {
  const eachBody = (line: (body: number) => string) => unroll(bodiesPerBlock / threads, line);
  const sourcesPerTurn = 4;
  const pullAll = (step: number) => /* wgsl */ `{
          let source = distant[index + ${step}];
          let moment = massive[index + ${step}];
          ${eachBody((body) => `sum${body} = pulled(sum${body}, place${body}, source, moment);`)}
        }`;
  return {
    declarations: /* wgsl */ `
var<workgroup> distant: array<vec4f, ${threads}>;
var<workgroup> massive: array<vec4f, ${threads}>;

fn expanded(place: vec3f) -> vec4f { return vec4(-2 * place, dot(place, place)); }

fn pulled(sum: vec4f, place: vec4f, source: vec4f, moment: vec4f) -> vec4f {
  let inverse = inverseSqrt(fma(source.z, place.z, fma(source.y, place.y, fma(source.x, place.x, source.w + place.w))));
  return fma(vec4(inverse * inverse * inverse), moment, sum);
}`,
    main: /* wgsl */ `
      let share = block % p.shares;
      let own = (p.firstBlock + (block / p.shares + p.turn) % p.blocks) * ${bodiesPerBlock} + lane;
      ${eachBody((body) => `let place${body} = expanded(state[min(own + ${body * threads}, p.bodies - 1)].xyz); var sum${body} = vec4f();`)}
      let start = p.first + share * p.perShare;
      for (var tile = start; tile < min(start + p.perShare, p.bodies); tile += ${threads}) {
        let fetched = state[min(tile + lane, p.bodies - 1)];
        workgroupBarrier();
        distant[lane] = vec4(fetched.xyz, dot(fetched.xyz, fetched.xyz) + ${softening});
        massive[lane] = vec4(fetched.xyz, 0.5) * select(0, fetched.w, tile + lane < p.bodies);
        workgroupBarrier();
        for (var index = 0u; index < ${threads}; index += ${sourcesPerTurn}) {
        ${unroll(sourcesPerTurn, pullAll)}
        }
      }
      ${eachBody((body) => {
        const index = `own + ${body * threads}`;
        const pull = `vec4(sum${body}.xyz + sum${body}.w * place${body}.xyz, 0)`;
        return `if (${index} < p.bodies) { pulls[share * p.bodies + ${index}] += ${pull}; }`;
      })}`,
  };
}

/**
 * Adds the pull of `shares` times `perShare` sources, from `first` on, to the bodies of `blocks` blocks. `turn` moves
 * each body to another block.
 *
 * The cards never form the difference of a body p and a source q. The squared distance is q.q - 2 p.q + p.p, and with
 * s as its power of -3/2, the pull is the sum of s m q less p times the sum of s m. That saves an instruction a pair.
 */
const attract = (threads: number) =>
  defineKernel({
    name: "attract",
    threads,
    reads: { state: "vec4f" },
    writes: { pulls: "vec4f" },
    params: ["bodies", "first", "shares", "perShare", "turn", "firstBlock", "blocks"],
    cuda: { ...cuda, sharedBytes: 32 * threads },
    wgsl: attractWgsl(threads),
  });

/** Each compiler does best with another number of bodies to a thread. An emulated card compiles fewer sooner. */
export const attractOn = ({ backend, kind }: Adapter) =>
  attract(backend === "webgpu" && kind === "gpu" ? 64 : geometry.nbody.ATTRACT_THREADS);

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
});
