// NCCL, with one thread for all of a node's ranks.
import { messageOf, within } from "@burnwatch/contract";
import koffi from "koffi";
import { BrokenLibraryError, type Meeting, UnsupportedError } from "../../api.ts";
import type { Collective } from "../../ranks/collective.ts";
import { forgetContext } from "./context.ts";
import { addressOf, type CudaDevice } from "./device.ts";
import { findNccl, ncclAdvice } from "./libraries.ts";

/** Spelled as in nccl.h, against which a test compiles them. */
export const prototypes = {
  ncclGetVersion: "ncclResult_t ncclGetVersion(int *version)",
  ncclGetUniqueId: "ncclResult_t ncclGetUniqueId(ncclUniqueId *id)",
  ncclCommInitRank: "ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank)",
  ncclCommGetAsyncError: "ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *error)",
  ncclCommAbort: "ncclResult_t ncclCommAbort(ncclComm_t comm)",
  ncclGroupStart: "ncclResult_t ncclGroupStart()",
  ncclGroupEnd: "ncclResult_t ncclGroupEnd()",
  ncclAllReduce:
    "ncclResult_t ncclAllReduce(const void *source, void *target, size_t count, ncclDataType_t type, ncclRedOp_t op, " +
    "ncclComm_t comm, cudaStream_t stream)",
  ncclGetErrorString: "const char *ncclGetErrorString(ncclResult_t result)",
  ncclGetLastError: "const char *ncclGetLastError(ncclComm_t comm)",
};

export const constants = { NCCL_UNIQUE_ID_BYTES: 128, ncclSuccess: 0, ncclInProgress: 7, ncclFloat32: 7, ncclSum: 0 };

for (const name of ["ncclResult_t", "ncclDataType_t", "ncclRedOp_t"]) koffi.alias(name, "int");
for (const name of ["ncclComm_t", "cudaStream_t"]) koffi.alias(name, "uint64_t");
koffi.struct("ncclUniqueId", { internal: koffi.array("uint8_t", constants.NCCL_UNIQUE_ID_BYTES) });

/** 2.13 is the first to say what went wrong. */
const oldestVersion = 21300;
/** NCCL connects its ranks during their first collective. */
const connectSeconds = 60;
const pollMilliseconds = 100;

class NcclError extends Error {}

type Nccl = ReturnType<typeof load>;
let loaded: Nccl | undefined;

function load() {
  const library = findNccl()?.library;
  if (!library) throw new UnsupportedError(`NCCL was not found. ${ncclAdvice}`);
  const bound = new Map<string, (...args: unknown[]) => unknown>();
  function raw(name: keyof typeof prototypes, ...args: unknown[]): unknown {
    if (library && !bound.has(name)) bound.set(name, library.func(prototypes[name]));
    return bound.get(name)?.(...args);
  }
  function check(what: string, result: unknown): void {
    if (result === constants.ncclSuccess || result === constants.ncclInProgress) return;
    const [kind] = String(raw("ncclGetErrorString", result)).split(" (");
    const detail = String(raw("ncclGetLastError", 0n) ?? "").trim();
    throw new NcclError(`${what} gave ${kind} (${result})${detail && `: ${detail}`}`);
  }
  const call = (name: keyof typeof prototypes, ...args: unknown[]) => check(name, raw(name, ...args));

  const code = new Int32Array(1);
  call("ncclGetVersion", code);
  const [number = 0] = code;
  if (number < oldestVersion) throw new UnsupportedError(`NCCL is older than 2.13. ${ncclAdvice}`);
  const version = [Math.floor(number / 10_000), Math.floor(number / 100) % 100, number % 100].join(".");
  return { raw, check, call, version };
}

function nccl(): Nccl {
  loaded ??= load();
  return loaded;
}

function setUpError(error: unknown): unknown {
  if (!(error instanceof NcclError)) return error;
  const advice = /\/dev\/shm|shared memory/i.test(error.message)
    ? "Give /dev/shm more room, as with `docker run --shm-size=1g`"
    : "NCCL_DEBUG=INFO with NCCL_DEBUG_FILE shows more";
  return new BrokenLibraryError(`NCCL could not be set up: ${messageOf(error).replace(/\.$/, "")}. ${advice}`);
}

/** The id of a new communicator, in base64. This process then listens for its ranks, and must live until they have met. */
export function uniqueId(): string {
  const id = Buffer.alloc(constants.NCCL_UNIQUE_ID_BYTES);
  try {
    nccl().call("ncclGetUniqueId", id);
  } catch (error) {
    throw setUpError(error);
  }
  return id.toString("base64");
}

class NcclCommunicator implements Collective {
  readonly version = nccl().version;
  readonly #handles: BigUint64Array[];
  #failure: unknown;

  constructor(
    readonly devices: CudaDevice[],
    { id, firstRank, ranks }: Meeting,
  ) {
    this.#handles = devices.map(() => new BigUint64Array(1));
    const internal = Uint8Array.from(Buffer.from(id, "base64"));
    this.#together((device, handle, rank) => {
      device.enter();
      nccl().call("ncclCommInitRank", handle, ranks, { internal }, firstRank + rank);
    });
  }

  async allReduce(...[buffers, offset, bytes]: Parameters<Collective["allReduce"]>): Promise<void> {
    if (this.#failure) throw this.#failure;
    const addresses = buffers.map((buffer) => addressOf(buffer) + BigInt(offset));
    const { ncclFloat32, ncclSum } = constants;
    this.#together((device, [handle], rank) => {
      const inPlace = [addresses[rank], addresses[rank]];
      nccl().call("ncclAllReduce", ...inPlace, bytes / 4, ncclFloat32, ncclSum, handle, device.queue());
    });
  }

  /** A kernel whose peer has died waits for ever, and only the communicator knows. */
  async watch<Value>(finished: Promise<Value>): Promise<Value> {
    const settled = Promise.allSettled([finished]);
    for (let isOver = false; !isOver; ) {
      isOver = (await within(pollMilliseconds / 1000, settled)) !== undefined;
      // What an aborted collective leaves behind must never be judged.
      this.#throwIfFailed();
    }
    return finished;
  }

  /** Ends its kernels too. */
  abort(reason: unknown): void {
    this.#failure ??= reason;
    const handles = this.#handles.splice(0);
    nccl().raw("ncclGroupStart");
    for (const [handle] of handles) nccl().raw("ncclCommAbort", handle);
    nccl().raw("ncclGroupEnd");
    forgetContext();
  }

  #throwIfFailed(): void {
    const result = new Int32Array(1);
    try {
      for (const [handle] of this.#handles) {
        nccl().call("ncclCommGetAsyncError", handle, result);
        nccl().check("ncclAllReduce", result[0]);
      }
    } catch (error) {
      this.abort(error);
    }
    if (this.#failure) throw this.#failure;
  }

  /** Outside a group, the first rank's call would wait for the others'. */
  #together(call: (device: CudaDevice, handle: BigUint64Array, rank: number) => void): void {
    try {
      nccl().call("ncclGroupStart");
      try {
        for (const [rank, handle] of this.#handles.entries()) call(this.devices[rank] as CudaDevice, handle, rank);
      } finally {
        forgetContext();
        nccl().call("ncclGroupEnd");
      }
    } catch (error) {
      for (const device of this.devices) device.throwIfFaulted();
      throw error;
    }
  }
}

async function connect(devices: CudaDevice[], meeting: Meeting): Promise<NcclCommunicator> {
  const buffers = await Promise.all(devices.map((device) => device.allocate(16)));
  const communicator = new NcclCommunicator(devices, meeting);
  await communicator.allReduce(buffers, 0, 16);
  const finished = communicator.watch(Promise.all(devices.map((device) => device.submit())));
  finished.catch(() => {});
  if (!(await within(connectSeconds, finished))) {
    const error = new NcclError(`its first all-reduce had not ended after ${connectSeconds} s`);
    communicator.abort(error);
    throw error;
  }
  for (const buffer of buffers) buffer.free();
  return communicator;
}

/** Setting one up takes seconds, so the latest serves every job of the same ranks. So does its failure. */
let latest: { key: string; communicator: Promise<NcclCommunicator> } | undefined;

/** Throws `UnsupportedError` without NCCL, and `BrokenLibraryError` where it cannot join the ranks. */
export async function openNccl(devices: CudaDevice[], meeting?: Meeting): Promise<Collective> {
  nccl();
  if (new Set(devices.map(({ card }) => card)).size < devices.length) {
    throw new UnsupportedError("NCCL takes one rank on each card");
  }
  const key = [meeting?.id, ...devices.map(({ context }) => context)].join();
  if (latest?.key !== key) {
    (await latest?.communicator.catch(() => undefined))?.abort(new Error("The communicator has been replaced."));
    const communicator = connect(devices, meeting ?? { id: uniqueId(), firstRank: 0, ranks: devices.length });
    latest = { key, communicator: communicator.catch((error) => Promise.reject(setUpError(error))) };
  }
  return latest.communicator;
}
