// Runs the WebAssembly kernels on every core. All threads share one memory, and this thread works beside the others.
import { availableParallelism } from "node:os";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { Heap } from "./heap.ts";
import { moduleInBase64 } from "./module.ts";

/** A thread's stack ends where its scratch memory begins. grid.h has the size of that. */
const [stackBytes, scratchBytes] = [2 ** 16, 2 ** 20];
const argumentBytes = 256;
/** A thread takes several blocks at a time, and comes back often enough to make up for a slower one. */
const turnsPerThread = 8;

interface Seat {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  /** Tickets count up through all launches, so a thread that comes late cannot take one of a launch that is over. */
  control: Int32Array;
  argumentsAt: number;
  scratchAt: number;
}

/** Gives what works on the current launch until it has no tickets left. It goes to the workers as text, so it imports nothing. */
function sitDown({ module, memory, control, argumentsAt, scratchAt }: Seat) {
  const [next, end, done, failed, start, kernel, blocks, threads, perTicket] = [0, 16, 32, 33, 17, 18, 19, 20, 21];
  const { exports } = new WebAssembly.Instance(module, { env: { memory }, Math: { log: Math.log } });
  const functions = WebAssembly.Module.exports(module).map(({ name }) => exports[name] as (...all: number[]) => void);
  const at = (field: number) => Atomics.load(control, field);
  (exports.__stack_pointer as WebAssembly.Global).value = scratchAt;

  function work(): number {
    while (true) {
      const ticket = at(next);
      if (ticket === at(end)) return ticket;
      if (Atomics.compareExchange(control, next, ticket, ticket + 1) !== ticket) continue;
      const [first, last] = [((ticket - at(start)) | 0) * at(perTicket), at(end)];
      try {
        functions[at(kernel)]?.(
          first,
          Math.min(first + at(perTicket), at(blocks)),
          at(blocks),
          at(threads),
          argumentsAt,
          scratchAt,
        );
      } catch {
        Atomics.store(control, failed, 1);
      }
      if (((Atomics.add(control, done, 1) + 1) | 0) === last) Atomics.notify(control, done);
    }
  }

  return {
    serve(): never {
      while (true) Atomics.wait(control, end, work());
    },
    /** False if a thread trapped. */
    launch(settings: [kernel: number, blocks: number, threads: number, perTicket: number]): boolean {
      control.set([at(end), ...settings], start);
      const last = (at(end) + Math.ceil(settings[1] / settings[3])) | 0;
      Atomics.store(control, end, last);
      Atomics.notify(control, end, (last - at(start) - 1) | 0);
      work();
      for (let seen = at(done); seen !== last; seen = at(done)) Atomics.wait(control, done, seen);
      return Atomics.exchange(control, failed, 0) === 0;
    },
  };
}

function compile(): WebAssembly.Module {
  const bytes = Buffer.from(moduleInBase64, "base64");
  // Node 20 keeps the fused multiply-add behind this flag, and later ones no longer know it.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-relaxed-simd");
  // The quick first compiler's code is ten times slower, and would be measured until it is replaced.
  setFlagsFromString("--no-liftoff");
  return new WebAssembly.Module(bytes);
}

export class Pool {
  readonly threads = availableParallelism();
  readonly heap = new Heap();
  readonly #names: string[];
  readonly #arguments: Uint32Array;
  readonly #own: ReturnType<typeof sitDown>;

  constructor() {
    const { heap } = this;
    const module = compile();
    this.#names = WebAssembly.Module.exports(module).map(({ name }) => name);
    this.#arguments = heap.take(argumentBytes);
    const control = new Int32Array(new SharedArrayBuffer(256));
    const seat = (): Seat => {
      const scratchAt = heap.take(stackBytes + scratchBytes).byteOffset + stackBytes;
      return { module, memory: heap.memory, control, argumentsAt: this.#arguments.byteOffset, scratchAt };
    };
    this.#own = sitDown(seat());
    const source = `(${sitDown})(require("node:worker_threads").workerData).serve()`;
    for (let others = 1; others < this.threads; others++) {
      new Worker(source, { eval: true, execArgv: [], workerData: seat() }).unref();
    }
  }

  has(kernel: string): boolean {
    return this.#names.includes(kernel);
  }

  /** Returns when every block has run. `words` are the buffers' addresses and the params. */
  run(kernel: string, blocks: number, threads: number, words: number[]): void {
    this.#arguments.set(words);
    const perTicket = Math.ceil(blocks / turnsPerThread / this.threads);
    if (!this.#own.launch([this.#names.indexOf(kernel), blocks, threads, perTicket])) {
      throw new Error(`${kernel} trapped on the CPU`);
    }
  }
}
