// A stand-in for libcudnn.so.9: its descriptors, and a plain convolution that shares no code with the product.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "faults.h"
#include "numbers.h"

enum { OK = 0, BAD_PARAM = 2000, NOT_SUPPORTED = 3000 };
enum Kind { ENGINE = 2, HEURISTIC = 4, PLAN = 5, FORWARD = 10, BACKWARD_FILTER = 11, BACKWARD_DATA = 12 };

// The engines on offer. Only the last one is right, as the product must find from the others' notes and plans.
enum Engine { NOT_REPEATABLE, REFUSES, GREEDY, SOUND, ENGINES };

struct Descriptor {
  int kind, engine;
  bool finalized;
  std::map<int, std::vector<int64_t>> values;

  Descriptor& part(int name) { return *(Descriptor*)values.at(name).at(0); }
};

struct Handle {
  void* stream;
};

struct Tensor {
  std::vector<int64_t> sizes, strides;
  int64_t type;
  void* data;

  size_t place(int64_t n, int64_t c, int64_t h, int64_t w) const { return n * strides[0] + c * strides[1] + h * strides[2] + w * strides[3]; }
  size_t count() const { return sizes[0] * strides[0]; }

  // 2 is FP16, and 9 is BF16.
  float load(size_t index) const {
    if (type == 9) return reinterpret<float>((unsigned)((unsigned short*)data)[index] << 16);
    return type == 2 ? (float)((_Float16*)data)[index] : ((float*)data)[index];
  }

  void store(size_t index, float value) {
    if (type == 9) ((unsigned short*)data)[index] = narrow_to_bf16(value, 0);
    else if (type == 2) ((_Float16*)data)[index] = value;
    else ((float*)data)[index] = value;
  }

  std::vector<double> unpack() const {
    std::vector<double> values(count());
    for (size_t index = 0; index < count(); index++) values[index] = load(index);
    return values;
  }
};

static void convolve(int kind, Tensor x, Tensor w, Tensor y, std::vector<int64_t> pads, std::vector<int64_t> strides, bool sound) {
  Tensor& result = kind == FORWARD ? y : kind == BACKWARD_DATA ? x : w;
  std::vector<double> sums(result.count()), xs = x.unpack(), ws = w.unpack(), ys = y.unpack();
  for (int64_t n = 0; n < y.sizes[0]; n++)
    for (int64_t p = 0; p < y.sizes[2]; p++)
      for (int64_t q = 0; q < y.sizes[3]; q++)
        for (int64_t r = 0; r < w.sizes[2]; r++)
          for (int64_t s = 0; s < w.sizes[3]; s++) {
            int64_t row = p * strides[0] + r - pads[0], column = q * strides[1] + s - pads[1];
            if (row < 0 || row >= x.sizes[2] || column < 0 || column >= x.sizes[3]) continue;
            for (int64_t k = 0; k < w.sizes[0]; k++)
              for (int64_t c = 0; c < w.sizes[1]; c++) {
                size_t in_x = x.place(n, c, row, column), in_w = w.place(k, c, r, s), in_y = y.place(n, k, p, q);
                if (kind == FORWARD) sums[in_y] += xs[in_x] * ws[in_w];
                if (kind == BACKWARD_DATA) sums[in_x] += ys[in_y] * ws[in_w];
                if (kind == BACKWARD_FILTER) sums[in_w] += xs[in_x] * ys[in_y];
              }
          }
  for (size_t index = 0; index < sums.size(); index++) {
    float value = sound && !fake_fault("wrong-results") ? sums[index] : 1.5 * sums[index];
    result.store(index, value);
  }
}

extern "C" {

size_t cudnnGetVersion() { return getenv("FAKE_CUDNN_VERSION") ? atoi(getenv("FAKE_CUDNN_VERSION")) : 91002; }
size_t cudnnGetCudartVersion() { return 12040; }
void cudnnGetLastErrorString(char* text, size_t bytes) { strncpy(text, "the fake refuses", bytes); }
int cudnnCreate(Handle** handle) { return !(*handle = new Handle{}); }
int cudnnSetStream(Handle* handle, void* stream) { return handle->stream = stream, OK; }
int cudnnBackendCreateDescriptor(int kind, Descriptor** descriptor) { return !(*descriptor = new Descriptor{kind}); }
int cudnnBackendDestroyDescriptor(Descriptor* descriptor) { return delete descriptor, OK; }

int cudnnBackendSetAttribute(Descriptor* descriptor, int name, int type, int64_t count, const void* values) {
  bool is_wide = type == 0 || type == 3 || type == 6 || type == 15;
  for (int64_t index = 0; index < count; index++) {
    int64_t value = is_wide ? ((const int64_t*)values)[index] : ((const int32_t*)values)[index];
    if (descriptor->finalized || (type == 15 && !((Descriptor*)value)->finalized)) return BAD_PARAM;
    descriptor->values[name].push_back(value);
  }
  return OK;
}

int cudnnBackendFinalize(Descriptor* descriptor) {
  if (descriptor->kind == PLAN) descriptor->engine = descriptor->part(401).engine;
  descriptor->finalized = true;
  return descriptor->kind == PLAN && descriptor->engine == REFUSES ? NOT_SUPPORTED : OK;
}

int cudnnBackendGetAttribute(Descriptor* descriptor, int name, int, int64_t wanted, int64_t* count, void* values) {
  Descriptor** blanks = (Descriptor**)values;
  *count = 1;
  if (name == 202) {
    *count = descriptor->values.at(200).at(0) == 0 ? std::min<int64_t>(wanted, ENGINES) : 0;
    for (int engine = 0; engine < *count; engine++) *blanks[engine] = {blanks[engine]->kind, engine, true, descriptor->values};
  } else if (name == 300) *blanks[0] = {ENGINE, descriptor->engine, true};
  else if (name == 402) *(int64_t*)values = descriptor->engine == GREEDY ? 1ll << 40 : 16;
  else if (name == 1303) *count = descriptor->engine == NOT_REPEATABLE, *(int*)values = 4;
  else if (name == 1305) *count = 0;
  else return BAD_PARAM;
  return OK;
}

int cudnnBackendExecute(Handle* handle, Descriptor* plan, Descriptor* pack) {
  Descriptor& operation = plan->part(401).part(201).part(801);
  int first = operation.kind == FORWARD ? 702 : operation.kind == BACKWARD_DATA ? 708 : 714;
  std::map<int64_t, void*> addresses;
  for (int index = 0; index < 3; index++) addresses[pack->values.at(1000)[index]] = (void*)pack->values.at(1001)[index];
  auto tensor = [&](int name) {
    auto& values = operation.part(name).values;
    return Tensor{values.at(902), values.at(903), values.at(901)[0], addresses.at(values.at(906)[0])};
  };
  auto& convolution = operation.part(first).values;
  fake_enqueue(handle->stream, std::bind(convolve, operation.kind, tensor(first + 2), tensor(first + 1), tensor(first + 3),
                                         convolution.at(105), convolution.at(103), plan->engine == SOUND));
  return OK;
}
}
