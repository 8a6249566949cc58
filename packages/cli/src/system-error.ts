import { getSystemErrorMap } from "node:util";
import { messageOf } from "@burnwatch/contract";

/** The system's own words for an error, such as "permission denied", without the call and the code around them. */
export function reasonOf(error: unknown): string {
  const { errno = 0 } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
}
