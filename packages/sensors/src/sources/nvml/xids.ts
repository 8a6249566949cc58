import { Poll } from "../../sampler/poll.ts";
import type { SourceContext } from "../source.ts";
import { type Nvml, status } from "./library.ts";

const xidEvents = 8n;
/** The layout of `nvmlEventData_t`. */
const event = { device: 0, type: 8, data: 16, size: 32 };
/** A failing card can raise XIDs without end. The rest wait for the next read. */
const mostPerRead = 256;

/** Counts the XID events of the cards that it is given. */
export class XidWatch {
  readonly poll = new Poll(() => this.#drain());
  readonly #nvml: Nvml;
  readonly #context: SourceContext;
  readonly #set: bigint;
  readonly #uuids = new Map<bigint, string>();
  readonly #raised = new Set<bigint>();

  /** Undefined where the driver has no events, as under WSL2. */
  static async create(nvml: Nvml, context: SourceContext): Promise<XidWatch | undefined> {
    const set = Buffer.alloc(8);
    if ((await nvml("nvmlEventSetCreate", set)) !== status.success) return undefined;
    return new XidWatch(nvml, context, set.readBigUInt64LE());
  }

  private constructor(nvml: Nvml, context: SourceContext, set: bigint) {
    this.#nvml = nvml;
    this.#context = context;
    this.#set = set;
  }

  /** Whether the card can be watched. */
  async add(handle: bigint, uuid: string): Promise<boolean> {
    this.#uuids.set(handle, uuid);
    return (await this.#nvml("nvmlDeviceRegisterEvents", handle, xidEvents, this.#set)) === status.success;
  }

  /** Whether the card has raised an XID since this was last asked. */
  takeNews(handle: bigint): boolean {
    return this.#raised.delete(handle);
  }

  async #drain(): Promise<void> {
    const data = Buffer.alloc(event.size);
    for (let count = 0; count < mostPerRead && this.#uuids.size > 0; count++) {
      if ((await this.#nvml("nvmlEventSetWait_v2", this.#set, data, 0)) !== status.success) return;
      const handle = data.readBigUInt64LE(event.device);
      const uuid = this.#uuids.get(handle);
      if (uuid && data.readBigUInt64LE(event.type) === xidEvents) {
        this.#raised.add(handle);
        this.#context.countXid(uuid, Number(data.readBigUInt64LE(event.data)));
      }
    }
  }
}
