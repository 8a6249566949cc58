// One rank's copy of a model. Its step is cut wherever a bucket of gradients is full, and its updates come last.
import { sum } from "@burnwatch/contract";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import type { Operation, Tensor } from "../graph/operations.ts";
import type { Program } from "../graph/tape.ts";
import { blocksOver, launching, quadsOf } from "../kernels/define.ts";
import type { Engine, Task } from "../tasks.ts";
import { type Layout, layOut, prepareTrainer } from "../trainer.ts";
import { pack, unpack } from "./kernels.ts";

/** An operation that reads a parameter's finished gradient. */
type Update = Extract<Operation, { reads: { gradient: Tensor } }>;

const isUpdate = (operation: Operation): operation is Update => "gradient" in operation.reads;

interface Bucket {
  tensor: Tensor;
  /** The first reader of each gradient that it holds, in the order in which the backward pass makes them. */
  updates: Update[];
}

const gradientQuads = (updates: Update[]) => sum(updates.map(({ reads }) => quadsOf(reads.gradient)));

function bucketsOf(firstReaders: Update[], bucketBytes: number): Bucket[] {
  const groups: Update[][] = [];
  for (const update of firstReaders) {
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
  // A transformer's optimizer goes on from the last gradient: it clips them all, and then reads each again.
  const readers = program.operations.filter(isUpdate);
  const firstReaders = readers.filter(
    (each) => each === readers.find(({ reads }) => reads.gradient === each.reads.gradient),
  );
  const end = program.operations.indexOf(firstReaders.at(-1) as Update) + 1;
  const buckets = bucketsOf(firstReaders, bucketBytes);
  const averages = new Map(firstReaders.map(({ reads }) => [reads.gradient, { ...reads.gradient }]));
  const onAverage = <Reader extends Operation>(reader: Reader): Reader =>
    isUpdate(reader)
      ? { ...reader, reads: { ...reader.reads, gradient: averages.get(reader.reads.gradient) } }
      : reader;
  const replaced = new Map<Operation, Task[]>();
  const late = buckets.flatMap(({ tensor: bucket, updates }) =>
    updates.map((update, index) => {
      const applied = onAverage(update);
      const [own, averaged] = [update.reads.gradient, applied.reads.gradient];
      const place = { count: quadsOf(own), first: gradientQuads(updates.slice(0, index)) };
      const blocks = blocksOver(place.count);
      replaced.set(update, [launching(pack(own), blocks, { gradient: own, bucket }, place)]);
      replaced.set(applied, [
        launching(unpack(own), blocks, { gradient: averaged, bucket }, place),
        ...engine.lower(applied),
      ]);
      return applied;
    }),
  );
  const lower = (operation: Operation) => replaced.get(operation) ?? engine.lower(operation);
  const operations = [...program.operations.slice(0, end), ...late, ...program.operations.slice(end).map(onAverage)];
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
