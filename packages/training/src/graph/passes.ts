// Each kind of layer adds its forward operations to the tape, and returns what adds its backward ones.
import { colours, type Layer, type Sliding } from "./layers.ts";
import { patchOf, type Tensor, type Window } from "./operations.ts";
import type { Tape } from "./tape.ts";

/** From the gradients that the layer's users gave it, makes one for each of its inputs. */
export type Backward = (gradients: Tensor[]) => (Tensor | undefined)[];

type Pass<Kind> = (tape: Tape, layer: Layer & { kind: Kind }, y: Tensor, x: Tensor, ...more: Tensor[]) => Backward;

const inputOf = (layer: Layer) => layer.inputs[0] as Layer;

const windowOf = ({ images }: Tape, layer: Layer, sliding: Sliding, input = inputOf(layer).size): Window => ({
  ...sliding,
  batch: images,
  input,
  output: layer.size,
});

function convolve(tape: Tape, layer: Layer, window: Window, gain: number, y: Tensor, x: Tensor): Backward {
  const padded = inputOf(layer).kind === "image";
  const terms = patchOf(window) * (padded ? colours / 4 : 1);
  // He's start, under which a ReLU's outputs keep their size from layer to layer.
  const spread = gain * Math.sqrt(6 / terms);
  const shape = { rows: y.columns, columns: patchOf(window), type: tape.type };
  const { working, gradient, update } = tape.parameter(shape, { spread, padded });
  tape.add({ kind: "convolve", pass: "y", window, reads: { a: x, b: working }, writes: { result: y } });
  return (gradients) => {
    const [dy] = tape.summed(gradients);
    const dx = padded ? undefined : { ...x };
    if (dx) tape.add({ kind: "convolve", pass: "x", window, reads: { a: working, b: dy }, writes: { result: dx } });
    const a = tape.remakers.get(x)?.() ?? x;
    tape.add({ kind: "convolve", pass: "w", window, reads: { a, b: dy }, writes: { result: gradient } });
    update();
    return [dx];
  };
}

/** The backward pass of a layer that turns one gradient into one. */
const plainly =
  (tape: Tape, x: Tensor, back: (dy: Tensor, dx: Tensor) => void): Backward =>
  (gradients) => {
    const dx = { ...x };
    back(tape.summed(gradients)[0], dx);
    return [dx];
  };

export const passes: { [Kind in Layer["kind"]]: Pass<Kind> } = {
  image(tape, _, y) {
    tape.drawn(y, true);
    return () => [];
  },

  convolution: (tape, layer, y, x) => convolve(tape, layer, windowOf(tape, layer, layer.sliding), 1, y, x),

  dense(tape, layer, y, x) {
    const flat = { height: 1, width: 1, channels: (x.rows / tape.images) * x.columns };
    const window = windowOf(tape, layer, { kernel: [1, 1], stride: 1, padding: [0, 0] }, flat);
    return convolve(tape, layer, window, layer.gain, y, x);
  },

  normalization(tape, { relu, epsilon, gain, lifted }, y, x, plus?: Tensor) {
    const perChannel = (rows: number): Tensor => ({ rows, columns: x.columns, type: "f32" });
    const {
      working: affine,
      gradient,
      update,
    } = tape.parameter(perChannel(2), { level: gain, levelRows: lifted ? 2 : 1 });
    const [moments, running] = [perChannel(4), tape.lasting(perChannel(2), { level: 1 })];
    tape.add({ kind: "normalize", relu, epsilon, reads: { x, affine, plus }, writes: { y, moments, running } });
    if (relu && !plus) {
      tape.remakers.set(y, () => {
        const again = { ...y };
        tape.add({ kind: "renormalize", reads: { x, moments }, writes: { y: again } });
        return again;
      });
    }
    return (gradients) => {
      const [dy, dy2] = tape.summed(gradients, 2);
      const [dx, masked] = [{ ...x }, plus || dy2 ? { ...x } : undefined];
      const reads = { x, moments, dy, dy2, y: plus && y };
      tape.add({ kind: "normalizeBack", relu, reads, writes: { dx, gradient, masked } });
      update();
      return [dx, masked];
    };
  },

  bias(tape, { relu }, y, x) {
    const { working: bias, gradient, update } = tape.parameter({ rows: 1, columns: x.columns, type: "f32" });
    tape.add({ kind: "bias", relu, reads: { x, bias }, writes: { y } });
    return plainly(tape, x, (dy, dx) => {
      tape.add({ kind: "biasBack", relu, reads: { y, dy }, writes: { dx, gradient } });
      update();
    });
  },

  maxPool(tape, layer, y, x) {
    const window = windowOf(tape, layer, layer.sliding);
    const winners: Tensor = { ...y, type: "u8" };
    tape.add({ kind: "maxPool", window, reads: { x }, writes: { y, winners } });
    return plainly(tape, x, (dy, dx) =>
      tape.add({ kind: "maxPoolBack", window, reads: { dy, winners }, writes: { dx } }),
    );
  },

  averagePool(tape, layer, y, x) {
    const window = windowOf(tape, layer, layer.sliding);
    tape.add({ kind: "averagePool", window, reads: { x }, writes: { y } });
    return plainly(tape, x, (dy, dx) => tape.add({ kind: "averagePoolBack", window, reads: { dy }, writes: { dx } }));
  },

  dropout(tape, _, y, x) {
    const noise = tape.drawn({ ...x, type: "f32" });
    tape.add({ kind: "dropout", reads: { x, noise }, writes: { y } });
    return plainly(tape, x, (dy, dx) => tape.add({ kind: "dropout", reads: { x: dy, noise }, writes: { y: dx } }));
  },

  concatenation(tape, _, y, ...inputs) {
    const parts = inputs.map((x, index) => ({
      x,
      first: inputs.slice(0, index).reduce((sum, { columns }) => sum + columns, 0),
    }));
    for (const { x, first } of parts) {
      tape.add({ kind: "copyColumns", from: 0, to: first, columns: x.columns, reads: { x }, writes: { y } });
    }
    return (gradients) => {
      const [dy] = tape.summed(gradients);
      return parts.map(({ x, first }) => {
        const dx = { ...x };
        tape.add({ kind: "copyColumns", from: first, to: 0, columns: x.columns, reads: { x: dy }, writes: { y: dx } });
        return dx;
      });
    };
  },
};
