import type { RecordedEvent, Report } from "@burnwatch/contract";

/** With no new finding, a checkpoint is due when the run has grown by this factor. */
const growthFactor = 1.1;

const findingsIn = (report: Report): string[] =>
  [{ uuid: "", ...report }, ...report.cards].flatMap(({ uuid, findings, untested }) => [
    ...findings.map(({ kind, severity }) => `${uuid} ${kind} ${severity}`),
    ...untested.map(({ reason }) => `${uuid} ${reason}`),
  ]);

/** Stands in for the events of a recording that can take no more: the report, whenever it has news, and at the end. */
export class Checkpoints {
  readonly #known = new Set<string>();
  #writtenSeq: number;
  #dueAt = 0;

  /** Takes the last event that was recorded. */
  constructor(private latest: RecordedEvent) {
    this.#writtenSeq = latest.seq;
  }

  observe(event: RecordedEvent): void {
    this.latest = event;
  }

  /** What to record, given the report that follows from all events so far. */
  dueFor(report: Report): RecordedEvent[] {
    const { latest } = this;
    if (latest.seq === this.#writtenSeq) return [];
    if (latest.type === "end") return [this.#checkpoint(latest.seq - 1, report), latest];
    const hasNews = findingsIn(report).some((finding) => !this.#known.has(finding));
    return hasNews || latest.t >= this.#dueAt ? [this.#checkpoint(latest.seq, report)] : [];
  }

  #checkpoint(seq: number, report: Report): RecordedEvent {
    const { t } = this.latest;
    const merged = seq - this.#writtenSeq;
    this.#writtenSeq = seq;
    this.#dueAt = t * growthFactor;
    for (const finding of findingsIn(report)) this.#known.add(finding);
    return { type: "checkpoint", seq, merged, t, report };
  }
}
