import type { Operation, Tensor } from "../graph/operations.ts";
import { channelOperations } from "./channels.ts";
import { convolution } from "./convolution.ts";
import { elementOperations } from "./elements.ts";
import type { Computations, Numbers } from "./numbers.ts";
import { pooling } from "./pooling.ts";
import { transformer } from "./transformer.ts";

const computations: Computations<Operation["kind"]> = {
  ...convolution,
  ...channelOperations,
  ...pooling,
  ...elementOperations,
  ...transformer,
};

/** Does an operation on the host, in the arrays that `valuesOf` gives for its tensors. */
export function compute(operation: Operation, valuesOf: (tensor: Tensor) => Numbers): void {
  const tensors: Record<string, Tensor | undefined> = { ...operation.reads, ...operation.writes };
  const values = Object.entries(tensors).map(([name, tensor]) => [name, tensor && valuesOf(tensor)]);
  const computation = computations[operation.kind] as (values: unknown, operation: Operation) => void;
  computation(Object.fromEntries(values), operation);
}
