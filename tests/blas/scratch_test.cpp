// These test Scratch and HostResult as the routines see them, with elementwise calls standing in
// for kernels.

#include "blas/runtime/scratch.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <future>
#include <set>
#include <thread>

#include "blas/runtime/host_result.hpp"
#include "ocblas/ocblas.hpp"
#include "support/refusal.hpp"
#include "templates/hardware.hpp"

namespace ocblas::test::scratch_test {
namespace {

using blas::Call;
using blas::HostResult;
using blas::Scratch;
using namespace std::chrono_literals;

constexpr size_t kMiB = size_t{1} << 20;

struct Places {
  uint64_t tickets;
  uint64_t data;

  bool operator==(const Places&) const = default;
};

Places places(const Handle& handle, size_t bytes) {
  const Call call(handle.get());
  const Scratch scratch(call, bytes);
  return {scratch.tickets(), scratch.data()};
}

ocblas_status_t try_scratch(const Handle& handle, size_t bytes) {
  return blas::guarded("call", [&] { places(handle, bytes); });
}

Span<int32_t> words_at(uint64_t address, int64_t count) {
  return {std::bit_cast<int32_t*>(address), count};
}

class Scratches : public testing::Test {
 protected:
  Scratches() { handle_.set_stream(stream_); }

  uint64_t workspace_address() const { return std::bit_cast<uint64_t>(workspace_.data()); }
  void set_workspace(int64_t offset, size_t bytes) {
    check(ocblas_set_workspace(h_, workspace_.data() + offset, bytes));
  }
  bool uses_workspace(size_t bytes = 1000) const {
    return places(handle_, bytes).data - workspace_address() < 4096;
  }

  Handle handle_;
  ocblas_handle_t h_ = handle_.get();
  Stream stream_{handle_};
  Buffer<uint8_t> workspace_{handle_, 4096};
  Buffer<int32_t> seen_{handle_, std::vector<int32_t>(templates::kMaxTickets, -1)};
};

TEST_F(Scratches, TicketsAreZeroOnAStream) {
  handle_.abs(words_at(places(handle_, 0).tickets, seen_.size()), seen_);
  EXPECT_THAT(seen_.to_host(), testing::Each(0));
}

TEST_F(Scratches, TicketsAreZeroInAGraph) {
  handle_.launch(handle_.capture(
      [&] { handle_.abs(words_at(places(handle_, 0).tickets, seen_.size()), seen_); }));
  EXPECT_THAT(seen_.to_host(), testing::Each(0));
}

TEST_F(Scratches, DataIsAlignedAndLargeEnough) {
  for (const size_t bytes : {1UL, 32768UL, 32769UL, 2 * kMiB, 2 * kMiB + 1, 77UL, 9 * kMiB + 3}) {
    const uint64_t data = places(handle_, bytes).data;
    EXPECT_EQ(data % 256, 0);
    const driver::Extent extent =
        Call(h_).device->extent(std::bit_cast<void*>(data), bytes, driver::Access::write);
    EXPECT_GE(extent.bytes, bytes);
  }
}

TEST_F(Scratches, HandlesShareAStreamsAndEachStreamAndGraphHasItsOwn) {
  Handle other;
  other.set_stream(stream_);
  EXPECT_EQ(places(other, 100), places(handle_, 100));

  std::set<uint64_t> addresses;
  const auto note = [&](const Handle& handle) {
    const Places found = places(handle, 100);
    EXPECT_EQ(places(handle, 100), found);
    addresses.insert({found.tickets, found.data});
  };
  note(handle_);
  note(Handle());
  const Graph first = handle_.capture([&] { note(handle_); });
  const Graph second = handle_.capture([&] { note(handle_); });
  EXPECT_EQ(addresses.size(), 8);
}

TEST_F(Scratches, AGraphKeepsWhatItHasOutgrown) {
  const Graph graph = handle_.capture([&] {
    const Span<int32_t> small =
        words_at(places(handle_, 4 * templates::kMaxTickets).data, seen_.size());
    handle_.fill(-7, small);
    handle_.abs(small, seen_);
    places(handle_, 3 * kMiB);
  });
  handle_.synchronize();
  handle_.launch(graph);
  EXPECT_THAT(seen_.to_host(), testing::Each(7));
}

TEST_F(Scratches, ACallWaitsForAnotherOnItsStreamAndForNoOther) {
  const Handle on_default_stream;
  std::future<Places> same;
  std::future<Places> different;
  const Call call(h_);
  const Scratch held(call, 100);
  same = std::async(std::launch::async, [&] { return places(handle_, 100); });
  different = std::async(std::launch::async, [&] { return places(on_default_stream, 100); });
  EXPECT_EQ(different.wait_for(30s), std::future_status::ready);
  EXPECT_EQ(same.wait_for(50ms), std::future_status::timeout);
}

TEST_F(Scratches, TooMuchIsAllocFailedAndTheNextCallWorks) {
  for (const size_t bytes : {size_t{1} << 50, ~size_t{0}}) {
    EXPECT_REFUSED(try_scratch(handle_, bytes), ALLOC_FAILED, std::to_string(bytes), "of scratch");
    EXPECT_OK(try_scratch(handle_, 100));
  }
}

TEST_F(Scratches, AWorkspaceIsUsedWhileItsAlignedPartIsLargeEnough) {
  set_workspace(1, 1255);
  const Places found = places(handle_, 1000);
  EXPECT_EQ(found.data, workspace_address() + 256);
  EXPECT_GE(found.tickets - workspace_address(), 4096);
  EXPECT_FALSE(uses_workspace(1001));
  EXPECT_TRUE(uses_workspace(1000));
  set_workspace(1, 100);
  EXPECT_FALSE(uses_workspace(1));
}

TEST_F(Scratches, AWorkspaceIsForgottenWithItsStream) {
  const auto expect_forgotten_by = [&](const std::function<void()>& change) {
    set_workspace(0, 4096);
    void* pointer = nullptr;
    size_t bytes = 0;
    ASSERT_OK(ocblas_get_workspace(h_, &pointer, &bytes));
    EXPECT_EQ(std::pair(pointer, bytes), (std::pair<void*, size_t>(workspace_.data(), 4096)));
    EXPECT_TRUE(uses_workspace());
    change();
    EXPECT_FALSE(uses_workspace());
    ASSERT_OK(ocblas_get_workspace(h_, &pointer, &bytes));
    EXPECT_EQ(std::pair(pointer, bytes), (std::pair<void*, size_t>(nullptr, 0)));
  };
  expect_forgotten_by([&] { check(ocblas_set_workspace(h_, nullptr, 0)); });
  expect_forgotten_by([&] { handle_.set_stream(stream_); });
  expect_forgotten_by([&] { const Stream destroyed = std::move(stream_); });
}

TEST_F(Scratches, AWorkspaceIsNotForGraphsOrThePerThreadStream) {
  set_workspace(0, 4096);
  handle_.capture([&] { EXPECT_FALSE(uses_workspace()); });
  EXPECT_TRUE(uses_workspace());
  handle_.set_stream(std::bit_cast<ocblas_stream_t>(driver::kPerThreadStream));
  set_workspace(0, 4096);
  EXPECT_FALSE(uses_workspace());
}

TEST_F(Scratches, ABadWorkspaceIsRefusedAndTheOldOneStays) {
  set_workspace(0, 4096);
  EXPECT_REFUSED(ocblas_set_workspace(h_, workspace_.data(), 4097), BUFFER_TOO_SMALL,
                 "ocblas_set_workspace: workspace holds 4096", "4097");
  EXPECT_REFUSED(ocblas_set_workspace(h_, nullptr, 1), INVALID_POINTER, "workspace is null");
  EXPECT_REFUSED(ocblas_set_workspace(nullptr, nullptr, 0), INVALID_VALUE, "handle");
  void* pointer = nullptr;
  size_t bytes = 0;
  EXPECT_REFUSED(ocblas_get_workspace(h_, nullptr, &bytes), INVALID_VALUE, "workspace is null");
  EXPECT_REFUSED(ocblas_get_workspace(h_, &pointer, nullptr), INVALID_VALUE, "bytes is null");
  EXPECT_TRUE(uses_workspace());
}

TEST_F(Scratches, EachThreadGetsItsOwnHostResult) {
  std::vector<std::jthread> threads;
  for (int64_t first = 0; first < 400; first += 100) {
    threads.emplace_back([this, first] {
      for (int64_t value = first; value < first + 100; ++value) {
        const Call call(h_);
        HostResult result(call);
        ASSERT_OK(
            ocblas_fill_ex(h_, OCBLAS_I64, 1, static_cast<double>(value), result.on_device()));
        int64_t on_host = -1;
        result.wait_and_copy_to(&on_host, sizeof on_host);
        ASSERT_EQ(on_host, value);
      }
    });
  }
}

TEST_F(Scratches, AHostResultIsRefusedDuringACapture) {
  handle_.capture([&] {
    const Call call(h_);
    EXPECT_REFUSED(blas::guarded("call", [&] { const HostResult result(call); }), INVALID_VALUE,
                   "being captured", "OCBLAS_POINTER_MODE_DEVICE");
  });
}

}  // namespace
}  // namespace ocblas::test::scratch_test
