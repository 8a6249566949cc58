import { type Implementation, type Mismatch, UsageError, type WorkRequest } from "@burnwatch/contract";
import {
  type Adapter,
  BrokenLibraryError,
  type DeviceContext,
  type DeviceContextOptions,
  type Load,
  type RankPlacement,
  SetupError,
  UnsupportedError,
} from "./api.ts";
import { backendOf, backends } from "./backends/backends.ts";
import { Arena } from "./device/arena.ts";
import type { Device } from "./device/device.ts";
import { Autotuner } from "./device/tuning.ts";
import { type Communicator, eachInTurn } from "./ranks/communicator.ts";
import { relayedExchange } from "./ranks/exchange.ts";
import { versionOf } from "./revision.ts";
import { keepPattern, type Retention } from "./workloads/memory/retention.ts";
import { checkRequest, workloads } from "./workloads/registry.ts";
import type { Setting, Workload } from "./workloads/workload.ts";

const openDevice = async (adapter: Adapter, again: boolean) => (await backends[adapter.backend]()).open(adapter, again);

/** `device.submit`, which also tells the runner that the card is being waited for, and lets it hold the work. */
function watchedSubmit(device: Device, { onWaiting, gate }: Pick<DeviceContextOptions, "onWaiting" | "gate">) {
  async function submit(): Promise<number> {
    onWaiting?.(true);
    const seconds = await device.submit().finally(() => onWaiting?.(false));
    await gate?.pass();
    return seconds;
  }
  return () => {
    const finished = submit();
    // The caller may meet the card's fault in its next launch, and never come to wait for this.
    finished.catch(() => {});
    return finished;
  };
}

/** Tries each implementation in turn. `attempt` gives undefined for one whose backend is not there. */
async function firstThatWorks(
  wanted: readonly Implementation[],
  attempt: (implementation: Implementation) => Promise<Load> | undefined,
): Promise<Load> {
  const refusals: Error[] = [];
  for (const implementation of wanted) {
    try {
      const load = await attempt(implementation);
      if (load) return load;
    } catch (error) {
      if (error instanceof BrokenLibraryError) throw error;
      if (!(error instanceof UnsupportedError || error instanceof SetupError)) throw error;
      refusals.push(error);
    }
  }
  // What the host can mend is reason enough, without the implementations that were never possible.
  const mendable = refusals.filter((error) => error instanceof SetupError);
  const reasons = [...new Set((mendable.length > 0 ? mendable : refusals).map(({ message }) => message))].join("; ");
  if (mendable.length > 0) throw new SetupError(reasons);
  const needed = [...new Set(wanted.map((implementation) => backendOf[implementation]))];
  throw new UnsupportedError(reasons || `it needs the ${needed.join(" or ")} backend`);
}

/** Opens cards for work. Calls drivers, so it belongs in a child process. */
export function openDeviceContext(
  options: DeviceContextOptions,
  open = openDevice,
  registry = workloads,
): DeviceContext {
  /** By card, one for each rank that it has held at once. */
  const opened = new Map<string, { device: Device; openSeconds: number }[]>();
  let retention: Retention | undefined;
  /** What the pattern showed, until a load has reported it. */
  const unreported: Mismatch[] = [];

  async function* withUnreported(slices: ReturnType<Load["run"]>): ReturnType<Load["run"]> {
    for await (const slice of slices) yield { ...slice, mismatches: [...unreported.splice(0), ...slice.mismatches] };
  }

  function reach(adapters: Adapter[]) {
    const keys = adapters.map((adapter) => JSON.stringify(adapter));
    return eachInTurn(adapters, async (adapter, rank) => {
      const key = keys[rank] as string;
      const earlierOnCard = keys.slice(0, rank).filter((each) => each === key).length;
      const onCard = opened.get(key) ?? [];
      opened.set(key, onCard);
      const start = performance.now();
      onCard[earlierOnCard] ??= {
        device: await open(adapter, earlierOnCard > 0),
        openSeconds: (performance.now() - start) / 1000,
      };
      return onCard[earlierOnCard];
    });
  }

  async function prepareOn(
    adapters: Adapter[],
    workload: Workload,
    job: Pick<Setting, "implementation" | "request" | "seed">,
    placement: RankPlacement | undefined,
  ): Promise<Load> {
    const { implementation, request, seed } = job;
    if (workload.scales && new Set(adapters.map(({ model }) => model)).size > 1) {
      throw new UnsupportedError("it needs cards of one model; choose them with --device");
    }
    const cards = await reach(adapters);
    const autotuner = new Autotuner(options);
    const ranks = cards.map(({ device, openSeconds }) => ({
      ...job,
      ...{ device, openSeconds, autotuner },
      hardware: (placement ?? options).hardware,
      arena: new Arena(device),
      submit: watchedSubmit(device, options),
    })) as Communicator["ranks"];
    const { openExchange = relayedExchange } = await backends[backendOf[implementation]]();
    const devices = cards.map(({ device }) => device);
    const exchange = placement && openExchange(devices, placement.throughHost ?? false);
    const settle = () => eachInTurn(ranks, ({ submit }) => submit());
    function dispose(): void {
      for (const { arena } of ranks) arena.free();
      exchange?.free();
    }

    try {
      const [first] = ranks;
      // WebGPU gives the last load's memory back only after a further submission.
      await settle();
      if (request.retention) retention ??= await keepPattern(first.device, first.submit, seed);
      const { run, ...figures } = await workload.prepare({
        ...first,
        communicator: exchange && { ...placement, ranks, exchange },
      });
      // What set-up left queued would start the first slice's timer now, however long the load then waits.
      await settle();
      const { name, unit, traits = {} } = workload;
      const work = {
        workload: name,
        variant: request.variant,
        implementation,
        unit,
        traits,
        memoryBytes: Math.max(...ranks.map(({ arena }) => arena.bytes)),
        exchange: exchange?.path,
        cpu: first.device.describe?.(
          implementation === "blas" ? `OpenBLAS ${figures.implementationVersion}` : undefined,
        ),
        ...figures,
      };
      return {
        work: { ...work, implementationVersion: versionOf(workload, work) },
        choices: autotuner.choices,
        run: (stop) => withUnreported(run(stop)),
        dispose,
      };
    } catch (error) {
      dispose();
      throw error;
    }
  }

  async function prepare(request: WorkRequest, seed: number, placement?: RankPlacement): Promise<Load> {
    const workload = checkRequest(request, registry);
    if (placement && !workload.scales && !workload.multiGpuOnly) {
      throw new UsageError(`${workload.name} cannot be split among cards`);
    }
    const wanted = request.implementation ? [request.implementation] : workload.implementations;
    const { retained, mismatches = [] } = (!request.retention && (await retention?.readBack())) || {};
    if (retained) retention = undefined;
    unreported.push(...mismatches);
    const ranks = placement?.ranks ?? [options.adapters];
    const load = await firstThatWorks(wanted, (implementation) => {
      const adapters = ranks.flatMap((ways) => ways.find(({ backend }) => backend === backendOf[implementation]) ?? []);
      if (adapters.length < ranks.length) return undefined;
      return prepareOn(adapters, workload, { implementation, request, seed }, placement);
    });
    return { ...load, work: { ...load.work, retained } };
  }

  function close(): void {
    for (const { device } of [...opened.values()].flat()) device.close();
    opened.clear();
  }

  return { prepare, close };
}
