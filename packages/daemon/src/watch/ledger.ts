// The failures that stand on a host's cards until a pass or a reset, in a file for each card.
import { existsSync, readdirSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { type Failure, type LedgerEntry, ledgerEntrySchema, messageOf, takenRunsSchema } from "@burnwatch/contract";
import { cardFileOf, readCardFile, saveJson } from "@burnwatch/runner";
import { alertOf } from "@burnwatch/verdict";

export type Log = Record<"info" | "warn" | "error", (message: string) => void>;

/** Apart from the cards' files, so that deleting one of those does not bring its failed run back. */
const takenRunsName = ".runs.json";
/** Twice as many as the runtime directory shows. */
const mostTakenRuns = 512;

/** A run that lasts until it is stopped gets longer each second, and the file is not written each time for that. */
const notableGrowth = 1.05;

const isSame = (one: Failure, other: Failure) => alertOf(one) === alertOf(other) && one.slice === other.slice;

export class Ledger {
  /** Settles when every change so far is on the disk. */
  saved: Promise<void> = Promise.resolve();
  readonly #entries = new Map<string, LedgerEntry>();
  /** The entries whose file has been written, so that its absence is someone's doing. */
  readonly #onDisk = new Set<string>();
  #takenRuns: string[] = [];

  /** With no store, it lasts as long as the process. */
  constructor(private readonly store?: { directory: string; log: Log }) {
    if (!store) return;
    const { directory, log } = store;
    function read<Content>(path: string, reader: () => Content): Content | undefined {
      try {
        return reader();
      } catch (error) {
        return void log.error(`${path} cannot be read, so the failures in it do not alert: ${messageOf(error)}`);
      }
    }
    const names = existsSync(directory) ? read(directory, () => readdirSync(directory)) : [];
    for (const name of names?.filter((each) => each.endsWith(".json")) ?? []) {
      const path = join(directory, name);
      if (name === takenRunsName) this.#takenRuns = read(path, () => readCardFile(path, takenRunsSchema))?.runs ?? [];
      const entry = name !== takenRunsName && read(path, () => readCardFile(path, ledgerEntrySchema));
      if (!entry) continue;
      this.#entries.set(entry.card.uuid, entry);
      this.#onDisk.add(entry.card.uuid);
    }
  }

  entries(): LedgerEntry[] {
    return [...this.#entries.values()];
  }

  failuresOf(uuid: string): Failure[] {
    return this.#entries.get(uuid)?.failures ?? [];
  }

  /** A failure that stands already keeps its time and its words, and takes the harder of the two searches to clear. */
  enter(state: Omit<LedgerEntry, "format" | "failures">, failure: Failure): void {
    const uncleared = this.failuresOf(state.card.uuid);
    const known = uncleared.find((each) => isSame(each, failure));
    const search = {
      seconds: Math.max(failure.search.seconds, known?.search.seconds ?? 0),
      works: [...new Set([...(known?.search.works ?? []), ...failure.search.works])],
    };
    const isAsHard = known && search.seconds <= notableGrowth * known.search.seconds;
    if (isAsHard && search.works.length === known.search.works.length) return;
    const failures = known
      ? uncleared.map((each) => (each === known ? { ...known, search } : each))
      : [...uncleared, failure];
    this.#put({ format: 1, ...state, failures });
  }

  /** Gives whether any failure was cleared. `why` completes a sentence for the log. */
  clear(uuid: string, why: string, isCleared: (failure: Failure) => boolean = () => true): boolean {
    const entry = this.#entries.get(uuid);
    const cleared = entry?.failures.filter(isCleared) ?? [];
    if (!entry || cleared.length === 0) return false;
    this.store?.log.info(`${cleared.map(alertOf).join(", ")} on ${uuid} is cleared: ${why}.`);
    this.#put({ ...entry, failures: entry.failures.filter((each) => !cleared.includes(each)) });
    return true;
  }

  /** Whether an operator has deleted the card's file. */
  wasDeleted(uuid: string): boolean {
    return this.store !== undefined && this.#onDisk.has(uuid) && !existsSync(cardFileOf(this.store.directory, uuid));
  }

  /** A finished run fails or clears its cards once, though its notice stays. */
  hasTaken(run: string): boolean {
    return this.#takenRuns.includes(run);
  }

  take(run: string): void {
    const runs = [...this.#takenRuns, run].slice(-mostTakenRuns);
    this.#takenRuns = runs;
    this.#write((directory) => saveJson(join(directory, takenRunsName), { format: 1, runs }));
  }

  #put(entry: LedgerEntry): void {
    const { uuid } = entry.card;
    const isEmpty = entry.failures.length === 0;
    if (isEmpty) {
      this.#entries.delete(uuid);
      this.#onDisk.delete(uuid);
    } else this.#entries.set(uuid, entry);
    this.#write(async (directory) => {
      const path = cardFileOf(directory, uuid);
      await (isEmpty ? rm(path, { force: true }) : saveJson(path, entry));
      if (this.#entries.get(uuid) === entry) this.#onDisk.add(uuid);
    });
  }

  /** In order, so that a run is marked as taken only after its failures are safe. */
  #write(change: (directory: string) => Promise<void>): void {
    if (!this.store) return;
    const { directory, log } = this.store;
    this.saved = this.saved
      .then(() => mkdir(directory, { recursive: true }))
      .then(() => change(directory))
      .catch((error) => log.error(`The failures may not outlast a restart. ${directory}: ${messageOf(error)}.`));
  }
}
