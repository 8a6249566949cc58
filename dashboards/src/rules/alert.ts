import { defaultThresholds } from "@burnwatch/contract";

export interface RecordingRule {
  record: string;
  expr: string;
}

export interface Alert {
  /** Without the prefix that all share. */
  name: string;
  severity: "page" | "ticket";
  holdSeconds: number;
  expr: string;
  /** Names the host, and the card if there is one. */
  summary: string;
  /** Gives the figures. */
  description: string;
}

/** Rules that are evaluated in order, so that each may use what those before it record. */
export interface Topic {
  name: string;
  records: RecordingRule[];
  alerts: Alert[];
}

export const alertName = (name: string): string => `Burnwatch${name}`;

const { throttleSeconds, throttleWarnRatio } = defaultThresholds;

/** The window in which the verdict's two limits on throttling, a time and a share, are the same. */
export const windowSeconds = throttleSeconds / throttleWarnRatio;
/** What happened once has left the window by the end of this hold. */
export const beyondWindowSeconds = windowSeconds + 60;
/** An event or a finished run's verdict alerts for this long. */
export const expirySeconds = 3600;

/** Spells a time for Prometheus. */
export type Time = (seconds: number) => string;

/** Pieces of Prometheus's templates. */
export const label = (name: string): string => `{{ $labels.${name} }}`;
export const host = label("instance");
export const card = `GPU ${label("gpu")} (${label("model")}, ${label("uuid")}) on ${host}`;
export const count = '{{ printf "%.0f" $value }}';
export const percent = "{{ humanizePercentage $value }}";

/** The labels that series of one exporter, and of one of its cards, are joined on. */
export const sameHost = "job, instance";
export const sameCard = `${sameHost}, uuid`;
