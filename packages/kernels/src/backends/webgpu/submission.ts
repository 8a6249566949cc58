import { pendingRead, type Readback } from "../../device/device.ts";
import { mapRead, usage } from "./flags.ts";

/** The alignment of a uniform binding, and so the room that each launch has for its params. */
export const paramsBytes = 256;
const maxLaunches = 4096;

/** What every submission to a device reuses. The queue runs them in order, so they never clash. */
export function createSubmissionResources(device: GPUDevice) {
  return {
    device,
    params: device.createBuffer({ size: maxLaunches * paramsBytes, usage: usage.uniform | usage.copyTarget }),
    timer: device.createQuerySet({ type: "timestamp", count: 2 }),
    times: device.createBuffer({ size: 16, usage: usage.queryResolve | usage.copySource }),
  };
}

/** One command buffer in the making, timed from its first launch to its last. */
export class Submission {
  private readonly encoder: GPUCommandEncoder;
  private pass: GPUComputePassEncoder | undefined;
  private timing = false;
  private readonly params: (readonly number[])[] = [];
  private readonly reads: { staging: GPUBuffer; complete(bytes: ArrayBuffer): void }[] = [];

  constructor(private readonly resources: ReturnType<typeof createSubmissionResources>) {
    this.encoder = resources.device.createCommandEncoder();
  }

  launch(pipeline: GPUComputePipeline, bindings: GPUBindGroup, workgroups: number, params: readonly number[]): void {
    this.pass ??= this.beginTimedPass();
    this.pass.setPipeline(pipeline);
    this.pass.setBindGroup(0, bindings, [this.params.length * paramsBytes]);
    this.pass.dispatchWorkgroups(workgroups);
    this.params.push(params);
  }

  clear(buffer: GPUBuffer): void {
    this.outsidePass().clearBuffer(buffer);
  }

  /** Only passes have timestamps, so empty ones go around the copy. */
  copy(source: GPUBuffer, target: GPUBuffer, bytes: number): void {
    this.pass ??= this.beginTimedPass();
    this.outsidePass().copyBufferToBuffer(source, 0, target, 0, bytes);
    this.pass = this.beginTimedPass();
  }

  read(buffer: GPUBuffer, offset: number, size: number): Readback {
    const staging = this.resources.device.createBuffer({ size, usage: usage.mapRead | usage.copyTarget });
    this.outsidePass().copyBufferToBuffer(buffer, offset, staging, 0, size);
    const [readback, complete] = pendingRead();
    this.reads.push({ staging, complete });
    return readback;
  }

  /** Submits at once. Resolves to the seconds on the card, when every read has arrived. */
  async send(): Promise<number> {
    const { device, params, timer, times } = this.resources;
    this.outsidePass().resolveQuerySet(timer, 0, 2, times, 0);
    const timestamps = this.read(times, 0, 16);
    const words = new Uint32Array((this.params.length * paramsBytes) / 4);
    for (const [launch, values] of this.params.entries()) words.set(values, (launch * paramsBytes) / 4);
    device.queue.writeBuffer(params, 0, words);
    device.queue.submit([this.encoder.finish()]);

    await Promise.all(
      this.reads.map(async ({ staging, complete }) => {
        await staging.mapAsync(mapRead);
        complete(staging.getMappedRange().slice(0));
        staging.destroy();
      }),
    );
    const [start = 0n, end = 0n] = new BigUint64Array(timestamps());
    return this.timing ? Number(end - start) / 1e9 : 0;
  }

  private beginTimedPass(): GPUComputePassEncoder {
    const start = this.timing ? {} : { beginningOfPassWriteIndex: 0 };
    this.timing = true;
    return this.encoder.beginComputePass({
      timestampWrites: { querySet: this.resources.timer, ...start, endOfPassWriteIndex: 1 },
    });
  }

  private outsidePass(): GPUCommandEncoder {
    this.pass?.end();
    this.pass = undefined;
    return this.encoder;
  }
}
