// Writes the streams as WGSL. A shader cannot tell where it runs, so workgroups vote in the place of SMs.
import type { WebGpuDevice } from "../../../backends/webgpu/device.ts";
import { unroll } from "../../../device/unroll.ts";
import { instructionFor } from "../../../tiles/matrices.ts";
import { type DialectFor, digestStep, type Program, placeBits, streamSignature } from "../program.ts";
import { type Abilities, blockThreads, wgslStreams } from "./streams.ts";

function shaderOf({ operations, owners, stream }: Program, { hasF16, hasSubgroups }: Abilities) {
  const hasMatrices = stream.name === "mma";
  const features = [
    hasF16 && "f16",
    hasSubgroups && "subgroups",
    hasMatrices && "chromium_experimental_subgroup_matrix",
  ];
  let digests = 0;
  const fold = (result: string, digest = `digest${digests++}`) => `${digest} = fold(${digest}, ${result});`;
  const { factor, rotation } = digestStep;
  return {
    enable: features.flatMap((name) => (name ? `enable ${name};` : [])).join(" "),
    builtins: hasMatrices ? "@builtin(subgroup_id) subgroup: u32," : "",
    declarations: /* wgsl */ `${[...new Set(operations.map(({ declarations }) => declarations))].join("\n")}
      fn fold(digest: u32, result: u32) -> u32 {
        let next = digest * ${factor}u + result;
        return (next << ${rotation}) | (next >> ${32 - rotation});
      }`,
    main: /* wgsl */ `
      ${unroll(owners.length, (digest) => `var digest${digest} = 0u;`)}
      for (var turn = 0u; turn < p.turns; turn++) {
      let row = p.first + turn + lane % 32;
      ${unroll(16, (index) => `var out${index}: u32;`)}
      ${operations.map(({ code, results }) => `${code}\n${results.map((each) => fold(each)).join(" ")}`).join("\n")}
      }
      digests[thread] = p.stamp << ${placeBits.stamp};
      ${unroll(owners.length, (digest) => `digests[${digest + 1} * threads + thread] = digest${digest};`)}`,
  };
}

export const wgslDialect: DialectFor = (anyDevice, table, sms = 64) => {
  const device = anyDevice as WebGpuDevice;
  const { features, limits } = device.gpu;
  const hasF16 = features.has("shader-f16");
  const abilities: Abilities = {
    hasF16,
    hasSubgroups: features.has("subgroups"),
    matrices: (hasF16 ? (["fp16", "int8"] as const) : []).flatMap((name) => instructionFor(device, { name }) ?? []),
    workgroupBytes: limits.maxComputeWorkgroupStorageSize,
  };
  return {
    streams: wgslStreams(abilities, table),
    blocks: device.adapter.kind === "gpu" ? 4 * sms : 5,
    // How a workgroup's threads form subgroups is up to the driver.
    period: blockThreads,
    gaps: ["reach of each SM"],
    load: { instruction: "a read of storage", code: (word) => `let ${word} = operands[row + ${table.startOf(word)}];` },
    kernelOf: (program) => ({
      ...streamSignature,
      name: program.name,
      threads: blockThreads,
      wgsl: shaderOf(program, abilities),
    }),
  };
};
