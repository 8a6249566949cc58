// See kernels.ts. For one type of Quad.

KERNEL NAMED(pack)(IN(Quad) gradient, OUT(float4) bucket, u32 count, u32 first) { EACH_QUAD bucket[first + index] = widen(gradient[index]); }
KERNEL NAMED(unpack)(IN(float4) bucket, OUT(Quad) gradient, u32 count, u32 first) { EACH_QUAD store(gradient[index], bucket[first + index]); }
