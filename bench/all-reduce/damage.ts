// Loaded into a node's processes, this overwrites one byte on the card just before the third large all-reduce reads it.

import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

// The command's own koffi, as the module that it imports.
const required = pathToFileURL(createRequire(realpathSync(process.argv[1] ?? ".")).resolve("koffi"));
const koffi: typeof import("koffi") = (await import(new URL("index.js", required).href)).default;
const { load } = koffi;
let calls = 0;

type Arguments = [
  source: bigint,
  target: bigint,
  count: number,
  type: number,
  operation: number,
  communicator: unknown,
  stream: bigint,
];

function damaging(allReduce: (...args: Arguments) => number) {
  const setByte = load("libcuda.so.1").func("int cuMemsetD8Async(uint64_t, uint8_t, size_t, uint64_t)");
  return (...args: Arguments) => {
    const [source, , count, , , , stream] = args;
    // The top byte of a number, with an exponent that no term has.
    if (count > 1000 && ++calls === 3) setByte(source + 4003n, 0x7e, 1, stream);
    return allReduce(...args);
  };
}

function loadDamaging(...args: Parameters<typeof load>) {
  const [path] = args;
  const library = load(...args);
  if (!path?.includes("libnccl")) return library;
  return {
    func: (prototype: string) =>
      prototype.includes("ncclAllReduce(") ? damaging(library.func(prototype)) : library.func(prototype),
  };
}

Object.assign(koffi, { load: loadDamaging });
