// The child process in which drivers are called. It answers the parent's requests, and leaves when the parent does.
import { killWithChildren } from "../kill.ts";
import type { SampleRequest } from "../protocol.ts";
import { Sampler } from "./sampler.ts";

// An ordinary exit would wait for any thread that is stuck in a driver.
const leave = () => killWithChildren(process.pid);
const answer = (message: object) => process.send?.(message, undefined, undefined, (error) => error && leave());

process.on("disconnect", leave);
process.on("uncaughtException", leave);
// A Windows console's Ctrl-C reaches us too, as do a service manager's signals. The parent decides when we stop.
for (const signal of ["SIGINT", "SIGUSR1", "SIGUSR2"]) process.on(signal, () => {});

let sampler: Sampler | undefined;
process.on("message", async (request: SampleRequest | "inventory") => {
  if (request === "inventory") {
    const { readInventory } = await import("../sources/inventory.ts");
    answer(await readInventory());
  } else {
    sampler ??= new Sampler(request);
    answer(await sampler.sample(request.pace));
  }
});
