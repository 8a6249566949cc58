import { nowSeconds } from "@burnwatch/contract";

/** Repeats a read that may never return. At most one is in flight, so a hang holds one thread and no more. */
export class Poll<Value> {
  /** The last read that finished. */
  last?: { value: Value; at: number; durationSeconds: number };
  #startedAt?: number;
  readonly #read: () => Promise<Value>;

  /** `read` must not reject. */
  constructor(read: () => Promise<Value>) {
    this.#read = read;
  }

  /** How long the read in flight has taken, or 0. */
  get waitingSeconds(): number {
    return this.#startedAt === undefined ? 0 : nowSeconds() - this.#startedAt;
  }

  /** Reads again, unless a read is in flight or the last ended less than `restSeconds` ago. */
  async refresh(restSeconds = 0): Promise<void> {
    const startedAt = nowSeconds();
    if (this.#startedAt !== undefined || (this.last && startedAt - this.last.at < restSeconds)) return;
    this.#startedAt = startedAt;
    const value = await this.#read();
    const at = nowSeconds();
    this.last = { value, at, durationSeconds: at - startedAt };
    this.#startedAt = undefined;
  }
}
