#include "driver/fake_driver.hpp"

#include <gmock/gmock.h>

#include <bit>

#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/heap_counter.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::fake_driver_test {
namespace {

constexpr uint64_t kIn = 0x100000;
constexpr uint64_t kOut = 0x200000;

class WithFakeDriver : public testing::Test {
 protected:
  void SetUp() override {
    driver_ = {};
    driver_.memory = {{kIn, 4000}, {kOut, 4000}};
  }

  void TearDown() override {
    EXPECT_EQ(driver_.live_modules, 0);
    EXPECT_EQ(driver_.primary_references, 0);
    EXPECT_EQ(driver_.pushed_contexts, 0);
  }

  static ocblas_status_t relu(const Handle& handle, int64_t n = 1000, uint64_t out = kOut) {
    return ocblas_relu(handle.get(), n, std::bit_cast<const float*>(kIn),
                       std::bit_cast<float*>(out));
  }

  static void fused_product(const Handle& handle, const Expr& expr = Expr("y = relu(x @ x)")) {
    const Span<f16> x(std::bit_cast<f16*>(kIn), 1600);
    const Span<f16> y(std::bit_cast<f16*>(kOut), 1600);
    expr.run(handle, {{"x", Tensor(x, {40, 40})}, {"y", Tensor(y, {40, 40})}});
  }

  ocblas_status_t create() { return ocblas_create(&never_made_); }

  ScopedVariable on_cuda_{"OCBLAS_DEVICE", "cuda"};
  FakeDriver& driver_ = fake_driver();
  ocblas_handle_t never_made_ = nullptr;
};

TEST_F(WithFakeDriver, AStubOrOldDriverIsNoDeviceUntilItIsReplaced) {
  expect_in_new_process([&] {
    driver_.version_result = 34;
    EXPECT_REFUSED(create(), NO_DEVICE, "ocblas_create", "stub", "Install the NVIDIA driver");
    driver_.version_result = 0;
    driver_.version = 11080;
    EXPECT_REFUSED(create(), NO_DEVICE, "CUDA 11.8", "driver 525", "CUDA 12.0");
    driver_.version = 12000;
    EXPECT_OK(relu(Handle()));
  });
}

TEST_F(WithFakeDriver, NoGpuIsNoDevice) {
  driver_.devices = 0;
  EXPECT_REFUSED(create(), NO_DEVICE, "no GPU", "nvidia-smi");
  driver_.init_result = 100;
  EXPECT_REFUSED(create(), NO_DEVICE, "no GPU", "CUDA_VISIBLE_DEVICES", "OCBLAS_DEVICE=sim");
  driver_.init_result = 3;
  EXPECT_REFUSED(create(), NO_DEVICE, "forked");
  driver_.init_result = 803;
  EXPECT_REFUSED(create(), NO_DEVICE, "cuInit", "803");
  EXPECT_EQ(never_made_, nullptr);
}

TEST_F(WithFakeDriver, AGpuOlderThanEveryTargetIsRefused) {
  driver_.machine.sm = 70;
  EXPECT_REFUSED(create(), NOT_SUPPORTED, "Fake GPU is sm_70", "sm_75");
}

TEST_F(WithFakeDriver, ANewerGpuGetsTheNewestTargetThatItsDriverTakes) {
  driver_.machine.sm = 150;
  EXPECT_OK(relu(Handle()));
  EXPECT_THAT(driver_.last_ptx, testing::StartsWith(".version 8.7\n.target sm_120\n"));
  driver_.version = 12000;
  EXPECT_OK(relu(Handle()));
  EXPECT_THAT(driver_.last_ptx, testing::StartsWith(".version 7.8\n.target sm_90\n"));
}

TEST_F(WithFakeDriver, MaxSmLowersTheTargetAndNeverRaisesIt) {
  for (const auto& [limit, target] :
       {std::pair{"75", "sm_75"}, {"80", "sm_80"}, {"120", "sm_90"}, {"", "sm_90"}}) {
    const ScopedVariable variable("OCBLAS_MAX_SM", limit);
    EXPECT_OK(relu(Handle()));
    EXPECT_THAT(driver_.last_ptx, testing::HasSubstr(std::string(".target ") + target + "\n"));
  }
}

TEST_F(WithFakeDriver, MaxSmMustBeATarget) {
  for (const char* limit : {"70", "sm_80", "80x"}) {
    const ScopedVariable variable("OCBLAS_MAX_SM", limit);
    EXPECT_REFUSED(create(), INVALID_VALUE, "OCBLAS_MAX_SM", limit, "75, 80, 86");
  }
  EXPECT_EQ(never_made_, nullptr);
}

TEST_F(WithFakeDriver, ACuda120DriverGetsNoClusters) {
  constexpr int64_t kRows = 1024;
  constexpr int64_t kColumns = 65536;
  constexpr uint64_t kMatrix = uint64_t{1} << 40;
  driver_.memory = {{kMatrix, 4 * kRows * kColumns}};
  const auto softmax_ptx = [&](int version) {
    driver_.version = version;
    void* const x = std::bit_cast<void*>(kMatrix);
    EXPECT_OK(
        ocblas_softmax(Handle().get(), OCBLAS_F32, kRows, kColumns, x, kColumns, x, kColumns));
    return driver_.last_ptx;
  };
  using testing::HasSubstr;
  EXPECT_THAT(softmax_ptx(12010), testing::AllOf(HasSubstr(".version 8.1"), HasSubstr("cluster")));
  EXPECT_THAT(softmax_ptx(12000),
              testing::AllOf(HasSubstr(".version 7.8"), testing::Not(HasSubstr("cluster"))));
}

TEST_F(WithFakeDriver, ProductsDoWithoutWgmmaOnAnOldDriverOrANewGpu) {
  for (const auto& [version, sm, header] : {std::tuple(12000, 90, ".version 7.8\n.target sm_90\n"),
                                            {12000, 150, ".version 7.8\n.target sm_90\n"},
                                            {13000, 150, ".version 8.7\n.target sm_120\n"}}) {
    driver_.version = version;
    driver_.machine.sm = sm;
    fused_product(Handle());
    EXPECT_THAT(driver_.last_ptx, testing::StartsWith(header));
    EXPECT_THAT(driver_.last_ptx, testing::HasSubstr("mma.sync"));
  }
}

TEST_F(WithFakeDriver, AnExpressionServesContextsInTurnAndAfterAReset) {
  driver_.memory = {{kIn, 4000}, {kOut, 2000, 3, true}, {kOut + 2000, 2000, 3, true}};
  const Expr expr("y = relu(x @ x)");
  const Handle first(0);
  const Handle second(1);
  for (const Handle* handle : {&first, &second, &first}) fused_product(*handle, expr);
  EXPECT_EQ(driver_.live_modules, 2);
  ++driver_.context_generation;
  driver_.live_modules = 0;
  const Handle fresh;
  fused_product(fresh, expr);
  EXPECT_EQ(driver_.live_modules, 1);
}

TEST_F(WithFakeDriver, AProductTooLargeToCountIsRefused) {
  constexpr uint64_t kVast = uint64_t{1} << 60;
  driver_.memory.push_back({kVast, kVast});
  const Handle handle;
  const Expr expr("y = a @ b");
  const auto run = [&](int64_t side, int64_t k) {
    void* const in = std::bit_cast<void*>(kIn);
    const ocblas_tensor_t a{in, nullptr, 0, OCBLAS_F16, 2, {side, k}, {0, 0}};
    const ocblas_tensor_t b{in, nullptr, 0, OCBLAS_F16, 2, {k, side}, {0, 0}};
    const ocblas_tensor_t y{
        std::bit_cast<void*>(kVast), nullptr, 0, OCBLAS_F16, 2, {side, side}, {side, 1}};
    const std::array args{OCBLAS_TENSOR("a", &a), OCBLAS_TENSOR("b", &b), OCBLAS_TENSOR("y", &y)};
    return ocblas_expr_prepare(handle.get(), expr.get(), 3, args.data());
  };
  EXPECT_OK(run(1 << 20, 8));
  EXPECT_REFUSED(run(1 << 26, 8), LIMIT_EXCEEDED, "(67108864, 67108864)", "2^31 - 1 tiles");
  EXPECT_REFUSED(run(2, int64_t{1} << 40), LIMIT_EXCEEDED, "inner size of 1099511627776", "steps");
  EXPECT_REFUSED(run(64, INT64_MAX), LIMIT_EXCEEDED, "2^60 multiply-adds");
}

TEST_F(WithFakeDriver, EachDeviceHasItsOwnKernels) {
  const Handle first(0);
  const Handle second(1);
  EXPECT_EQ(second.device(), 1);
  for (const Handle* handle : {&first, &second, &first}) EXPECT_OK(relu(*handle));
  EXPECT_EQ(driver_.live_modules, 2);
  EXPECT_REFUSED(ocblas_create_on(&never_made_, 2), INVALID_VALUE, "device is 2", "0 to 1");
}

TEST_F(WithFakeDriver, AFailedCompileCarriesTheLogAndIsTriedAgain) {
  const Handle handle;
  driver_.load_result = 218;
  driver_.jit_log = "ptxas line 7: something is wrong";
  EXPECT_REFUSED(relu(handle), COMPILE_FAILED, "elementwise_relu_f32", "CUDA 11.8",
                 driver_.jit_log);
  driver_.load_result = 2;
  EXPECT_REFUSED(relu(handle), ALLOC_FAILED, "cuModuleLoadDataEx");
  driver_.load_result = 0;
  EXPECT_OK(relu(handle));
  EXPECT_EQ(handle.counter(OCBLAS_COUNTER_KERNELS_GENERATED), 1);
}

TEST_F(WithFakeDriver, AFailedLaunchIsReportedAndNotCounted) {
  const Handle handle;
  driver_.launch_result = 700;
  EXPECT_REFUSED(relu(handle), EXECUTION_FAILED, "cuLaunchKernelEx", "700");
  EXPECT_EQ(handle.counter(OCBLAS_COUNTER_LAUNCHES), 0);
}

TEST_F(WithFakeDriver, DependentLaunchFollowsTheTargetAndTheOption) {
  {
    Handle handle;
    EXPECT_OK(relu(handle));
    handle.set_option(OCBLAS_OPTION_DEPENDENT_LAUNCH, 0);
    EXPECT_OK(relu(handle));
  }
  driver_.machine.sm = 89;
  EXPECT_OK(relu(Handle()));
  EXPECT_EQ(driver_.dependent_launches, 1);
}

TEST_F(WithFakeDriver, MemoryThatTheContextCannotUseIsRefused) {
  const Handle handle;
  driver_.memory[1].access = 0;
  EXPECT_REFUSED(relu(handle), INVALID_POINTER, "out (0x200000)", "peer access");
  driver_.memory[1].access = 1;
  EXPECT_REFUSED(relu(handle), INVALID_POINTER, "out", "read-only");
  std::swap(driver_.memory[0].access, driver_.memory[1].access);
  EXPECT_OK(relu(handle));
}

TEST_F(WithFakeDriver, InputsAreCheckedWithOneDeviceOrSeveral) {
  for (const int devices : {1, 2}) {
    driver_.devices = devices;
    driver_.memory = {{kIn, 2000, 1, true}, {kIn + 2000, 2000, 1, true}, {kOut, 8000}};
    const Handle handle;
    EXPECT_OK(relu(handle, 500));
    EXPECT_OK(relu(handle, 1000));
    EXPECT_REFUSED(relu(handle, 1001), BUFFER_TOO_SMALL, "in holds 1000");
  }
  driver_.memory[0].access = 0;
  EXPECT_REFUSED(relu(Handle(), 500), INVALID_POINTER, "in (0x100000)", "peer access");
}

TEST_F(WithFakeDriver, OnlyMappedPiecesJoinUp) {
  const Handle handle;
  driver_.memory = {{kIn, 8000}, {kOut, 2000, 3, true}, {kOut + 2000, 2000, 3, true}};
  EXPECT_OK(relu(handle));
  EXPECT_REFUSED(relu(handle, 1001), BUFFER_TOO_SMALL, "out holds 1000");
  for (FakeMemory* piece : {&driver_.memory[2], &driver_.memory[1]}) {
    piece->is_mapped = false;
    EXPECT_REFUSED(relu(handle), BUFFER_TOO_SMALL, "out holds 500");
  }
}

TEST_F(WithFakeDriver, AHandleFromBeforeAResetIsRefused) {
  {
    const Handle old;
    EXPECT_OK(relu(old));
    ++driver_.context_generation;
    driver_.live_modules = 0;
    EXPECT_REFUSED(relu(old), INVALID_VALUE, "reset", "create a new handle");
    const Handle fresh;
    EXPECT_OK(relu(fresh));
    EXPECT_EQ(fresh.counter(OCBLAS_COUNTER_KERNELS_GENERATED), 1);
  }
}

TEST_F(WithFakeDriver, AWarmCallAllocatesNothing) {
  const Handle handle;
  const int64_t cold = heap_allocations();
  EXPECT_OK(relu(handle));
  const int64_t warm = heap_allocations();
  const ocblas_status_t status = relu(handle, 999);
  EXPECT_EQ(heap_allocations(), warm);
  EXPECT_GT(warm, cold);
  EXPECT_OK(status);
  EXPECT_EQ(driver_.allocations, 0);
}

TEST_F(WithFakeDriver, AWarmExpressionAllocatesNothingForNewSizesAndScalars) {
  const Handle handle;
  const Span<float> in(std::bit_cast<float*>(kIn), 1000);
  const Span<float> out(std::bit_cast<float*>(kOut), 1000);
  const Expr expr("y = gelu(x + bias) * (1 - b**t)");
  const auto allocations = [&](int64_t rows, int t) {
    const Tensor x(in, {rows, 16});
    const Tensor bias(in, {16});
    const Tensor y(out, {rows, 16});
    const int64_t before = heap_allocations();
    expr.run(handle, {{"x", x}, {"bias", bias}, {"b", 0.9}, {"t", t}, {"y", y}});
    return heap_allocations() - before;
  };
  EXPECT_GT(allocations(5, 1), 0);
  EXPECT_EQ(allocations(60, 2), 0);
  EXPECT_EQ(driver_.dependent_launches, 2);
}

TEST_F(WithFakeDriver, WarmBlasAndRowMethodsAllocateNothing) {
  const Handle handle;
  const Span<float> x(std::bit_cast<float*>(kIn), 1000);
  const Span<float> y(std::bit_cast<float*>(kOut), 1000);
  const auto allocations = [&] {
    const int64_t before = heap_allocations() + driver_.allocations;
    handle.dot(x, y);
    handle.nrm2(x, y);
    handle.gemv(OCBLAS_OP_N, 2, ColumnMajor(x, 20, 50), x, 1, y);
    handle.layer_norm(1e-5, RowMajor(x, 20, 50), x, nullptr, y);
    return heap_allocations() + driver_.allocations - before;
  };
  EXPECT_GT(allocations(), 0);
  EXPECT_EQ(allocations(), 0);
}

TEST_F(WithFakeDriver, MemoryLevelsOffOverTwentyThousandExpressions) {
  const Handle handle;
  const Span<float> y(std::bit_cast<float*>(kOut), 1000);
  std::array<int64_t, 2> most_blocks{};
  for (size_t i = 0; i < 20000; ++i) {
    Expr("y = " + std::to_string(i)).run(handle, {{"y", y}});
    ASSERT_LE(driver_.live_modules, 1024);
    int64_t& most = most_blocks[i < 5000 ? 0 : 1];
    most = std::max(most, live_heap_blocks());
  }
  EXPECT_LE(most_blocks[1], most_blocks[0] * 11 / 10);
  Expr("other_name = 19999").run(handle, {{"other_name", y}});
  EXPECT_EQ(handle.counter(OCBLAS_COUNTER_KERNELS_GENERATED), 20000);
}

}  // namespace
}  // namespace ocblas::test::fake_driver_test
