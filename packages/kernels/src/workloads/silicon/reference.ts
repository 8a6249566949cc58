// Checks the majority against the host, since SMs that all share a fault would agree.
import { lanes, type Operands } from "./operands.ts";
import { hex, type Lane, type Operation, wordIn } from "./operation.ts";
import type { Program } from "./program.ts";

export const operandsIn = (lane: Lane, { operands }: Operation): string[] =>
  operands.map((words) => hex(words.map((word) => wordIn(lane, word))));

/** Each result of one turn that the host disagrees with. `results` has each word's lanes together. */
export function* disagreements({ operations, owners }: Program, table: Operands, row: number, results: Uint32Array) {
  for (const operation of operations) {
    const start = owners.indexOf(operation);
    for (let index = 0; index < lanes; index++) {
      const lane = { index, row, table };
      const got = operation.results.map((_, word) => results[(start + word) * lanes + index] as number);
      const expected = operation.verify(lane, got);
      if (expected === undefined) continue;
      yield {
        lane: index,
        instruction: operation.instruction,
        operands: operandsIn(lane, operation),
        expected,
        got: hex(got),
      };
    }
  }
}
