import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, type RecordedEvent, type Report, UsageError, within } from "@burnwatch/contract";
import type { Journal } from "../run/event-stream.ts";
import { Checkpoints } from "./checkpoints.ts";
import { codeOf, LineFile } from "./line-file.ts";
import { saveJson } from "./save-json.ts";
import { Segments } from "./segments.ts";

export const recordingName = "recording.jsonl";
export const reportName = "report.json";

/** About a day of eight cards. Past it, the recording gains only checkpoints. */
const usualLimitBytes = 200e6;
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
  readonly #notes: string[] = [];
  readonly #limitBytes: number;
  readonly #reportPath: string;
  readonly #recording: LineFile | undefined;
  readonly #segments: Segments;
  readonly #timer: NodeJS.Timeout;
  #checkpoints: Checkpoints | undefined;

  /** Throws `UsageError` for a directory that holds an earlier run, or that is required and cannot be written to. */
  constructor(directory: string, { required = true, limitBytes = usualLimitBytes }: RunFilesOptions = {}) {
    this.#limitBytes = limitBytes;
    const recordingPath = join(directory, recordingName);
    this.#reportPath = join(directory, reportName);
    if ([recordingPath, this.#reportPath].some(existsSync)) {
      throw new UsageError(`${directory} holds an earlier run. Give --out another directory.`);
    }
    const onTrouble = (cause: string) => this.#notes.push(`${recordingPath} is incomplete: ${cause}.`);
    try {
      makeDirectory(directory);
      this.#recording = new LineFile(recordingPath, onTrouble);
    } catch (error) {
      if (!required || codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT") onTrouble(messageOf(error));
      else throw new UsageError(`Cannot write to ${directory}: ${messageOf(error)}`);
    }
    this.#segments = new Segments(directory);
    this.#timer = setInterval(() => this.flush(), syncSeconds * 1000);
  }

  record(event: RecordedEvent, summarized: RecordedEvent[]): void {
    this.#segments.add(event);
    for (const each of summarized) this.#add(each);
  }

  judged(report: Report): void {
    for (const event of this.#checkpoints?.dueFor(report) ?? []) this.#recording?.add(event);
  }

  async flush(): Promise<void> {
    await Promise.all([this.#recording?.flush(), this.#segments.flush()]);
  }

  /** Closes the recording and saves the report. Gives the report with any trouble noted in it. */
  async close(report: Report): Promise<Report> {
    clearInterval(this.#timer);
    this.judged(report);
    const saved = await within(closingSeconds, this.#save(report));
    if (!saved) this.#notes.push(`${this.#reportPath} was not saved: the disk does not answer.`);
    return this.withNotes(report);
  }

  withNotes(report: Report): Report {
    return { ...report, notes: [...report.notes, ...this.#notes] };
  }

  #add(event: RecordedEvent): void {
    if (this.#checkpoints) this.#checkpoints.passOver(event);
    else if (this.#recording) {
      this.#recording.add(event);
      if (this.#recording.characters >= this.#limitBytes) this.#checkpoints = new Checkpoints(event);
    }
  }

  async #save(report: Report): Promise<true> {
    await Promise.all([this.#recording?.close(), this.#segments.close()]);
    await saveJson(this.#reportPath, this.withNotes(report)).catch((error: unknown) => {
      this.#notes.push(`${this.#reportPath} was not saved: ${messageOf(error)}.`);
    });
    return true;
  }
}
