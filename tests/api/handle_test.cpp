#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::handle_test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Library, NamesItsVersionAndStatuses) {
  EXPECT_EQ(ocblas_version() / 100 % 100, OCBLAS_VERSION_MINOR);
  EXPECT_STREQ(ocblas_status_name(OCBLAS_STATUS_OVERLAP), "OCBLAS_STATUS_OVERLAP");
  EXPECT_STREQ(ocblas_status_name(ocblas_status_t{11}), "OCBLAS_STATUS_INTERNAL_ERROR");
  EXPECT_THAT(ocblas_status_name(ocblas_status_t{12}), HasSubstr("unknown"));
}

TEST(Handle, StartsWithItsDefaults) {
  const Handle handle(0);
  EXPECT_EQ(handle.device(), 0);
  EXPECT_EQ(handle.stream(), nullptr);
  EXPECT_EQ(handle.option(OCBLAS_OPTION_POINTER_CHECKS), 1);
  EXPECT_EQ(handle.option(OCBLAS_OPTION_DEPENDENT_LAUNCH), 1);
}

TEST(Handle, RefusesAnUnknownDeviceAndASecondDestroy) {
  ocblas_handle_t handle = nullptr;
  EXPECT_REFUSED(ocblas_create_on(&handle, -1), INVALID_VALUE, "device is -1");
  EXPECT_REFUSED(ocblas_create_on(&handle, 999), INVALID_VALUE, "device is 999");
  EXPECT_OK(ocblas_destroy(handle));
  ASSERT_OK(ocblas_create(&handle));
  EXPECT_OK(ocblas_destroy(handle));
  EXPECT_REFUSED(ocblas_destroy(handle), INVALID_VALUE, "has been destroyed");
  const ScopedVariable misspelt("OCBLAS_DEVICE", "simulator");
  EXPECT_REFUSED(ocblas_create(&handle), INVALID_VALUE, "'simulator'", "cuda, sim");
}

TEST(StaleObjects, AHandleIsRefusedEverywhereAfterAnotherIsMade) {
  ocblas_handle_t stale = nullptr;
  ASSERT_OK(ocblas_create(&stale));
  ASSERT_OK(ocblas_destroy(stale));
  const Handle next;
  Buffer<float> x(next, {-1});
  const Expr expr("x += 1");
  void* memory = nullptr;
  size_t bytes = 0;
  int64_t value = 0;
  ocblas_stream_t stream = nullptr;
  for (const std::function<ocblas_status_t()>& use : std::vector<std::function<ocblas_status_t()>>{
           [&] { return ocblas_relu(stale, 1, x.data(), x.data()); },
           [&] { return ocblas_scopy(stale, 0, nullptr, 1, nullptr, 1); },
           [&] { return ocblas_expr_run(stale, expr.get(), 0, nullptr); },
           [&] { return ocblas_set_option(stale, OCBLAS_OPTION_POINTER_CHECKS, 0); },
           [&] { return ocblas_get_counter(stale, OCBLAS_COUNTER_LAUNCHES, &value); },
           [&] { return ocblas_set_math_mode(stale, OCBLAS_MATH_TF32); },
           [&] { return ocblas_set_workspace(stale, nullptr, 0); },
           [&] { return ocblas_get_workspace(stale, &memory, &bytes); },
           [&] { return ocblas_malloc(stale, 4, &memory); },
           [&] { return ocblas_free(stale, x.data()); },
           [&] { return ocblas_set_stream(stale, nullptr); },
           [&] { return ocblas_stream_create(stale, &stream); },
           [&] { return ocblas_stream_destroy(stale, nullptr); },
           [&] { return ocblas_graph_destroy(stale, nullptr); },
           [&] { return ocblas_synchronize(stale); }, [&] { return ocblas_destroy(stale); }}) {
    EXPECT_REFUSED(use(), INVALID_VALUE, "handle", "has been destroyed");
  }
  EXPECT_THAT(x.to_host(), ElementsAre(-1));
}

TEST(StaleObjects, AnExpressionNeverRunsALaterOne) {
  const Handle handle;
  Buffer<float> x(handle, {1});
  const Tensor view = x;
  const ocblas_arg_t arg = OCBLAS_TENSOR("x", &view.get());
  ocblas_expr_t stale = Expr("x += 1").get();
  // These are more than the table's first chunk holds.
  std::vector<Expr> later;
  while (later.size() < 1100) later.emplace_back("x *= 3");
  EXPECT_REFUSED(ocblas_expr_run(handle.get(), stale, 1, &arg), INVALID_VALUE,
                 "has been destroyed");
  EXPECT_REFUSED(ocblas_expr_prepare(handle.get(), stale, 1, &arg), INVALID_VALUE,
                 "has been destroyed");
  EXPECT_REFUSED(ocblas_expr_destroy(stale), INVALID_VALUE, "has been destroyed");
  EXPECT_REFUSED(ocblas_expr_destroy(reinterpret_cast<ocblas_expr_t>(handle.get())), INVALID_VALUE,
                 "did not make it");
  later.front().run(handle, {{"x", x}});
  later.back().run(handle, {{"x", x}});
  EXPECT_THAT(x.to_host(), ElementsAre(9));
}

TEST(StaleObjects, ACallThatRacesWithADestroyRunsOrIsRefused) {
  const Handle owner;
  Buffer<float> x(owner, {0});
  ocblas_handle_t handle = nullptr;
  ASSERT_OK(ocblas_create(&handle));
  std::atomic<int> calls = 0;
  std::atomic<bool> has_ended = false;
  std::thread caller([&] {
    ocblas_status_t status{};
    while ((status = ocblas_add_scalar(handle, 1, 1, x.data(), x.data())) == OCBLAS_STATUS_SUCCESS)
      ++calls;
    EXPECT_REFUSED(status, INVALID_VALUE, "has been destroyed");
    has_ended = true;
  });
  while (calls < 10 && !has_ended) std::this_thread::yield();
  EXPECT_OK(ocblas_destroy(handle));
  caller.join();
  EXPECT_THAT(x.to_host(), ElementsAre(calls.load()));
}

TEST(Handle, NewSizesScalarsAndHandlesNeedNoNewKernel) {
  const Handle first;
  Buffer<double> x(first, std::vector<double>(100, 1));
  first.scale(2, x, x);
  EXPECT_LE(first.counter(OCBLAS_COUNTER_KERNELS_GENERATED), 1);

  const Handle second;
  for (int64_t n = 1; n <= 20; ++n) {
    second.scale(static_cast<double>(n), x.subspan(0, n), x.subspan(0, n));
  }
  EXPECT_EQ(second.counter(OCBLAS_COUNTER_KERNELS_GENERATED), 0);
  EXPECT_EQ(second.counter(OCBLAS_COUNTER_LAUNCHES), 20);
  EXPECT_EQ(first.counter(OCBLAS_COUNTER_LAUNCHES), 1);
  EXPECT_EQ(x.to_host()[18], 2 * 19 * 20);
}

TEST(Handle, TakesNeighboursAndRepeatedInputs) {
  const Handle handle;
  Buffer<float> x(handle, std::vector<float>{1, 2, 3, 0, 0});
  handle.mul(x.subspan(0, 2), x.subspan(1, 2), x.subspan(3, 2));
  handle.add(x, x, x);
  EXPECT_THAT(x.to_host(), ElementsAre(2, 4, 6, 4, 12));
}

TEST(Handle, ServesManyThreadsAtOnce) {
  constexpr int kThreads = 8;
  constexpr int kCalls = 50;
  const Handle shared;
  std::vector<std::thread> threads(kThreads);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const Handle own;
      const Buffer<float> one(own, std::vector<float>(300, 1));
      Buffer<float> sum(own, std::vector<float>(300, 0));
      for (int i = 0; i < kCalls; ++i) {
        shared.add(sum, one, sum);
        own.add(sum, one, sum);
      }
      EXPECT_THAT(sum.to_host(), Each(2 * kCalls));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(shared.counter(OCBLAS_COUNTER_LAUNCHES), kThreads * kCalls);
}

TEST(Log, IsSilentUnlessAsked) {
  const auto logged = [](const char* level) {
    const ScopedVariable variable("OCBLAS_LOG", level);
    testing::internal::CaptureStderr();
    const Handle handle;
    Buffer<float> x(handle, std::vector<float>{1});
    handle.relu(x, x);
    ocblas_relu(handle.get(), -1, nullptr, nullptr);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_THAT(logged("trace"), HasSubstr("launch of 1 blocks"));
  EXPECT_THAT(logged("info"), HasSubstr("kernels for sm_"));
  EXPECT_THAT(logged("error"), testing::AllOf(HasSubstr("n is -1"), Not(HasSubstr("sm_"))));
  EXPECT_THAT(logged("loud"), HasSubstr("OCBLAS_LOG is 'loud'"));
  EXPECT_EQ(logged(""), "");
}

TEST(SimulatedDevice, TakesHostMemoryWithPointerChecksOff) {
  const ScopedVariable simulator("OCBLAS_DEVICE", "sim");
  Handle handle;
  handle.set_option(OCBLAS_OPTION_POINTER_CHECKS, 0);
  std::vector<float> values{-1, 2, -3};
  EXPECT_OK(ocblas_relu(handle.get(), 3, values.data(), values.data()));
  EXPECT_THAT(values, ElementsAre(0, 2, 0));
}

TEST(SimulatedDevice, ReportsATrapAndCarriesOn) {
  const ScopedVariable simulator("OCBLAS_DEVICE", "sim");
  const Handle handle;
  Buffer<float> x(handle, 1);
  EXPECT_REFUSED(ocblas_relu(handle.get(), 1, x.data(), x.data()), EXECUTION_FAILED,
                 "nothing wrote");
  x.from_host({-1});
  handle.relu(x, x);
  EXPECT_THAT(x.to_host(), ElementsAre(0));
}

TEST(Process, ForksAfterDlopenAndDestroysAtExitWithNoHome) {
  const CommandResult result =
      run_command("HOME=/proc/none " + built("bin/process_life") + " " + built("libocblas.so"));
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "child: 0 2\ndestroyed: 0\nparent: 0 2\ndestroyed: 0\n");
}

}  // namespace
}  // namespace ocblas::test::handle_test
