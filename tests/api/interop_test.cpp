// These test ocblas beside a program's own use of CUDA: its contexts, allocators, captures and
// kernels.

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <bit>
#include <thread>

#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/real_driver.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::interop_test {
namespace {

using testing::Each;

constexpr int64_t kN = 1000;

CUcontext current_context() {
  CUcontext context = nullptr;
  CU(cuCtxGetCurrent, &context);
  return context;
}

CUcontext create_context() {
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  CU(cuCtxCreate, &context, nullptr, 0U, 0);
#else
  CU(cuCtxCreate, &context, 0U, 0);
#endif
  return context;
}

/// Doubles n ones in place.
void expect_works(const Handle& handle, void* memory, int64_t n = kN) {
  std::vector<float> values(static_cast<size_t>(n), 1);
  ASSERT_OK(ocblas_memcpy(handle.get(), memory, values.data(), 4 * values.size()));
  ASSERT_OK(ocblas_scale_ex(handle.get(), OCBLAS_F32, n, 2, memory, memory));
  ASSERT_OK(ocblas_memcpy(handle.get(), values.data(), memory, 4 * values.size()));
  EXPECT_THAT(values, Each(2));
}

void expect_works(const Handle& handle) { expect_works(handle, Buffer<float>(handle, kN).data()); }

void expect_exact_extent(const Handle& handle, void* memory, int64_t n = kN) {
  expect_works(handle, memory, n);
  EXPECT_REFUSED(ocblas_relu_ex(handle.get(), OCBLAS_F32, n + 1, memory, memory), BUFFER_TOO_SMALL,
                 "in holds " + std::to_string(n) + " ");
}

class Interop : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    ASSERT_EQ(cudaFree(nullptr), cudaSuccess);
  }
};

TEST_F(Interop, AThreadWithNoContextKeepsNone) {
  const Handle handle;
  std::thread([&] {
    expect_works(handle);
    expect_works(Handle());
    EXPECT_EQ(current_context(), nullptr);
  }).join();
}

TEST_F(Interop, TwoContextsInTurn) {
  const Handle on_primary;
  CUcontext second = create_context();
  {
    const Handle on_second;
    for (int round = 0; round < 2; ++round) {
      expect_works(on_primary);
      expect_works(on_second);
      EXPECT_EQ(current_context(), second);
    }
    EXPECT_EQ(on_second.counter(OCBLAS_COUNTER_KERNELS_GENERATED), 1);
  }
  CU(cuCtxDestroy, second);
}

TEST_F(Interop, ANewHandleWorksAfterADeviceReset) {
  expect_in_new_process([] {
    std::optional<Handle> old(0);
    expect_works(*old);
    ASSERT_EQ(cudaDeviceReset(), cudaSuccess);
    EXPECT_REFUSED(ocblas_synchronize(old->get()), INVALID_VALUE, "reset");
    const Handle fresh;
    expect_works(fresh);
    EXPECT_REFUSED(ocblas_synchronize(old->get()), INVALID_VALUE, "reset");
    old.reset();
    expect_works(fresh);
  });
}

TEST_F(Interop, EveryAllocatorsExtentIsExact) {
  const Handle handle;
  void* memory = nullptr;
  ASSERT_EQ(cudaMallocManaged(&memory, 4 * kN), cudaSuccess);
  expect_exact_extent(handle, memory);
  cudaFree(memory);
  ASSERT_EQ(cudaMallocHost(&memory, 4 * kN), cudaSuccess);
  expect_exact_extent(handle, memory);
  cudaFreeHost(memory);
  constexpr int64_t kSeveralPoolChunks = 10'000'001;
  ASSERT_EQ(cudaMallocAsync(&memory, 4 * kSeveralPoolChunks, nullptr), cudaSuccess);
  expect_exact_extent(handle, memory, kSeveralPoolChunks);
  cudaFreeAsync(memory, nullptr);
}

TEST_F(Interop, OneCallSpansPiecesMappedBackToBack) {
  constexpr size_t kPiece = 2 << 20;
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUdeviceptr start = 0;
  CU(cuMemAddressReserve, &start, 3 * kPiece, 0UL, 0ULL, 0ULL);
  for (const CUdeviceptr at : {start, start + kPiece}) {
    CUmemGenericAllocationHandle piece = 0;
    CU(cuMemCreate, &piece, kPiece, &properties, 0ULL);
    CU(cuMemMap, at, kPiece, 0UL, piece, 0ULL);
    CU(cuMemRelease, piece);
  }
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const Handle handle;
  Buffer<float> out(handle, 1);
  EXPECT_REFUSED(ocblas_relu(handle.get(), 1, std::bit_cast<float*>(start), out.data()),
                 INVALID_POINTER, "in (0x", "cannot be reached");
  CU(cuMemSetAccess, start, 2 * kPiece, &access, 1UL);
  expect_exact_extent(handle, std::bit_cast<void*>(start), 2 * kPiece / 4);
  CU(cuMemUnmap, start, 2 * kPiece);
  CU(cuMemAddressFree, start, 3 * kPiece);
}

TEST_F(Interop, TheRuntimesOwnCaptureTakesAColdCallOnGraphMemory) {
  expect_in_new_process([] {
    Handle handle;
    const Stream stream(handle);
    handle.set_stream(stream);
    Buffer<float> x(handle, std::vector<float>(kN, 1));
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    void* scratch = nullptr;
    ASSERT_EQ(cudaMallocAsync(&scratch, 4 * kN, stream), cudaSuccess);
    const Span<float> temporary(static_cast<float*>(scratch), kN);
    handle.scale(2, x, temporary);
    handle.add(x, temporary, x);
    cudaFreeAsync(scratch, stream);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiateWithFlags(&executable, graph, 0), cudaSuccess);
    for (int i = 0; i < 2; ++i) ASSERT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
    EXPECT_THAT(x.to_host(), Each(9));
  });
}

TEST_F(Interop, AGraphKeepsItsKernelWhileTheCacheTurnsOver) {
  Handle handle;
  const Stream stream(handle);
  handle.set_stream(stream);
  Buffer<float> x(handle, std::vector<float>(kN, 1));
  Buffer<float> y(handle, kN);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  Expr("x = 3 * x").run(handle, {{"x", x}});
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiateWithFlags(&executable, graph, 0), cudaSuccess);
  ASSERT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  for (int i = 0; i < 1100; ++i) Expr("y = " + std::to_string(i)).run(handle, {{"y", y}});
  ASSERT_EQ(cudaGraphLaunch(executable, stream), cudaSuccess);
  EXPECT_THAT(x.to_host(), Each(3));
  EXPECT_THAT(y.to_host(), Each(1099));
  cudaGraphExecDestroy(executable);
}

TEST_F(Interop, AWholeHopperTakesTheFirstClustersThatAPlanTries) {
  cudaDeviceProp gpu{};
  ASSERT_EQ(cudaGetDeviceProperties(&gpu, 0), cudaSuccess);
  if (gpu.major != 9 || gpu.multiProcessorCount < 100) GTEST_SKIP() << "needs a whole sm_90";
  constexpr int64_t kRows = 256;
  constexpr int64_t kWidth = 1 << 17;
  expect_in_new_process([] {
    const Handle handle;
    Buffer<float> x(handle, kRows * kWidth);
    EXPECT_OK(ocblas_softmax(handle.get(), OCBLAS_F32, kRows, kWidth, x.data(), kWidth, x.data(),
                             kWidth));
    EXPECT_EQ(handle.counter(OCBLAS_COUNTER_KERNELS_GENERATED), 1);
  });
}

TEST_F(Interop, DestroyingTheLastHandleSparesItsWorkAndOthersCaptures) {
  constexpr int64_t kLong = 1 << 26;
  CUcontext context = create_context();
  CUdeviceptr memory = 0;
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CU(cuMemAlloc, &memory, 4UL * kLong);
  CU(cuMemsetD32, memory, std::bit_cast<unsigned>(1.0F), size_t{kLong});
  CU(cuStreamCreate, &stream, unsigned{CU_STREAM_NON_BLOCKING});
  {
    const Handle handle;
    const Span<float> x(std::bit_cast<float*>(memory), kLong);
    for (int i = 0; i < 20; ++i) handle.scale(2, x, x);
    CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  }
  CU(cuStreamEndCapture, stream, &graph);
  float last = 0;
  CU(cuMemcpyDtoH, &last, memory + 4 * (kLong - 1), sizeof last);
  EXPECT_EQ(last, 1 << 20);
  CU(cuGraphDestroy, graph);
  CU(cuCtxDestroy, context);
}

/// Lets its successor start, and only a millisecond later writes ones.
constexpr const char* kEarlyTrigger = R"(
.version 7.8
.target sm_90
.address_size 64
.visible .entry late_writer(.param .u64 out) {
  .reg .pred %waiting;
  .reg .b64 %deadline, %now, %address;
  .reg .b32 %thread;
  griddepcontrol.launch_dependents;
  mov.u64 %deadline, %globaltimer;
  add.u64 %deadline, %deadline, 1000000;
spin:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %waiting, %now, %deadline;
  @%waiting bra spin;
  ld.param.u64 %address, [out];
  mov.u32 %thread, %tid.x;
  mad.wide.u32 %address, %thread, 4, %address;
  st.global.f32 [%address], 0f3F800000;
  ret;
})";

TEST_F(Interop, ACallWaitsForAForeignKernelThatTriggersEarly) {
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  if (major < 9) GTEST_SKIP() << "needs sm_90";
  CUmodule module = nullptr;
  CUfunction writer = nullptr;
  CU(cuModuleLoadData, &module, kEarlyTrigger);
  CU(cuModuleGetFunction, &writer, module, "late_writer");
  Handle handle;
  const Stream stream(handle);
  handle.set_stream(stream);
  // Each offset runs twice, since loading a kernel waits for the writer.
  for (const int64_t offset : {0, 0, 1, 1}) {
    Buffer<float> x(handle, std::vector<float>(kN + 1, 0));
    Buffer<float> y(handle, kN);
    float* start = x.data() + offset;
    void* argument = &start;
    CU(cuLaunchKernel, writer, 1U, 1U, 1U, unsigned{kN}, 1U, 1U, 0U, stream.get(), &argument,
       nullptr);
    handle.scale(5, x.subspan(offset, kN), y);
    EXPECT_THAT(y.to_host(), Each(5));
  }
  CU(cuModuleUnload, module);
}

}  // namespace
}  // namespace ocblas::test::interop_test
