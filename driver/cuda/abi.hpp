#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUmod_st;
struct CUstream_st;
struct CUtensorMap_st;
struct CUuserObject_st;

/// This declares the part of the CUDA driver's interface that ocblas uses, so that it builds
/// without the toolkit. tests/driver/abi_test.cpp checks all of it against cuda.h.
namespace ocblas::driver::cuda {

using Result = int;
using Address = unsigned long long;
using ContextId = unsigned long long;
using StreamId = unsigned long long;
using Destructor = void (*)(void*);

/// This is the first version that has cuCtxGetId.
inline constexpr int kMinimumDriver = 12000;

enum : Result {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kStubLibrary = 34,
  kNoDevice = 100,
  kFirstLoadError = 200,
  kLastLoadError = 223,
  kInvalidHandle = 400,
  kContextIsDestroyed = 709,
  kFirstCaptureError = 900,
  kLastCaptureError = 908,
  kInvalidClusterSize = 912,
};

enum : int {
  kAttributeMultiprocessors = 16,
  kAttributeIntegrated = 18,
  kAttributeComputeMajor = 75,
  kAttributeComputeMinor = 76,
  kAttributePageableAccess = 88,
  kAttributeConcurrentManagedAccess = 89,
  kAttributeRegisteredAtHostAddress = 91,
  kAttributeMemoryPools = 115,
  kAttributeClusterLaunch = 120,
};

enum : int {
  kPointerContext = 1,
  kPointerMemoryType = 2,
  kPointerDeviceAddress = 3,
  kPointerRangeStart = 11,
  kPointerRangeSize = 12,
  kPointerAccessFlags = 16,
  kPointerPool = 17,
};

inline constexpr unsigned kMemoryHost = 1;
inline constexpr unsigned kMemoryUnified = 4;
inline constexpr unsigned kAccessRead = 1;
inline constexpr unsigned kAccessReadWrite = 3;
inline constexpr int kJitErrorLog = 5;
inline constexpr int kJitErrorLogSize = 6;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventWithoutTiming = 2;
inline constexpr unsigned kHostAllocMapped = 2;
inline constexpr int kCaptureRelaxed = 2;
inline constexpr int kCaptureActive = 1;
inline constexpr unsigned kUserObjectNoSync = 1;
inline constexpr unsigned kUserObjectMove = 1;
inline constexpr int kLaunchClusterSizes = 4;
inline constexpr int kLaunchDependent = 6;
inline constexpr int kFunctionDynamicShared = 8;

enum : int { kMapU8 = 0, kMapU16 = 1, kMapU32 = 2, kMapU64 = 4, kMapTf32 = 11 };
inline constexpr int kMapSwizzle128 = 3;
inline constexpr int kMapPromote128 = 2;
inline constexpr int kMapPromote256 = 3;

struct LaunchAttribute {
  int id;
  /// This is a union in cuda.h.
  alignas(8) std::array<int, 16> value;
};

struct LaunchConfig {
  unsigned grid_x, grid_y, grid_z;
  unsigned block_x, block_y, block_z;
  unsigned shared_bytes;
  CUstream_st* stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

/// This is one side of a copy of rows.
struct CopySide {
  size_t x = 0;
  size_t y = 0;
  unsigned memory_type = kMemoryUnified;
  void* host = nullptr;
  Address address;
  void* array = nullptr;
  size_t pitch;
};

struct Copy2D {
  CopySide from;
  CopySide to;
  size_t row_bytes;
  size_t rows;
};

// Each row has our name, the exported symbol, and the parameters. A symbol's suffix pins its
// signature.
// clang-format off
#define OCBLAS_CUDA_FUNCTIONS(X) \
  X(init, cuInit, unsigned) \
  X(driver_version, cuDriverGetVersion, int*) \
  X(error_name, cuGetErrorName, Result, const char**) \
  X(error_string, cuGetErrorString, Result, const char**) \
  X(device_count, cuDeviceGetCount, int*) \
  X(device_get, cuDeviceGet, int*, int) \
  X(device_name, cuDeviceGetName, char*, int, int) \
  X(device_attribute, cuDeviceGetAttribute, int*, int, int) \
  X(retain_primary, cuDevicePrimaryCtxRetain, CUctx_st**, int) \
  X(release_primary, cuDevicePrimaryCtxRelease_v2, int) \
  X(current_context, cuCtxGetCurrent, CUctx_st**) \
  X(current_device, cuCtxGetDevice, int*) \
  X(context_id, cuCtxGetId, CUctx_st*, ContextId*) \
  X(push_context, cuCtxPushCurrent_v2, CUctx_st*) \
  X(pop_context, cuCtxPopCurrent_v2, CUctx_st**) \
  X(allocate, cuMemAlloc_v2, Address*, size_t) \
  X(release, cuMemFree_v2, Address) \
  X(allocate_async, cuMemAllocAsync, Address*, size_t, CUstream_st*) \
  X(release_async, cuMemFreeAsync, Address, CUstream_st*) \
  X(allocate_pinned, cuMemHostAlloc, void**, size_t, unsigned) \
  X(release_pinned, cuMemFreeHost, void*) \
  X(fill_bytes, cuMemsetD8Async, Address, unsigned char, size_t, CUstream_st*) \
  X(copy, cuMemcpyAsync, Address, Address, size_t, CUstream_st*) \
  X(copy_rows, cuMemcpy2DAsync_v2, const Copy2D*, CUstream_st*) \
  X(pointer_attributes, cuPointerGetAttributes, unsigned, int*, void**, Address) \
  X(address_range, cuMemGetAddressRange_v2, Address*, size_t*, Address) \
  X(create_stream, cuStreamCreate, CUstream_st**, unsigned) \
  X(destroy_stream, cuStreamDestroy_v2, CUstream_st*) \
  X(synchronize, cuStreamSynchronize, CUstream_st*) \
  X(synchronize_context, cuCtxSynchronize, ) \
  X(create_event, cuEventCreate, CUevent_st**, unsigned) \
  X(destroy_event, cuEventDestroy_v2, CUevent_st*) \
  X(record_event, cuEventRecord, CUevent_st*, CUstream_st*) \
  X(wait_for_event, cuStreamWaitEvent, CUstream_st*, CUevent_st*, unsigned) \
  X(stream_id, cuStreamGetId, CUstream_st*, StreamId*) \
  X(capture_info, cuStreamGetCaptureInfo_v2, CUstream_st*, int*, uint64_t*, CUgraph_st**, CUgraphNode_st* const**, size_t*) \
  X(is_capturing, cuStreamIsCapturing, CUstream_st*, int*) \
  X(begin_capture, cuStreamBeginCapture_v2, CUstream_st*, int) \
  X(end_capture, cuStreamEndCapture, CUstream_st*, CUgraph_st**) \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, int*) \
  X(instantiate_graph, cuGraphInstantiateWithFlags, CUgraphExec_st**, CUgraph_st*, unsigned long long) \
  X(destroy_graph, cuGraphDestroy, CUgraph_st*) \
  X(launch_graph, cuGraphLaunch, CUgraphExec_st*, CUstream_st*) \
  X(destroy_executable, cuGraphExecDestroy, CUgraphExec_st*) \
  X(create_user_object, cuUserObjectCreate, CUuserObject_st**, void*, Destructor, unsigned, unsigned) \
  X(release_user_object, cuUserObjectRelease, CUuserObject_st*, unsigned) \
  X(retain_user_object, cuGraphRetainUserObject, CUgraph_st*, CUuserObject_st*, unsigned, unsigned) \
  X(load_module, cuModuleLoadDataEx, CUmod_st**, const void*, unsigned, int*, void**) \
  X(unload_module, cuModuleUnload, CUmod_st*) \
  X(get_function, cuModuleGetFunction, CUfunc_st**, CUmod_st*, const char*) \
  X(set_function_attribute, cuFuncSetAttribute, CUfunc_st*, int, int) \
  X(active_clusters, cuOccupancyMaxActiveClusters, int*, CUfunc_st*, const LaunchConfig*) \
  X(encode_tensor_map, cuTensorMapEncodeTiled, CUtensorMap_st*, int, uint32_t, void*, const uint64_t*, const uint64_t*, const uint32_t*, const uint32_t*, int, int, int, int) \
  X(launch_kernel, cuLaunchKernelEx, const LaunchConfig*, CUfunc_st*, void**, void**)
// clang-format on

}  // namespace ocblas::driver::cuda
