import type { Step } from "@burnwatch/contract";

interface Waiter {
  step: Step;
  since: number;
  release(together: boolean): void;
}

/** Lets the cards begin a step together. Times are the run clock's awake seconds. */
export class StartLine {
  /** For each card that is still at work, the steps that it has dropped. */
  readonly #dropped: Map<string, Set<Step>>;
  readonly #waiting = new Map<string, Waiter>();

  constructor(
    uuids: string[],
    private readonly longestWaitSeconds: number,
  ) {
    this.#dropped = new Map(uuids.map((uuid) => [uuid, new Set()]));
  }

  /** Gives true once every card that will run the step is here, or false if the wait was given up. */
  wait(uuid: string, step: Step, now: number): Promise<boolean> {
    return new Promise((release) => this.#waiting.set(uuid, { step, since: now, release }));
  }

  drop(uuid: string, step: Step): void {
    this.#dropped.get(uuid)?.add(step);
  }

  /** The card does no more work. */
  leave(uuid: string): void {
    this.#dropped.delete(uuid);
    this.#release(uuid, false);
  }

  /** Call this several times a second. */
  tick(now: number): void {
    for (const { step, since } of this.#waiting.values()) {
      const due = [...this.#dropped].filter(([, dropped]) => !dropped.has(step)).map(([uuid]) => uuid);
      const here = due.filter((uuid) => this.#waiting.get(uuid)?.step === step);
      const together = here.length === due.length;
      if (together || now - since >= this.longestWaitSeconds) for (const uuid of here) this.#release(uuid, together);
    }
  }

  #release(uuid: string, together: boolean): void {
    this.#waiting.get(uuid)?.release(together);
    this.#waiting.delete(uuid);
  }
}
