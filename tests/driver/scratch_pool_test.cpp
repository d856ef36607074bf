// These test what scratch asks of the driver, and when.

#include "driver/scratch_pool.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cstring>
#include <deque>
#include <numeric>
#include <set>

#include "blas/runtime/host_result.hpp"
#include "blas/runtime/scratch.hpp"
#include "driver/fake_driver.hpp"
#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/heap_counter.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::scratch_pool_test {
namespace {

using blas::Call;
using blas::HostResult;
using blas::Scratch;
using driver::ScratchPool;

constexpr size_t kMiB = size_t{1} << 20;
constexpr uintptr_t kForeign = 0x7000;

class ScratchOnFakeDriver : public testing::Test {
 protected:
  void SetUp() override {
    driver_ = {};
    handle_.emplace();
    use_stream(kForeign);
  }

  void TearDown() override {
    handle_.reset();
    EXPECT_THAT(driver_.allocated, testing::IsEmpty());
    EXPECT_EQ(driver_.capture_violations, 0);
    EXPECT_EQ(driver_.pushed_contexts, 0);
  }

  void use_stream(uintptr_t stream) { handle_->set_stream(std::bit_cast<ocblas_stream_t>(stream)); }

  uint64_t tickets(size_t bytes = 100) const {
    const Call call(handle_->get());
    return Scratch(call, bytes).tickets();
  }

  ocblas_status_t try_scratch(size_t bytes = 100) const {
    return blas::guarded("call", [&] { tickets(bytes); });
  }

  uint64_t held_bytes() const {
    return std::accumulate(driver_.allocated.begin(), driver_.allocated.end(), uint64_t{0},
                           [](uint64_t sum, const auto& entry) { return sum + entry.second; });
  }

  void grow_to_two_mib() const {
    for (size_t bytes = 0; bytes <= 2 * kMiB; bytes += 4096) tickets(bytes);
  }

  ScopedVariable on_cuda_{"OCBLAS_DEVICE", "cuda"};
  FakeDriver& driver_ = fake_driver();
  std::optional<Handle> handle_;
};

TEST_F(ScratchOnFakeDriver, AWarmCallAllocatesNothing) {
  const auto allocations = [&] {
    const int64_t before = heap_allocations() + driver_.allocations;
    const Call call(handle_->get());
    const HostResult result(call);
    tickets();
    return heap_allocations() + driver_.allocations - before;
  };
  EXPECT_GT(allocations(), 0);
  EXPECT_EQ(allocations(), 0);
}

TEST_F(ScratchOnFakeDriver, AWarmReductionAllocatesNothing) {
  const Buffer<float> x(*handle_, 1 << 20);
  Buffer<float> y(*handle_, 1 << 20);
  const Tensor in(x, {1024, 1024});
  for (const auto& [source, out] :
       {std::pair("y = sum(x)", Tensor(y, {})),
        std::pair("y = x - sum(x, axis=0) - sum(x, axis=1)", Tensor(y, {1024, 1024}))}) {
    const Expr expr(source);
    expr.run(*handle_, {{"x", in}, {"y", out}});
    EXPECT_EQ(driver_.zeroed_on.size(), 1);
    const int64_t before = heap_allocations() + driver_.allocations;
    expr.run(*handle_, {{"x", in}, {"y", out}});
    EXPECT_EQ(heap_allocations() + driver_.allocations, before) << source;
  }
}

TEST_F(ScratchOnFakeDriver, SmallSizesStayWithinFourMiBAndNeverWait) {
  grow_to_two_mib();
  EXPECT_LE(held_bytes(), 4 * kMiB);
  EXPECT_LE(driver_.allocations, 5);
  EXPECT_EQ(driver_.releases + driver_.synchronizations, 0);
  EXPECT_EQ(driver_.zeroed_on.at(tickets()), kForeign);

  const uint64_t of_stream = held_bytes();
  const Graph graph = handle_->capture([&] { grow_to_two_mib(); });
  EXPECT_EQ(held_bytes(), 2 * of_stream);
}

TEST_F(ScratchOnFakeDriver, ALargeBlockReplacesThoseBeforeIt) {
  grow_to_two_mib();
  for (size_t bytes = 3 * kMiB; bytes < 100 * kMiB; bytes += kMiB) {
    tickets(bytes);
    ASSERT_LE(held_bytes(), bytes + bytes / 8 + ScratchPool::kTicketBytes);
  }
  EXPECT_LT(driver_.allocations, 50);
}

TEST_F(ScratchOnFakeDriver, ANewStreamAtAnOldAddressGetsNewMemory) {
  const uint64_t first = tickets();
  driver_.streams.erase(kForeign);
  EXPECT_NE(tickets(), first);
}

TEST_F(ScratchOnFakeDriver, OnlyTheStreamsInRecentUseAreRemembered) {
  const uint64_t in_use = tickets();
  const uint64_t each = held_bytes();
  for (int i = 0; i < 1000; ++i) {
    use_stream(2 * kForeign);
    tickets();
    driver_.streams.erase(2 * kForeign);
    ASSERT_LE(held_bytes(), ScratchPool::kMaxStreams * each);
    use_stream(kForeign);
    ASSERT_EQ(tickets(), in_use);
  }
}

TEST_F(ScratchOnFakeDriver, ItGoesWithItsStreamOrWithTheLastHandle) {
  {
    const Stream stream(*handle_);
    handle_->set_stream(stream);
    tickets();
  }
  EXPECT_EQ(held_bytes(), 0);
  tickets();
  const Handle second;
  handle_.reset();
  EXPECT_GT(held_bytes(), 0);
}

TEST_F(ScratchOnFakeDriver, ACaptureZeroesItsTicketsAsideAndWaitsForThat) {
  handle_->capture([&] {
    EXPECT_THAT(driver_.zeroed_on.at(tickets()), testing::Not(testing::AnyOf(0, 1, 2, kForeign)));
    EXPECT_EQ(driver_.synchronizations, 1);
    EXPECT_EQ(driver_.streams.size(), 1);
  });
}

TEST_F(ScratchOnFakeDriver, EachBranchOfACaptureHasItsOwn) {
  std::set<uint64_t> addresses;
  handle_->capture([&] {
    const auto branch = [&](uintptr_t stream) {
      driver_.streams[stream].capture = driver_.streams[kForeign].capture;
      use_stream(stream);
      addresses.insert(tickets());
    };
    branch(kForeign);
    branch(driver::kPerThreadStream);
    std::thread(branch, driver::kPerThreadStream).join();
    for (int i = 0; i < 2; ++i) branch(std::bit_cast<uintptr_t>(Stream(*handle_).get()));
    branch(kForeign);
  });
  EXPECT_EQ(addresses.size(), 5);
}

TEST_F(ScratchOnFakeDriver, GraphsInALoopUseTheSameMemoryAgain) {
  for (int i = 0; i < 100; ++i) handle_->capture([&] { tickets(10 * kMiB); });
  EXPECT_EQ(driver_.allocations, 2);
  EXPECT_EQ(driver_.releases, 0);
}

TEST_F(ScratchOnFakeDriver, DeadGraphsAreFreedByTheNextCallOutsideACapture) {
  for (const bool by_waiting : {false, true}) {
    std::vector<Graph> graphs;
    while (graphs.size() < 20) graphs.push_back(handle_->capture([&] { tickets(2 * kMiB); }));
    handle_->synchronize();
    EXPECT_GE(held_bytes(), 40 * kMiB);
    const int releases = driver_.releases;
    graphs.clear();
    handle_->capture([&] { tickets(); });
    EXPECT_EQ(driver_.releases, releases);
    if (by_waiting) {
      handle_->synchronize();
    } else {
      tickets();
    }
    EXPECT_LE(held_bytes(), ScratchPool::kSpareBytes + kMiB);
  }
}

TEST_F(ScratchOnFakeDriver, AForeignGraphMayOutliveTheHandle) {
  driver_.streams[kForeign].capture = 77;
  tickets();
  EXPECT_EQ(driver_.graphs.count(77), 1);
  handle_.reset();
  EXPECT_EQ(held_bytes(), 0);
  std::thread([&] { driver_.graphs.clear(); }).join();
}

TEST_F(ScratchOnFakeDriver, NothingIsFreedInAContextThatHasBeenReset) {
  tickets();
  ++driver_.context_generation;
  handle_.reset();
  EXPECT_EQ(driver_.releases, 0);
  driver_.allocated.clear();
}

TEST_F(ScratchOnFakeDriver, AFullDeviceIsAllocFailedUntilThereIsRoom) {
  const auto fill_up = [&] {
    for (const size_t room : {size_t{0}, ScratchPool::kTicketBytes}) {
      driver_.free_bytes = room;
      EXPECT_REFUSED(try_scratch(), ALLOC_FAILED, "Fake GPU has no room", "of scratch");
    }
    driver_.free_bytes = kMiB;
    EXPECT_TRUE(driver_.zeroed_on.contains(tickets()));
  };
  fill_up();
  handle_->capture(fill_up);
  EXPECT_EQ(driver_.allocated.size(), 4);
}

TEST_F(ScratchOnFakeDriver, DeadGraphsMakeRoom) {
  driver_.free_bytes = 100 * kMiB;
  for (const size_t bytes : {60 * kMiB, 70 * kMiB}) {
    handle_->capture([&] { EXPECT_OK(try_scratch(bytes)); });
  }
}

TEST_F(ScratchOnFakeDriver, AFailedCaptureIsReported) {
  handle_->capture([&] {
    driver_.retain_result = 1;
    EXPECT_REFUSED(try_scratch(), INVALID_VALUE, "cuGraphRetainUserObject");
    driver_.streams[kForeign].is_invalidated = true;
    EXPECT_REFUSED(try_scratch(), INVALID_VALUE, "capture has been invalidated");
  });
  EXPECT_EQ(driver_.allocations, 0);
}

TEST_F(ScratchOnFakeDriver, AWorkspaceIsCheckedEachTimeItIsUsed) {
  driver_.memory = {{0x100000, 4096}};
  ASSERT_OK(ocblas_set_workspace(handle_->get(), std::bit_cast<void*>(0x100000UL), 4096));
  EXPECT_OK(try_scratch());
  driver_.memory.erase(driver_.memory.begin());
  EXPECT_REFUSED(try_scratch(), INVALID_POINTER, "workspace (0x100000)", "freed");
  handle_->set_option(OCBLAS_OPTION_POINTER_CHECKS, 0);
  EXPECT_OK(try_scratch());
}

TEST_F(ScratchOnFakeDriver, HostResultsHeldAtOnceLieApart) {
  const Call call(handle_->get());
  std::deque<HostResult> results;
  std::set<void*> slots;
  for (int i = 0; i < 200; ++i) slots.insert(results.emplace_back(call).on_device());
  EXPECT_EQ(slots.size(), 200);
}

TEST_F(ScratchOnFakeDriver, AWatchedResultAsksTheDriverOnlyIfItDoesNotArrive) {
  const Call call(handle_->get());
  const float sent = 0;
  // The second result gets the first one's slot, and must not take what that left for its own.
  for (const bool arrives : {true, false}) {
    HostResult result(call);
    if (arrives) std::memcpy(result.on_device(), &sent, sizeof sent);
    result.watch();
    float got = 1;
    result.wait_and_copy_to(&got, sizeof got);
    EXPECT_EQ(driver_.synchronizations, arrives ? 0 : 1);
    EXPECT_EQ(got == sent, arrives);
  }
}

TEST_F(ScratchOnFakeDriver, AnAbandonedHostResultWaitsOnlyIfAKernelMayWriteIt) {
  const Call call(handle_->get());
  for (const int launches : {0, 1}) {
    {
      const HostResult result(call);
      EXPECT_OK(ocblas_fill_ex(handle_->get(), OCBLAS_F32, launches, 1, result.on_device()));
    }
    EXPECT_EQ(driver_.synchronizations, launches);
  }
}

}  // namespace
}  // namespace ocblas::test::scratch_pool_test
