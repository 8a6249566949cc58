import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readPciRoutes } from "../src/index.ts";

/** Two cards behind a switch and one on a root port of their socket, two behind a switch on the other, one on neither. */
const cards: [path: string, node: number][] = [
  ["pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:00.0/0000:13:00.0", 0],
  ["pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:01.0/0000:14:00.0", 0],
  ["pci0000:20/0000:20:01.0/0000:21:00.0", 0],
  ["pci0000:80/0000:80:01.0/0000:81:00.0/0000:82:00.0/0000:83:00.0", 1],
  ["pci0000:80/0000:80:01.0/0000:81:00.0/0000:82:01.0/0000:84:00.0", 1],
  ["pci0000:90/0000:90:01.0", -1],
];

async function routesOnHost(cpuFeatures: string) {
  const root = mkdtempSync(join(tmpdir(), "burnwatch-sysfs-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const folder of ["bus/pci/devices", "devices/system/cpu"]) mkdirSync(join(root, folder), { recursive: true });
  writeFileSync(
    join(root, "devices/system/cpu/modalias"),
    `cpu:type:x86,ven0000fam0006mod008F:feature:${cpuFeatures}\n`,
  );
  for (const [path, node] of cards) {
    mkdirSync(join(root, "devices", path), { recursive: true });
    writeFileSync(join(root, "devices", path, "numa_node"), `${node}\n`);
    symlinkSync(join("../../../devices", path), join(root, "bus/pci/devices", basename(path)));
  }
  const addresses = cards.map(([path]) => basename(path));
  const route = await readPciRoutes(root, addresses);
  return (from: number, to: number) => route(addresses[from], addresses[to]);
}

test("pairs have the same route only if they lie alike", async () => {
  const route = await routesOnHost(",0000,0001");
  expect(route(0, 1)).toBe("within a node, 2 up to depth 3, 2 down");
  expect([route(1, 0), route(3, 4)]).toEqual([route(0, 1), route(0, 1)]);
  expect(new Set([route(0, 1), route(0, 2), route(0, 3), route(3, 0), route(2, 3)]).size).toBe(5);
  expect(route(0, 5)).toBeUndefined();
});

test("a virtual machine has no routes", async () => {
  expect((await routesOnHost(",0000,009F,00A0"))(0, 1)).toBeUndefined();
});
