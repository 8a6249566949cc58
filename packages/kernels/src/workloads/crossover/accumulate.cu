// targets: 60
#include "../../device/common.cuh"

// See job.ts.
KERNEL accumulate(const float* a, const float* b, float* c, u32 elements) {
  u32 index = thread_index();
  if (index < elements) c[index] += a[index] * 3.14f + b[index] / 3.14f;
}
