import { type Argument, type Nvml, status } from "./library.ts";

/** These say that a value is not to be had from this card, driver or user. Any other failure is an error. */
const unsupported = new Set<number>([
  status.invalidArgument,
  status.notSupported,
  status.noPermission,
  status.notFound,
  status.functionNotFound,
  status.noData,
  status.vgpuEccNotSupported,
  status.argumentVersionMismatch,
  status.deprecated,
]);

export const isLost = (code: number) => code === status.gpuIsLost || code === status.gpuNotFound;

/** Byte offsets in `nvmlFieldValue_t`. */
const field = { id: 0, scope: 4, type: 24, status: 28, value: 32, size: 40 };

/** Indexed by `nvmlValueType_t`. */
const decoders: ((buffer: Buffer, at: number) => number)[] = [
  (buffer, at) => buffer.readDoubleLE(at),
  (buffer, at) => buffer.readUInt32LE(at),
  (buffer, at) => (process.platform === "win32" ? buffer.readUInt32LE(at) : Number(buffer.readBigUInt64LE(at))),
  (buffer, at) => Number(buffer.readBigUInt64LE(at)),
  (buffer, at) => Number(buffer.readBigInt64LE(at)),
  (buffer, at) => buffer.readInt32LE(at),
  (buffer, at) => buffer.readUInt16LE(at),
];

/** A zeroed struct that opens with its size and version, as NVML's newer calls want. */
export function versionedStruct(size: number, version: number): Buffer {
  const struct = Buffer.alloc(size);
  struct.writeUInt32LE(size | (version << 24));
  return struct;
}

export const cString = (buffer: Buffer) => buffer.toString().split("\0", 1)[0]?.trim() || undefined;

/** One round of questions to a card. Methods take a function's name after `nvmlDeviceGet`. */
export class Device {
  answers = 0;
  errors = 0;
  lastError?: number;
  lost = false;
  resetRequired = false;
  readonly #nvml: Nvml;
  readonly #handle: bigint;

  constructor(nvml: Nvml, handle: bigint) {
    this.#nvml = nvml;
    this.#handle = handle;
  }

  /** Every status passes through here. */
  check(code: number): boolean {
    if (code === status.success) return true;
    if (isLost(code)) this.lost = true;
    else if (code === status.resetRequired) this.resetRequired = true;
    else if (!unsupported.has(code)) {
      this.errors++;
      this.lastError = code;
    }
    return false;
  }

  /** Calls the first of `names` that this driver has, and gives the unchecked status. */
  async call(names: string | string[], ...args: Argument[]): Promise<number> {
    if (this.lost) return status.gpuIsLost;
    for (const name of [names].flat()) {
      const code = await this.#nvml(`nvmlDeviceGet${name}`, this.#handle, ...args);
      if (code !== status.functionNotFound) return code;
    }
    return status.functionNotFound;
  }

  async fill(names: string | string[], ...args: Argument[]): Promise<boolean> {
    const answered = this.check(await this.call(names, ...args));
    if (answered) this.answers++;
    return answered;
  }

  /** Asks for a value whose address is the last argument. */
  async struct(names: string | string[], out: Buffer, ...args: Argument[]): Promise<Buffer | undefined> {
    return (await this.fill(names, ...args, out)) ? out : undefined;
  }

  /** An unsigned integer of 32 or 64 bits: the zeroed upper half makes them read alike. */
  async number(names: string | string[], ...args: Argument[]): Promise<number | undefined> {
    const out = await this.struct(names, Buffer.alloc(8), ...args);
    return out && Number(out.readBigUInt64LE());
  }

  /** `count` 32-bit integers, each behind its own pointer. */
  async numbers(name: string, count: number): Promise<number[]> {
    const outs = Array.from({ length: count }, () => Buffer.alloc(4));
    return (await this.fill(name, ...outs)) ? outs.map((out) => out.readUInt32LE()) : [];
  }

  async text(name: string): Promise<string | undefined> {
    const out = Buffer.alloc(96);
    return (await this.fill(name, out, out.length)) ? cString(out) : undefined;
  }

  /** Values that have only a field id. `scope` picks a link; 0 is also the GPU alone, without its module. */
  async fields(ids: number[], scope = 0): Promise<(number | undefined)[]> {
    const values = Buffer.alloc(ids.length * field.size);
    for (const [index, id] of ids.entries()) {
      values.writeUInt32LE(id, index * field.size + field.id);
      values.writeUInt32LE(scope, index * field.size + field.scope);
      values.writeUInt32LE(status.notSupported, index * field.size + field.status);
    }
    if (!this.check(await this.call("FieldValues", ids.length, values))) return [];
    return ids.map((_, index) => {
      const at = index * field.size;
      if (!this.check(values.readUInt32LE(at + field.status))) return undefined;
      return decoders[values.readUInt32LE(at + field.type)]?.(values, at + field.value);
    });
  }
}
