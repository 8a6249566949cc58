// A traced step takes a digest of what each operation makes, so that two steps show where they first differ.
import { createHash } from "node:crypto";
import type { Fingerprint } from "@burnwatch/contract";
import { ptxFor } from "@burnwatch/kernels/backends/cuda/modules.ts";
import { type PendingDigest, prepareDigests } from "@burnwatch/kernels/device/digest.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { bytesOf, listed, type Operation } from "../graph/operations.ts";
import type { Engine } from "../tasks.ts";
import { inParts, type Trainer } from "../trainer.ts";
import { sameDigests } from "./digests.ts";

export type Trace = Map<Operation, PendingDigest[]>;

/** Gives what makes the parts of one step, which fill a trace as they are queued. */
export async function prepareTracing({ device, arena }: Setting, { tasks, program, bindings }: Trainer) {
  const begin = await prepareDigests(device, arena);
  // Until its last writer is done, part of a tensor holds whatever had that memory before.
  const lastWriters = new Map(
    program.operations.flatMap((each) => listed(each.writes).map((tensor) => [tensor, each])),
  );

  function digestsOf(operation: Operation): PendingDigest[] {
    const digests = begin();
    const finished = listed(operation.writes).filter((tensor) => lastWriters.get(tensor) === operation);
    const pending = finished.map((tensor) =>
      digests.add(bindings.bufferOf(tensor), bytesOf(tensor) - (bytesOf(tensor) % 16)),
    );
    digests.finish();
    return pending;
  }

  return (trace: Trace) => {
    const traced = tasks.map((task, index) => {
      const { operation } = task;
      const runAndDigest = () => {
        task.run();
        trace.set(operation, digestsOf(operation));
      };
      return operation === tasks[index + 1]?.operation ? task : { ...task, run: runAndDigest };
    });
    return inParts(device, traced);
  };
}

export function firstToDiffer(first: Trace, again: Trace): string | undefined {
  const operations = [...first.keys()];
  const index = operations.findIndex((each) => !sameDigests(first.get(each) ?? [], again.get(each) ?? []));
  const found = operations[index];
  return found && (found.name ?? `${found.kind}, operation ${index + 1} of ${operations.length}`);
}

function hashOf(parts: (string | Buffer)[], digits: number): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest("hex").slice(0, digits);
}

/** Everything that decides a sound card's bits, down to the text of each kernel. */
async function conditionsOf({ device, implementation }: Setting, engine: Engine, { program, tasks, kernels }: Trainer) {
  const { model, driver, hardware } = device.adapter;
  const sources = new Set<string>();
  for (const { cuda, wgsl } of kernels) {
    const module = device.adapter.backend === "cuda" && cuda && "module" in cuda && cuda.module;
    sources.add(module ? await ptxFor(module, hardware?.architecture ?? 0) : JSON.stringify(wgsl));
  }
  const launches = tasks.map(({ launch }) => launch);
  const facts = [model, driver, hardware?.sms, implementation, engine.version, engine.choices(), program, launches];
  return hashOf([JSON.stringify(facts), ...sources], 16);
}

/** Traces one step from seeds that every card takes. Operations without a name, which update the weights, count as one. */
export async function takeFingerprint(setting: Setting, engine: Engine, trainer: Trainer): Promise<Fingerprint> {
  const trace: Trace = new Map();
  const parts = (await prepareTracing(setting, trainer))(trace);
  trainer.reset(1);
  trainer.draw(2);
  for (const part of parts) {
    part();
    await setting.submit();
  }
  const digestOf = (operations: Operation[]) =>
    hashOf(
      operations.flatMap((each) => trace.get(each)?.map((digest) => digest()) ?? []),
      8,
    );
  const { operations } = trainer.program;
  const named = operations.flatMap((each) => (each.name ? [[each.name, digestOf([each])]] : []));
  return {
    conditions: await conditionsOf(setting, engine, trainer),
    digests: Object.fromEntries([...named, ["weight update", digestOf(operations.filter(({ name }) => !name))]]),
  };
}
