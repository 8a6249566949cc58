import { type ExchangePath, sum, type Wiring } from "@burnwatch/contract";
import type { Device } from "../../device/device.ts";
import type { Copy, Exchange, Place, Sideline } from "../../ranks/exchange.ts";
import { addressOf, type CudaDevice, quietly } from "./device.ts";
import { CudaError, receiveHandle, receiveInt, status } from "./driver.ts";

const peerAttribute = { performanceRank: 1, nativeAtomics: 3 };
const pinnedForAllContexts = 1;

const addressAt = ({ buffer, offset }: Place) => addressOf(buffer) + BigInt(offset);

/** Lets one card reach another's memory, if CUDA allows it. */
function enableAccess(from: CudaDevice, to: CudaDevice): boolean {
  // Two contexts on one card can copy between each other, though they cannot be made peers.
  if (from.card === to.card) return true;
  if (receiveInt((can) => from.driver.cuDeviceCanAccessPeer(can, from.card, to.card)) === 0) return false;
  try {
    return from.driver.cuCtxEnablePeerAccess(to.context, 0);
  } catch (error) {
    // Without NVSwitch a card has room for eight peers.
    if (error instanceof CudaError) return error.code === status.alreadyPeers;
    throw error;
  }
}

function wiringOf(from: CudaDevice, to: CudaDevice): Wiring {
  const ask = (attribute: number) =>
    receiveInt((value) => from.driver.cuDeviceGetP2PAttribute(value, attribute, from.card, to.card));
  // PCIe cannot carry all of CUDA's atomic operations, and NVLink can.
  return { nvlink: ask(peerAttribute.nativeAtomics) === 1, grade: ask(peerAttribute.performanceRank) };
}

/** Copies that the cards order among themselves, so that the host never waits. */
class CudaExchange implements Exchange {
  readonly path: ExchangePath | undefined;
  readonly wiring: Wiring | undefined;
  /** By sender, then receiver. */
  readonly #direct: boolean[][];
  /** Pinned host memory, largest last. An outgrown block may still be in use, so it stays. */
  readonly #staging: { address: bigint; bytes: number }[] = [];
  readonly #sidelines: Exchange[] = [];

  constructor(
    private readonly devices: CudaDevice[],
    private readonly throughHost: boolean,
  ) {
    const arePeers = (from: CudaDevice, to: CudaDevice) =>
      from !== to && !throughHost && enableAccess(from, to) && enableAccess(to, from);
    this.#direct = devices.map((from) => devices.map((to) => arePeers(from, to)));
    const [first, second] = devices;
    if (!first || !second) return;
    const directPairs = this.#direct.flat().filter(Boolean).length;
    const allPairs = devices.length * (devices.length - 1);
    this.path = directPairs === allPairs ? "direct" : directPairs === 0 ? "host" : "mixed";
    if (this.#direct[0]?.[1] && first.card !== second.card) this.wiring = wiringOf(first, second);
  }

  async transfer(copies: Copy[]): Promise<void> {
    if (!this.path) return;
    const staged = copies
      .map((copy) => ({ ...copy, to: copy.to.filter((place) => !this.#isDirect(copy.from, place)) }))
      .filter(({ to }) => to.length > 0);
    const staging = this.#stagingFor(sum(staged.map(({ bytes }) => bytes)));
    this.#meet();
    for (const copy of copies) this.#sendDirectly(copy);
    if (staged.length > 0) this.#relay(staged, staging);
    this.#meet();
  }

  beside(): Sideline {
    const devices = this.devices.map((device) => device.secondStream());
    const exchange = new CudaExchange(devices, this.throughHost);
    this.#sidelines.push(exchange);
    const follow = (later: CudaDevice[], earlier: CudaDevice[]) => {
      for (const [rank, device] of earlier.entries()) later[rank]?.waitFor(device.mark());
    };
    return {
      devices,
      transfer: (copies) => exchange.transfer(copies),
      fork: () => follow(devices, this.devices),
      join: () => follow(this.devices, devices),
    };
  }

  free(): void {
    for (const sideline of this.#sidelines.splice(0)) sideline.free();
    for (const { address } of this.#staging.splice(0)) quietly(() => this.#rank(0).driver.cuMemFreeHost(address));
  }

  #rank(rank: number): CudaDevice {
    return this.devices[rank] as CudaDevice;
  }

  #isDirect(from: Place, to: Place): boolean {
    return this.#direct[from.rank]?.[to.rank] === true;
  }

  /** No rank goes on before all have come this far. */
  #meet(): void {
    const [hub, others] = [this.#rank(0), this.devices.slice(1)];
    for (const other of others) hub.waitFor(other.mark());
    const allHere = hub.mark();
    for (const other of others) other.waitFor(allHere);
  }

  /** The sender's stream does the work, since a link carries writes faster than reads. */
  #sendDirectly({ from, to, bytes }: Copy): void {
    const sender = this.#rank(from.rank);
    for (const place of to.filter((each) => this.#isDirect(from, each))) {
      const ends = [addressAt(place), this.#rank(place.rank).context, addressAt(from), sender.context];
      sender.driver.cuMemcpyPeerAsync(...ends, bytes, sender.queue());
    }
  }

  #relay(copies: Copy[], staging: bigint): void {
    let unused = staging;
    const landed = copies.map(({ from, to, bytes }) => {
      const sender = this.#rank(from.rank);
      const address = unused;
      unused += BigInt(bytes);
      sender.driver.cuMemcpyDtoHAsync_v2(address, addressAt(from), bytes, sender.queue());
      return { address, to, bytes };
    });
    this.#meet();
    for (const { address, to, bytes } of landed) {
      for (const place of to) {
        const receiver = this.#rank(place.rank);
        receiver.driver.cuMemcpyHtoDAsync_v2(addressAt(place), address, bytes, receiver.queue());
      }
    }
  }

  #stagingFor(bytes: number): bigint {
    const largest = this.#staging.at(-1) ?? { address: 0n, bytes: 0 };
    if (bytes <= largest.bytes) return largest.address;
    const address = receiveHandle((target) => this.#rank(0).driver.cuMemHostAlloc(target, bytes, pinnedForAllContexts));
    this.#staging.push({ address, bytes });
    return address;
  }
}

export const openExchange = (devices: Device[], throughHost: boolean): Exchange =>
  new CudaExchange(devices as CudaDevice[], throughHost);
