export { readHostInventory } from "./host-inventory.ts";
export { killWithChildren } from "./kill.ts";
export { readPciRoutes } from "./linux/pci-routes.ts";
export type { Pace } from "./protocol.ts";
export { type SensorOptions, type Sensors, startSensors } from "./sensors.ts";
