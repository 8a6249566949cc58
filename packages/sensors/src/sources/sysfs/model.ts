import { Files } from "../../linux/files.ts";

const files = new Files();
const escaped = (text: string) => text.replace(/\W/g, "");

/** A card's name in libdrm's list, which tells apart the AMD cards that share a device id. */
export const modelInAmdgpuIds = (list: string, deviceId: string, revision: string): string | undefined =>
  new RegExp(`^${escaped(deviceId)},\\s*${escaped(revision)},\\s*(.+)$`, "im").exec(list)?.[1]?.trim();

/** A card's name in pci.ids: what stands in brackets after the chip's, if anything does. */
export function modelInPciIds(list: string, vendorId: string, deviceId: string): string | undefined {
  const start = list.indexOf(`\n${vendorId}  `);
  if (start < 0) return undefined;
  const [devices = ""] = list.slice(start + 1).split(/\n(?=[^\t#])/, 1);
  const name = new RegExp(`^\\t${escaped(deviceId)}  (.+)$`, "m").exec(devices)?.[1];
  return name && (/\[(.+)\]/.exec(name)?.[1] ?? name);
}

/** The name that a card is sold under, from the lists that the host has. The kernel knows only numbers. */
export async function lookUpModel(device: string, vendorId: string, deviceId: string): Promise<string | undefined> {
  const isAmd = vendorId === "1002";
  const revision = isAmd && (await files.text(`${device}/revision`))?.replace("0x", "");
  const exact =
    revision && modelInAmdgpuIds((await files.text("/usr/share/libdrm/amdgpu.ids")) ?? "", deviceId, revision);
  if (exact) return exact;
  const list = (await files.text("/usr/share/hwdata/pci.ids")) ?? (await files.text("/usr/share/misc/pci.ids"));
  const name = modelInPciIds(list ?? "", vendorId, deviceId);
  return name && `${isAmd ? "AMD" : "Intel"} ${name}`;
}
