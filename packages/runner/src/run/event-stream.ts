import type { EventOf, RecordedEvent, Report, StreamEvent } from "@burnwatch/contract";
import { Judge } from "../judge/judge.ts";
import type { Clock } from "./clock.ts";

const judgementSeconds = 1;

type Unstamped<Event> = Event extends unknown ? Omit<Event, "seq" | "t"> : never;
/** An event before it has its place in the stream. */
export type NewEvent = Unstamped<RecordedEvent>;

/** Where a run's events and report are kept. */
export interface Journal {
  record(event: RecordedEvent): void;
  /** Adds what has gone wrong with the keeping. */
  withNotes(report: Report): Report;
  close(report: Report): Promise<Report>;
}

/** Puts a run's events in order, and hands each to the recording, the judge and the listener. */
export class EventStream {
  readonly #judge: Judge;
  #seq = 0;
  #ended = false;
  #judged = { t: 0, findingCount: 0 };

  constructor(
    header: Unstamped<EventOf<"header">>,
    private readonly clock: Clock,
    private readonly files: Journal,
    private readonly listener: (event: StreamEvent) => void,
  ) {
    const stamped = { ...header, seq: 0, t: 0 };
    this.#judge = new Judge(stamped);
    files.record(stamped);
    listener(stamped);
    this.#publishJudgement();
  }

  emit(event: NewEvent): void {
    if (this.#ended) return;
    this.#ended = event.type === "end";
    const stamped = { ...event, seq: ++this.#seq, t: Math.round(this.clock.t * 1000) / 1000 };
    this.files.record(stamped);
    this.#judge.add(stamped);
    this.listener(stamped);
    if (this.#judge.findingCount !== this.#judged.findingCount) this.#publishJudgement();
  }

  /** Call this several times a second. */
  tick(): void {
    if (!this.#ended && this.clock.t - this.#judged.t >= judgementSeconds) this.#publishJudgement();
  }

  /** Ends the stream and saves the report. */
  async end(reason: EventOf<"end">["reason"]): Promise<Report> {
    this.emit({ type: "end", reason });
    const report = await this.files.close(this.#judge.report());
    this.listener({ type: "judgement", t: this.clock.t, final: true, report });
    return report;
  }

  #publishJudgement(): void {
    const { t } = this.clock;
    this.#judged = { t, findingCount: this.#judge.findingCount };
    this.listener({ type: "judgement", t, final: false, report: this.files.withNotes(this.#judge.report()) });
  }
}
