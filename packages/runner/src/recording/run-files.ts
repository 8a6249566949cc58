import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { jsonText, messageOf, type RecordedEvent, type Report, UsageError, within } from "@burnwatch/contract";
import type { Journal } from "../run/event-stream.ts";
import { Checkpoints } from "./checkpoints.ts";
import { codeOf, diskFullNote, isDiskFull, saveText } from "./files.ts";
import { LineFile } from "./line-file.ts";
import { Reserve } from "./reserve.ts";
import { Segments } from "./segments.ts";

export const recordingName = "recording.jsonl";
export const reportName = "report.json";

/** About a day of eight cards. Past it, the recording gains only checkpoints. */
const usualLimitBytes = 200e6;
/** Room for a card's part of the report. The reserve grows with a report that needs more. */
const reservedCardBytes = 192 * 1024;
const syncSeconds = 0.5;
/** A disk that has stopped answering must not cost the verdict. */
const closingSeconds = 10;

interface RunFilesOptions {
  /** The user named the directory. A run gets by without the usual one. */
  required?: boolean;
  limitBytes?: number;
}

/** Makes one level at a time, since Node's recursive call reports a read-only disk as a missing file. */
function makeDirectory(path: string): void {
  if (existsSync(path)) return;
  if (dirname(path) !== path) makeDirectory(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    // Another run may have been first.
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

/** A run's directory. Once it is open, trouble with the disk becomes a note, and the run carries on. */
export class RunFiles implements Journal {
  readonly #notes = new Set<string>();
  readonly #limitBytes: number;
  readonly #reportPath: string;
  readonly #recording: LineFile | undefined;
  readonly #segments: Segments;
  readonly #timer: NodeJS.Timeout;
  readonly #reserve: Reserve | undefined;
  /** Made from the start, so that one is at hand whenever the recording can take no more events. */
  #checkpoints: Checkpoints | undefined;
  #latestCheckpoint: RecordedEvent[] = [];
  /** Waits for the verdict. */
  #end: RecordedEvent | undefined;
  #isFull = false;
  #isBroken = false;

  /** Throws `UsageError` for a directory that holds an earlier run, or that is required and cannot be written to. */
  constructor(
    private readonly directory: string,
    { required = true, limitBytes = usualLimitBytes }: RunFilesOptions = {},
  ) {
    this.#limitBytes = limitBytes;
    const recordingPath = join(directory, recordingName);
    this.#reportPath = join(directory, reportName);
    if ([recordingPath, this.#reportPath].some(existsSync)) {
      throw new UsageError(`${directory} holds an earlier run. Give --out another directory.`);
    }
    const onTrouble = (error: unknown) => {
      this.#note(`${recordingPath} is incomplete`, error);
      this.#isBroken = true;
      this.#keepCheckpoint();
    };
    try {
      makeDirectory(directory);
      this.#recording = new LineFile(recordingPath, onTrouble);
      this.#reserve = new Reserve(directory);
    } catch (error) {
      if (!required || isDiskFull(error)) onTrouble(error);
      else throw new UsageError(`Cannot write to ${directory}: ${messageOf(error)}`);
    }
    this.#segments = new Segments(directory);
    this.#timer = setInterval(() => this.flush(), syncSeconds * 1000);
  }

  record(event: RecordedEvent, summarized: RecordedEvent[]): void {
    this.#segments.add(event);
    for (const each of summarized) this.#add(each);
    // The header has the first claim on the disk, since nothing can be replayed without it.
    if (event.type === "header") this.#reserve?.grow(reservedCardBytes * event.plan.cards.length, this.flush());
  }

  judged(report: Report): void {
    const due = this.#checkpoints?.dueFor(report) ?? [];
    if (due.length === 0) return;
    if (this.#isFull) for (const event of due) this.#write(event);
    this.#latestCheckpoint = due;
    if (this.#isBroken) this.#keepCheckpoint();
    else this.#reserve?.grow(2 * jsonText(report).length);
  }

  async flush(): Promise<void> {
    await Promise.all([this.#recording?.flush(), this.#segments.flush()]);
  }

  /** Closes the recording and saves the report. Gives the report with any trouble noted in it. */
  async close(report: Report): Promise<Report> {
    clearInterval(this.#timer);
    this.judged(report);
    // One changed digit could make a pass of any other run.
    const crc32 = report.verdict === "pass" ? undefined : this.#recording?.crc32;
    if (this.#end) this.#recording?.add({ ...this.#end, crc32 });
    const saved = await within(closingSeconds, this.#save(report));
    if (!saved) this.#notes.add(`${this.#reportPath} was not saved: the disk does not answer.`);
    return this.withNotes(report);
  }

  withNotes(report: Report): Report {
    return { ...report, notes: [...report.notes, ...this.#notes] };
  }

  #note(harm: string, error: unknown): void {
    this.#notes.add(isDiskFull(error) ? diskFullNote(this.directory) : `${harm}: ${messageOf(error)}.`);
  }

  #add(event: RecordedEvent): void {
    this.#checkpoints ??= new Checkpoints(event);
    this.#checkpoints.observe(event);
    if (this.#isFull || !this.#recording) return;
    this.#write(event);
    this.#isFull = this.#recording.characters >= this.#limitBytes;
    if (this.#isFull) this.#checkpoints = new Checkpoints(event);
  }

  #write(event: RecordedEvent): void {
    if (event.type === "end") this.#end = event;
    else this.#recording?.add(event);
  }

  #keepCheckpoint(): void {
    this.#reserve?.keep(
      this.#latestCheckpoint.map((event) =>
        event.type === "checkpoint" ? { ...event, report: this.withNotes(event.report) } : event,
      ),
    );
  }

  async #save(report: Report): Promise<true> {
    await Promise.all([this.#recording?.close(), this.#segments.close()]);
    const text = jsonText(this.withNotes(report));
    await saveText(this.#reportPath, text)
      .catch((error: unknown) => this.#reserve?.saveAs(this.#reportPath, text) ?? Promise.reject(error))
      .catch((error: unknown) => this.#note(`${this.#reportPath} was not saved`, error));
    await this.#reserve?.release();
    return true;
  }
}
