// Tensors that are never alive together share a buffer.
import { roundUp } from "../../device/device.ts";
import { bytesOf, type Tensor } from "./graph/operations.ts";
import type { Task } from "./tasks.ts";

/** From the first task that uses a tensor to the last. */
interface Life {
  tensor: Tensor;
  first: number;
  last: number;
}

export interface Slot {
  bytes: number;
  lives: Life[];
}

/**
 * Sharing makes one task wait for another. So where tasks may run side by side, a tensor keeps this many tasks away
 * from the others in its buffer, or fewer the larger it is.
 */
const roomFor = (tensor: Tensor) => Math.min(96, 2 ** 27 / bytesOf(tensor));

function livesOf(tasks: Task[], kept: Tensor[]): Life[] {
  const lives = new Map(kept.map((tensor) => [tensor, { tensor, first: 0, last: tasks.length }]));
  for (const [index, { reads, writes }] of tasks.entries()) {
    for (const tensor of [...reads, ...writes]) {
      const { first = index, last = index } = lives.get(tensor) ?? {};
      lives.set(tensor, { tensor, first, last: Math.max(last, index) });
    }
  }
  return [...lives.values()];
}

/** How many tasks lie between a life and the nearest one in the slot. Negative if they meet. */
const distance = (life: Life, { lives }: Slot) =>
  Math.min(...lives.map(({ first, last }) => Math.max(first - life.last, life.first - last) - 1));

/** Places the largest tensors first, so that each slot has room for all that come later. `kept` ones share with none. */
export function planMemory(tasks: Task[], kept: Tensor[], sideBySide: boolean): Slot[] {
  const slots: Slot[] = [];
  for (const life of livesOf(tasks, kept).sort((a, b) => bytesOf(b.tensor) - bytesOf(a.tensor))) {
    const room = sideBySide ? Math.floor(roomFor(life.tensor)) : 0;
    const slot = slots.find((each) => distance(life, each) >= room);
    if (slot) slot.lives.push(life);
    else slots.push({ bytes: roundUp(bytesOf(life.tensor), 16), lives: [life] });
  }
  return slots;
}

export const totalBytes = (slots: Slot[]) => slots.reduce((sum, { bytes }) => sum + bytes, 0);
