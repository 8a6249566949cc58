// A stand-in for libcuda.so.1. Card memory is host memory, and work is done as it is queued unless FAKE_CUDA_LAZY is 1.
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "emulation.h"
#include "faults.h"
#include "streams.h"

enum { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, INVALID_DEVICE = 101, INVALID_CONTEXT = 201,
       PEER_ACCESS_UNSUPPORTED = 217, INVALID_HANDLE = 400, NOT_FOUND = 500, NOT_READY = 600, ILLEGAL_ADDRESS = 700,
       PEER_ACCESS_ALREADY_ENABLED = 704, PEER_ACCESS_NOT_ENABLED = 705, TOO_MANY_PEERS = 711, LAUNCH_FAILED = 719,
       ECC_UNCORRECTABLE = 214 };

static std::vector<int> visible;
// The one MIG slice that this process is shown, from 1, or 0 for whole cards.
static int shown_slice;
static std::map<int, double> opened_at;

struct Module {
  Context* context;
  std::string ptx;
};

struct Function {
  Context* context;
  Launcher* launcher;
};

static int setting(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

static std::string uuid_of(int card, int slice = 0) {
  char text[64];
  snprintf(text, sizeof text, "%s-00000000-0000-4000-8000-%012x", slice ? "MIG" : "GPU", slice << 8 | card);
  return text;
}

static int asked_status(int card) { return setting(("FAKE_CUDA_STATUS_" + std::to_string(card)).c_str(), OK); }

static bool is_due(int card, const char* name) {
  const char* asked = getenv(("FAKE_CUDA_FAULT_" + std::to_string(card)).c_str());
  size_t length = strlen(name);
  if (!asked || strncmp(asked, name, length) != 0 || now() - opened_at[card] < atof(asked + length)) return false;
  // The first process to make this directory has the fault, and no other.
  const char* once = getenv(("FAKE_CUDA_ONCE_" + std::to_string(card)).c_str());
  static std::map<int, bool> is_ours;
  if (once && !is_ours.count(card)) is_ours[card] = mkdir(once, 0700) == 0;
  return !once || is_ours[card];
}

static int health() {
  if (fake_fault("crash")) abort();
  if (fake_fault("lost")) return ECC_UNCORRECTABLE;
  if (fake_fault("status")) return asked_status(current->card);
  return fake_fault("launch-failed") ? LAUNCH_FAILED : fake_fault("illegal-address") ? ILLEGAL_ADDRESS : OK;
}

template <typename Value, typename Given>
static int give(Value* target, Given value) {
  *target = (Value)value;
  return OK;
}

static int allocate(void** address, size_t bytes, Context* context) {
  if (!current) return INVALID_CONTEXT;
  *address = aligned_alloc(256, bytes + 256 - bytes % 256);
  allocations[(char*)*address] = {bytes, context};
  return OK;
}

// Queues work on card memory, which like the stream must be the current context's.
static int enqueue(Stream* stream, const void* address, size_t bytes, std::function<void()> work) {
  if (stream->context != current) return INVALID_HANDLE;
  if (!owns(current, address, bytes)) return INVALID_VALUE;
  stream->enqueue(work);
  return health();
}

#include "graphs.h"
#include "peers.h"

extern "C" {

bool fake_fault(const char* name) { return current && is_due(current->card, name); }

int cuInit(unsigned) {
  if (int error = setting("FAKE_CUDA_INIT_ERROR", OK)) return error;
  const char* shown = getenv("CUDA_VISIBLE_DEVICES");
  std::string list = std::string(",") + (shown ? shown : "") + ",";
  auto listed = [&](std::string name) { return list.find("," + name + ",") != std::string::npos; };
  visible.clear();
  // Backwards, since CUDA's order need not be the PCI order.
  for (int card = setting("FAKE_CUDA_CARDS", 1) - 1; card >= 0; card--) {
    bool whole = !shown || listed(std::to_string(card)) || listed(uuid_of(card));
    if (whole) visible.push_back(card);
    for (int slice = 1; slice <= setting(("FAKE_CUDA_SLICES_" + std::to_string(card)).c_str(), 0); slice++) {
      if (!whole && !listed(uuid_of(card, slice))) continue;
      visible = {card};
      shown_slice = slice;
      return OK;
    }
  }
  return visible.empty() ? NO_DEVICE : OK;
}

int cuGetErrorName(int code, const char** name) {
  static std::map<int, const char*> names = {{OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
                                             {NO_DEVICE, "CUDA_ERROR_NO_DEVICE"},
                                             {ECC_UNCORRECTABLE, "CUDA_ERROR_ECC_UNCORRECTABLE"},
                                             {ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"},
                                             {LAUNCH_FAILED, "CUDA_ERROR_LAUNCH_FAILED"}};
  return give(name, names[code]);
}

int cuDriverGetVersion(int* version) { return give(version, setting("FAKE_CUDA_VERSION", 12040)); }
int cuDeviceGetCount(int* count) { return give(count, visible.size()); }
int cuDeviceGet(int* device, int ordinal) { return give(device, visible.at(ordinal)); }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return give(bytes, 4 << 20); }

int cuDeviceGetName(char* name, int length, int) {
  snprintf(name, length, "%s", getenv("FAKE_CUDA_NAME") ? getenv("FAKE_CUDA_NAME") : "Fake GPU");
  return OK;
}

int cuDeviceGetUuid(unsigned char* uuid, int card) {
  unsigned char bytes[16] = {0, 0, 0, 0, 0, 0, 0x40, 0, 0x80, 0, 0, 0, 0, 0, 0, (unsigned char)card};
  memcpy(uuid, bytes, sizeof bytes);
  return OK;
}
int cuDeviceGetUuid_v2(unsigned char* uuid, int card) {
  cuDeviceGetUuid(uuid, card);
  uuid[14] = shown_slice;
  return OK;
}

int cuDeviceGetPCIBusId(char* address, int length, int card) {
  snprintf(address, length, "0000:%02X:00.0", 0x10 + card);
  return OK;
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
  int architecture = setting("FAKE_CUDA_ARCHITECTURE", 89);
  std::map<int, int> attributes = {{13, 1980000}, {16, setting("FAKE_CUDA_SMS", 1)},     {18, 0},                {36, 2619000},
                                   {37, 512},     {38, 1 << 18}, {75, architecture / 10}, {76, architecture % 10},
                                   {97, 163 << 10}};
  return attributes.count(attribute) ? give(value, attributes[attribute]) : INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(Context** context, int card) {
  static std::map<int, Context> primary;
  opened_at.emplace(card, now());
  if (is_due(card, "no-context")) return asked_status(card);
  return give(context, &primary.emplace(card, Context{card}).first->second);
}
int cuCtxCreate_v2(Context** context, unsigned, int card) { return give(context, current = new Context{card}); }
int cuCtxSetCurrent(Context* context) { return give(&current, context); }

int cuStreamCreate(Stream** stream, unsigned) {
  return current ? give(stream, new Stream{current, setting("FAKE_CUDA_LAZY", 0) == 1}) : INVALID_CONTEXT;
}
int cuStreamQuery(void*) { return health(); }
int cuStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  if (stream->context != current || !event->stream) return INVALID_HANDLE;
  if (flags != 0) return INVALID_VALUE;
  stream->enqueue([recorded = *event] { recorded.complete(); });
  return health();
}

int cuMemAllocHost_v2(void** address, size_t bytes) { return allocate(address, bytes, nullptr); }
int cuMemHostAlloc(void** address, size_t bytes, unsigned) { return allocate(address, bytes, nullptr); }
int cuMemAlloc_v2(void** address, size_t bytes) {
  return fake_fault("out-of-memory") ? OUT_OF_MEMORY : allocate(address, bytes, current);
}
int cuMemGetInfo_v2(size_t* free_bytes, size_t* bytes) {
  return give(free_bytes, setting("FAKE_CUDA_FREE_BYTES", 7 << 19)) + give(bytes, 4 << 20);
}
int cuMemFreeHost(char* address) {
  if (!allocations.erase(address)) return INVALID_VALUE;
  // Work that was put off may yet use it.
  if (setting("FAKE_CUDA_LAZY", 0) != 1) free(address);
  return health();
}
int cuMemFree_v2(char* address) { return cuMemFreeHost(address); }
int cuMemsetD8Async(void* address, unsigned char value, size_t bytes, Stream* stream) {
  return enqueue(stream, address, bytes, [=] { memset(address, value, bytes); });
}
int cuMemcpyDtoHAsync_v2(void* target, const void* source, size_t bytes, Stream* stream) {
  if (!owns(nullptr, target, bytes)) return INVALID_VALUE;
  return enqueue(stream, source, bytes, [=] { memcpy(target, source, bytes); });
}
int cuMemcpyHtoDAsync_v2(void* target, const char* source, size_t bytes, Stream* stream) {
  if (owns(nullptr, source, bytes)) return enqueue(stream, target, bytes, [=] { memcpy(target, source, bytes); });
  // Memory that is not pinned is read before the call returns.
  return enqueue(stream, target, bytes, [=, taken = std::string(source, bytes)] { memcpy(target, taken.data(), bytes); });
}

int cuModuleLoadData(Module** module, const char* ptx) { return give(module, new Module{current, ptx}); }
int cuFuncSetAttribute(void*, int, int) { return OK; }

int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  bool in_module = module->ptx.find(std::string(".entry ") + name + "(") != std::string::npos;
  if (!in_module) return NOT_FOUND;
  Launcher* launcher = kernels.count(name) ? &kernels[name] : new Launcher(interpreter(module->ptx));
  return *launcher ? give(function, new Function{module->context, launcher}) : NOT_FOUND;
}

int cuLaunchKernel(Function* function, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                   unsigned shared_bytes, Stream* stream, void**, void** extra) {
  if (function->context != current || stream->context != current) return INVALID_HANDLE;
  if (blocks == 0) return INVALID_VALUE;
  auto fitted = std::make_shared<bool>(true);
  stream->enqueue([=, launcher = function->launcher, arguments = std::string((char*)extra[1], *(size_t*)extra[3])] {
    gridDim.x = blocks;
    blockDim.x = threads;
    *fitted = (*launcher)(arguments.data(), arguments.size(), shared_bytes > 0);
    if (launcher == &kernels["copy_sweep"] && fake_fault("wrong-results")) ((unsigned**)arguments.data())[1][5] ^= 1;
  });
  return *fitted ? health() : INVALID_VALUE;
}

int cuEventCreate(Event** event, unsigned) { return current ? give(event, new Event{current}) : INVALID_CONTEXT; }
int cuEventRecord(Event* event, Stream* stream) {
  if (event->context != stream->context) return INVALID_HANDLE;
  stream->enqueue([stream, time = event->time] { *time = now() + stream->delay; });
  event->stream = stream;
  event->position = stream->queued;
  event->away_before = time_away();
  event->asked = false;
  return health();
}
int cuEventQuery(Event* event) {
  if (fake_fault("hang") || (event->stream && event->stream->stuck)) return NOT_READY;
  if (event->is_ahead_of_card()) return health() ? health() : NOT_READY;
  event->complete();
  return health();
}
int cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  return start->context == end->context ? give(milliseconds, (*end->time - *start->time) * 1e3) : INVALID_HANDLE;
}
int cuEventDestroy_v2(Event* event) {
  delete event;
  return OK;
}
}
