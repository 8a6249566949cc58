import { appendFile, close, existsSync, fdatasync, mkdirSync, openSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { messageOf, type RecordedEvent, type Report, UsageError } from "@burnwatch/contract";
import { within } from "../deadline.ts";

const syncSeconds = 0.5;
/** A disk that has stopped answering must cost neither the verdict nor all memory. */
const closingSeconds = 10;
const longestBacklog = 32 * 1024 * 1024;

const codeOf = (error: unknown) => (error instanceof Error && "code" in error ? error.code : undefined);

/** A run's directory. Once it is open, trouble with the disk becomes a note, and the run carries on. */
export class RunFiles {
  readonly notes: string[] = [];
  readonly #recordingPath: string;
  readonly #reportPath: string;
  readonly #timer: NodeJS.Timeout;
  #descriptor: number | undefined;
  #broken = false;
  #backlog = "";
  #writing: Promise<void> | undefined;

  /** Throws `UsageError` for a directory that cannot be written to, or that holds an earlier run. */
  constructor(directory: string) {
    this.#recordingPath = join(directory, "recording.jsonl");
    this.#reportPath = join(directory, "report.json");
    if ([this.#recordingPath, this.#reportPath].some(existsSync)) {
      throw new UsageError(`${directory} holds an earlier run. Give --out another directory.`);
    }
    try {
      mkdirSync(directory, { recursive: true });
      this.#descriptor = openSync(this.#recordingPath, "ax");
    } catch (error) {
      if (codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT") this.#giveUp(messageOf(error));
      else throw new UsageError(`Cannot write to ${directory}: ${messageOf(error)}`);
    }
    this.#timer = setInterval(() => this.#flush(), syncSeconds * 1000);
  }

  record(event: RecordedEvent): void {
    if (!this.#broken) this.#backlog += `${JSON.stringify(event)}\n`;
    if (this.#backlog.length > longestBacklog) this.#giveUp("the disk does not keep up");
  }

  /** Closes the recording and saves the report. Gives the report with any trouble noted in it. */
  async close(report: Report): Promise<Report> {
    clearInterval(this.#timer);
    const saved = await within(closingSeconds, this.#save(report));
    if (!saved) this.notes.push(`${this.#reportPath} was not saved: the disk does not answer.`);
    return this.withNotes(report);
  }

  withNotes(report: Report): Report {
    return { ...report, notes: [...report.notes, ...this.notes] };
  }

  async #save(report: Report): Promise<true> {
    await this.#writing;
    await this.#flush();
    if (this.#descriptor !== undefined) close(this.#descriptor, () => {});
    // Whoever finds report.json finds all of it.
    const draft = `${this.#reportPath}.part`;
    try {
      await writeFile(draft, `${JSON.stringify(this.withNotes(report), null, 2)}\n`, { flush: true });
      await rename(draft, this.#reportPath);
    } catch (error) {
      this.notes.push(`${this.#reportPath} was not saved: ${messageOf(error)}.`);
      await rm(draft, { force: true }).catch(() => {});
    }
    return true;
  }

  #flush(): Promise<void> {
    this.#writing ??= this.#write().finally(() => {
      this.#writing = undefined;
    });
    return this.#writing;
  }

  async #write(): Promise<void> {
    const text = this.#backlog;
    this.#backlog = "";
    if (!text || this.#descriptor === undefined) return;
    try {
      await promisify(appendFile)(this.#descriptor, text);
      await promisify(fdatasync)(this.#descriptor);
    } catch (error) {
      // Some file systems cannot sync, which is no reason to stop recording.
      if (codeOf(error) !== "EINVAL" && codeOf(error) !== "ENOTSUP") this.#giveUp(messageOf(error));
    }
  }

  #giveUp(cause: string): void {
    if (!this.#broken) this.notes.push(`${this.#recordingPath} is incomplete: ${cause}.`);
    this.#broken = true;
    this.#backlog = "";
  }
}
