import { type CardIdentity, normalizePci, slotUuid } from "@burnwatch/contract";
import { pciDirectory } from "../../linux/pci.ts";
import { type Link, readSlot } from "../../linux/pcie-link.ts";
import { Poll } from "../../sampler/poll.ts";
import { positive } from "../../values.ts";
import type { CardReader } from "../card-poll.ts";
import { migRestSeconds, unpackPciId } from "../nvidia.ts";
import type { SourceContext } from "../source.ts";
import { cString, Device, isLost } from "./device.ts";
import { Gpm } from "./gpm.ts";
import { type Nvml, status } from "./library.ts";
import { PollSchedule } from "./poll-schedule.ts";
import type { XidWatch } from "./xids.ts";

/** The UUIDs of a board's MIG slices. An index that is unused, or whose slice is another container's, has no handle. */
async function readMigSlices(nvml: Nvml, handle: bigint): Promise<string[]> {
  const board = new Device(nvml, handle);
  const most = (await board.number("MaxMigDeviceCount")) ?? 0;
  const uuids: string[] = [];
  for (let index = 0; index < most; index++) {
    const slice = await board.struct("MigDeviceHandleByIndex", Buffer.alloc(8), index);
    const uuid = slice && (await new Device(nvml, slice.readBigUInt64LE()).text("UUID"));
    if (uuid) uuids.push(uuid);
  }
  return uuids;
}

/** The layout of `nvmlPciInfo_t`. */
const pciInfo = { id: 28, subsystemId: 32, busId: 36, size: 68 };
/** Indexed by `nvmlGpuVirtualizationMode_t`. The last two are a hypervisor's own view, which is of the whole card. */
const virtualizations = ["none", "passthrough", "vgpu", "none", "none"] as const;

/** The answer for a card that a scheduler has given to someone else. */
const isDenied = (code: number) => code === status.noPermission || code === status.operatingSystem;

export interface Session {
  nvml: Nvml;
  context: SourceContext;
  driver: string | undefined;
  xids: XidWatch | undefined;
}

/** The card at one of NVML's indices. */
export class NvmlCard implements CardReader {
  identity: CardIdentity | undefined;
  directory: string | undefined;
  /** Why the card last gave nothing. */
  failure: number | undefined;
  readonly #session: Session;
  readonly #index: number;
  #handle?: bigint;
  #slot: Link = {};
  #xidsWatched = false;
  #isInforomCorrupt: boolean | undefined;
  #gpm?: Gpm;
  #schedule?: PollSchedule;
  #slices?: Poll<string[]>;

  constructor(session: Session, index: number) {
    this.#session = session;
    this.#index = index;
  }

  get answer(): CardReader["answer"] {
    if (!this.failure) return "none";
    if (isLost(this.failure)) return "lost";
    return isDenied(this.failure) ? "denied" : "error";
  }

  async read(): ReturnType<CardReader["read"]> {
    this.#handle ??= await this.#open();
    if (this.#handle === undefined) return { state: isLost(this.failure ?? 0) ? "lost" : "stale", readings: {} };
    const { nvml, context, driver, xids } = this.#session;
    const handle = this.#handle;
    const device = new Device(nvml, handle);
    this.#gpm ??= new Gpm(nvml, handle);
    this.#schedule ??= new PollSchedule(driver, this.#slot, this.#gpm);
    const readings = await this.#schedule.read(device, context.pace, xids?.takeNews(handle) ?? false);
    for (let error = 0; error < device.errors; error++) context.countReadError();
    if (device.lost || (device.answers === 0 && device.errors > 0)) {
      this.failure = device.lastError;
      this.#schedule = undefined;
      return { state: device.lost ? "lost" : "stale", readings: {} };
    }
    // Older drivers say this only by refusing calls.
    if (device.resetRequired && (readings.recoveryAction ?? "none") === "none") readings.recoveryAction = "reset";
    this.#slices = readings.migEnabled ? (this.#slices ?? new Poll(() => readMigSlices(nvml, handle))) : undefined;
    await this.#slices?.refresh(migRestSeconds);
    const migSlices = this.#slices?.last?.value;
    if (this.#isInforomCorrupt !== undefined) {
      readings.healthFlags = { ...readings.healthFlags, inforom_corrupt: this.#isInforomCorrupt };
    }
    return { state: "up", migSlices, readings: { ...readings, xids: this.#xidsWatched ? {} : undefined } };
  }

  async #open(): Promise<bigint | undefined> {
    const { nvml, context, driver, xids } = this.#session;
    const out = Buffer.alloc(8);
    this.failure = await nvml("nvmlDeviceGetHandleByIndex_v2", this.#index, out);
    if (this.failure !== status.success) {
      if (!isDenied(this.failure)) context.countReadError();
      return undefined;
    }
    const handle = out.readBigUInt64LE();
    const device = new Device(nvml, handle);
    const bus = await device.struct("PciInfo_v3", Buffer.alloc(pciInfo.size));
    const pci = bus && normalizePci(cString(bus.subarray(pciInfo.busId)) ?? "");
    const uuid = (await device.text("UUID")) ?? (pci && slotUuid(pci));
    if (!uuid || device.errors > 0 || device.lost) {
      this.failure = device.lost ? status.gpuIsLost : device.lastError;
      context.countReadError();
      return undefined;
    }
    const [major, minor = 0] = await device.numbers("CudaComputeCapability", 2);
    this.identity = {
      uuid,
      model: (await device.text("Name")) ?? "NVIDIA GPU",
      vendor: "nvidia",
      pci,
      driver,
      serial: await device.text("Serial"),
      vbios: await device.text("VbiosVersion"),
      pciId: unpackPciId(bus?.readUInt32LE(pciInfo.id)),
      pciSubsystemId: unpackPciId(bus?.readUInt32LE(pciInfo.subsystemId)),
      architecture: major ? major * 10 + minor : undefined,
      memoryBusBits: positive(await device.number("MemoryBusWidth")),
      virtualization: virtualizations[(await device.number("VirtualizationMode")) ?? -1],
    };
    this.directory = pci && pciDirectory(context.sysfsRoot, pci);
    if (this.directory) this.#slot = await readSlot(this.directory);
    // This reads the card's flash memory, so it is asked only once.
    const inforom = await nvml("nvmlDeviceValidateInforom", handle);
    if (inforom === status.success || inforom === status.corruptedInforom)
      this.#isInforomCorrupt = inforom !== status.success;
    this.#xidsWatched = (await xids?.add(handle, uuid)) ?? false;
    return handle;
  }
}
