// These test scratch under a program's own streams and captures, and the device memory that it
// takes.

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <thread>

#include "oracle/sums.hpp"
#include "support/environment.hpp"

namespace ocblas::test::scratch_interop_test {
namespace {

constexpr int64_t kMiB = 1 << 20;

void ok(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorName(result));
}

/// Returns the bytes in use on the whole GPU, so other tests must not run beside these.
int64_t used_bytes() {
  size_t free = 0;
  size_t total = 0;
  ok(cudaMemGetInfo(&free, &total));
  return static_cast<int64_t>(total - free);
}

/// The stream is a blocking one, so that any use of the legacy stream ruins its capture.
std::shared_ptr<CUstream_st> new_stream() {
  cudaStream_t stream = nullptr;
  ok(cudaStreamCreate(&stream));
  return {stream, cudaStreamDestroy};
}

using Executable = std::shared_ptr<CUgraphExec_st>;

Executable capture(cudaStream_t stream, const std::function<void()>& calls) {
  ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  calls();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ok(cudaStreamEndCapture(stream, &graph));
  ok(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  ok(cudaGraphDestroy(graph));
  return {executable, cudaGraphExecDestroy};
}

class ScratchInterop : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    stream_ = new_stream();
    handle_.set_stream(stream_.get());
  }

  Handle handle_;
  std::shared_ptr<CUstream_st> stream_;
};

TEST_F(ScratchInterop, AGlobalCaptureTakesTheFirstSumOfAProcess) {
  expect_in_new_process([&] {
    Sums sums(handle_, 0);
    const Executable graph = capture(stream_.get(), [&] { sums.run(handle_); });
    for (int replay = 0; replay < 2; ++replay) {
      ok(cudaGraphLaunch(graph.get(), stream_.get()));
      EXPECT_TRUE(sums.are_right());
      sums.clear(handle_);
    }
  });
}

TEST_F(ScratchInterop, AnotherThreadsGlobalCaptureSurvivesScratchComingAndGoing) {
  Handle other;
  const Sums sums(other, 0);
  capture(stream_.get(), [&] {
    std::thread([&] {
      const Stream stream(other);
      other.set_stream(stream);
      sums.run(other);
      other.synchronize();
    }).join();
  });
  EXPECT_TRUE(sums.are_right());
}

TEST_F(ScratchInterop, BranchesOfOneCaptureRunSideBySide) {
  std::array sums{Sums(handle_, 0, 8192), Sums(handle_, 1, 8192)};
  const auto side = new_stream();
  cudaEvent_t event = nullptr;
  ok(cudaEventCreate(&event));
  const auto order = [&](cudaStream_t first, cudaStream_t second) {
    ok(cudaEventRecord(event, first));
    ok(cudaStreamWaitEvent(second, event));
  };
  const Executable graph = capture(stream_.get(), [&] {
    order(stream_.get(), side.get());
    handle_.set_stream(side.get());
    sums[0].run(handle_);
    handle_.set_stream(stream_.get());
    sums[1].run(handle_);
    order(side.get(), stream_.get());
  });
  for (int i = 0; i < 20; ++i) {
    ok(cudaGraphLaunch(graph.get(), stream_.get()));
    for (const Sums& branch : sums) ASSERT_TRUE(branch.are_right());
  }
  ok(cudaEventDestroy(event));
}

TEST_F(ScratchInterop, FreeingScratchWaitsForTheWorkThatUsesIt) {
  const Sums sums(handle_, 0, 1 << 17);
  cudaEvent_t done = nullptr;
  ok(cudaEventCreate(&done));
  {
    const Stream stream(handle_);
    handle_.set_stream(stream);
    for (int i = 0; i < 200; ++i) sums.run(handle_);
    ok(cudaEventRecord(done, stream));
    EXPECT_EQ(cudaEventQuery(done), cudaErrorNotReady);
  }
  EXPECT_EQ(cudaEventQuery(done), cudaSuccess);
  EXPECT_TRUE(sums.are_right());
  ok(cudaEventDestroy(done));
}

TEST_F(ScratchInterop, MemoryIsAtMostFourMiBForAStreamOrGraph) {
  constexpr int64_t kCount = 32;
  const Sums sums(handle_, 0, 1 << 16);
  sums.run(handle_);
  std::vector<Executable> graphs(kCount);
  int64_t before = used_bytes();
  for (Executable& graph : graphs) graph = capture(stream_.get(), [&] { sums.run(handle_); });
  EXPECT_LE(used_bytes() - before, kCount * 4 * kMiB);

  std::vector<std::shared_ptr<CUstream_st>> streams(kCount);
  std::ranges::generate(streams, new_stream);
  before = used_bytes();
  for (const auto& stream : streams) {
    handle_.set_stream(stream.get());
    sums.run(handle_);
    handle_.synchronize();
  }
  EXPECT_LE(used_bytes() - before, kCount * 4 * kMiB);
  handle_.set_stream(nullptr);
}

TEST_F(ScratchInterop, MemoryLevelsOffOverManyGraphsAndStreams) {
  const Sums sums(handle_, 0);
  // Leaking even the smallest arena would take 94 MiB more in the second half.
  std::array<int64_t, 2> most{};
  for (size_t i = 0; i < 4000; ++i) {
    const auto stream = new_stream();
    handle_.set_stream(stream.get());
    ok(cudaGraphLaunch(capture(stream.get(), [&] { sums.run(handle_); }).get(), stream.get()));
    sums.run(handle_);
    ok(cudaStreamSynchronize(stream.get()));
    if (i % 50 == 0) most.at(i / 2000) = std::max(most.at(i / 2000), used_bytes());
  }
  handle_.set_stream(nullptr);
  EXPECT_LE(most[1] - most[0], 32 * kMiB);
  EXPECT_TRUE(sums.are_right());
}

}  // namespace
}  // namespace ocblas::test::scratch_interop_test
