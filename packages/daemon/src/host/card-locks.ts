// Each card has two locks. Whoever loads it holds `load`. A run first takes `run`, which keeps other runs away and
// tells a probe to leave.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Card, hostWideId, messageOf } from "@burnwatch/contract";
import { isLocked, tryLock, type Unlock } from "./file-lock.ts";
import type { RuntimeDirectory } from "./runtime-directory.ts";

const retrySeconds = 0.02;
const locks = [
  // A probe that looks at the lock holds it for an instant.
  { lock: "run", patienceSeconds: 0.5, refusal: "Another burnwatch run or bench is loading this card." },
  { lock: "load", patienceSeconds: 10, refusal: "A probe of `burnwatch serve` did not leave this card." },
] as const;

const lockName = (card: Card, lock: "run" | "load") => `card-${encodeURIComponent(hostWideId(card))}.${lock}`;

export interface Claims {
  /** Why a card may not be loaded, by UUID. */
  refusals: Map<string, string>;
  release(): void;
}

/** Takes the GPUs among these cards for a run, after any probe has left them. */
export async function claimForRun(directory: RuntimeDirectory, cards: Card[]): Promise<Claims> {
  const unlocks: Unlock[] = [];

  /** Gives the reason if the card cannot be had. */
  async function take(card: Card, wanted: (typeof locks)[number]): Promise<string | undefined> {
    const name = lockName(card, wanted.lock);
    let refusal: string = wanted.refusal;
    for (let waited = 0; waited < wanted.patienceSeconds; waited += retrySeconds) {
      try {
        const unlock = tryLock(directory, name);
        if (unlock) return void unlocks.push(unlock);
      } catch (error) {
        refusal = `This card's lock, ${join(directory.path, name)}, cannot be used: ${messageOf(error)}.`;
      }
      await sleep(retrySeconds * 1000);
    }
    return refusal;
  }

  const refusals = new Map<string, string>();
  async function claim(card: Card): Promise<void> {
    const refusal = (await take(card, locks[0])) ?? (await take(card, locks[1]));
    if (refusal) refusals.set(card.uuid, refusal);
  }
  await Promise.all(cards.filter(({ kind }) => kind === "gpu").map(claim));
  return {
    refusals,
    release() {
      for (const unlock of unlocks.splice(0)) unlock();
    },
  };
}

export const isWantedByRun = (directory: RuntimeDirectory, card: Card): boolean =>
  isLocked(directory, lockName(card, "run"));

/** Undefined while a run or another probe has the card. */
export const claimForProbe = (directory: RuntimeDirectory, card: Card): Unlock | undefined =>
  isWantedByRun(directory, card) ? undefined : tryLock(directory, lockName(card, "load"));
