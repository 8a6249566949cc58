// Compares each thread's digests with the majority of five other warps from all over the card. vote.cu has the CUDA spelling.
import { defineKernel } from "../../device/kernel.ts";
import { mostSms, placeBits } from "./program.ts";

const voters = 5;
export const anySm = 0xffffffff;

/** The tally has three counts, a bit for each SM that dissented, and records of the first threads that did. */
const at = { dissents: 0, absent: 1, voted: 2, sms: 4, records: 4 + mostSms / 32 };
const [mostRecords, recordWords] = [128, 8];
export const tallyBytes = 4 * (at.records + mostRecords * recordWords);

export const vote = defineKernel({
  name: "vote",
  threads: 256,
  reads: { digests: "u32" },
  writes: { tally: "atomic<u32>", reached: "atomic<u32>", agreed: "u32" },
  params: ["count", "period", "words", "stamp", "program", "first", "turns", "watched"],
  cuda: { module: "vote" },
  wgsl: {
    main: /* wgsl */ `
      let place = digests[thread];
      if (lane == 0) { atomicAdd(&tally[${at.voted}], 1); }
      if (place >> ${placeBits.stamp} != p.stamp) { atomicAdd(&tally[${at.absent}], 1); return; }
      var has_dissented = false;
      for (var word = 0u; word < p.words; word++) {
        let all = (word + 1) * p.count;
        var majority = 0u;
        var lead = 0;
        for (var voter = 0u; voter < ${voters}; voter++) {
          let digest = digests[all + voter * (p.count / p.period) / ${voters} * p.period + thread % p.period];
          if (lead == 0) { majority = digest; }
          lead += select(-1, 1, digest == majority);
        }
        if (thread < 32) { agreed[word * 32 + thread] = majority; }
        let own = digests[all + thread];
        if (own == majority || has_dissented) { continue; }
        has_dissented = true;
        let record = atomicAdd(&tally[${at.dissents}], 1);
        if (record >= ${mostRecords}) { continue; }
        var fields = array(p.program, p.first, p.turns, word, place, thread, own, majority);
        for (var field = 0u; field < ${recordWords}; field++) {
          atomicStore(&tally[${at.records} + ${recordWords} * record + field], fields[field]);
        }
      }`,
  },
});

/** One launch of one program. */
export interface Window {
  program: number;
  first: number;
  turns: number;
}

/** A thread's first digest that differs from the majority's. */
export interface Dissent extends Window {
  word: number;
  sm: number;
  warp: number;
  thread: number;
  own: number;
  majority: number;
}

export function readTally(bytes: ArrayBuffer) {
  const words = new Uint32Array(bytes);
  const count = (index: number) => words[index] as number;
  const dissents = Array.from({ length: Math.min(count(at.dissents), mostRecords) }, (_, index): Dissent => {
    const [program = 0, first = 0, turns = 0, word = 0, place = 0, thread = 0, own = 0, majority = 0] = words.subarray(
      at.records + recordWords * index,
    );
    const warp = (place % 2 ** placeBits.stamp) >> placeBits.warp;
    return { program, first, turns, word, sm: place % mostSms, warp, thread, own, majority };
  });
  // Later operations take up the first one's error, in its own lane and in others.
  const [earliest] = dissents
    .filter(({ program, first }) => program === dissents[0]?.program && first === dissents[0].first)
    .sort((left, right) => left.word - right.word);
  const sms = [...Array(earliest ? mostSms : 0).keys()].filter((sm) => (count(at.sms + (sm >> 5)) >>> sm) & 1);
  return { earliest, sms, absent: count(at.absent), blocksVoted: count(at.voted) };
}
