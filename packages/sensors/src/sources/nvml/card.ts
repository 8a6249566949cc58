import { type CardIdentity, type CardReadings, normalizePci, slotUuid } from "@burnwatch/contract";
import { nowSeconds } from "../../clock.ts";
import { pciDirectory } from "../../linux/pci.ts";
import { type Link, readSlot } from "../../linux/pcie-link.ts";
import { compact } from "../../values.ts";
import type { CardReader } from "../card-poll.ts";
import type { SourceContext } from "../source.ts";
import { cString, Device, isLost } from "./device.ts";
import { type Nvml, status } from "./library.ts";
import { readFast, readRare, readRegular, readTraits, type Traits } from "./readings.ts";
import type { XidWatch } from "./xids.ts";

/** Just under a second, so that it is every fourth sample under load. */
const regularSeconds = 0.9;
const rareSeconds = 30;
/** The layout of `nvmlPciInfo_t`. */
const pciInfo = { busId: 36, size: 68 };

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
  #regular?: { at: number; readings: CardReadings };
  #rare?: { at: number; readings: CardReadings; traits: Traits };

  constructor(session: Session, index: number) {
    this.#session = session;
    this.#index = index;
  }

  async read(): ReturnType<CardReader["read"]> {
    this.#handle ??= await this.#open();
    if (this.#handle === undefined) return { state: isLost(this.failure ?? 0) ? "lost" : "stale", readings: {} };
    const device = new Device(this.#session.nvml, this.#handle);
    const readings = await this.#readGroups(device);
    for (let error = 0; error < device.errors; error++) this.#session.context.countReadError();
    if (device.lost || (device.answers === 0 && device.errors > 0)) {
      this.failure = device.lastError;
      this.#regular = this.#rare = undefined;
      return { state: device.lost ? "lost" : "stale", readings: {} };
    }
    // Older drivers say this only by refusing calls.
    if (device.resetRequired && (readings.recoveryAction ?? "none") === "none") readings.recoveryAction = "reset";
    return { state: "up", readings: { ...readings, xids: this.#xidsWatched ? {} : undefined } };
  }

  async #readGroups(device: Device): Promise<CardReadings> {
    const at = nowSeconds();
    if (!this.#rare || at - this.#rare.at > rareSeconds) {
      this.#rare = { at, traits: await readTraits(device), readings: await readRare(device, this.#slot) };
    }
    const { traits } = this.#rare;
    if (!this.#regular || at - this.#regular.at > regularSeconds) {
      const before = this.#regular?.readings.eccErrors?.uncorrectable;
      this.#regular = { at, readings: await readRegular(device, traits, this.#session.driver) };
      // An uncorrectable error is what remaps a row, and a run may end before the next rare read.
      const after = this.#regular.readings.eccErrors?.uncorrectable;
      if (before !== undefined && after !== before) this.#rare.readings = await readRare(device, this.#slot);
    }
    const [rare, regular] = [this.#rare.readings, this.#regular.readings];
    return compact({
      ...(await readFast(device, traits)),
      ...regular,
      ...rare,
      pcieGeneration: { ...regular.pcieGeneration, ...rare.pcieGeneration },
      pcieWidth: { ...regular.pcieWidth, ...rare.pcieWidth },
    });
  }

  async #open(): Promise<bigint | undefined> {
    const { nvml, context, driver, xids } = this.#session;
    const out = Buffer.alloc(8);
    this.failure = await nvml("nvmlDeviceGetHandleByIndex_v2", this.#index, out);
    if (this.failure !== status.success) {
      // A card that a scheduler has given to someone else is refused.
      if (this.failure !== status.noPermission) context.countReadError();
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
    const model = (await device.text("Name")) ?? "NVIDIA GPU";
    const [serial, vbios] = [await device.text("Serial"), await device.text("VbiosVersion")];
    this.identity = { uuid, model, vendor: "nvidia", pci, driver, serial, vbios };
    this.directory = pci && pciDirectory(context.sysfsRoot, pci);
    if (this.directory) this.#slot = await readSlot(this.directory);
    this.#xidsWatched = (await xids?.add(handle, uuid)) ?? false;
    return handle;
  }
}
