import type { Fill, FloatType, Operation, Optimizer, Tensor } from "./operations.ts";

export interface Parameter {
  /** In FP32, whatever the precision. */
  weights: Tensor;
  /** What the passes read. */
  working: Tensor;
  /** Times the loss scale. */
  gradient: Tensor;
  /** Weights that are learnt, which leaves out those of the image's padding. */
  count: number;
}

/** One training step, and what it starts from. */
export interface Program {
  operations: Operation[];
  parameters: Parameter[];
  /** What lasts from step to step. */
  state: Fill[];
  /** Drawn anew for each step: images or tokens, labels and dropout's noise. */
  batch: Fill[];
  /** The images or tokens in a batch. */
  amount: number;
  /** One for each of those. */
  losses: Tensor;
}

type Start = Partial<Pick<Fill, "spread" | "level" | "levelRows" | "padded">>;

/** Collects a program as it is written. */
export class Recorder {
  readonly operations: Operation[] = [];
  readonly parameters: Parameter[] = [];
  readonly state: Fill[] = [];
  readonly batch: Fill[] = [];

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
  learnt(shape: Tensor, start: Start = {}): Parameter & { copy?: Tensor } {
    const weights = this.lasting({ ...shape, type: "f32" }, start);
    const copy = shape.type === "f32" ? undefined : this.lasting({ ...shape }, start);
    const count = shape.rows * shape.columns * (start.padded ? 3 / 4 : 1);
    const parameter = { weights, copy, working: copy ?? weights, gradient: { ...shape }, count };
    this.parameters.push(parameter);
    return parameter;
  }

  program(amount: number, losses: Tensor): Program {
    const { operations, parameters, state, batch } = this;
    return { operations, parameters, state, batch, amount, losses };
  }
}

/** What the passes of a convolutional network's layers write to. */
export class Tape extends Recorder {
  /** For tensors that need not be kept for the backward pass: what makes an equal one there. */
  readonly remakers = new Map<Tensor, () => Tensor>();

  constructor(
    readonly images: number,
    /** Of activations and their gradients. */
    readonly type: FloatType,
    private readonly optimizer: Optimizer,
  ) {
    super();
  }

  /** `update` adds the update, which must follow every other use of `working`. */
  parameter(shape: Tensor, start: Start = {}) {
    const parameter = this.learnt(shape, start);
    const { weights, copy, gradient } = parameter;
    const writes = { weights, velocity: this.lasting({ ...weights }), copy };
    return { ...parameter, update: () => this.add({ kind: "update", reads: { gradient }, writes, ...this.optimizer }) };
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
