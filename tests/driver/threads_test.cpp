// These test calls from many threads, and are also built with ThreadSanitizer.

#include <atomic>
#include <barrier>
#include <bit>
#include <future>
#include <thread>

#include "driver/fake_driver.hpp"
#include "ocblas/ocblas.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::threads_test {
namespace {

constexpr int kThreads = 16;

/// The threads start together. An exception in any of them fails the test.
void on_threads(const std::function<void(int)>& work) {
  std::barrier start(kThreads);
  std::vector<std::future<void>> all;
  all.reserve(kThreads);
  for (int i = 0; i < kThreads; ++i) {
    all.push_back(std::async(std::launch::async, [&, i] {
      start.arrive_and_wait();
      work(i);
    }));
  }
  for (std::future<void>& one : all) one.get();
}

/// This is a handle with a stream of its own.
struct OwnStream {
  OwnStream() {
    EXPECT_OK(ocblas_stream_create(handle.get(), &stream));
    handle.set_stream(stream);
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() { EXPECT_OK(ocblas_stream_destroy(handle.get(), stream)); }

  Handle handle;
  ocblas_stream_t stream = nullptr;
};

TEST(Threads, GetTheirOwnResultsOnSharedAndSeparateHandles) {
  setenv("OCBLAS_DEVICE", "sim", 1);
  const Handle shared;
  const Expr expr("y = x * a; total = sum(y)");
  on_threads([&](int i) {
    const OwnStream own;
    const Handle& handle = i % 2 == 0 ? shared : own.handle;
    const int64_t n = 16 + i;
    const auto value = static_cast<float>(i + 1);
    const float sum = value * static_cast<float>(n);
    Buffer<float> x(handle, std::vector(static_cast<size_t>(n), value));
    Buffer<float> y(handle, n);
    Buffer<float> total(handle, 1);
    EXPECT_OK(ocblas_neg(handle.get(), n, x.data(), y.data()));
    EXPECT_EQ(handle.dot(x, y), -value * sum);
    expr.run(handle, {{"x", x}, {"a", i}, {"y", y}, {"total", total}});
    EXPECT_EQ(total.to_host()[0], sum * static_cast<float>(i));
    const std::string message = "n is -" + std::to_string(n);
    EXPECT_REFUSED(ocblas_neg(handle.get(), -n, x.data(), y.data()), INVALID_VALUE, message);
  });
}

TEST(Threads, PutNothingBetweenTheLaunchesOfAnothersCall) {
  setenv("OCBLAS_DEVICE", "sim", 1);
  const Handle handle;
  const Expr two_copies("first = count; second = count");
  Buffer<float> count(handle, std::vector<float>(1));
  on_threads([&](int) {
    // Outputs of two shapes take two launches, and no scratch.
    Buffer<float> first(handle, 2);
    Buffer<float> second(handle, 3);
    for (int i = 0; i < 20; ++i) {
      EXPECT_OK(ocblas_add_scalar(handle.get(), 1, 1, count.data(), count.data()));
      two_copies.run(handle, {{"count", count}, {"first", first}, {"second", second}});
      ASSERT_EQ(first.to_host()[0], second.to_host()[0]);
    }
  });
  EXPECT_EQ(handle.counter(OCBLAS_COUNTER_LAUNCHES), kThreads * 20 * 3);
}

constexpr uint64_t kArrayBytes = uint64_t{1} << 28;
float* array(uint64_t which) { return std::bit_cast<float*>((2 * which + 1) * kArrayBytes); }

class ThreadsOnFakeDriver : public testing::Test {
 protected:
  void SetUp() override {
    setenv("OCBLAS_DEVICE", "cuda", 1);
    driver_ = {};
    for (uint64_t i = 0; i < 4; ++i)
      driver_.memory.push_back({std::bit_cast<uint64_t>(array(i)), kArrayBytes});
  }

  void TearDown() override {
    // Stream 0 is the default one.
    driver_.streams.erase(0);
    EXPECT_EQ(driver_.allocated.size() + driver_.streams.size(), 0);
    EXPECT_EQ(driver_.live_modules, 0);
    EXPECT_EQ(driver_.primary_references, 0);
    EXPECT_EQ(driver_.pushed_contexts, 0);
    EXPECT_EQ(driver_.capture_violations, 0);
    driver_ = {};
  }

  // These cover the entry points. Each type makes other kernels, from the same expressions and with
  // the same scratch.

  static void named(const Handle& handle, ocblas_dtype_t dtype) {
    EXPECT_OK(ocblas_relu_ex(handle.get(), dtype, 1000, array(0), array(1)));
  }

  void split_sum(const Handle& handle, ocblas_dtype_t dtype) const {
    const ocblas_tensor_t x{array(0), nullptr, 0, dtype, 1, {1 << 24}, {1}};
    const ocblas_tensor_t y{array(1), nullptr, 0, dtype, 0, {}, {}};
    sum_.run(handle, {{"x", Tensor(x)}, {"y", Tensor(y)}});
  }

  /// This takes two launches, with scratch between them.
  static void repacked_product(const Handle& handle, ocblas_dtype_t dtype) {
    const float one = 1;
    EXPECT_OK(ocblas_gemm_ex(handle.get(), OCBLAS_OP_N, OCBLAS_OP_N, 64, 4096, 1024, &one, array(0),
                             dtype, 65, array(1), dtype, 1024, &one, array(2), dtype, 64));
  }

  void all_ways(const Handle& handle, ocblas_dtype_t dtype) const {
    named(handle, dtype);
    split_sum(handle, dtype);
    repacked_product(handle, dtype);
  }

  static void sum_to_host(const Handle& handle) {
    float result = 0;
    EXPECT_OK(ocblas_sasum(handle.get(), 1 << 24, array(0), 1, &result));
  }

  FakeDriver& driver_ = fake_driver();
  const Expr sum_{"y = sum(x)"};
};

TEST_F(ThreadsOnFakeDriver, ShareKernelsScratchAndSettings) {
  Handle shared;
  on_threads([&](int i) {
    const ocblas_dtype_t dtype = i % 2 == 0 ? OCBLAS_F16 : OCBLAS_BF16;
    for (int round = 0; round < 4; ++round) {
      OwnStream own;
      for (const Handle* handle : {&shared, &own.handle}) {
        all_ways(*handle, dtype);
        sum_to_host(*handle);
      }
      shared.set_option(OCBLAS_OPTION_DEPENDENT_LAUNCH, round % 2);
      EXPECT_OK(ocblas_set_workspace(shared.get(), array(3), round % 2 == 0 ? 0 : kArrayBytes));

      ocblas_graph_t graph = nullptr;
      EXPECT_OK(ocblas_capture_begin(own.handle.get()));
      all_ways(own.handle, dtype);
      EXPECT_OK(ocblas_capture_end(own.handle.get(), &graph));
      EXPECT_OK(ocblas_graph_launch(shared.get(), graph));
      EXPECT_OK(ocblas_graph_destroy(shared.get(), graph));
    }
  });
  // There are four modules for each type, and one for the sum that goes to the host.
  EXPECT_EQ(driver_.live_modules, 9);
  EXPECT_EQ(shared.counter(OCBLAS_COUNTER_LAUNCHES), kThreads * 4 * 5);
}

TEST_F(ThreadsOnFakeDriver, MakeAndDestroyAContextsOnlyHandles) {
  on_threads([&](int) {
    for (int round = 0; round < 4; ++round) named(Handle(), OCBLAS_F32);
  });
}

TEST_F(ThreadsOnFakeDriver, ACompileHoldsUpNoWarmCall) {
  const Handle handle;
  const auto warm_calls = [&] {
    all_ways(handle, OCBLAS_F16);
    sum_to_host(handle);
    all_ways(Handle(), OCBLAS_F16);
  };
  warm_calls();

  // Each compile lasts until another thread has made all the warm calls.
  std::vector<std::future<void>> others;
  driver_.before_call = [&, compiling = std::this_thread::get_id()](std::string_view symbol) {
    if (symbol == "cuModuleLoadDataEx" && std::this_thread::get_id() == compiling) {
      others.push_back(std::async(std::launch::async, warm_calls));
      EXPECT_EQ(others.back().wait_for(std::chrono::minutes(1)), std::future_status::ready);
    }
    return 0;
  };
  all_ways(handle, OCBLAS_BF16);
  for (std::future<void>& other : others) other.get();
  EXPECT_EQ(others.size(), 4);
  driver_.before_call = nullptr;
}

}  // namespace
}  // namespace ocblas::test::threads_test
