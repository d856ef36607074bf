// These test GPUs, systems and compilers other than an H100 under Linux with the newest driver.

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <bit>
#include <cstring>

#include "blas/runtime/host_result.hpp"
#include "driver/cuda/nvrtc_build.hpp"
#include "driver/error.hpp"
#include "driver/fake_driver.hpp"
#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::machines_test {
namespace {

using driver::cuda::Build;
using driver::cuda::Loader;
using testing::HasSubstr;
using Output = driver::cuda::Nvrtc::Output;

constexpr uint64_t kArrayBytes = uint64_t{1} << 32;
float* array(uint64_t which) { return std::bit_cast<float*>((2 * which + 1) * kArrayBytes); }

class Machines : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(driver_.live_modules, 0); }

  Handle on(const FakeMachine& machine) {
    driver_ = {};
    driver_.devices = 1;
    driver_.machine = machine;
    for (uint64_t i = 0; i < 3; ++i)
      driver_.memory.push_back({std::bit_cast<uint64_t>(array(i)), kArrayBytes});
    return Handle();
  }

  static ocblas_status_t softmax(const Handle& h, int64_t width) {
    return ocblas_softmax(h.get(), OCBLAS_F32, 512, width, array(0), width, array(1), width);
  }

  static ocblas_status_t square_product(const Handle& h) {
    constexpr int64_t kN = 4096;
    const float one = 1;
    return ocblas_gemm_ex(h.get(), OCBLAS_OP_T, OCBLAS_OP_N, kN, kN, kN, &one, array(0), OCBLAS_F16,
                          kN, array(1), OCBLAS_F16, kN, &one, array(2), OCBLAS_F16, kN);
  }

  ScopedVariable on_cuda_{"OCBLAS_DEVICE", "cuda"};
  FakeDriver& driver_ = fake_driver();
};

TEST_F(Machines, HostMemoryPassesOnlyWhereTheGpuReadsIt) {
  std::vector<float> x(1000);
  EXPECT_REFUSED(ocblas_relu(on({}).get(), 1000, array(0), x.data()), INVALID_POINTER, "out",
                 "host memory");
  EXPECT_OK(ocblas_relu(on(kGeForce).get(), 1000, x.data(), x.data()));
}

TEST_F(Machines, AllocationInStreamOrderWaitsOnlyWithoutPools) {
  for (const bool has_pools : {true, false}) {
    const Handle h = on({.has_memory_pools = has_pools});
    void* memory = nullptr;
    ASSERT_OK(ocblas_malloc_async(h.get(), 100, &memory));
    EXPECT_EQ(driver_.allocated.size(), 1);
    ASSERT_OK(ocblas_free_async(h.get(), memory));
    EXPECT_EQ(driver_.allocated.size(), 0);
    EXPECT_EQ(driver_.synchronizations, has_pools ? 0 : 1);
  }
}

TEST_F(Machines, RowsAreCopiedPastTheDriversLargestPitch) {
  EXPECT_OK(ocblas_memcpy_2d_async(on({}).get(), array(0), size_t{3} << 30, array(1), 8, 8, 2));
}

TEST_F(Machines, AHandleIsCurrentOnlyWhereANewOneWouldShareItsContext) {
  const Handle h = on({});
  const auto is_current_on = [&](int device) {
    driver_.threads[std::this_thread::get_id()].device = device;
    int answer = -1;
    check(ocblas_is_current(h.get(), &answer));
    return answer;
  };
  EXPECT_EQ(is_current_on(1), 0);
  EXPECT_EQ(is_current_on(0), 1);
  EXPECT_EQ(is_current_on(-1), 1);
  ++driver_.context_generation;
  EXPECT_EQ(is_current_on(0), 0);
  EXPECT_EQ(is_current_on(-1), 0);
}

TEST_F(Machines, FreedMemoryIsRefusedWhereTheGpuReadsHostMemory) {
  constexpr size_t kPart = 1 << 16;
  constexpr int64_t kN = kPart / 4;
  const Handle h = on(kGeForce);
  // The last part is as the driver leaves freed addresses: reserved, with no rights.
  auto* const writable = static_cast<float*>(
      mmap(nullptr, 3 * kPart, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(writable, MAP_FAILED);
  float* const constant = writable + kN;
  float* const freed = constant + kN;
  ASSERT_EQ(mprotect(constant, kPart, PROT_READ) | mprotect(freed, kPart, PROT_NONE), 0);

  EXPECT_REFUSED(ocblas_relu(h.get(), kN, freed, array(0)), INVALID_POINTER, "in (", "freed");
  EXPECT_REFUSED(ocblas_relu(h.get(), kN, array(0), freed), INVALID_POINTER, "out (", "freed");
  EXPECT_REFUSED(ocblas_relu(h.get(), kN + 1, constant, array(0)), INVALID_POINTER, "readable");
  EXPECT_REFUSED(ocblas_softmax(h.get(), OCBLAS_F32, 1, kN, freed, kN, array(0), kN),
                 INVALID_POINTER, "freed");
  EXPECT_REFUSED(ocblas_set_workspace(h.get(), freed, kPart), INVALID_POINTER, "workspace",
                 "freed");
  EXPECT_EQ(h.counter(OCBLAS_COUNTER_LAUNCHES), 0);
  EXPECT_OK(ocblas_relu(h.get(), kN, constant, writable));
  munmap(writable, 3 * kPart);
}

TEST_F(Machines, MemoryFromInsideACaptureStillPasses) {
  Handle h = on(kGeForce);
  const Stream stream(h);
  h.set_stream(stream);
  h.capture([&] { EXPECT_OK(ocblas_relu(h.get(), 9, array(0), array(9))); });
}

TEST_F(Machines, RegisteredMemoryMustComeByItsDeviceAddress) {
  const auto host = std::bit_cast<uint64_t>(array(5));
  const auto alias = std::bit_cast<uint64_t>(array(6));
  for (const FakeMachine& machine : {kWsl2, kJetson}) {
    const Handle h = on(machine);
    for (const uint64_t start : {host, alias})
      driver_.memory.push_back({.start = start, .size = 4000, .alias = alias});
    EXPECT_REFUSED(ocblas_relu(h.get(), 9, array(5) + 1, array(0)), INVALID_POINTER, "in (",
                   "cudaHostGetDevicePointer");
    EXPECT_REFUSED(ocblas_relu(h.get(), 9, array(0), array(5)), INVALID_POINTER, "out (",
                   "registered");
    EXPECT_OK(ocblas_relu(h.get(), 9, array(6) + 1, array(6) + 10));
    EXPECT_OK(ocblas_memcpy(h.get(), array(0), array(5), 4000));
    EXPECT_REFUSED(ocblas_memcpy(h.get(), array(5), array(0), 4001), BUFFER_TOO_SMALL, "dst");
  }
}

TEST_F(Machines, AHostResultSynchronisesWithoutConcurrentManagedAccess) {
  for (const auto& [machine, waits] : {std::pair(kGeForce, 0), {kWsl2, 1}, {kJetson, 1}}) {
    const Handle h = on(machine);
    const blas::Call call(h.get());
    blas::HostResult result(call);
    const float sent = 3;
    std::memcpy(result.on_device(), &sent, sizeof sent);
    result.watch();
    float got = 0;
    result.wait_and_copy_to(&got, sizeof got);
    EXPECT_EQ(got, sent);
    EXPECT_EQ(driver_.synchronizations, waits);
  }
}

TEST_F(Machines, WideRowsGetTheLargestClustersThatFit) {
  for (const auto& [machine, blocks] : {std::pair(FakeMachine{}, 8),
                                        {kMigSlice, 2},
                                        {{.multiprocessors = 6, .max_cluster_blocks = 6}, 4},
                                        {{.max_cluster_blocks = 1}, 1},
                                        {{.max_cluster_blocks = 0}, 1}}) {
    for (const int64_t width : {1 << 17, 1 << 20}) {
      const Handle h = on(machine);
      EXPECT_OK(softmax(h, width));
      EXPECT_EQ(driver_.widest_cluster, blocks) << width;
      const int64_t generated = h.counter(OCBLAS_COUNTER_KERNELS_GENERATED);
      EXPECT_OK(softmax(h, width));
      EXPECT_EQ(h.counter(OCBLAS_COUNTER_KERNELS_GENERATED), generated);
      EXPECT_EQ(h.counter(OCBLAS_COUNTER_LAUNCHES), 2);
    }
  }
}

TEST_F(Machines, AnExpressionLaunchesNothingTwiceWhenALaterClusterDoesNotFit) {
  const auto launches = [&](const FakeMachine& machine) {
    const Handle h = on(machine);
    const auto matrix = [](uint64_t which) {
      return Tensor(Span<float>(array(which), int64_t{1} << 26), {512, 1 << 17});
    };
    Expr("y = softmax(x - mean(x, axis=0))").run(h, {{"x", matrix(0)}, {"y", matrix(1)}});
    EXPECT_EQ(driver_.widest_cluster, machine.max_cluster_blocks);
    return h.counter(OCBLAS_COUNTER_LAUNCHES);
  };
  EXPECT_EQ(launches({}), 2);
  EXPECT_EQ(launches(kMigSlice), 2);
}

TEST_F(Machines, ProductsPairTheirBlocksOnlyWhereThatFits) {
  for (const auto& [machine, blocks] : {std::pair(FakeMachine{}, 2),
                                        {{.max_cluster_blocks = 1}, 1},
                                        {{.multiprocessors = 1}, 1},
                                        {kJetson, 1}}) {
    EXPECT_OK(square_product(on(machine)));
    EXPECT_EQ(driver_.widest_cluster, blocks);
  }
}

Build build_for(int nvrtc, const Loader& loader) {
  std::vector<int> architectures{75, 80, 86};
  if (nvrtc >= 12000) architectures.insert(architectures.end(), {87, 89, 90});
  if (nvrtc >= 12080) architectures.insert(architectures.end(), {100, 120});
  return choose_build(nvrtc, architectures, loader,
                      ptxgen::best_target(loader.sm, loader.version).value());
}

TEST(NvrtcBuild, IsPtxOfTheNewestTargetThatAnOlderNvrtcKnows) {
  EXPECT_EQ(build_for(13000, {13000, 90}), (Build{90, Output::ptx}));
  EXPECT_EQ(build_for(12080, {13000, 121}), (Build{120, Output::ptx}));
  EXPECT_EQ(build_for(12040, {13000, 120}), (Build{90, Output::ptx}));
  EXPECT_EQ(build_for(12040, {12080, 100}), (Build{90, Output::ptx}));
}

TEST(NvrtcBuild, IsMachineCodeForTheGpuItselfFromANewerNvrtc) {
  EXPECT_EQ(build_for(12080, {12020, 87, true}), (Build{87, Output::cubin}));
  EXPECT_EQ(build_for(12080, {12060, 100}), (Build{100, Output::cubin}));
  EXPECT_EQ(build_for(12090, {12080, 103}), (Build{100, Output::cubin}));
}

TEST(NvrtcBuild, NamesThePackageWhereNothingWouldLoad) {
  for (const auto& [nvrtc, loader] :
       {std::pair(13000, Loader{12040, 90}), {12090, {12080, 101, true}}, {11020, {12040, 90}}}) {
    EXPECT_THAT([request = std::pair(nvrtc, loader)] { build_for(request.first, request.second); },
                testing::ThrowsMessage<driver::DeviceError>(HasSubstr("nvidia-cuda-nvrtc-cu12")));
  }
}

TEST_F(Machines, TheInstalledNvrtcServesAJetsonOrSaysWhatToInstall) {
  ocblas_expr_t expr = nullptr;
  if (ocblas_expr_create_with_cuda("y = f(x)", "float f(float x) { return x; }", &expr) !=
      OCBLAS_STATUS_SUCCESS) {
    ASSERT_FALSE(in_ci()) << ocblas_last_error();
    GTEST_SKIP() << "needs NVRTC";
  }
  const ocblas_tensor_t x{array(0), nullptr, 0, OCBLAS_F32, 1, {64}, {1}};
  const std::array args{OCBLAS_TENSOR("x", &x), OCBLAS_TENSOR("y", &x)};
  const int version = driver::cuda::Nvrtc::open().version();
  const int first_of_major = version / 1000 * 1000;
  const auto run_with_driver = [&](int driver_version) {
    const Handle h = on(kJetson);
    driver_.version = driver_version;
    return ocblas_expr_run(h.get(), expr, 2, args.data());
  };
  EXPECT_OK(run_with_driver(first_of_major));
  EXPECT_THAT(driver_.last_ptx, HasSubstr(version == first_of_major ? ".target sm_86" : "ELF"));
  if (version >= 13000) {
    EXPECT_REFUSED(run_with_driver(12020), NOT_SUPPORTED, "CUDA 12.2", "sm_87",
                   "nvidia-cuda-nvrtc-cu12");
  }
  EXPECT_OK(ocblas_expr_destroy(expr));
}

}  // namespace
}  // namespace ocblas::test::machines_test
