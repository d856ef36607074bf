#include "driver/fake_driver.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>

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

// These are ThreadSanitizer's, and null without it.
extern "C" {
// NVRTC 13 asks a loaded driver for its cache of compiled code, and does without if this fails.
[[gnu::visibility("default")]] int cuGetExportTable(  // NOLINT(readability-identifier-naming)
    const void** /*table*/, const void* /*id*/) {
  return 1;
}
[[gnu::weak]] void AnnotateIgnoreSyncBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreSyncEnd(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);
}

namespace {

std::array<CUctx_st, 2> contexts{{{0}, {1}}};
std::mutex mutex;
constexpr Result kNotSupported = 801;

ocblas::test::FakeThread& this_thread() {
  return fake_driver().threads[std::this_thread::get_id()];
}

template <class T, class Value>
Result give(T* place, Value value) {
  *place = static_cast<T>(value);
  return kSuccess;
}

Result count(int& counter, int step) {
  counter += step;
  return kSuccess;
}

/// A stream that was not created here is idle.
ocblas::test::FakeStream& state_of(CUstream_st* stream) {
  const auto address = std::bit_cast<uintptr_t>(stream);
  ocblas::test::FakeDriver& driver = fake_driver();
  return driver.streams.try_emplace(address, ocblas::test::FakeStream{++driver.last_id})
      .first->second;
}

bool is_barred_by_capture(CUstream_st* stream) {
  const auto bars = [](const auto& entry) {
    return entry.second.is_blocking && entry.second.capture != 0;
  };
  return stream == nullptr && std::ranges::any_of(fake_driver().streams, bars);
}

void forbid_in_capture(CUstream_st* stream) {
  if (state_of(stream).capture != 0 || is_barred_by_capture(stream))
    ++fake_driver().capture_violations;
}

void require_relaxed_mode() {
  const auto is_capturing = [](const auto& entry) { return entry.second.capture != 0; };
  if (this_thread().capture_mode != kCaptureRelaxed &&
      std::ranges::any_of(fake_driver().streams, is_capturing)) {
    ++fake_driver().capture_violations;
  }
}

Result allocate(Address address, size_t bytes) {
  require_relaxed_mode();
  ocblas::test::FakeDriver& driver = fake_driver();
  ++driver.allocations;
  if (bytes > driver.free_bytes) return kOutOfMemory;
  driver.free_bytes -= bytes;
  driver.allocated[address] = bytes;
  driver.memory.push_back({address, bytes});
  return kSuccess;
}

Result release(Address address) {
  require_relaxed_mode();
  ocblas::test::FakeDriver& driver = fake_driver();
  const auto allocation = driver.allocated.extract(address);
  if (!allocation) return kInvalidValue;
  if (!driver.running.empty()) ++driver.early_releases;
  driver.free_bytes += allocation.mapped();
  driver.zeroed_on.erase(address);
  std::erase_if(driver.memory, [&](const auto& memory) { return memory.start == address; });
  return count(driver.releases, 1);
}

void describe(const ocblas::test::FakeMemory& memory, uint64_t offset, int attribute, void* value) {
  auto* word = static_cast<unsigned*>(value);
  auto* wide = static_cast<uint64_t*>(value);
  switch (attribute) {
    case kPointerMemoryType: *word = memory.alias != 0 ? kMemoryHost : 2; break;
    case kPointerDeviceAddress:
      *wide = (memory.alias != 0 ? memory.alias : memory.start) + offset;
      break;
    case kPointerAccessFlags: *word = memory.access; break;
    case kPointerContext: *wide = memory.is_mapped ? 0 : 1; break;
    case kPointerRangeStart: *wide = memory.is_mapped ? 0 : memory.start; break;
    case kPointerRangeSize: *wide = memory.is_mapped ? ~uint64_t{0} : memory.size; break;
    default: break;
  }
}

Result drop_graph(uint64_t id) {
  if (--fake_driver().graph_references[id] > 0) return kSuccess;
  fake_driver().graph_references.erase(id);
  fake_driver().graphs.erase(id);
  std::erase_if(fake_driver().captured, [&](const auto& use) { return use.first == id; });
  return kSuccess;
}

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter): the driver's names
namespace fake {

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
  const ocblas::test::FakeMachine& machine = fake_driver().machine;
  switch (which) {
    case kAttributeComputeMajor: return give(value, machine.sm / 10);
    case kAttributeComputeMinor: return give(value, machine.sm % 10);
    case kAttributeMultiprocessors: return give(value, machine.multiprocessors);
    case kAttributeClusterLaunch: return give(value, machine.max_cluster_blocks > 0);
    case kAttributeMemoryPools: return give(value, machine.has_memory_pools);
    case kAttributeIntegrated: return give(value, machine.is_integrated);
    case kAttributePageableAccess: return give(value, machine.pageable_access);
    case kAttributeConcurrentManagedAccess: return give(value, machine.concurrent_managed_access);
    case kAttributeRegisteredAtHostAddress: return give(value, machine.registers_at_host_address);
    default: return kInvalidValue;
  }
}

Result cuDevicePrimaryCtxRetain(CUctx_st** context, int device) {
  *context = &contexts.at(static_cast<size_t>(device));
  return count(fake_driver().primary_references, 1);
}
Result cuDevicePrimaryCtxRelease_v2(int) { return count(fake_driver().primary_references, -1); }
Result cuCtxGetCurrent(CUctx_st** context) {
  const int device = this_thread().device;
  return give(context, device < 0 ? nullptr : &contexts.at(static_cast<size_t>(device)));
}
Result cuCtxGetDevice(int* device) { return give(device, this_thread().device); }
Result cuCtxGetId(CUctx_st* context, ContextId* id) {
  return give(id, 2 * fake_driver().context_generation + static_cast<uint64_t>(context->device));
}
Result cuCtxPushCurrent_v2(CUctx_st* context) {
  this_thread().device = context->device;
  return count(fake_driver().pushed_contexts, 1);
}
Result cuCtxPopCurrent_v2(CUctx_st**) {
  this_thread().device = -1;
  return count(fake_driver().pushed_contexts, -1);
}

Result cuMemAlloc_v2(Address* address, size_t bytes) {
  *address = static_cast<Address>(fake_driver().allocations + 1) << 40;
  return allocate(*address, bytes);
}
Result cuMemFree_v2(Address address) { return release(address); }
Result cuMemAllocAsync(Address* address, size_t bytes, CUstream_st*) {
  return fake_driver().machine.has_memory_pools ? cuMemAlloc_v2(address, bytes) : kNotSupported;
}
Result cuMemFreeAsync(Address address, CUstream_st*) { return release(address); }
Result cuMemHostAlloc(void** memory, size_t bytes, unsigned) {
  std::vector<char> block(bytes);
  *memory = block.data();
  const Result result = allocate(std::bit_cast<Address>(*memory), bytes);
  if (result == kSuccess) fake_driver().pinned[std::bit_cast<Address>(*memory)] = std::move(block);
  return result;
}
Result cuMemFreeHost(void* memory) {
  fake_driver().pinned.erase(std::bit_cast<Address>(memory));
  return release(std::bit_cast<Address>(memory));
}
Result cuMemsetD8Async(Address address, unsigned char, size_t, CUstream_st* stream) {
  return give(&fake_driver().zeroed_on[address], std::bit_cast<uintptr_t>(stream));
}
Result cuPointerGetAttributes(unsigned attributes, int* which, void** values, Address address) {
  for (const ocblas::test::FakeMemory& memory : fake_driver().memory) {
    if (address - memory.start >= memory.size) continue;
    for (unsigned i = 0; i < attributes; ++i)
      describe(memory, address - memory.start, which[i], values[i]);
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

Result cuModuleLoadDataEx(CUmod_st** module, const void* ptx, unsigned, int* options,
                          void** values) {
  ocblas::test::FakeDriver& driver = fake_driver();
  driver.last_ptx = static_cast<const char*>(ptx);
  if (options[0] == kJitErrorLog) {
    std::snprintf(static_cast<char*>(values[0]), reinterpret_cast<size_t>(values[1]), "%s",
                  driver.jit_log.c_str());
  }
  if (driver.load_result != 0) return driver.load_result;
  constexpr std::string_view kDirective = ".reqnctapercluster ";
  const size_t at = driver.last_ptx.find(kDirective);
  driver.cluster_blocks[++driver.last_module] =
      at == std::string::npos ? 1 : driver.last_ptx[at + kDirective.size()] - '0';
  *module = std::bit_cast<CUmod_st*>(driver.last_module);
  return count(driver.live_modules, 1);
}
Result cuModuleUnload(CUmod_st* module) {
  require_relaxed_mode();
  ocblas::test::FakeDriver& driver = fake_driver();
  const auto address = std::bit_cast<uint64_t>(module);
  const auto is_its = [&](const auto& use) { return use.second == address; };
  if (std::ranges::any_of(driver.running, is_its) || std::ranges::any_of(driver.captured, is_its))
    ++driver.early_releases;
  driver.cluster_blocks.erase(address);
  return count(driver.live_modules, -1);
}
// A function's address is its module's.
Result cuModuleGetFunction(CUfunc_st** function, CUmod_st* module, const char*) {
  return give(function, reinterpret_cast<CUfunc_st*>(module));
}
Result cuOccupancyMaxActiveClusters(int* clusters, CUfunc_st* function,
                                    const LaunchConfig* config) {
  const ocblas::test::FakeMachine& machine = fake_driver().machine;
  const int blocks = fake_driver().cluster_blocks.at(std::bit_cast<uint64_t>(function));
  if (config->attribute_count == 1 && config->attributes->value[0] != blocks) return kInvalidValue;
  if (blocks > machine.multiprocessors) return kInvalidClusterSize;
  return give(clusters, blocks > machine.max_cluster_blocks ? 0 : machine.multiprocessors / blocks);
}
Result cuLaunchKernelEx(const LaunchConfig* config, CUfunc_st* function, void**, void**) {
  ocblas::test::FakeDriver& driver = fake_driver();
  const auto module = std::bit_cast<uint64_t>(function);
  if (!driver.cluster_blocks.contains(module)) return kInvalidHandle;
  const int blocks = driver.cluster_blocks[module];
  if (blocks > std::max(driver.machine.max_cluster_blocks, 1)) return kInvalidClusterSize;
  if (config->grid_x == 0) return kInvalidValue;
  driver.widest_cluster = std::max(driver.widest_cluster, blocks);
  if (config->attribute_count == 1 && config->attributes->id == kLaunchDependent) {
    driver.dependent_launches += config->attributes->value[0];
  }
  if (driver.is_slow) {
    const ocblas::test::FakeStream& stream = state_of(config->stream);
    if (stream.capture == 0) driver.running.emplace(stream.id, module);
    if (stream.capture != 0) driver.captured.emplace(stream.capture, module);
  }
  return driver.launch_result;
}

Result cuStreamCreate(CUstream_st** stream, unsigned) {
  uintptr_t address = 0x100;
  while (fake_driver().streams.contains(address)) address += 0x100;
  *stream = std::bit_cast<CUstream_st*>(address);
  state_of(*stream);
  return kSuccess;
}
Result cuStreamDestroy_v2(CUstream_st* stream) {
  fake_driver().streams.erase(std::bit_cast<uintptr_t>(stream));
  return kSuccess;
}
Result cuStreamSynchronize(CUstream_st* stream) {
  forbid_in_capture(stream);
  require_relaxed_mode();
  std::erase_if(fake_driver().running,
                [&](const auto& use) { return use.first == state_of(stream).id; });
  return count(fake_driver().synchronizations, 1);
}
Result cuCtxSynchronize() {
  fake_driver().running.clear();
  return count(fake_driver().synchronizations, 1);
}
Result cuEventCreate(CUevent_st** event, unsigned) {
  fake_driver().events[++fake_driver().last_id];
  return give(event, std::bit_cast<CUevent_st*>(fake_driver().last_id));
}
Result cuEventDestroy_v2(CUevent_st* event) {
  return fake_driver().events.erase(std::bit_cast<uint64_t>(event)) == 1 ? kSuccess
                                                                         : kInvalidHandle;
}
Result cuEventRecord(CUevent_st* event, CUstream_st* stream) {
  return give(&fake_driver().events.at(std::bit_cast<uint64_t>(event)),
              std::bit_cast<uintptr_t>(stream));
}
Result cuStreamWaitEvent(CUstream_st* stream, CUevent_st* event, unsigned) {
  fake_driver().waits.emplace_back(std::bit_cast<uintptr_t>(stream),
                                   fake_driver().events.at(std::bit_cast<uint64_t>(event)));
  return kSuccess;
}
Result cuStreamGetId(CUstream_st* stream, StreamId* id) {
  forbid_in_capture(stream);
  return give(id, state_of(stream).id);
}

Result cuThreadExchangeStreamCaptureMode(int* mode) {
  std::swap(*mode, this_thread().capture_mode);
  return kSuccess;
}
Result cuStreamIsCapturing(CUstream_st* stream, int* status) {
  constexpr Result kCaptureImplicit = 906;
  if (is_barred_by_capture(stream)) return kCaptureImplicit;
  return give(status, state_of(stream).is_invalidated ? 2 : int{state_of(stream).capture != 0});
}
// A graph's address, and that of its executable, is its capture's id.
Result cuStreamGetCaptureInfo_v2(CUstream_st* stream, int* status, uint64_t* id, CUgraph_st** graph,
                                 CUgraphNode_st* const**, size_t*) {
  *id = state_of(stream).capture;
  *graph = std::bit_cast<CUgraph_st*>(*id);
  return cuStreamIsCapturing(stream, status);
}
Result cuStreamBeginCapture_v2(CUstream_st* stream, int) {
  return give(&state_of(stream).capture, ++fake_driver().last_id);
}
Result cuStreamEndCapture(CUstream_st* stream, CUgraph_st** graph) {
  ++fake_driver().graph_references[state_of(stream).capture];
  return give(graph, std::bit_cast<CUgraph_st*>(std::exchange(state_of(stream).capture, 0)));
}
Result cuGraphInstantiateWithFlags(CUgraphExec_st** executable, CUgraph_st* graph,
                                   unsigned long long) {
  ++fake_driver().graph_references[std::bit_cast<uint64_t>(graph)];
  return give(executable, reinterpret_cast<CUgraphExec_st*>(graph));
}
Result cuGraphExecDestroy(CUgraphExec_st* executable) {
  return drop_graph(std::bit_cast<uint64_t>(executable));
}
Result cuUserObjectCreate(CUuserObject_st** object, void* held, Destructor drop, unsigned,
                          unsigned) {
  *object = static_cast<CUuserObject_st*>(held);
  fake_driver().loose_objects[*object] = {held, drop};
  return kSuccess;
}
Result cuUserObjectRelease(CUuserObject_st* object, unsigned) {
  fake_driver().loose_objects.erase(object);
  return kSuccess;
}
Result cuGraphRetainUserObject(CUgraph_st* graph, CUuserObject_st* object, unsigned, unsigned) {
  if (fake_driver().retain_result != 0) return fake_driver().retain_result;
  fake_driver().graphs.emplace(std::bit_cast<uint64_t>(graph),
                               fake_driver().loose_objects.at(object));
  return cuUserObjectRelease(object, 1);
}

Result cuFuncSetAttribute(CUfunc_st*, int, int) { return kSuccess; }
// The map holds its arguments, so that a log of the launch shows them.
Result cuTensorMapEncodeTiled(CUtensorMap_st* map, int type, uint32_t, void* address,
                              const uint64_t* sizes, const uint64_t* strides, const uint32_t* box,
                              const uint32_t*, int, int swizzle, int promotion, int) {
  const auto word = [](int number) { return static_cast<uint64_t>(number); };
  const std::array<uint64_t, 16> words{std::bit_cast<uint64_t>(address),
                                       sizes[0],
                                       sizes[1],
                                       sizes[2],
                                       strides[0],
                                       strides[1],
                                       box[0],
                                       box[1],
                                       word(type),
                                       word(swizzle),
                                       word(promotion)};
  std::memcpy(map, words.data(), sizeof(words));
  return kSuccess;
}
Result cuMemcpyAsync(Address, Address, size_t, CUstream_st*) { return kSuccess; }
Result cuMemcpy2DAsync_v2(const Copy2D* copy, CUstream_st*) {
  return std::max(copy->from.pitch, copy->to.pitch) > INT32_MAX ? kInvalidValue : kSuccess;
}
Result cuGraphDestroy(CUgraph_st* graph) { return drop_graph(std::bit_cast<uint64_t>(graph)); }
Result cuGraphLaunch(CUgraphExec_st*, CUstream_st*) { return kSuccess; }

}  // namespace fake
// NOLINTEND(readability-identifier-naming, readability-named-parameter)

/// A lock that every call takes would order the callers, and so hide their races from
/// ThreadSanitizer. It is told to look away.
template <class Call>
Result enter(const char* symbol, const Call& call) {
  if (const auto& hook = fake_driver().before_call) {
    if (const Result result = hook(symbol)) return result;
  }
  const bool is_watched = AnnotateIgnoreSyncBegin != nullptr;
  if (is_watched) {
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  }
  mutex.lock();
  const Result result = call();
  mutex.unlock();
  if (is_watched) {
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
  }
  return result;
}

}  // namespace

// Each symbol is an indirect function: dlsym asks its resolver, which may say that it is missing.
#define EXPORT(name, symbol, ...)                                        \
  extern "C" auto resolve_##name()->Result (*)(__VA_ARGS__) {            \
    if (fake_driver().missing_symbol == #symbol) return nullptr;         \
    return [](auto... arguments) -> Result {                             \
      return enter(#symbol, [&] { return fake::symbol(arguments...); }); \
    };                                                                   \
  }                                                                      \
  extern "C"                                                             \
      [[gnu::visibility("default"), gnu::ifunc("resolve_" #name)]] Result symbol(__VA_ARGS__);
OCBLAS_CUDA_FUNCTIONS(EXPORT)
