/** An application's fault, which may well be another process's. */
export const applicationXids = ["13", "31", "43", "45"];

/** Only the card causes these. Any other may also come from the driver or the host, and so only warns. */
export const failingXids: Record<string, string> = {
  48: "a double-bit memory error",
  64: "bad memory could not be replaced",
  79: "the card fell off the bus",
  94: "a contained memory error",
  95: "an uncontained memory error",
  140: "an unrecovered memory error",
};
