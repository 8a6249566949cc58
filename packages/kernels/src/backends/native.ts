import koffi from "koffi";

/** A C string in a buffer. */
export const readText = (bytes: Buffer) => bytes.toString("utf8", 0, bytes.indexOf(0));

/** Sixteen bytes as 8-4-4-4-12 hex digits. */
export const formatUuid = (bytes: Buffer) => bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

/** The first of these libraries that loads. */
export function loadFirst(locations: Iterable<string>) {
  for (const location of locations) {
    try {
      return { location, library: koffi.load(location) };
    } catch {
      // Absent, or missing a dependency: the next may do.
    }
  }
  return undefined;
}
