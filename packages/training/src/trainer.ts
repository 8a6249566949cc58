// Puts a program on a card: plans its memory, sets up its tasks, and gives what queues a step.
import type { Device } from "@burnwatch/kernels/device/device.ts";
import type { DeviceBuffer, Kernel } from "@burnwatch/kernels/device/kernel.ts";
import { formats, loadElement } from "@burnwatch/kernels/tiles/formats.ts";
import type { Setting } from "@burnwatch/kernels/workloads/workload.ts";
import { bytesOf, elementsOf, flopsOf, type Operation, type Tensor } from "./graph/operations.ts";
import type { Program } from "./graph/tape.ts";
import { prepareFills } from "./kernels/fill.ts";
import { livesOf, packTogether, piecesOf, takeTurns } from "./memory.ts";
import { type Bindings, dependencies, type Engine, type Ready, type Task } from "./tasks.ts";

/** A step's tasks and where its tensors go. Touches no card. `kept` tensors still have their values after a step. */
export function layOut(engine: Engine, program: Program, kept: Tensor[] = []) {
  const tasks = program.operations.flatMap((operation) =>
    engine.lower(operation).map((task) => ({ ...task, operation })),
  );
  const lasting = [...program.state, ...program.batch].map(({ tensor }) => tensor);
  const lives = livesOf(tasks, [...lasting, program.losses, ...kept]);
  return { engine, program, tasks, slots: engine.partOf ? packTogether(lives) : takeTurns(lives) };
}

export type Layout = ReturnType<typeof layOut>;

export type ReadyTask = Task & Ready & { operation: Operation };

/** Work that a slow card of this kind ends well before a desktop's watchdog would. */
const flopsPerPart = { gpu: 2e11, software: 1e9, cpu: 1e9 };

/** Cuts a step into parts that can be submitted one by one. */
export function inParts({ adapter }: Device, tasks: ReadyTask[]): (() => void)[] {
  const mostFlops = flopsPerPart[adapter.kind];
  const parts: { flops: number; tasks: ReadyTask[] }[] = [];
  for (const [index, task] of tasks.entries()) {
    const { operation } = task;
    const flops = operation === tasks[index - 1]?.operation ? 0 : flopsOf(operation);
    const last = parts.at(-1);
    if (!last || (flops > 0 && last.flops + flops > mostFlops)) {
      parts.push({ flops, tasks: [task] });
      continue;
    }
    last.flops += flops;
    last.tasks.push(task);
  }
  return parts.map((part) => () => {
    for (const { run } of part.tasks) run();
  });
}

const halfValues = new Map<Tensor["type"], Float64Array>();

/** Numbers of 16 bits are looked up, since a check reads millions. */
function decode(type: Tensor["type"], bytes: ArrayBuffer): Float64Array {
  if (type === "u8" || type === "f32") return new Float64Array(new (type === "u8" ? Uint8Array : Float32Array)(bytes));
  const values =
    halfValues.get(type) ??
    new Float64Array(2 ** 16).map((_, bits) => loadElement(Uint32Array.of(bits), 0, formats[type]));
  halfValues.set(type, values);
  return new Float64Array(new Uint16Array(bytes)).map((bits) => values[bits] as number);
}

const compiledOn = new WeakMap<object, Map<Kernel, Promise<unknown>>>();

async function allocate({ device, arena }: Setting, { engine, slots }: Layout): Promise<Bindings> {
  const buffers = new Map<Tensor, DeviceBuffer>();
  for (const { bytes, lives } of slots) {
    const buffer = await arena.allocate(bytes);
    device.clear(buffer);
    for (const { tensor, offset, bytes } of lives)
      buffers.set(tensor, engine.partOf?.(buffer, offset, bytes) ?? buffer);
  }
  const compiled = compiledOn.get(arena) ?? new Map();
  compiledOn.set(arena, compiled);
  return {
    bufferOf: (tensor) => buffers.get(tensor) as DeviceBuffer,
    compile(kernel) {
      compiled.set(kernel, compiled.get(kernel) ?? device.compile(kernel));
      return compiled.get(kernel);
    },
  };
}

export async function prepareTrainer(setting: Setting, layout: Layout) {
  const { device, submit } = setting;
  const { engine, program } = layout;
  const bindings = await allocate(setting, layout);
  await submit();
  const tasks: ReadyTask[] = [];
  for (const task of layout.tasks) tasks.push({ ...task, ...(await task.bind(bindings)) });

  if (engine.record) {
    // Libraries load their kernels on first use, which they may not do while being recorded.
    for (const { run } of tasks) run();
    await submit();
  }

  const pieces = piecesOf(layout.slots);

  /** Queued in order, the parts do these tasks. */
  function partsOf(some: ReadyTask[]): (() => void)[] {
    if (!engine.record) return inParts(device, some);
    const memoryOf = (tensors: Tensor[], spare?: Tensor) =>
      tensors.filter((each) => each !== spare).flatMap((each) => pieces.get(each) as string[]);
    const after = dependencies(
      some.map(({ reads, writes, spare }) => ({ reads: memoryOf(reads), writes: memoryOf(writes, spare) })),
    );
    return [engine.record(some.map(({ run }, index) => ({ run, after: after[index] ?? [] })))];
  }

  /** Queues a read of some of a tensor's elements. `first` and `count` are multiples of 4. */
  function read(tensor: Tensor, first = 0, count = elementsOf(tensor)): () => Float64Array {
    const size = bytesOf(tensor) / elementsOf(tensor);
    const readback = device.read(bindings.bufferOf(tensor), first * size, count * size);
    return () => decode(tensor.type, readback());
  }

  return {
    program,
    tasks,
    bindings,
    kernels: [...(compiledOn.get(setting.arena)?.keys() ?? [])],
    read,
    /** Queues the first weights of a seed, at rest. */
    reset: await prepareFills(program.state, bindings),
    /** Queues the batch of a seed. */
    draw: await prepareFills(program.batch, bindings),
    isRecorded: engine.record !== undefined,
    /** Queued in order, these make one step. */
    parts: partsOf(tasks),
    partsOf,
  };
}

export type Trainer = Awaited<ReturnType<typeof prepareTrainer>>;
