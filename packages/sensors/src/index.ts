export { readHostInventory } from "./host-inventory.ts";
export { killWithChildren } from "./kill.ts";
export type { Pace } from "./protocol.ts";
export { type SensorOptions, type Sensors, startSensors } from "./sensors.ts";
