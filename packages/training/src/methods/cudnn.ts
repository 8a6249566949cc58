// A convolution's pass by cuDNN's engines. The numbers are those of cudnn_graph.h.
import { SetupError, UnsupportedError } from "@burnwatch/kernels";
import type { Cudnn } from "@burnwatch/kernels/backends/cuda/cudnn.ts";
import { addressOf } from "@burnwatch/kernels/backends/cuda/device.ts";
import type { Convolution, Method } from "../engines/card.ts";
import type { Size } from "../graph/layers.ts";
import { type Precision, typeIn } from "../graph/program.ts";

const kinds = {
  convolution: 1,
  engine: 2,
  configuration: 3,
  heuristic: 4,
  plan: 5,
  graph: 15,
  operands: 16,
  tensor: 17,
};
const ofTensor = { alignment: 900, type: 901, sizes: 902, strides: 903, id: 906 };
const ofConvolution = { type: 100, mode: 101, dilations: 102, strides: 103, after: 104, before: 105, dimensions: 106 };
const ofPass = {
  y: { kind: 10, alpha: 700, beta: 701, convolution: 702, w: 703, x: 704, y: 705 },
  x: { kind: 12, alpha: 706, beta: 707, convolution: 708, w: 709, x: 710, y: 711 },
  w: { kind: 11, alpha: 712, beta: 713, convolution: 714, w: 715, x: 716, y: 717 },
};
const ofGraph = { handle: 800, operations: 801 };
const ofHeuristic = { mode: 200, graph: 201, results: 202 };
const ofConfiguration = { engine: 300 };
const ofEngine = { numericalNotes: 1303, behaviourNotes: 1305 };
const ofPlan = { handle: 400, configuration: 401, workspaceBytes: 402 };
const ofOperands = { ids: 1000, addresses: 1001, workspace: 1003 };

const dataTypes = { f32: 0, f16: 2, bf16: 9 };
const crossCorrelation = 1;
const heuristics = { quick: 0, fallback: 2 };
const ids = { x: 1, w: 2, y: 3 };

const notes = { tensorCores: 0n, narrowsInputs: 1n, narrowsAccumulators: 2n, fft: 3n, notRepeatable: 4n, winograd: 5n };
const never = [notes.narrowsInputs, notes.narrowsAccumulators, notes.notRepeatable];
/** FP32 must not be TF32 in disguise, and transforms lose too much of the others' few bits. */
const refusedNotes: Record<Precision, bigint[]> = {
  fp32: [...never, notes.tensorCores],
  tf32: [...never, notes.fft, notes.winograd],
  fp16: [...never, notes.fft, notes.winograd],
  bf16: [...never, notes.fft, notes.winograd],
};
/** Compiling takes about a second for each engine, and needs a library that a host may lack. */
const compilesAtRunTime = 0n;
const mostNotes = 10;

/** Of those that cuDNN expects to be fastest. */
const engines = { asked: 48, tried: 10 };

type Descriptors = ReturnType<Cudnn["descriptors"]>;

function describeGraph(
  { handle }: Cudnn,
  { describe }: Descriptors,
  { pass, window }: Convolution,
  precision: Precision,
) {
  const tensor = (id: number, count: number, { height, width, channels }: Size) =>
    describe(
      kinds.tensor,
      [ofTensor.type, "dataType", dataTypes[typeIn[precision]]],
      [ofTensor.sizes, "int64", count, channels, height, width],
      [ofTensor.strides, "int64", height * width * channels, 1, width * channels, channels],
      [ofTensor.id, "int64", id],
      [ofTensor.alignment, "int64", 32],
    );
  const { batch, input, output, kernel, stride, padding } = window;
  const convolution = describe(
    kinds.convolution,
    [ofConvolution.type, "dataType", dataTypes.f32],
    [ofConvolution.mode, "convolutionMode", crossCorrelation],
    [ofConvolution.dimensions, "int64", 2],
    [ofConvolution.before, "int64", ...padding],
    [ofConvolution.after, "int64", ...padding],
    [ofConvolution.dilations, "int64", 1, 1],
    [ofConvolution.strides, "int64", stride, stride],
  );
  const names = ofPass[pass];
  const operation = describe(
    names.kind,
    [names.x, "descriptor", tensor(ids.x, batch, input)],
    [names.w, "descriptor", tensor(ids.w, output.channels, { ...input, height: kernel[0], width: kernel[1] })],
    [names.y, "descriptor", tensor(ids.y, batch, output)],
    [names.convolution, "descriptor", convolution],
    [names.alpha, "float", 1],
    [names.beta, "float", 0],
  );
  return describe(kinds.graph, [ofGraph.operations, "descriptor", operation], [ofGraph.handle, "handle", handle]);
}

/** The engines that keep the precision and give the same bits each time, each with its settings. */
function usableEngines({ blank, describe, read }: Descriptors, graph: bigint, precision: Precision, mode: number) {
  const heuristic = describe(
    kinds.heuristic,
    [ofHeuristic.graph, "descriptor", graph],
    [ofHeuristic.mode, "heuristicMode", mode],
  );
  const room = Array.from({ length: engines.asked }, () => blank(kinds.configuration));
  return read(heuristic, ofHeuristic.results, "descriptor", room).filter((configuration) => {
    const [engine = 0n] = read(configuration, ofConfiguration.engine, "descriptor", [blank(kinds.engine)]);
    const numerical = read(engine, ofEngine.numericalNotes, "numericalNote", Array(mostNotes).fill(0));
    const behaviour = read(engine, ofEngine.behaviourNotes, "behaviourNote", Array(mostNotes).fill(0));
    return !numerical.some((note) => refusedNotes[precision].includes(note)) && !behaviour.includes(compilesAtRunTime);
  });
}

export function cudnnMethods(
  cudnn: Cudnn,
  descriptors: Descriptors,
  precision: Precision,
  convolution: Convolution,
  scratchBytes: number,
): Method[] {
  const { describe, read } = descriptors;
  const graph = describeGraph(cudnn, descriptors, convolution, precision);
  const likely = usableEngines(descriptors, graph, precision, heuristics.quick);
  const usable = likely.length > 0 ? likely : usableEngines(descriptors, graph, precision, heuristics.fallback);

  function planFor(configuration: bigint): bigint {
    try {
      return describe(
        kinds.plan,
        [ofPlan.handle, "handle", cudnn.handle],
        [ofPlan.configuration, "descriptor", configuration],
      );
    } catch (error) {
      // Only planning shows whether an engine takes the problem, and a refusal comes under several statuses.
      throw error instanceof SetupError ? new UnsupportedError(error.message) : error;
    }
  }

  return usable.slice(0, engines.tried).map((configuration, rank) => ({
    name: `cudnn ${rank}`,
    async prepare() {
      const plan = planFor(configuration);
      const [workspaceBytes = 0n] = read(plan, ofPlan.workspaceBytes, "int64", [0]);
      if (workspaceBytes > scratchBytes) throw new UnsupportedError("cuDNN needs too much workspace for a convolution");
      return {
        usesScratch: workspaceBytes > 0,
        on({ x, w, y, scratch }) {
          const operands = describe(
            kinds.operands,
            [ofOperands.addresses, "pointer", ...[x, w, y].map(addressOf)],
            [ofOperands.ids, "int64", ids.x, ids.w, ids.y],
            [ofOperands.workspace, "pointer", addressOf(scratch)],
          );
          return () => cudnn.execute(plan, operands);
        },
      };
    },
  }));
}
