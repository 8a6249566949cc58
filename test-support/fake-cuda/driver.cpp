// A stand-in for libcuda.so.1. Card memory is host memory, and work is done as it is queued.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "emulation.h"
#include "faults.h"

enum { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, NOT_FOUND = 500, NOT_READY = 600,
       ILLEGAL_ADDRESS = 700, LAUNCH_FAILED = 719 };

static std::vector<int> visible;
static int opened = -1;
static double opened_at;

static double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

static int setting(const char* name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

static std::string uuid_of(int card) {
  char text[64];
  snprintf(text, sizeof text, "GPU-00000000-0000-4000-8000-%012x", card);
  return text;
}

static int health() {
  if (fake_fault("crash")) abort();
  return fake_fault("lost") ? LAUNCH_FAILED : fake_fault("illegal-address") ? ILLEGAL_ADDRESS : OK;
}

template <typename Value, typename Given>
static int give(Value* target, Given value) {
  *target = (Value)value;
  return OK;
}

extern "C" {

bool fake_fault(const char* name) {
  const char* asked = getenv(("FAKE_CUDA_FAULT_" + std::to_string(opened)).c_str());
  size_t length = strlen(name);
  return asked && strncmp(asked, name, length) == 0 && now() - opened_at >= atof(asked + length);
}

int cuInit(unsigned) {
  if (int error = setting("FAKE_CUDA_INIT_ERROR", OK)) return error;
  const char* shown = getenv("CUDA_VISIBLE_DEVICES");
  std::string list = std::string(",") + (shown ? shown : "") + ",";
  auto listed = [&](std::string name) { return list.find("," + name + ",") != std::string::npos; };
  visible.clear();
  // Backwards, since CUDA's order need not be the PCI order.
  for (int card = setting("FAKE_CUDA_CARDS", 1) - 1; card >= 0; card--) {
    if (!shown || listed(std::to_string(card)) || listed(uuid_of(card))) visible.push_back(card);
  }
  return visible.empty() ? NO_DEVICE : OK;
}

int cuGetErrorName(int code, const char** name) {
  static std::map<int, const char*> names = {{OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
                                             {NO_DEVICE, "CUDA_ERROR_NO_DEVICE"},
                                             {ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"},
                                             {LAUNCH_FAILED, "CUDA_ERROR_LAUNCH_FAILED"}};
  return give(name, names[code]);
}

int cuDriverGetVersion(int* version) { return give(version, setting("FAKE_CUDA_VERSION", 12040)); }
int cuDeviceGetCount(int* count) { return give(count, visible.size()); }
int cuDeviceGet(int* device, int ordinal) { return give(device, visible.at(ordinal)); }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return give(bytes, 4 << 20); }

int cuDeviceGetName(char* name, int length, int) {
  snprintf(name, length, "Fake GPU");
  return OK;
}

int cuDeviceGetUuid_v2(unsigned char* uuid, int card) {
  unsigned char bytes[16] = {0, 0, 0, 0, 0, 0, 0x40, 0, 0x80, 0, 0, 0, 0, 0, 0, (unsigned char)card};
  memcpy(uuid, bytes, sizeof bytes);
  return OK;
}
int cuDeviceGetUuid(unsigned char* uuid, int card) { return cuDeviceGetUuid_v2(uuid, card); }

int cuDeviceGetPCIBusId(char* address, int length, int card) {
  snprintf(address, length, "0000:%02X:00.0", 0x10 + card);
  return OK;
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
  int architecture = setting("FAKE_CUDA_ARCHITECTURE", 89);
  std::map<int, int> attributes = {{13, 1980000}, {16, 1},       {18, 0},                {36, 2619000},
                                   {37, 512},     {38, 1 << 18}, {75, architecture / 10}, {76, architecture % 10},
                                   {97, 163 << 10}};
  return attributes.count(attribute) ? give(value, attributes[attribute]) : INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(void** context, int card) {
  if (opened != card) opened_at = now();
  opened = card;
  return give(context, &opened);
}
int cuCtxSetCurrent(void*) { return OK; }
int cuStreamCreate(void** stream, unsigned) { return give(stream, &opened); }
int cuStreamQuery(void*) { return health(); }

int cuMemAllocHost_v2(void** address, size_t bytes) { return give(address, aligned_alloc(256, bytes + 256 - bytes % 256)); }
int cuMemAlloc_v2(void** address, size_t bytes) {
  return fake_fault("out-of-memory") ? OUT_OF_MEMORY : cuMemAllocHost_v2(address, bytes);
}
int cuMemGetInfo_v2(size_t* free_bytes, size_t* bytes) { return give(free_bytes, 7 << 19) + give(bytes, 4 << 20); }
int cuMemFreeHost(void* address) {
  free(address);
  return health();
}
int cuMemFree_v2(void* address) {
  free(address);
  return health();
}
int cuMemsetD8Async(void* address, unsigned char value, size_t bytes, void*) {
  memset(address, value, bytes);
  return health();
}
int cuMemcpyDtoHAsync_v2(void* target, const void* source, size_t bytes, void*) {
  memcpy(target, source, bytes);
  return health();
}
int cuMemcpyHtoDAsync_v2(void* target, const void* source, size_t bytes, void* stream) {
  return cuMemcpyDtoHAsync_v2(target, source, bytes, stream);
}

int cuModuleLoadData(std::string** module, const char* ptx) { return give(module, new std::string(ptx)); }
int cuFuncSetAttribute(void*, int, int) { return OK; }

int cuModuleGetFunction(Launcher** function, std::string* module, const char* name) {
  bool in_module = module->find(std::string(".entry ") + name + "(") != std::string::npos;
  return in_module && kernels.count(name) ? give(function, &kernels[name]) : NOT_FOUND;
}

int cuLaunchKernel(Launcher* function, unsigned groups, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                   unsigned shared_bytes, void*, void**, void** extra) {
  gridDim.x = groups;
  blockDim.x = threads;
  if (!(*function)((const char*)extra[1], *(size_t*)extra[3], shared_bytes > 0)) return INVALID_VALUE;
  if (function == &kernels["copy_sweep"] && fake_fault("wrong-results")) ((unsigned**)extra[1])[1][5] ^= 1;
  return health();
}

int cuEventCreate(double** event, unsigned) { return give(event, new double); }
int cuEventRecord(double* event, void*) { return give(event, now()) + health(); }
int cuEventQuery(double*) { return fake_fault("hang") ? NOT_READY : health(); }
int cuEventElapsedTime(float* milliseconds, double* start, double* end) { return give(milliseconds, (*end - *start) * 1e3); }
int cuEventDestroy_v2(double* event) {
  delete event;
  return OK;
}
}
