/** Compares a driver version such as `580.82.07`. An unknown version counts as old. */
export function isAtLeast(version: string | undefined, major: number, minor: number): boolean {
  const [ownMajor = 0, ownMinor = 0] = version?.split(".").map(Number) ?? [];
  return ownMajor > major || (ownMajor === major && ownMinor >= minor);
}
