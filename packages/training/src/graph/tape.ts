import type { Fill, Operation, Optimizer, Tensor } from "./operations.ts";

export interface Parameter {
  /** In FP32, whatever the precision. */
  weights: Tensor;
  /** What the passes read. */
  working: Tensor;
  /** Times the loss scale. */
  gradient: Tensor;
  /** Weights that are learnt, which leaves out those of the image's padding. */
  count: number;
  /** Adds the update, which must follow every other use of `working`. */
  update(): void;
}

/** One training step, and what it starts from. */
export interface Program {
  operations: Operation[];
  parameters: Parameter[];
  /** What lasts from step to step. */
  state: Fill[];
  /** Drawn anew for each step: images, labels and dropout's noise. */
  batch: Fill[];
  /** One for each image. */
  losses: Tensor;
}

type Start = Partial<Pick<Fill, "spread" | "level" | "levelRows" | "padded">>;

/** Collects a program as the layers' passes write it. */
export class Tape {
  readonly operations: Operation[] = [];
  readonly parameters: Parameter[] = [];
  readonly state: Fill[] = [];
  readonly batch: Fill[] = [];

  /** For tensors that need not be kept for the backward pass: what makes an equal one there. */
  readonly remakers = new Map<Tensor, () => Tensor>();

  constructor(
    readonly images: number,
    /** Of activations and their gradients. */
    readonly type: "f32" | "f16",
    private readonly optimizer: Optimizer,
  ) {}

  add(operation: Operation): void {
    this.operations.push(operation);
  }

  drawn(tensor: Tensor, padded = false): Tensor {
    this.batch.push({ tensor, stream: this.batch.length, spread: 1, level: 0, padded });
    return tensor;
  }

  lasting(tensor: Tensor, start: Start = {}): Tensor {
    this.state.push({ tensor, stream: this.parameters.length, spread: 0, level: 0, padded: false, ...start });
    return tensor;
  }

  /** `shape` is that of the working weights and of their gradient. */
  parameter(shape: Tensor, start: Start = {}): Parameter {
    const weights = this.lasting({ ...shape, type: "f32" }, start);
    const velocity = this.lasting({ ...weights });
    const copy = shape.type === "f16" ? this.lasting({ ...shape }, start) : undefined;
    const gradient = { ...shape };
    const parameter = {
      weights,
      working: copy ?? weights,
      gradient,
      count: shape.rows * shape.columns * (start.padded ? 3 / 4 : 1),
      update: () =>
        this.add({ kind: "update", reads: { gradient }, writes: { weights, velocity, copy }, ...this.optimizer }),
    };
    this.parameters.push(parameter);
    return parameter;
  }

  /** Adds gradients together until at most `most` are left. */
  summed(gradients: Tensor[], most = 1): [Tensor, ...Tensor[]] {
    const [a, b, c, d, ...rest] = gradients;
    if (!a) throw new Error("A layer's output is not used.");
    if (!b || gradients.length <= most) return [a, ...gradients.slice(1)];
    const y = { ...a };
    this.add({ kind: "add", reads: { a, b, c, d }, writes: { y } });
    return this.summed([y, ...rest], most);
  }
}
