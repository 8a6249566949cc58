import type { HostReadings, SensedCard, SensorSource, SetupProblem } from "@burnwatch/contract";

/** `probe` is `load` with a close watch on who uses the cards. */
export type Pace = "load" | "probe" | "idle";

export interface SamplerOptions {
  source: "auto" | SensorSource;
  sysfsRoot: string;
}

/** The parent asks for each sample, so that nothing queues up while it is suspended. */
export interface SampleRequest extends SamplerOptions {
  pace: Pace;
}

export type SourceCard = Omit<SensedCard, "sources">;

/** What one read of a source found. */
export interface SourceResult {
  cards: SourceCard[];
  /** Set when the source is down. */
  problem?: SetupProblem;
  /** There are cards that the source could not name, so one that is missing from `cards` need not be gone. */
  incomplete?: boolean;
  /** The driver's library is in a state that a fresh process might clear. */
  wantsRestart?: boolean;
}

export interface SourceReport extends SourceResult {
  source: SensorSource;
  durationSeconds?: number;
  ageSeconds?: number;
}

/** Events since the previous sample. The parent keeps the totals, so they outlive a sampler. */
export interface Tally {
  readErrors: Partial<Record<SensorSource, number>>;
  xids: { uuid: string; code: number }[];
}

export interface Sample {
  /** The sources that apply to this host and have answered or missed their deadline, best first. */
  reports: SourceReport[];
  /** The sources that are still within the deadline of their first read. */
  starting: SensorSource[];
  host: HostReadings;
  tally: Tally;
}
