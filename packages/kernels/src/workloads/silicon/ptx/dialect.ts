// Writes the streams as PTX, which the driver compiles for the card. One block fills an SM.
import type { CudaDevice } from "../../../backends/cuda/device.ts";
import { loadsFp8ByMma } from "../../../backends/cuda/modules.ts";
import { unroll } from "../../../device/unroll.ts";
import type { Operation } from "../operation.ts";
import { type DialectFor, digestStep, type Program, placeBits, streamSignature } from "../program.ts";
import { memoryStreams } from "./memory.ts";
import { scalarStreams } from "./scalar.ts";
import { fp8ByMma, tensorStreams } from "./tensor.ts";
import { blockThreads, warpStreams } from "./warp.ts";

function headerOf(operations: Operation[]): string {
  const version = operations.some((each) => fp8ByMma.includes(each)) ? "8.4" : "8.0";
  const architecture = Math.max(60, ...operations.map(({ since = 0 }) => since));
  const isHopperOnly = operations.some(({ instruction }) => instruction.startsWith("wgmma"));
  return `.version ${version}\n.target sm_${architecture}${isHopperOnly ? "a" : ""}\n.address_size 64`;
}

function bodyOf(operations: Operation[]): string {
  let digests = 0;
  const fold = (result: string, digest = `%digest${digests++}`) =>
    `mad.lo.u32 ${digest}, ${digest}, ${digestStep.factor}, %${result}; shf.l.wrap.b32 ${digest}, ${digest}, ${digest}, ${digestStep.rotation};`;
  return operations
    .map(
      ({ instruction, code, results }) => `// ${instruction}\n${code}\n${results.map((each) => fold(each)).join("\n")}`,
    )
    .join("\n");
}

/** With one statement on each line. */
function moduleOf({ name, operations, owners }: Program): string {
  const words = new Set(operations.flatMap(({ operands }) => operands.flat()));
  const text = `${headerOf(operations)}
    .extern .shared .align 128 .b8 pool[];
    ${operations.flatMap(({ declarations }) => declarations ?? []).join("\n")}
    .visible .entry ${name}(.param .u64 operands, .param .u64 digests, .param .u64 scratch, .param .u32 first, .param .u32 turns, .param .u32 stamp)
    .maxntid ${blockThreads}, 1, 1
    {
    .reg .pred %p<2>; .reg .b16 %h<4>; .reg .b32 %w<6>, %out<16>, %digest<${owners.length}>; .reg .b64 %d<8>;
    .reg .b32 %thread, %lane, %index, %pool, %slot, %slots, %row, %end, ${[...words].map((word) => `%${word}`).join(", ")};
    .reg .b64 %table, %at, %cell, %cells, %tile;
    mov.u32 %thread, %tid.x; and.b32 %lane, %thread, 31;
    mov.u32 %w0, %ctaid.x; mad.lo.u32 %index, %w0, ${blockThreads}, %thread;
    mov.u32 %pool, pool; mad.lo.u32 %slot, %thread, 4, %pool; mad.lo.u32 %slots, %lane, -4, %slot;
    shr.u32 %w0, %pool, 4; and.b32 %w0, %w0, 0x3fff; or.b32 %w0, %w0, 0x80000; mov.b32 %w1, 8; mov.b64 %tile, {%w0, %w1};
    ld.param.u64 %d0, [scratch]; cvta.to.global.u64 %d0, %d0; mad.wide.u32 %cell, %index, 4, %d0;
    mad.wide.s32 %cells, %lane, -4, %cell;
    ld.param.u64 %table, [operands]; cvta.to.global.u64 %table, %table;
    ld.param.u32 %row, [first]; ld.param.u32 %end, [turns]; add.u32 %end, %end, %row;
    add.u32 %w0, %row, %lane; mad.wide.u32 %at, %w0, 4, %table;
    ${unroll(owners.length, (digest) => `mov.b32 %digest${digest}, 0;`)}
    turn: .pragma "nounroll";
    ${bodyOf(operations)}
    // next turn
    add.u64 %at, %at, 4; add.u32 %row, %row, 1; setp.lt.u32 %p0, %row, %end; @%p0 bra turn;
    ld.param.u64 %d0, [digests]; cvta.to.global.u64 %d0, %d0; mad.wide.u32 %d0, %index, 4, %d0;
    mov.u32 %w0, %smid; mov.u32 %w1, %warpid; mad.lo.u32 %w0, %w1, ${2 ** placeBits.warp}, %w0;
    ld.param.u32 %w1, [stamp]; mad.lo.u32 %w0, %w1, ${2 ** placeBits.stamp}, %w0; st.global.u32 [%d0], %w0;
    mov.u32 %w0, %nctaid.x;
    ${unroll(owners.length, (digest) => `mad.wide.u32 %d0, %w0, ${4 * blockThreads}, %d0; st.global.u32 [%d0], %digest${digest};`)}
    ret;
    }`;
  return `${text.replace(/([;:])\s*|\s*\n\s*/g, "$1\n")}\n`;
}

export const ptxDialect: DialectFor = (device, table, sms = 1) => {
  const { architecture, maxSharedBytes, adapter } = device as CudaDevice;
  const hasNewPtx = loadsFp8ByMma(adapter);
  const isOnCard = ({ since = 0, until = architecture }: Operation) => since <= architecture && architecture <= until;
  const streams = [...scalarStreams, ...tensorStreams, ...warpStreams, ...memoryStreams(maxSharedBytes, table)].map(
    (stream) => ({
      ...stream,
      operations: stream.operations.filter((each) => isOnCard(each) && (hasNewPtx || !fp8ByMma.includes(each))),
    }),
  );
  const lacksFp8 = !hasNewPtx && architecture !== 90 && fp8ByMma.some(isOnCard);
  return {
    streams,
    blocks: sms,
    period: 32,
    geometry: { sms, schedulers: architecture === 60 ? 2 : 4 },
    gaps: [
      ...(lacksFp8 ? ["FP8 by mma"] : []),
      ...(architecture >= 100 ? ["Blackwell's own tensor instructions"] : []),
    ],
    load: { instruction: "ld.global.u32", code: (word) => `ld.global.u32 %${word}, [%at+${4 * table.startOf(word)}];` },
    kernelOf: (program) => ({
      ...streamSignature,
      name: program.name,
      threads: blockThreads,
      cuda: { ptx: moduleOf(program), sharedBytes: program.stream.needsCache ? 0 : maxSharedBytes },
    }),
  };
};
