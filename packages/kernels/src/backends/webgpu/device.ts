import { messageOf } from "@burnwatch/contract";
import { type Adapter, SetupError, UnsupportedError } from "../../api.ts";
import { mebibytes } from "../../device/arena.ts";
import { type Device, type Link, maxBlocks, type Readback } from "../../device/device.ts";
import { bufferNames, type DeviceBuffer, inOrder, type Kernel } from "../../device/kernel.ts";
import { computeStage, usage } from "./flags.ts";
import { openLink } from "./link.ts";
import { lossError } from "./loss.ts";
import { shaderSource } from "./shader.ts";
import { createSubmissionResources, paramsBytes, Submission } from "./submission.ts";
import { vulkanFreeBytes } from "./vulkan.ts";

interface StorageBuffer extends DeviceBuffer {
  id: number;
  handle: GPUBuffer;
}

/** A product that subgroup matrices can do. WebGPU's types do not know of them yet. */
export interface MatrixShape {
  componentType: string;
  resultComponentType: string;
  M: number;
  N: number;
  K: number;
}

const handleOf = (buffer: DeviceBuffer) => (buffer as StorageBuffer).handle;
const firstLine = (text: string) => text.split("\n")[0];
const sleeper = new Int32Array(new SharedArrayBuffer(4));

/** Dawn polls on every turn of the event loop while it waits. A nap in each turn keeps that from taking a core. */
function withoutSpinning<T>(waiting: Promise<T>): Promise<T> {
  let turn = setImmediate(function nap() {
    Atomics.wait(sleeper, 0, 0, 0.3);
    turn = setImmediate(nap);
  });
  return waiting.finally(() => clearImmediate(turn));
}

export class WebGpuDevice implements Device {
  readonly maxBufferBytes: number;
  readonly matrixShapes: MatrixShape[];
  /** The most threads that a subgroup may have. */
  readonly subgroupSize: number;
  private readonly resources;
  private submission: Submission;
  private buffersMade = 0;
  private loss: string | undefined;
  private lastFinish = 0;

  constructor(
    readonly adapter: Adapter,
    readonly gpu: GPUDevice,
    info: GPUAdapterInfo & { subgroupMatrixConfigs?: Iterable<MatrixShape> },
  ) {
    const hasMatrices = gpu.features.has("chromium-experimental-subgroup-matrix");
    this.matrixShapes = hasMatrices ? [...(info.subgroupMatrixConfigs ?? [])] : [];
    this.subgroupSize = info.subgroupMaxSize ?? 32;
    this.maxBufferBytes = Math.min(gpu.limits.maxBufferSize, gpu.limits.maxStorageBufferBindingSize);
    this.resources = createSubmissionResources(gpu);
    this.submission = this.beginSubmission();
    gpu.lost.then(({ message }) => {
      this.loss = message;
    });
  }

  async allocate(bytes: number): Promise<StorageBuffer> {
    this.gpu.pushErrorScope("out-of-memory");
    const handle = this.gpu.createBuffer({ size: bytes, usage: usage.storage | usage.copySource | usage.copyTarget });
    if (await this.gpu.popErrorScope()) throw new SetupError(`too little free memory for ${mebibytes(bytes)} more`);
    const free = () => {
      // Commands that were queued and never sent would refer to a buffer that is gone.
      this.submission = new Submission(this.resources);
      handle.destroy();
    };
    return { id: this.buffersMade++, bytes, handle, free };
  }

  async compile(kernel: Kernel) {
    const { layout, pipeline } = await this.createPipeline(kernel);
    const bindGroups = new Map<string, GPUBindGroup>();
    return (blocks: number, args: Record<string, unknown>) => {
      if (blocks > maxBlocks) throw new UnsupportedError(`the problem needs more than ${maxBlocks} workgroups`);
      const { buffers, params } = inOrder<StorageBuffer>(kernel, args);
      const key = buffers.map(({ id }) => id).join();
      const bindings = bindGroups.get(key) ?? this.bind(layout, buffers);
      bindGroups.set(key, bindings);
      this.submission.launch(pipeline, bindings, blocks, params);
    };
  }

  async freeBytes(): Promise<number | undefined> {
    return process.platform === "linux" ? vulkanFreeBytes(this.adapter) : undefined;
  }

  write(buffer: DeviceBuffer, data: Float32Array<ArrayBuffer>, offset = 0): void {
    this.gpu.queue.writeBuffer(handleOf(buffer), offset, data);
  }

  clear(buffer: DeviceBuffer): void {
    this.submission.clear(handleOf(buffer));
  }

  read(buffer: DeviceBuffer, offset: number, bytes: number): Readback {
    return this.submission.read(handleOf(buffer), offset, bytes);
  }

  async submit(): Promise<number> {
    const sent = performance.now();
    const finished = this.submission.send();
    const rejection = this.gpu.popErrorScope();
    this.submission = this.beginSubmission();
    const [seconds, error] = await withoutSpinning(Promise.allSettled([finished, rejection]));
    if (this.loss !== undefined) throw lossError(this.loss);
    // Rejected commands do not run, and the missing results must not be blamed on the card.
    if (error.status === "fulfilled" && error.value)
      throw new Error(`WebGPU rejected a command: ${error.value.message}`);
    if (seconds.status === "rejected") throw new Error(`WebGPU gave no result: ${messageOf(seconds.reason)}`);

    const start = Math.max(sent, this.lastFinish);
    this.lastFinish = performance.now();
    // A driver may reset its timer, as when the card changes power state.
    return seconds.value > 0 ? seconds.value : (this.lastFinish - start) / 1000;
  }

  openLink(bytes: number): Promise<Link> {
    const copy = (source: GPUBuffer, target: GPUBuffer) => {
      this.submission.copy(source, target, bytes);
      return this.submit();
    };
    const freeBytes = async () => (this.adapter.kind === "gpu" && (await this.freeBytes())) || 0;
    return openLink(this.gpu, bytes, { copy, handleOf, freeBytes });
  }

  close(): void {
    this.gpu.destroy();
  }

  private beginSubmission(): Submission {
    this.gpu.pushErrorScope("validation");
    return new Submission(this.resources);
  }

  private async createPipeline(kernel: Kernel) {
    if (!kernel.wgsl) throw new UnsupportedError(`${kernel.name} does not run on WebGPU`);
    const buffers: GPUBufferBindingLayout[] = [
      ...bufferNames(kernel).map((name) => ({ type: name in kernel.reads ? "read-only-storage" : "storage" }) as const),
      { type: "uniform", hasDynamicOffset: true },
    ];
    const layout = this.gpu.createBindGroupLayout({
      entries: buffers.map((buffer, binding) => ({ binding, buffer, visibility: computeStage })),
    });
    this.gpu.pushErrorScope("validation");
    const pipeline = this.gpu.createComputePipeline({
      layout: this.gpu.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: this.gpu.createShaderModule({ code: shaderSource(kernel, kernel.wgsl) }) },
    });
    const error = await this.gpu.popErrorScope();
    if (error) throw new UnsupportedError(`WebGPU cannot build ${kernel.name} here: ${firstLine(error.message)}`);
    return { layout, pipeline };
  }

  private bind(layout: GPUBindGroupLayout, buffers: StorageBuffer[]): GPUBindGroup {
    const resources = [
      ...buffers.map(({ handle }) => ({ buffer: handle })),
      { buffer: this.resources.params, size: paramsBytes },
    ];
    return this.gpu.createBindGroup({ layout, entries: resources.map((resource, binding) => ({ binding, resource })) });
  }
}
