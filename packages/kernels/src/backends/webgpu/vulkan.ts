// WebGPU tells neither a card's UUID nor its PCI address, so on Linux the Vulkan loader is asked directly.
import { normalizePci, vendorFromPciId } from "@burnwatch/contract";
import koffi from "koffi";
import type { Adapter } from "../../api.ts";
import { formatUuid, loadFirst, readText } from "../native.ts";

const structureType = {
  instance: 1,
  properties: 1000059001,
  memory: 1000059006,
  id: 1000071004,
  driver: 1000196000,
  pci: 1000212000,
  budget: 1000237000,
};
const deviceType = { integrated: 1, cpu: 4 };
const vulkan11 = (1 << 22) | (1 << 12);

/** Room for any of the structures used here, each of which starts with its type and a pointer to the next. */
function structure(type: number, next?: Buffer): Buffer {
  const bytes = Buffer.alloc(1024);
  bytes.writeUInt32LE(type, 0);
  if (next) bytes.writeBigUInt64LE(koffi.address(next), 8);
  return bytes;
}

/** The largest device-local heap. A driver without VK_EXT_memory_budget does not say how much of it is free. */
function localHeap(fill: (memory: Buffer) => void): { bytes: number; freeBytes?: number } {
  const budgets = structure(structureType.budget);
  const memory = structure(structureType.memory, budgets);
  fill(memory);
  const heaps = Array.from({ length: memory.readUInt32LE(276) }, (_, heap) => {
    const isLocal = memory.readUInt32LE(288 + 16 * heap) & 1;
    const budget = Number(budgets.readBigUInt64LE(16 + 8 * heap));
    const used = Number(budgets.readBigUInt64LE(144 + 8 * heap));
    return {
      bytes: isLocal ? Number(memory.readBigUInt64LE(280 + 16 * heap)) : 0,
      freeBytes: budget > 0 ? Math.max(0, budget - used) : undefined,
    };
  });
  return heaps.reduce((largest, heap) => (heap.bytes > largest.bytes ? heap : largest));
}

function describe(fill: (properties: Buffer) => void, memoryBytes: number): Adapter {
  const driver = structure(structureType.driver);
  const pci = structure(structureType.pci, driver);
  const id = structure(structureType.id, pci);
  const properties = structure(structureType.properties, id);
  // A driver without the PCI extension leaves this as it is.
  pci.writeInt32LE(-1, 20);
  fill(properties);

  const type = properties.readUInt32LE(32);
  const vendor = vendorFromPciId(properties.readUInt32LE(24));
  const part = (at: number, digits: number) => pci.readUInt32LE(at).toString(16).padStart(digits, "0");
  return {
    backend: "webgpu",
    kind: type === deviceType.cpu ? "software" : "gpu",
    model: readText(properties.subarray(36)),
    vendor,
    uuid: vendor === "nvidia" ? `GPU-${formatUuid(id.subarray(16, 32))}` : undefined,
    pci:
      type === deviceType.cpu ? undefined : normalizePci(`${part(16, 4)}:${part(20, 2)}:${part(24, 2)}.${part(28, 1)}`),
    driver: readText(driver.subarray(276)) || undefined,
    memoryBytes,
    unifiedMemory: type === deviceType.integrated || type === deviceType.cpu,
  };
}

function listDevices() {
  const loader = loadFirst(["libvulkan.so.1"])?.library;
  if (!loader) return undefined;
  const createInstance = loader.func("int vkCreateInstance(void *info, void *allocator, void *instance)");
  const enumerate = loader.func("int vkEnumeratePhysicalDevices(uint64_t instance, void *count, void *devices)");
  const getProperties = loader.func("void vkGetPhysicalDeviceProperties2(uint64_t device, void *properties)");
  const getMemory = loader.func("void vkGetPhysicalDeviceMemoryProperties2(uint64_t device, void *memory)");

  const info = structure(structureType.instance);
  // The VkApplicationInfo, whose type is 0, shares the buffer so that it lives as long.
  const application = 512;
  info.writeBigUInt64LE(koffi.address(info) + BigInt(application), 24);
  info.writeUInt32LE(vulkan11, application + 44);
  // The instance lives as long as the process: destroying it would unload drivers that Dawn is about to load again.
  const instance = new BigUint64Array(1);
  if (createInstance(info, null, instance) !== 0) return [];

  const handles = new BigUint64Array(256);
  const count = Uint32Array.of(handles.length);
  if (enumerate(instance[0], count, handles) < 0) return [];
  return [...handles.subarray(0, count[0])].map((device) => {
    const heap = () => localHeap((memory) => getMemory(device, memory));
    return { adapter: describe((properties) => getProperties(device, properties), heap().bytes), heap };
  });
}

/** By the card that DRI_PRIME selected at the time. */
const listings = new Map<string | undefined, ReturnType<typeof listDevices>>();

function devices() {
  const selection = process.env.DRI_PRIME;
  if (!listings.has(selection)) listings.set(selection, listDevices());
  return listings.get(selection);
}

/** The devices that Vulkan shows to this process, in its order. Undefined where there is no loader. */
export const vulkanAdapters = () => devices()?.map(({ adapter }) => adapter);

export const vulkanFreeBytes = ({ model, pci }: Adapter) =>
  [devices(), ...listings.values()]
    .flat()
    .find((device) => device?.adapter.model === model && device.adapter.pci === pci)
    ?.heap().freeBytes;
