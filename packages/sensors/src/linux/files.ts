import { readdir, readFile } from "node:fs";
import { promisify } from "node:util";

// The callback forms cost about half the CPU time of node:fs/promises.
const read = promisify(readFile);
const list = promisify(readdir);

/** How sysfs says that a value does not exist on this card, or not for this user. */
const unsupported = new Set(["ENOENT", "ENOTDIR", "ENOTSUP", "EOPNOTSUPP", "ENODATA", "EINVAL", "EACCES"]);

/** Reads the files of sysfs. A missing value is undefined; one that fails to read is also reported. */
export class Files {
  readonly #onError: () => void;

  constructor(onError = () => {}) {
    this.#onError = onError;
  }

  bytes(path: string): Promise<Buffer | undefined> {
    return read(path).catch((error: NodeJS.ErrnoException) => {
      if (!unsupported.has(error.code ?? "")) this.#onError();
      return undefined;
    });
  }

  /** Copies of sysfs files are often padded with NULs. */
  async text(path: string): Promise<string | undefined> {
    return (await this.bytes(path))?.toString().replaceAll("\0", "").trim() || undefined;
  }

  async number(path: string): Promise<number | undefined> {
    const text = await this.text(path);
    if (text === undefined) return undefined;
    if (Number.isFinite(Number(text))) return Number(text);
    this.#onError();
    return undefined;
  }

  /** The names in a directory that match, in natural order. */
  async names(directory: string, pattern: RegExp): Promise<string[]> {
    const names = await list(directory).catch(() => []);
    return names.filter((name) => pattern.test(name)).sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  }
}
