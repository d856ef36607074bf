// These test when kernels and scratch are given back, under a driver that waits for nothing by
// itself.

#include <gmock/gmock.h>

#include <bit>

#include "driver/fake_driver.hpp"
#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/heap_counter.hpp"

namespace ocblas::test::lifetimes_test {
namespace {

constexpr uint64_t kArray = uint64_t{1} << 32;
constexpr uintptr_t kForeign = 0x7000;
constexpr int kCapacity = 1024;

class Lifetimes : public testing::Test {
 protected:
  void SetUp() override {
    driver_ = {};
    driver_.is_slow = true;
    driver_.memory = {{kArray, kArray}};
    handle_.emplace();
  }

  void TearDown() override {
    handle_.reset();
    EXPECT_EQ(driver_.early_releases, 0);
    EXPECT_EQ(driver_.capture_violations, 0);
    EXPECT_EQ(driver_.live_modules, 0);
    EXPECT_THAT(driver_.allocated, testing::IsEmpty());
  }

  static Span<float> memory(int64_t count) { return {std::bit_cast<float*>(kArray), count}; }

  void use_stream(uintptr_t stream) { handle_->set_stream(std::bit_cast<ocblas_stream_t>(stream)); }

  void run_new(int expressions) {
    for (int i = 0; i < expressions; ++i)
      Expr("y = " + std::to_string(++made_)).run(*handle_, {{"y", memory(4)}});
  }

  /// Its scratch grows with the columns.
  void centre(int64_t columns) const {
    const Tensor x(memory(8 * columns), {8, columns});
    Expr("x = x - sum(x, axis=0) - sum(x, axis=1)").run(*handle_, {{"x", x}});
  }

  ScopedVariable on_cuda_{"OCBLAS_DEVICE", "cuda"};
  FakeDriver& driver_ = fake_driver();
  std::optional<Handle> handle_;
  int made_ = 0;
};

TEST_F(Lifetimes, ScratchIsReplacedOnlyOnceItsStreamHasFinished) {
  use_stream(kForeign);
  for (const int64_t columns : {1 << 20, 1 << 22, 1 << 24}) centre(columns);
  EXPECT_EQ(driver_.releases, 2);
  handle_->synchronize();
}

TEST_F(Lifetimes, ADestroyedStreamFinishesBeforeItsScratchAndKernelsGo) {
  {
    const Stream stream(*handle_);
    handle_->set_stream(stream);
    centre(1 << 20);
  }
  EXPECT_THAT(driver_.allocated, testing::IsEmpty());
  run_new(kCapacity);
  EXPECT_EQ(driver_.cluster_blocks.count(1), 0);
}

TEST_F(Lifetimes, TheLastHandleWaitsForTheDefaultStream) {
  centre(1 << 20);
  EXPECT_EQ(driver_.synchronizations, 0);
  handle_.reset();
  EXPECT_EQ(driver_.synchronizations, 1);
}

TEST_F(Lifetimes, TheLastHandleSparesTheCaptureOfABlockingStream) {
  run_new(1);
  handle_->synchronize();
  driver_.streams[kForeign] = {.id = 99, .capture = 77, .is_blocking = true};
  handle_.reset();
  EXPECT_EQ(driver_.synchronizations, 1);
}

TEST_F(Lifetimes, EvictedKernelsWaitForTheirOwnStreamAndForNoCapture) {
  use_stream(kForeign);
  run_new(100);
  driver_.streams[kForeign].capture = 77;
  use_stream(2 * kForeign);
  run_new(kCapacity + 200);
  EXPECT_EQ(driver_.synchronizations, 2);
  EXPECT_EQ(driver_.cluster_blocks.count(100), 1);
  EXPECT_EQ(driver_.cluster_blocks.count(101), 0);
  handle_->synchronize();

  driver_.streams[kForeign].capture = 0;
  use_stream(kForeign);
  run_new(1);
  EXPECT_EQ(driver_.cluster_blocks.count(100), 0);
  handle_->synchronize();
}

TEST_F(Lifetimes, KernelsOfAbandonedStreamsDoNotPileUp) {
  driver_.is_slow = false;
  for (uintptr_t stream = 1; stream <= 30; ++stream) {
    use_stream(stream * kForeign);
    run_new(100);
    ASSERT_LE(driver_.live_modules, 2 * kCapacity);
  }
}

TEST_F(Lifetimes, AKernelStaysWhileAnyGraphHoldsIt) {
  use_stream(kForeign);
  const auto twice = [&] {
    for (int i = 0; i < 2; ++i) Expr("y = 0.5").run(*handle_, {{"y", memory(4)}});
  };
  std::optional<Graph> first = handle_->capture(twice);
  std::optional<Graph> second = handle_->capture(twice);
  EXPECT_EQ(driver_.graphs.size(), 2);
  second.reset();
  run_new(kCapacity + 1);
  EXPECT_EQ(driver_.cluster_blocks.count(1), 1);
  first.reset();
  run_new(kCapacity / 2);
  EXPECT_EQ(driver_.cluster_blocks.count(1), 0);
  handle_->synchronize();
}

TEST_F(Lifetimes, MemoryLevelsOffOverCapturedExpressions) {
  use_stream(kForeign);
  std::array<int64_t, 2> most_blocks{};
  for (int i = 0; i < 4000; ++i) {
    handle_->capture([&] { run_new(1); });
    ASSERT_LE(driver_.live_modules, kCapacity);
    int64_t& most = most_blocks[i < 2000 ? 0 : 1];
    most = std::max(most, live_heap_blocks());
  }
  EXPECT_LE(most_blocks[1], most_blocks[0] * 11 / 10);
}

}  // namespace
}  // namespace ocblas::test::lifetimes_test
