// A card's readings in groups, by how often they are worth their cost.
import type { CardReadings } from "@burnwatch/contract";
import type { Link } from "../../linux/pcie-link.ts";
import { fanReadings, isSet, over, positive, times } from "../../values.ts";
import { nvidiaThrottleReasons, type Thresholds, temperatureReadings } from "../nvidia.ts";
import { type Device, versionedStruct } from "./device.ts";
import { readFabric } from "./fabric.ts";
import { readNvlinkBytes, readNvlinks } from "./nvlinks.ts";
import { readProcesses } from "./processes.ts";
import { readEcc, readRepairs, readWear } from "./wear.ts";

/** Compares a driver version such as `580.82.07`. An unknown version counts as old. */
function isAtLeast(version: string | undefined, major: number, minor: number): boolean {
  const [ownMajor = 0, ownMinor = 0] = version?.split(".").map(Number) ?? [];
  return ownMajor > major || (ownMajor === major && ownMinor >= minor);
}

const fieldId = {
  powerCapTime: 74,
  syncBoostTime: 76,
  memoryTemperature: 82,
  instantPower: 186,
  recoveryAction: 230,
  swThermalTime: 269,
  hwThermalTime: 270,
  powerBrakeTime: 271,
};
const clock = { graphics: 0, sm: 1, memory: 2 };
/** The margins at which the card shuts down, slows down, and passes the operating limits of its memory and its core. */
const marginFields = [193, 194, 195, 196];
/** From `nvmlTemperatureThresholds_t`, which calls the target "acoustic". */
const thresholdIds = [
  ["shutdown", 0],
  ["slowdown", 1],
  ["memory", 2],
  ["operating", 3],
  ["target", 5],
] as const;
/** The layout of `nvmlFanSpeedInfo_v1_t`. */
const fanSpeed = { fan: 4, rpm: 8, size: 12 };
/** The layout of `nvmlGridLicensableFeatures_t`. */
const licences = { isSupported: 0, count: 4, firstState: 12, stride: 284, most: 3, size: 860 };
const mostFans = 8;
const coreSensor = 0;
const sharedComputeMode = 0;
const unknownPerformanceState = 32;
/** The last asks for the recovery of an IMEX domain, which also stops the traffic between cards. */
const recoveryActions = ["none", "reset", "reboot", "drain_p2p", "drain_and_reset", "drain_p2p"] as const;

/** Margins are negative, whichever type the driver declares. */
const signed = (value: number | undefined) => (value === undefined ? undefined : value | 0);

/** What the other groups need to know of a card. It hardly ever changes. */
export async function readTraits(device: Device) {
  const [shutdown, slowdown, memory, operating] = (await device.fields(marginFields)).map(signed);
  const limits: Thresholds = {};
  for (const [name, id] of thresholdIds)
    limits[name] = signed(positive(await device.number("TemperatureThreshold", id)));
  return {
    margins: { shutdown, slowdown, memory, operating },
    limits,
    fans: Math.min((await device.number("NumFans")) ?? 0, mostFans),
    throttleMask: await device.number(["SupportedClocksEventReasons", "SupportedClocksThrottleReasons"]),
    hasDesktop: process.platform === "win32" || (await device.number("DisplayActive")) === 1,
  };
}
export type Traits = Awaited<ReturnType<typeof readTraits>>;

function decodeThrottle(bits: number | undefined, supported = -1): CardReadings["throttleActive"] {
  if (bits === undefined) return undefined;
  return Object.fromEntries(
    nvidiaThrottleReasons.flatMap(([reason], bit) =>
      (supported | bits) & (1 << bit) ? [[reason, (bits & (1 << bit)) !== 0]] : [],
    ),
  );
}

async function readClocks(device: Device, name: string, core = clock.sm): Promise<CardReadings["clockHertz"]> {
  return {
    core: times(await device.number(name, core), 1e6),
    memory: times(await device.number(name, clock.memory), 1e6),
  };
}

/** NVML 13 deprecates the call that every driver has so far. */
async function readCoreCelsius(device: Device): Promise<number | undefined> {
  const celsius = signed(await device.number("Temperature", coreSensor));
  return celsius ?? (await device.struct("TemperatureV", versionedStruct(12, 1)))?.readInt32LE(8);
}

/** What has to line up with throughput. */
export async function readFast(device: Device, traits: Traits): Promise<CardReadings> {
  const core = await readCoreCelsius(device);
  const margin = (await device.struct("MarginTemperature", versionedStruct(8, 1)))?.readInt32LE(4);
  const [memory, milliwatts] = await device.fields([fieldId.memoryTemperature, fieldId.instantPower]);
  const utilization = await device.struct("UtilizationRates", Buffer.alloc(8));
  const throttleBits = await device.number(["CurrentClocksEventReasons", "CurrentClocksThrottleReasons"]);
  return {
    ...temperatureReadings({ core, memory, margin }, traits.limits, traits.margins),
    clockHertz: await readClocks(device, "ClockInfo"),
    // From Ampere on, the older call gives the mean of the last second.
    powerWatts: over(positive(milliwatts) ?? (await device.number("PowerUsage")), 1000),
    throttleActive: decodeThrottle(throttleBits, traits.throttleMask),
    utilizationRatio: {
      core: over(utilization?.readUInt32LE(0), 100),
      memory: over(utilization?.readUInt32LE(4), 100),
    },
  };
}

async function readMemory(device: Device): Promise<CardReadings["memoryBytes"]> {
  const bytes = (struct: Buffer, at: number) => Number(struct.readBigUInt64LE(at));
  // Only the second version keeps the driver's own reserve out of `used`, as nvidia-smi does.
  const v2 = await device.struct("MemoryInfo_v2", versionedStruct(40, 2));
  if (v2) return { total: bytes(v2, 8), reserved: bytes(v2, 16), free: bytes(v2, 24), used: bytes(v2, 32) };
  const v1 = await device.struct("MemoryInfo", Buffer.alloc(24));
  return v1 && { total: bytes(v1, 0), free: bytes(v1, 8), used: bytes(v1, 16) };
}

/** Who is on the card. */
export async function readUsers(device: Device, { hasDesktop }: Traits): Promise<CardReadings> {
  const memoryBytes = await readMemory(device);
  return { memoryBytes, computeProcesses: await readProcesses(device, { hasDesktop, usedBytes: memoryBytes?.used }) };
}

/** What alerts should hear of at once. */
export async function readHealth(device: Device, driver: string | undefined): Promise<CardReadings> {
  const ids = [fieldId.recoveryAction, fieldId.powerCapTime, fieldId.syncBoostTime];
  // Earlier drivers use these three ids for other values.
  if (isAtLeast(driver, 580, 82)) ids.push(fieldId.swThermalTime, fieldId.hwThermalTime, fieldId.powerBrakeTime);
  const [action, ...nanoseconds] = await device.fields(ids);
  const [power_cap, sync_boost, sw_thermal, hw_thermal, power_brake] = nanoseconds.map((time) => over(time, 1e9));
  return {
    recoveryAction: action === undefined ? undefined : recoveryActions[action],
    throttleSeconds: { power_cap, sync_boost, sw_thermal, hw_thermal, power_brake },
    eccErrors: { uncorrectable: await readEcc(device, "uncorrectable", "volatile") },
  };
}

async function readFans(device: Device, count: number): Promise<CardReadings> {
  const speeds = [];
  const percents = [await device.number("FanSpeed")];
  for (let fan = 0; fan < count; fan++) {
    const asked = versionedStruct(fanSpeed.size, 1);
    asked.writeUInt32LE(fan, fanSpeed.fan);
    speeds.push((await device.struct("FanSpeedRPM", asked))?.readUInt32LE(fanSpeed.rpm));
    if (fan > 0) percents.push(await device.number("FanSpeed_v2", fan));
  }
  return fanReadings(
    speeds,
    percents.map((percent) => over(percent, 100)),
  );
}

/** Settings, and counters that lose nothing by being read late. Energy alone costs as much as 25 other calls. */
export async function readSlow(device: Device, { fans }: Traits): Promise<CardReadings> {
  const performanceState = await device.number("PerformanceState");
  const computeMode = await device.number("ComputeMode");
  const [encoder] = await device.numbers("EncoderUtilization", 2);
  const [decoder] = await device.numbers("DecoderUtilization", 2);
  return {
    performanceState: performanceState === unknownPerformanceState ? undefined : performanceState,
    exclusiveMode: computeMode === undefined ? undefined : computeMode !== sharedComputeMode,
    displayActive: isSet(await device.number("DisplayActive")),
    powerLimitWatts: over(positive(await device.number("EnforcedPowerLimit")), 1000),
    energyJoules: over(await device.number("TotalEnergyConsumption"), 1000),
    ...(await readFans(device, fans)),
    utilizationRatio: { encoder: over(encoder, 100), decoder: over(decoder, 100) },
    eccErrors: { correctable: await readEcc(device, "correctable", "volatile") },
    pcieGeneration: { current: positive(await device.number("CurrPcieLinkGeneration")) },
    pcieWidth: { current: positive(await device.number("CurrPcieLinkWidth")) },
  };
}

/** What a failing card may change within a short run. */
export async function readFaults(device: Device): Promise<CardReadings> {
  const nvlinks = await readNvlinks(device);
  return {
    ...(await readRepairs(device)),
    pcieReplays: await device.number("PcieReplayCounter"),
    nvlinks,
    nvlinkBytes: nvlinks?.some(({ up }) => up) ? await readNvlinkBytes(device) : undefined,
    fabric: await readFabric(device),
  };
}

/** Undefined on a card that needs no licence. */
async function readLicence(device: Device): Promise<boolean | undefined> {
  const features = await device.struct("GridLicensableFeatures_v4", Buffer.alloc(licences.size));
  if (!features?.readUInt32LE(licences.isSupported)) return undefined;
  const length = Math.min(features.readUInt32LE(licences.count), licences.most);
  return Array.from({ length }, (_, at) => features.readUInt32LE(licences.firstState + at * licences.stride)).some(
    Boolean,
  );
}

/** What seldom changes. */
export async function readRare(device: Device, slot: Link): Promise<CardReadings> {
  const [eccMode] = await device.numbers("EccMode", 2);
  const [migMode] = await device.numbers("MigMode", 2);
  return {
    maxClockHertz: await readClocks(device, "MaxClockInfo"),
    applicationClockHertz: await readClocks(device, "ApplicationsClock", clock.graphics),
    defaultApplicationClockHertz: await readClocks(device, "DefaultApplicationsClock", clock.graphics),
    defaultPowerLimitWatts: over(positive(await device.number("PowerManagementDefaultLimit")), 1000),
    eccEnabled: isSet(eccMode),
    ...(await readWear(device)),
    pcieGeneration: { max: positive(await device.number("MaxPcieLinkGeneration")), slot: slot.generation },
    pcieWidth: { max: positive(await device.number("MaxPcieLinkWidth")), slot: slot.width },
    migEnabled: isSet(migMode),
    vgpuLicensed: await readLicence(device),
  };
}
