// The product's kernels, other than GEMM itself, built for the CPU.
#include "counters.h"
#include "emulation.h"

#include "../../packages/kernels/src/device/cycles.cu"
#include "../../packages/kernels/src/device/digest.cu"
#include "../../packages/kernels/src/ranks/collective.cu"
#include "../../packages/kernels/src/workloads/calibration/calibrate.cu"
#include "../../packages/kernels/src/workloads/crossover/accumulate.cu"
#include "../../packages/kernels/src/workloads/gemm/checks/checksums.cu"
#include "../../packages/kernels/src/workloads/gemm/checks/permutation.cu"
#include "../../packages/kernels/src/workloads/gemm/fill.cu"
#include "../../packages/kernels/src/workloads/memory/reread.cu"
#include "../../packages/kernels/src/workloads/memory/sweep.cu"
#include "../../packages/kernels/src/workloads/nbody/nbody.cu"
#include "../../packages/kernels/src/workloads/silicon/vote.cu"

alignas(16) uint4 shared[(228 << 10) / 16];

REGISTER(read_counters)
REGISTER(digest)
REGISTER(accumulate)
REGISTER(sum_inputs)
REGISTER(sum_rows_and_columns)
REGISTER(compare_permutation)
REGISTER(fill_operand)
REGISTER(fill_chunks)
REGISTER(reread_global)
REGISTER(reread_l2)
REGISTER(reread_shared)
REGISTER(read_sweep)
REGISTER(write_sweep)
REGISTER(copy_sweep)
REGISTER(rewrite_sweep)
REGISTER(place_bodies)
REGISTER(attract)
REGISTER(advance)
REGISTER(vote)
REGISTER(sum_ranks)
REGISTER(fill_terms)
REGISTER(check_sums)

static void calibrate_at_pace(u32* tally, Span* spans, u32 turns, u32 one_bits, u32 seed) {
  counters::operations_per_warp = 32 * 2 * ACCUMULATORS * turns;
  calibrate(tally, spans, turns, one_bits, seed);
  counters::operations_per_warp = 0;
}
static bool calibrate_registered = (kernels["calibrate"] = launcher(calibrate_at_pace), true);

// The tests' own kernel, for damaging outputs.
static void tamper(u32* words, u32 index, u32 keep, u32 flip) { words[index] = (words[index] & keep) ^ flip; }
REGISTER(tamper)
