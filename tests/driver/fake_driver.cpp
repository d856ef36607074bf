#include "driver/fake_driver.hpp"

#include <array>
#include <cstdio>

#include "driver/cuda/abi.hpp"

using namespace ocblas::driver::cuda;
using ocblas::test::fake_driver;

ocblas::test::FakeDriver& ocblas::test::fake_driver() {
  static FakeDriver driver;
  return driver;
}

struct CUctx_st {
  int device;
};

namespace {

std::array<CUctx_st, 2> contexts{{{0}, {1}}};
CUctx_st* current = nullptr;

template <class T, class Value>
Result give(T* place, Value value) {
  *place = static_cast<T>(value);
  return kSuccess;
}

Result count(int& counter, int step) {
  counter += step;
  return kSuccess;
}

void describe(const ocblas::test::FakeMemory& memory, int attribute, void* value) {
  auto* word = static_cast<unsigned*>(value);
  auto* wide = static_cast<uint64_t*>(value);
  switch (attribute) {
    case kPointerMemoryType: *word = 2; break;
    case kPointerAccessFlags: *word = memory.access; break;
    case kPointerContext: *wide = memory.is_mapped ? 0 : 1; break;
    case kPointerRangeStart: *wide = memory.is_mapped ? 0 : memory.start; break;
    case kPointerRangeSize: *wide = memory.is_mapped ? ~uint64_t{0} : memory.size; break;
    default: break;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter): the driver's names
#pragma GCC visibility push(default)
extern "C" {
#define DECLARE(name, symbol, ...) Result symbol(__VA_ARGS__);
OCBLAS_CUDA_FUNCTIONS(DECLARE)
}
#pragma GCC visibility pop

Result cuInit(unsigned) { return fake_driver().init_result; }
Result cuDriverGetVersion(int* version) {
  *version = fake_driver().version;
  return fake_driver().version_result;
}
Result cuGetErrorName(Result, const char**) { return kInvalidValue; }
Result cuGetErrorString(Result, const char**) { return kInvalidValue; }
Result cuDeviceGetCount(int* devices) { return give(devices, fake_driver().devices); }
Result cuDeviceGet(int* device, int ordinal) { return give(device, ordinal); }
Result cuDeviceGetName(char* name, int size, int) {
  std::snprintf(name, static_cast<size_t>(size), "Fake GPU");
  return kSuccess;
}
Result cuDeviceGetAttribute(int* value, int which, int) {
  if (which == kAttributePageableAccess) return give(value, fake_driver().pageable_access);
  return give(value,
              which == kAttributeComputeMajor ? fake_driver().sm / 10 : fake_driver().sm % 10);
}

Result cuDevicePrimaryCtxRetain(CUctx_st** context, int device) {
  *context = &contexts.at(static_cast<size_t>(device));
  return count(fake_driver().primary_references, 1);
}
Result cuDevicePrimaryCtxRelease_v2(int) { return count(fake_driver().primary_references, -1); }
Result cuCtxGetCurrent(CUctx_st** context) { return give(context, current); }
Result cuCtxGetDevice(int* device) { return give(device, current->device); }
Result cuCtxGetId(CUctx_st* context, ContextId* id) {
  return give(id, 2 * fake_driver().context_generation + static_cast<uint64_t>(context->device));
}
Result cuCtxPushCurrent_v2(CUctx_st* context) {
  current = context;
  return count(fake_driver().pushed_contexts, 1);
}
Result cuCtxPopCurrent_v2(CUctx_st**) {
  current = nullptr;
  return count(fake_driver().pushed_contexts, -1);
}

Result cuMemAlloc_v2(Address*, size_t) {
  ++fake_driver().allocations;
  return kOutOfMemory;
}
Result cuPointerGetAttributes(unsigned attributes, int* which, void** values, Address address) {
  for (const ocblas::test::FakeMemory& memory : fake_driver().memory) {
    if (address - memory.start >= memory.size) continue;
    for (unsigned i = 0; i < attributes; ++i) describe(memory, which[i], values[i]);
  }
  return kSuccess;
}
Result cuMemGetAddressRange_v2(Address* start, size_t* size, Address address) {
  for (const ocblas::test::FakeMemory& memory : fake_driver().memory) {
    if (address - memory.start < memory.size)
      return give(start, memory.start) | give(size, memory.size);
  }
  return kInvalidValue;
}

Result cuModuleLoadDataEx(CUmod_st**, const void* ptx, unsigned, int* options, void** values) {
  ocblas::test::FakeDriver& driver = fake_driver();
  driver.last_ptx = static_cast<const char*>(ptx);
  if (options[0] == kJitErrorLog) {
    std::snprintf(static_cast<char*>(values[0]), reinterpret_cast<size_t>(values[1]), "%s",
                  driver.jit_log.c_str());
  }
  return driver.load_result != 0 ? driver.load_result : count(driver.live_modules, 1);
}
Result cuModuleUnload(CUmod_st*) { return count(fake_driver().live_modules, -1); }
Result cuLaunchKernelEx(const LaunchConfig* config, CUfunc_st*, void**, void**) {
  if (config->attribute_count == 1 && config->attributes->id == kLaunchDependent) {
    fake_driver().dependent_launches += config->attributes->value;
  }
  return fake_driver().launch_result;
}

Result cuModuleGetFunction(CUfunc_st**, CUmod_st*, const char*) { return kSuccess; }
Result cuMemFree_v2(Address) { return kSuccess; }
Result cuMemcpyAsync(Address, Address, size_t, CUstream_st*) { return kSuccess; }
Result cuStreamCreate(CUstream_st**, unsigned) { return kSuccess; }
Result cuStreamDestroy_v2(CUstream_st*) { return kSuccess; }
Result cuStreamSynchronize(CUstream_st*) { return kSuccess; }
Result cuStreamIsCapturing(CUstream_st*, int*) { return kSuccess; }
Result cuStreamBeginCapture_v2(CUstream_st*, int) { return kSuccess; }
Result cuStreamEndCapture(CUstream_st*, CUgraph_st**) { return kSuccess; }
Result cuThreadExchangeStreamCaptureMode(int*) { return kSuccess; }
Result cuGraphInstantiateWithFlags(CUgraphExec_st**, CUgraph_st*, unsigned long long) {
  return kSuccess;
}
Result cuGraphDestroy(CUgraph_st*) { return kSuccess; }
Result cuGraphLaunch(CUgraphExec_st*, CUstream_st*) { return kSuccess; }
Result cuGraphExecDestroy(CUgraphExec_st*) { return kSuccess; }
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
