import type { HostReadings, SensorSnapshot, SetupProblem, SourceStatus } from "@burnwatch/contract";
import { CardRecord, type Sighting } from "./card-record.ts";
import { sourceFailed } from "./problems.ts";
import type { Sample, SourceReport } from "./protocol.ts";

interface SourceRecord extends Omit<SourceStatus, "up" | "ageSeconds"> {
  succeededAt?: number;
}

const sortKey = ({ card: { identity } }: CardRecord) => (identity.pci ?? `~${identity.uuid}`).padStart(16, "0");

/** Turns samples and outages into snapshots. It lives in the parent, so what it counts outlives any sampler. */
export class Ledger {
  readonly #sources = new Map<string, SourceRecord>();
  readonly #cards: CardRecord[] = [];
  #host: HostReadings = {};

  accept({ reports, starting, host, tally }: Sample, now: number): void {
    const awaited = new Set<string>(starting);
    for (const [name, source] of this.#sources) {
      if (awaited.has(name) || reports.some((report) => report.source === name)) continue;
      const hadCards = this.#cards.some(({ card }) => card.sources.includes(name));
      if (hadCards) source.problem = sourceFailed(`The ${name} source has lost its driver`);
      else this.#sources.delete(name);
    }
    for (const { source: name, problem, durationSeconds, ageSeconds = 0 } of reports) {
      const source = Object.assign(this.#source(name), { problem, durationSeconds });
      if (!problem) source.succeededAt = now - ageSeconds;
    }
    for (const [name, count] of Object.entries(tally.readErrors)) this.#source(name).readErrors += count;

    const sightings = this.#join(reports);
    for (const { uuid, code } of tally.xids)
      this.#cards.find(({ card }) => card.identity.uuid === uuid)?.countXid(code);
    for (const record of this.#cards) {
      const seen = sightings.get(record);
      const isComplete = (report: SourceReport) =>
        record.card.sources.includes(report.source) && !report.problem && !report.incomplete;
      if (seen) record.update(seen, now);
      else if (reports.some(isComplete)) record.markAbsent("lost");
      // A renewed sampler's source keeps its last readings until its first deadline.
      else if (!record.card.sources.some((name) => awaited.has(name))) record.markAbsent("stale");
    }
    this.#host = host;
  }

  /** Takes every source down, or `fallbackSource` if none is known yet. */
  fail(problem: SetupProblem, fallbackSource: string): void {
    if (this.#sources.size === 0) this.#source(fallbackSource);
    for (const source of this.#sources.values()) source.problem = problem;
    for (const record of this.#cards) record.markAbsent("stale");
    this.#host = {};
  }

  snapshot(now: number): SensorSnapshot {
    return {
      sources: [...this.#sources.values()].map(({ succeededAt, ...source }) => ({
        ...source,
        up: !source.problem,
        ageSeconds: succeededAt === undefined ? undefined : now - succeededAt,
      })),
      cards: this.#cards.map(({ card }) => ({ ...card })),
      host: this.#host,
    };
  }

  #source(name: string): SourceRecord {
    const source = this.#sources.get(name) ?? { source: name, readErrors: 0 };
    this.#sources.set(name, source);
    return source;
  }

  #join(reports: SourceReport[]): Map<CardRecord, Sighting[]> {
    const sightings = new Map<CardRecord, Sighting[]>();
    for (const { source, cards } of reports) {
      for (const card of cards) {
        let record = this.#cards.find((known) => known.matches(card.identity));
        if (!record) {
          record = new CardRecord(card.identity);
          this.#cards.push(record);
          this.#cards.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
        }
        sightings.set(record, [...(sightings.get(record) ?? []), { ...card, source }]);
      }
    }
    return sightings;
  }
}
