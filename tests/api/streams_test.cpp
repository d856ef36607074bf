#include <gmock/gmock.h>

#include <thread>

#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::streams_test {
namespace {

using testing::Each;

class Streams : public testing::Test {
 protected:
  Streams() { handle_.set_stream(stream_); }

  Handle handle_;
  ocblas_handle_t h_ = handle_.get();
  Stream stream_{handle_};
  Buffer<float> x_{handle_, std::vector<float>(5000, 1)};
};

TEST_F(Streams, KeepCopiesAndKernelsInOrder) {
  constexpr int64_t kN = 5000;
  Buffer<float> y(handle_, kN);
  for (int i = 0; i < 20; ++i) {
    handle_.scale(2, x_, y);
    ASSERT_OK(ocblas_memcpy_async(h_, x_.data(), y.data(), 4 * kN));
  }
  EXPECT_THAT(x_.to_host(), Each(1 << 20));
}

TEST_F(Streams, ACaptureRunsNothingAndReplaysWithItsScalars) {
  Buffer<float> y(handle_, x_.size());
  const Graph graph = handle_.capture([&] {
    handle_.scale(3, x_, y);
    handle_.sub(y, x_, y);
    check(ocblas_memcpy_async(h_, x_.data(), y.data(), 4 * 5000UL));
  });
  EXPECT_THAT(x_.to_host(), Each(1));
  handle_.launch(graph);
  handle_.launch(graph);
  EXPECT_THAT(x_.to_host(), Each(4));
  EXPECT_EQ(handle_.counter(OCBLAS_COUNTER_LAUNCHES), 2);
}

TEST_F(Streams, MemoryInStreamOrderServesEveryReplay) {
  const auto double_through_temporary = [&] {
    void* temporary = nullptr;
    check(ocblas_malloc_async(h_, 4 * 5000UL, &temporary));
    check(ocblas_scale(h_, 5000, 2, x_.data(), static_cast<float*>(temporary)));
    check(ocblas_memcpy_async(h_, x_.data(), temporary, 4 * 5000UL));
    check(ocblas_free_async(h_, temporary));
  };
  double_through_temporary();
  const Graph graph = handle_.capture(double_through_temporary);
  handle_.launch(graph);
  handle_.launch(graph);
  EXPECT_THAT(x_.to_host(), Each(8));
}

TEST_F(Streams, RowsAreCopiedBetweenPitches) {
  const std::vector<float> host{1, 2, 3, 4, 5, 6, 7, 8};
  Buffer<float> y(handle_, std::vector<float>(10));
  ASSERT_OK(ocblas_memcpy_2d_async(h_, y.data(), 16, host.data(), 12, 8, 3));
  EXPECT_THAT(y.to_host(), testing::ElementsAre(1, 2, 0, 0, 4, 5, 0, 0, 7, 8));
  EXPECT_REFUSED(ocblas_memcpy_2d_async(h_, y.data(), 20, host.data(), 12, 8, 3), BUFFER_TOO_SMALL,
                 "dst");
  EXPECT_REFUSED(ocblas_memcpy_2d_async(h_, y.data(), 16, host.data(), 4, 8, 3), INVALID_VALUE,
                 "src_pitch");
  EXPECT_REFUSED(ocblas_memcpy_2d_async(h_, y.data(), SIZE_MAX, host.data(), 8, 8, 3),
                 BUFFER_TOO_SMALL, "dst");
  EXPECT_REFUSED(ocblas_memcpy_2d_async(h_, y.data(), 12, y.data() + 1, 12, 8, 2), OVERLAP, "dst",
                 "src");
}

TEST_F(Streams, TheFirstCallOfAProcessCanBeCaptured) {
  expect_in_new_process([&] {
    const Graph graph = handle_.capture([&] { handle_.add(x_, x_, x_); });
    EXPECT_EQ(handle_.counter(OCBLAS_COUNTER_KERNELS_GENERATED), 1);
    handle_.launch(graph);
    handle_.launch(graph);
    EXPECT_THAT(x_.to_host(), Each(4));
  });
}

TEST_F(Streams, ARefusalDoesNotSpoilACapture) {
  const Graph other = handle_.capture([] {});
  float host = 0;
  const Graph graph = handle_.capture([&] {
    EXPECT_REFUSED(ocblas_synchronize(h_), INVALID_VALUE, "being captured");
    EXPECT_REFUSED(ocblas_memcpy(h_, &host, x_.data(), 4), INVALID_VALUE, "being captured");
    EXPECT_REFUSED(ocblas_capture_begin(h_), INVALID_VALUE, "another capture");
    EXPECT_REFUSED(ocblas_capture_end(h_, nullptr), INVALID_VALUE, "graph is null");
    EXPECT_REFUSED(ocblas_graph_launch(h_, other.get()), INVALID_VALUE, "being captured");
    EXPECT_REFUSED(ocblas_relu(h_, 5001, x_.data(), x_.data()), BUFFER_TOO_SMALL, "5000");
    const Buffer<float> allocated_meanwhile(handle_, 1 << 20);
    handle_.add(x_, x_, x_);
  });
  handle_.launch(graph);
  EXPECT_THAT(x_.to_host(), Each(2));
}

TEST_F(Streams, AnUnknownPointerPassesDuringCapture) {
  std::vector<float> unknown(8);
  const Graph never_launched =
      handle_.capture([&] { EXPECT_OK(ocblas_relu(h_, 8, x_.data(), unknown.data())); });
}

TEST_F(Streams, AnyThreadEndsACaptureAndAnyHandleLaunchesIt) {
  ASSERT_OK(ocblas_capture_begin(h_));
  handle_.add(x_, x_, x_);
  ocblas_graph_t graph = nullptr;
  std::thread([&] { EXPECT_OK(ocblas_capture_end(h_, &graph)); }).join();
  const Handle other;
  EXPECT_OK(ocblas_graph_launch(other.get(), graph));
  other.synchronize();
  EXPECT_THAT(x_.to_host(), Each(2));

  EXPECT_OK(ocblas_graph_destroy(h_, graph));
  EXPECT_REFUSED(ocblas_graph_launch(h_, graph), INVALID_VALUE, "has been destroyed");
  EXPECT_REFUSED(ocblas_graph_destroy(h_, graph), INVALID_VALUE, "has been destroyed");
  EXPECT_REFUSED(ocblas_graph_launch(h_, nullptr), INVALID_VALUE, "graph is null");
}

TEST_F(Streams, CaptureNeedsAStreamAndABeginning) {
  ocblas_graph_t graph = nullptr;
  EXPECT_REFUSED(ocblas_capture_end(h_, &graph), INVALID_VALUE, "not being captured");
  handle_.set_stream(nullptr);
  EXPECT_REFUSED(ocblas_capture_begin(h_), INVALID_VALUE, "default stream", "ocblas_set_stream");
}

TEST_F(Streams, ACaptureThatThrowsIsDropped) {
  EXPECT_THROW(handle_.capture([&] {
    handle_.add(x_, x_, x_);
    handle_.relu(x_, x_.subspan(0, 1));
  }),
               BufferTooSmall);
  EXPECT_THAT(x_.to_host(), Each(1));
}

TEST_F(Streams, DestroyingTheHandlesStreamRestoresTheDefault) {
  ocblas_stream_t stream = nullptr;
  ASSERT_OK(ocblas_stream_create(h_, &stream));
  handle_.set_stream(stream);
  EXPECT_EQ(handle_.stream(), stream);
  EXPECT_OK(ocblas_stream_destroy(h_, stream));
  EXPECT_EQ(handle_.stream(), nullptr);
  EXPECT_REFUSED(ocblas_stream_destroy(h_, stream), INVALID_VALUE, "has been destroyed");
}

TEST_F(Streams, ADestroyedGraphNeverLaunchesALaterOne) {
  const auto capture = [&] { return handle_.capture([&] { handle_.add(x_, x_, x_); }); };
  ocblas_graph_t stale = capture().get();
  const Graph later = capture();
  EXPECT_REFUSED(ocblas_graph_launch(h_, stale), INVALID_VALUE, "has been destroyed");
  EXPECT_REFUSED(ocblas_graph_destroy(h_, stale), INVALID_VALUE, "has been destroyed");
  handle_.launch(later);
  EXPECT_THAT(x_.to_host(), Each(2));
}

TEST_F(Streams, ADestroyedStreamIsRefusedAfterOthersAreMade) {
  Handle other;
  ocblas_stream_t stale = nullptr;
  ASSERT_OK(ocblas_stream_create(h_, &stale));
  other.set_stream(stale);
  ASSERT_OK(ocblas_stream_destroy(h_, stale));
  for (int i = 0; i < 60; ++i) {
    const Stream later(handle_);
    EXPECT_REFUSED(ocblas_set_stream(h_, stale), INVALID_VALUE, "has been destroyed");
    EXPECT_REFUSED(ocblas_stream_destroy(h_, stale), INVALID_VALUE, "has been destroyed");
  }
  for (int i = 0; i < 100; ++i) handle_.set_stream(Stream(handle_));

  // A handle that still has it can free its memory, and can be given a new stream.
  EXPECT_REFUSED(ocblas_add(other.get(), 1, x_.data(), x_.data(), x_.data()), INVALID_VALUE,
                 "has been destroyed");
  EXPECT_REFUSED(ocblas_synchronize(other.get()), INVALID_VALUE, "has been destroyed");
  void* memory = nullptr;
  EXPECT_OK(ocblas_malloc(other.get(), 4, &memory));
  EXPECT_OK(ocblas_free(other.get(), memory));
  const Stream fresh(other);
  other.set_stream(fresh);
  other.add(x_, x_, x_);
  other.synchronize();
  EXPECT_THAT(x_.to_host(), Each(2));
}

TEST(Eviction, AGraphOutlastsTheKernelsThatAreDroppedAroundIt) {
  Handle handle;
  const Stream stream(handle);
  handle.set_stream(stream);
  Buffer<int32_t> captured(handle, {0, 1});
  Buffer<int32_t> total(handle, {0, 1});
  const Graph graph = handle.capture([&] { Expr("y = 7*y - 1").run(handle, {{"y", captured}}); });
  const auto add = [&](int k) { Expr("y += " + std::to_string(k)).run(handle, {{"y", total}}); };
  for (int k = 1; k <= 1100; ++k) add(k);
  const int64_t made = handle.counter(OCBLAS_COUNTER_KERNELS_GENERATED);
  add(1);
  EXPECT_EQ(handle.counter(OCBLAS_COUNTER_KERNELS_GENERATED), made + 1) << "it had been dropped";
  handle.launch(graph);
  EXPECT_EQ(captured.to_host(), (std::vector{-1, 6}));
  EXPECT_EQ(total.to_host(), (std::vector{605551, 605552}));
}

}  // namespace
}  // namespace ocblas::test::streams_test
