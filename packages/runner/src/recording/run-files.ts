import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf, type RecordedEvent, type Report, UsageError } from "@burnwatch/contract";
import { within } from "../deadline.ts";
import type { Journal } from "../run/event-stream.ts";
import { codeOf, LineFile } from "./line-file.ts";
import { saveJson } from "./save-json.ts";
import { Segments } from "./segments.ts";

export const recordingName = "recording.jsonl";
export const reportName = "report.json";

const syncSeconds = 0.5;
/** A disk that has stopped answering must not cost the verdict. */
const closingSeconds = 10;

/** A run's directory. Once it is open, trouble with the disk becomes a note, and the run carries on. */
export class RunFiles implements Journal {
  readonly #notes: string[] = [];
  readonly #reportPath: string;
  readonly #recording: LineFile | undefined;
  readonly #segments: Segments;
  readonly #timer: NodeJS.Timeout;

  /** Throws `UsageError` for a directory that cannot be written to, or that holds an earlier run. */
  constructor(directory: string) {
    const recordingPath = join(directory, recordingName);
    this.#reportPath = join(directory, reportName);
    if ([recordingPath, this.#reportPath].some(existsSync)) {
      throw new UsageError(`${directory} holds an earlier run. Give --out another directory.`);
    }
    const onTrouble = (cause: string) => this.#notes.push(`${recordingPath} is incomplete: ${cause}.`);
    try {
      mkdirSync(directory, { recursive: true });
      this.#recording = new LineFile(recordingPath, onTrouble);
    } catch (error) {
      if (codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT") onTrouble(messageOf(error));
      else throw new UsageError(`Cannot write to ${directory}: ${messageOf(error)}`);
    }
    this.#segments = new Segments(directory);
    this.#timer = setInterval(() => this.flush(), syncSeconds * 1000);
  }

  record(event: RecordedEvent, summarized: RecordedEvent[]): void {
    this.#segments.add(event);
    for (const each of summarized) this.#recording?.add(each);
  }

  async flush(): Promise<void> {
    await Promise.all([this.#recording?.flush(), this.#segments.flush()]);
  }

  /** Closes the recording and saves the report. Gives the report with any trouble noted in it. */
  async close(report: Report): Promise<Report> {
    clearInterval(this.#timer);
    const saved = await within(closingSeconds, this.#save(report));
    if (!saved) this.#notes.push(`${this.#reportPath} was not saved: the disk does not answer.`);
    return this.withNotes(report);
  }

  withNotes(report: Report): Report {
    return { ...report, notes: [...report.notes, ...this.#notes] };
  }

  async #save(report: Report): Promise<true> {
    await Promise.all([this.#recording?.close(), this.#segments.close()]);
    await saveJson(this.#reportPath, this.withNotes(report)).catch((error: unknown) => {
      this.#notes.push(`${this.#reportPath} was not saved: ${messageOf(error)}.`);
    });
    return true;
  }
}
