// The CUDA driver API. Handles and device addresses are 64-bit integers here, and every status goes through `check`.
import koffi from "koffi";
import { DeviceLostError, EccError, KernelFaultError, SetupError } from "../../api.ts";
import { loadFirst } from "../native.ts";

const prototypes = {
  cuInit: "uint32_t flags",
  cuDriverGetVersion: "void *version",
  cuDeviceGetCount: "void *count",
  cuDeviceGet: "void *device, int ordinal",
  cuDeviceGetName: "void *name, int length, int device",
  cuDeviceGetUuid: "void *uuid, int device",
  cuDeviceGetUuid_v2: "void *uuid, int device",
  cuDeviceGetPCIBusId: "void *address, int length, int device",
  cuDeviceGetAttribute: "void *value, int attribute, int device",
  cuDeviceTotalMem_v2: "void *bytes, int device",
  cuDevicePrimaryCtxRetain: "void *context, int device",
  cuCtxCreate_v2: "void *context, uint32_t flags, int device",
  cuCtxSetCurrent: "uint64_t context",
  cuCtxEnablePeerAccess: "uint64_t peer, uint32_t flags",
  cuDeviceCanAccessPeer: "void *can, int device, int peer",
  cuDeviceGetP2PAttribute: "void *value, int attribute, int source, int target",
  cuMemcpyPeerAsync:
    "uint64_t target, uint64_t targetContext, uint64_t source, uint64_t sourceContext, size_t bytes, uint64_t stream",
  cuMemHostAlloc: "void *address, size_t bytes, uint32_t flags",
  cuMemAlloc_v2: "void *address, size_t bytes",
  cuMemFree_v2: "uint64_t address",
  cuMemAllocHost_v2: "void *address, size_t bytes",
  cuMemFreeHost: "uint64_t address",
  cuMemGetInfo_v2: "void *free, void *total",
  cuMemcpyHtoDAsync_v2: "uint64_t target, uint64_t source, size_t bytes, uint64_t stream",
  cuMemsetD8Async: "uint64_t address, uint8_t value, size_t bytes, uint64_t stream",
  cuMemcpyDtoHAsync_v2: "uint64_t target, uint64_t source, size_t bytes, uint64_t stream",
  cuModuleLoadData: "void *module, const char *ptx",
  cuModuleGetFunction: "void *function, uint64_t module, const char *name",
  cuFuncSetAttribute: "uint64_t function, int attribute, int value",
  cuLaunchKernel:
    "uint64_t function, uint32_t gridX, uint32_t gridY, uint32_t gridZ, uint32_t blockX, uint32_t blockY, " +
    "uint32_t blockZ, uint32_t sharedBytes, uint64_t stream, void *params, void *extra",
  cuTensorMapEncodeTiled:
    "uint64_t map, int type, uint32_t rank, uint64_t address, void *sizes, void *strides, void *box, void *steps, " +
    "int interleave, int swizzle, int promotion, int fill",
  cuStreamCreate: "void *stream, uint32_t flags",
  cuStreamQuery: "uint64_t stream",
  cuStreamWaitEvent: "uint64_t stream, uint64_t event, uint32_t flags",
  cuStreamBeginCapture_v2: "uint64_t stream, int mode",
  cuStreamEndCapture: "uint64_t stream, void *graph",
  cuStreamGetCaptureInfo_v2: "uint64_t stream, void *status, void *id, void *graph, void *nodes, void *count",
  cuStreamUpdateCaptureDependencies: "uint64_t stream, void *nodes, size_t count, uint32_t flags",
  cuGraphInstantiateWithFlags: "void *replay, uint64_t graph, uint64_t flags",
  cuGraphLaunch: "uint64_t replay, uint64_t stream",
  cuGraphDestroy: "uint64_t graph",
  cuGraphExecDestroy: "uint64_t replay",
  cuEventCreate: "void *event, uint32_t flags",
  cuEventRecord: "uint64_t event, uint64_t stream",
  cuEventQuery: "uint64_t event",
  cuEventElapsedTime: "void *milliseconds, uint64_t start, uint64_t end",
  cuEventDestroy_v2: "uint64_t event",
} as const;

export const status = {
  stubLibrary: 34,
  noDevice: 100,
  eccUncorrectable: 214,
  nvlinkUncorrectable: 220,
  notReady: 600,
  alreadyPeers: 704,
  notPermitted: 800,
  versionMismatch: 803,
  compatibilityRefused: 804,
};

/**
 * A contained error, an illegal address, a timeout, a stack error, an illegal instruction and a failed launch. A card
 * that drops off the bus gives 719 too, which is left for the sensors to say.
 */
const kernelFaults = new Set([226, 700, 702, 714, 715, 719]);
/** Out of memory, a busy or prohibited card, code or PTX that this driver cannot load, and refused peer access. */
const setupFailures = new Set([2, 46, 200, 209, 217, 218, 221, 222, 223, 704, 711]);

export class CudaError extends SetupError {
  constructor(
    message: string,
    readonly code: number,
  ) {
    super(message);
  }
}

/** Each function throws on an error. It returns false if the status is "not ready", and otherwise true. */
export type Driver = Record<keyof typeof prototypes, (...args: unknown[]) => boolean>;

const libraryNames = process.platform === "win32" ? ["nvcuda.dll"] : ["libcuda.so.1", "/usr/lib/wsl/lib/libcuda.so.1"];

/** The driver's functions, each bound when first called. Undefined where there is no driver. */
export function loadDriver(): Driver | undefined {
  const library = loadFirst(libraryNames)?.library;
  if (!library) return undefined;
  const getErrorName = library.func("cuGetErrorName", "int", ["int", koffi.out("const char **")]);
  // Only a card that has been working can be lost; before that the same codes mean a broken set-up.
  let working = false;

  function check(name: string, code: number): boolean {
    if (code === 0 || code === status.notReady) return code === 0;
    const text: (string | null)[] = [null];
    getErrorName(code, text);
    const message = `${name} gave ${text[0] ?? "an unknown error"} (${code})`;
    if (code === status.eccUncorrectable) throw new EccError(message);
    if (!working || setupFailures.has(code)) throw new CudaError(message, code);
    if (code === status.nvlinkUncorrectable) throw new DeviceLostError(message);
    throw kernelFaults.has(code) ? new KernelFaultError(message, code) : new Error(message);
  }

  const functions = Object.entries(prototypes).map(([name, parameters]) => {
    let bound: ((...args: unknown[]) => number) | undefined;
    const call = (...args: unknown[]) => {
      bound ??= library.func(`int ${name}(${parameters})`);
      const ready = check(name, bound(...args));
      working ||= name === "cuStreamCreate";
      return ready;
    };
    return [name, call];
  });
  return Object.fromEntries(functions) as Driver;
}

/** The 64-bit value that `call` writes through its pointer. */
export function receiveHandle(call: (target: BigUint64Array) => unknown): bigint {
  const target = new BigUint64Array(1);
  call(target);
  return target[0] as bigint;
}

export const receiveInt = (call: (target: BigUint64Array) => unknown) => Number(BigInt.asIntN(32, receiveHandle(call)));
