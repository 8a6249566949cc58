import type { Settings } from "@burnwatch/contract";
import { type Logger, pino, stdTimeFunctions } from "pino";

/** JSON lines on stderr. */
export function createLog(level: Settings["log-level"]): Logger {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: undefined, timestamp: stdTimeFunctions.isoTime, formatters }, process.stderr);
}
