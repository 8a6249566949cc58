import type { StopReason } from "@burnwatch/contract";

/** Why a card stops. */
export interface Halt {
  reason: StopReason;
  message: string;
}
