import { appendFile, close, fdatasync, openSync } from "node:fs";
import { promisify } from "node:util";
import { crc32 } from "node:zlib";
import { codeOf } from "./files.ts";

/** A disk that has stopped answering must not cost all memory. */
const longestBacklog = 32 * 1024 * 1024;

/** A new file of JSON lines. Adding never waits for the disk, and never throws. */
export class LineFile {
  /** How much has been added, which for our events is about their bytes. */
  characters = 0;
  /** Of the lines so far, without their breaks. */
  crc32 = 0;
  readonly #descriptor: number;
  #broken = false;
  #backlog = "";
  #appended = Promise.resolve();
  #writing: Promise<void> | undefined;

  /** Throws if the file cannot be made. */
  constructor(
    readonly path: string,
    private readonly onTrouble: (cause: unknown) => void,
  ) {
    this.#descriptor = openSync(path, "ax");
  }

  add(value: unknown): void {
    if (this.#broken) return;
    const line = JSON.stringify(value);
    this.characters += line.length + 1;
    this.crc32 = crc32(line, this.crc32);
    this.#backlog += `${line}\n`;
    if (this.#backlog.length > longestBacklog) this.#giveUp(new Error("the disk does not keep up"));
  }

  /** Writes and syncs what has been added, unless a write is under way. */
  flush(): Promise<void> {
    this.#writing ??= this.#write().finally(() => {
      this.#writing = undefined;
    });
    return this.#writing;
  }

  /** The last lines do not wait for an earlier sync, which a busy disk can hold up until the process has to end. */
  async close(): Promise<void> {
    await Promise.all([this.#writing, this.#write()]);
    await new Promise((resolve) => close(this.#descriptor, resolve));
  }

  async #write(): Promise<void> {
    const text = this.#backlog;
    this.#backlog = "";
    if (!text) return;
    this.#appended = this.#appended.then(() => promisify(appendFile)(this.#descriptor, text));
    await this.#appended.then(() => this.#sync()).catch((error: unknown) => this.#giveUp(error));
  }

  async #sync(): Promise<void> {
    try {
      await promisify(fdatasync)(this.#descriptor);
    } catch (error) {
      // Some file systems cannot sync, which is no reason to stop recording.
      if (codeOf(error) !== "EINVAL" && codeOf(error) !== "ENOTSUP") throw error;
    }
  }

  #giveUp(cause: unknown): void {
    if (!this.#broken) this.onTrouble(cause);
    this.#broken = true;
    this.#backlog = "";
  }
}
