import { Files } from "./files.ts";

const files = new Files();

/** Finds the host's power supplies, and gives a reader of whether it runs on battery: undefined if it has none. */
export async function openBattery(sysfsRoot: string): Promise<() => Promise<boolean | undefined>> {
  const batteries: string[] = [];
  const chargers: string[] = [];
  for (const name of await files.names(`${sysfsRoot}/class/power_supply`, /^/)) {
    const supply = `${sysfsRoot}/class/power_supply/${name}`;
    // A wireless mouse's battery has the scope `Device`.
    if ((await files.text(`${supply}/scope`)) === "Device") continue;
    ((await files.text(`${supply}/type`)) === "Battery" ? batteries : chargers).push(supply);
  }
  const readAll = (supplies: string[], name: string) =>
    Promise.all(supplies.map((supply) => files.text(`${supply}/${name}`)));

  return async () => {
    if (batteries.length === 0) return undefined;
    // Under load a laptop may draw on its battery while it is plugged in.
    if ((await readAll(chargers, "online")).some((online) => Number(online) > 0)) return false;
    return (await readAll(batteries, "status")).includes("Discharging");
  };
}
