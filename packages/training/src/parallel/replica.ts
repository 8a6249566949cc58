// One rank's copy of a model. Its step is cut wherever a bucket of gradients is full, and its updates come last.
import { sum } from "@burnwatch/contract";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import type { Operation, OperationOf, Tensor } from "../graph/operations.ts";
import type { Program } from "../graph/tape.ts";
import { blocksOver, launching, quadsOf } from "../kernels/define.ts";
import type { Engine, Task } from "../tasks.ts";
import { type Layout, layOut, prepareTrainer } from "../trainer.ts";
import { pack, unpack } from "./kernels.ts";

type Update = OperationOf<"update">;

interface Bucket {
  tensor: Tensor;
  /** Those whose gradients it holds, in the order in which the backward pass makes them. */
  updates: Update[];
}

const gradientQuads = (updates: Update[]) => sum(updates.map(({ reads }) => quadsOf(reads.gradient)));

function bucketsOf({ operations }: Program, bucketBytes: number): Bucket[] {
  const groups: Update[][] = [];
  for (const update of operations.filter((operation) => operation.kind === "update")) {
    const last = groups.at(-1);
    if (last && 16 * gradientQuads(last) < bucketBytes) last.push(update);
    else groups.push([update]);
  }
  return groups.map((updates) => ({ updates, tensor: { rows: gradientQuads(updates), columns: 4, type: "f32" } }));
}

export interface ReplicaLayout extends Layout {
  buckets: Bucket[];
}

/** Where each update was, its gradient is packed. After the backward pass it is unpacked, averaged by then, and applied. */
export function layOutReplica(engine: Engine, program: Program, bucketBytes: number): ReplicaLayout {
  const buckets = bucketsOf(program, bucketBytes);
  const replaced = new Map<Operation, Task[]>();
  const late = buckets.flatMap(({ tensor: bucket, updates }) =>
    updates.map((update, index) => {
      const [own, averaged] = [update.reads.gradient, { ...update.reads.gradient }];
      const place = { count: quadsOf(own), first: gradientQuads(updates.slice(0, index)) };
      const blocks = blocksOver(place.count);
      const applied = { ...update, reads: { gradient: averaged } };
      replaced.set(update, [launching(pack(own), blocks, { gradient: own, bucket }, place)]);
      replaced.set(applied, [
        launching(unpack(own), blocks, { gradient: averaged, bucket }, place),
        ...engine.lower(applied),
      ]);
      return applied;
    }),
  );
  const lower = (operation: Operation) => replaced.get(operation) ?? engine.lower(operation);
  const operations = [...program.operations, ...late];
  const kept = buckets.map(({ tensor }) => tensor);
  return { ...layOut({ ...engine, lower }, { ...program, operations }, kept), buckets };
}

/** A lone rank has nothing to average, and trains just as one card does. */
export const layOutAlone = (engine: Engine, program: Program): ReplicaLayout => ({
  ...layOut(engine, program),
  buckets: [],
});

export async function prepareReplica(setting: Setting, layout: ReplicaLayout) {
  const { engine, program, buckets } = layout;
  const trainer = await prepareTrainer(setting, layout);
  const { tasks, bindings } = trainer;
  const ends = buckets.map(({ updates }) => 1 + tasks.findIndex(({ operation }) => operation === updates.at(-1)));
  const reset = () => trainer.reset(setting.seed);
  return {
    setting,
    trainer,
    /** Queues the first weights, which are the same on every rank. */
    reset: engine.record?.([{ run: reset, after: [] }]) ?? reset,
    /** Queued in order, a stage's parts fill its bucket. */
    stages: buckets.map(({ tensor }, index) => ({
      parts: trainer.partsOf(tasks.slice(ends[index - 1] ?? 0, ends[index])),
      bucket: bindings.bufferOf(tensor),
    })),
    /** The rest of the step. */
    closing: buckets.length > 0 ? trainer.partsOf(tasks.slice(ends.at(-1))) : trainer.parts,
    weights: program.parameters.map(({ weights }) => weights),
  };
}

export type Replica = Awaited<ReturnType<typeof prepareReplica>>;
