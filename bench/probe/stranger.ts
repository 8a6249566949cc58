// Another CUDA program: on a line of input it opens a context on the first card, takes memory, and says when.
import { once } from "node:events";
import koffi from "koffi";

const cuda = koffi.load("libcuda.so.1");
function call(name: string, types: string[], ...args: unknown[]): void {
  const status = cuda.func(name, "int", types)(...args);
  if (status !== 0) throw new Error(`${name} gave ${status}`);
}

console.log("{}");
await once(process.stdin, "data");
const [context, memory] = [Buffer.alloc(8), Buffer.alloc(8)];
call("cuInit", ["uint"], 0);
const beganAt = Date.now() / 1000;
call("cuDevicePrimaryCtxRetain", ["void *", "int"], context, 0);
const openedAt = Date.now() / 1000;
call("cuCtxSetCurrent", ["uint64_t"], context.readBigUInt64LE());
call("cuMemAlloc_v2", ["void *", "size_t"], memory, 2 ** 20);
console.log(JSON.stringify({ beganAt, openedAt }));
await once(process.stdin, "end");
