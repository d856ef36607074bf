// These check our own declarations of the driver and NVRTC against NVIDIA's headers.

#include "driver/cuda/abi.hpp"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <type_traits>

#include "driver/cuda/nvrtc.hpp"

// From CUDA 13 the header declares this version only in cudaTypedefs.h.
extern "C" std::remove_pointer_t<PFN_cuStreamGetCaptureInfo_v11030_ptsz> cuStreamGetCaptureInfo_v2;

namespace ocblas::driver::cuda::abi_test {
namespace {

/// This gives NVIDIA's type as we spell it, with enums as int and with our own structs.
template <class T>
struct Plain : std::conditional<std::is_enum_v<T>, int, T> {};
template <class T>
struct Plain<T*> : std::add_pointer<typename Plain<T>::type> {};
template <>
struct Plain<const CUlaunchConfig> : std::type_identity<const LaunchConfig> {};
template <>
struct Plain<const CUDA_MEMCPY2D> : std::type_identity<const Copy2D> {};
template <class Status, class... Parameters>
struct Plain<Status(Parameters...)>
    : std::type_identity<typename Plain<Status>::type(typename Plain<Parameters>::type...)> {};

#define EXPANDED_NAME(symbol) #symbol

TEST(Abi, FunctionsMatchTheHeader) {
#define CHECK_FUNCTION(name, symbol, ...)                                                       \
  EXPECT_TRUE((std::is_same_v<Plain<decltype(symbol)>::type, Result(__VA_ARGS__)>)) << #symbol; \
  EXPECT_STREQ(#symbol, EXPANDED_NAME(symbol)) << "the header renames it";
  OCBLAS_CUDA_FUNCTIONS(CHECK_FUNCTION)
  OCBLAS_NVRTC_FUNCTIONS(CHECK_FUNCTION)
}

TEST(Abi, ConstantsMatchTheHeader) {
  const std::vector<std::pair<int, int>> pairs{
      {kSuccess, CUDA_SUCCESS},
      {kInvalidValue, CUDA_ERROR_INVALID_VALUE},
      {kOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY},
      {kNotInitialized, CUDA_ERROR_NOT_INITIALIZED},
      {kStubLibrary, CUDA_ERROR_STUB_LIBRARY},
      {kNoDevice, CUDA_ERROR_NO_DEVICE},
      {kFirstLoadError, CUDA_ERROR_INVALID_IMAGE},
      {kLastLoadError, CUDA_ERROR_JIT_COMPILATION_DISABLED},
      {kInvalidHandle, CUDA_ERROR_INVALID_HANDLE},
      {kContextIsDestroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED},
      {kFirstCaptureError, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED},
      {kLastCaptureError, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD},
      {kAttributeMultiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {kAttributeComputeMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {kAttributeComputeMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {kAttributePageableAccess, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS},
      {kInvalidClusterSize, CUDA_ERROR_INVALID_CLUSTER_SIZE},
      {kAttributeIntegrated, CU_DEVICE_ATTRIBUTE_INTEGRATED},
      {kAttributeConcurrentManagedAccess, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
      {kAttributeRegisteredAtHostAddress,
       CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM},
      {kAttributeClusterLaunch, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH},
      {kAttributeMemoryPools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
      {kMemoryUnified, CU_MEMORYTYPE_UNIFIED},
      {kMemoryHost, CU_MEMORYTYPE_HOST},
      {kLaunchClusterSizes, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION},
      {kPointerDeviceAddress, CU_POINTER_ATTRIBUTE_DEVICE_POINTER},
      {kPointerContext, CU_POINTER_ATTRIBUTE_CONTEXT},
      {kPointerMemoryType, CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
      {kPointerRangeStart, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR},
      {kPointerRangeSize, CU_POINTER_ATTRIBUTE_RANGE_SIZE},
      {kPointerAccessFlags, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS},
      {kPointerPool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE},
      {kAccessRead, CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ},
      {kAccessReadWrite, CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE},
      {kJitErrorLog, CU_JIT_ERROR_LOG_BUFFER},
      {kJitErrorLogSize, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
      {kStreamNonBlocking, CU_STREAM_NON_BLOCKING},
      {kEventWithoutTiming, CU_EVENT_DISABLE_TIMING},
      {kCaptureRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED},
      {kCaptureActive, CU_STREAM_CAPTURE_STATUS_ACTIVE},
      {kHostAllocMapped, CU_MEMHOSTALLOC_DEVICEMAP},
      {kUserObjectNoSync, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC},
      {kUserObjectMove, CU_GRAPH_USER_OBJECT_MOVE},
      {kFunctionDynamicShared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
      {kMapU8, CU_TENSOR_MAP_DATA_TYPE_UINT8},
      {kMapU16, CU_TENSOR_MAP_DATA_TYPE_UINT16},
      {kMapU32, CU_TENSOR_MAP_DATA_TYPE_UINT32},
      {kMapU64, CU_TENSOR_MAP_DATA_TYPE_UINT64},
      {kMapTf32, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32},
      {kMapSwizzle128, CU_TENSOR_MAP_SWIZZLE_128B},
      {kMapPromote128, CU_TENSOR_MAP_L2_PROMOTION_L2_128B},
      {kMapPromote256, CU_TENSOR_MAP_L2_PROMOTION_L2_256B},
      {kLaunchDependent, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION}};
  for (const auto& [ours, theirs] : pairs) EXPECT_EQ(ours, theirs);
}

TEST(Abi, StructsMatchTheHeader) {
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(offsetof(LaunchAttribute, value) + 2 * sizeof(int),
            offsetof(CUlaunchAttribute, value.clusterDim.z));
  EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(LaunchConfig, block_x), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(LaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));
  EXPECT_EQ(sizeof(Copy2D), sizeof(CUDA_MEMCPY2D));
  EXPECT_EQ(offsetof(Copy2D, from.memory_type), offsetof(CUDA_MEMCPY2D, srcMemoryType));
  EXPECT_EQ(offsetof(Copy2D, from.address), offsetof(CUDA_MEMCPY2D, srcDevice));
  EXPECT_EQ(offsetof(Copy2D, from.pitch), offsetof(CUDA_MEMCPY2D, srcPitch));
  EXPECT_EQ(offsetof(Copy2D, to.address), offsetof(CUDA_MEMCPY2D, dstDevice));
  EXPECT_EQ(offsetof(Copy2D, row_bytes), offsetof(CUDA_MEMCPY2D, WidthInBytes));
}

}  // namespace
}  // namespace ocblas::driver::cuda::abi_test
