// These test reductions across streams, threads, graphs and workspaces.

#include <gmock/gmock.h>

#include <bit>
#include <thread>

#include "oracle/sums.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::shared_scratch_test {
namespace {

/// Only a GPU runs streams side by side, and it takes many long calls to make them overlap.
int repeats() { return on_gpu() ? 100 : 1; }
int64_t rows() { return on_gpu() ? 8192 : 512; }

class SharedScratch : public testing::Test {
 protected:
  SharedScratch() { handle_.set_stream(streams_[0]); }

  void wait_for_all() {
    for (const Stream& stream : streams_) {
      handle_.set_stream(stream);
      handle_.synchronize();
    }
  }

  Handle handle_;
  std::array<Stream, 3> streams_{Stream(handle_), Stream(handle_), Stream(handle_)};
  std::array<Sums, 2> sums_{Sums(handle_, 0, rows()), Sums(handle_, 1, rows())};
};

TEST_F(SharedScratch, TheBitsDoNotDriftFromRunToRun) {
  std::vector<float> values(on_gpu() ? 1 << 22 : 1 << 17);
  std::ranges::generate(
      values, [engine = std::mt19937(), normal = std::normal_distribution<float>()]() mutable {
        return normal(engine);
      });
  const Buffer<float> x(handle_, values);
  std::ranges::reverse(values);
  const Buffer<float> y(handle_, values);
  Buffer<float> results(handle_, 2 + repeats());
  const Expr dot("s = sum(x * y)");
  for (int64_t i = 0; i < results.size(); ++i) {
    handle_.set_stream(streams_.at(static_cast<size_t>(i % 2)));
    dot.run(handle_, {{"x", x}, {"y", y}, {"s", results.subspan(i, 1)}});
  }
  wait_for_all();
  const std::vector<float> all = results.to_host();
  EXPECT_NEAR(all[0], std::inner_product(values.begin(), values.end(), values.rbegin(), 0.0), 0.01);
  EXPECT_THAT(all, testing::Each(all[0]));
}

TEST_F(SharedScratch, TheFirstSumOfAProcessCanBeCaptured) {
  expect_in_new_process([&] {
    const Graph graph = handle_.capture([&] { sums_[0].run(handle_); });
    EXPECT_FALSE(sums_[0].has_total());
    for (int replay = 0; replay < 2; ++replay) {
      handle_.launch(graph);
      EXPECT_TRUE(sums_[0].are_right());
      sums_[0].clear(handle_);
    }
  });
}

TEST_F(SharedScratch, AHandleSwitchesStreamsWithoutWaiting) {
  for (int i = 0; i < repeats(); ++i) {
    for (size_t k = 0; k < 2; ++k) {
      handle_.set_stream(streams_[k]);
      sums_[k].run(handle_);
    }
  }
  wait_for_all();
  for (const Sums& sums : sums_) EXPECT_TRUE(sums.are_right());
}

TEST_F(SharedScratch, GraphsFromOneStreamReplayAtOnceOnOthers) {
  const std::array graphs{handle_.capture([&] { sums_[0].run(handle_); }),
                          handle_.capture([&] { sums_[1].run(handle_); })};
  const Sums direct(handle_, 2, rows());
  for (int i = 0; i < repeats(); ++i) {
    for (size_t k = 0; k < 2; ++k) {
      handle_.set_stream(streams_[k + 1]);
      handle_.launch(graphs[k]);
    }
    handle_.set_stream(streams_[0]);
    direct.run(handle_);
  }
  wait_for_all();
  for (const Sums& sums : sums_) EXPECT_TRUE(sums.are_right());
  EXPECT_TRUE(direct.are_right());
}

TEST_F(SharedScratch, ANewGraphWorksInADeadOnesMemory) {
  for (const Sums& sums : sums_) {
    handle_.launch(handle_.capture([&] { sums.run(handle_); }));
    EXPECT_TRUE(sums.are_right());
  }
}

TEST_F(SharedScratch, ThreadsShareAHandle) {
  // CU_STREAM_PER_THREAD is the second.
  for (ocblas_stream_t stream : {streams_[0].get(), std::bit_cast<ocblas_stream_t>(uintptr_t{2})}) {
    handle_.set_stream(stream);
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (int seed = 0; seed < 3; ++seed) {
      threads.emplace_back([this, seed] {
        const Sums sums(handle_, seed, on_gpu() ? 1024 : 32);
        for (int i = 0; i < repeats(); ++i) {
          sums.run(handle_);
          ASSERT_TRUE(sums.are_right());
        }
      });
    }
  }
}

class Workspaces : public SharedScratch {
 protected:
  static constexpr uint8_t kGarbage = 0xFF;

  void set_workspace(size_t bytes) {
    check(ocblas_set_workspace(handle_.get(), memory_->data() + 1, bytes));
  }

  bool run_changes_workspace() {
    sums_[0].run(handle_);
    EXPECT_TRUE(sums_[0].are_right());
    const std::vector<uint8_t> bytes = memory_->to_host();
    return std::ranges::any_of(bytes, [](uint8_t byte) { return byte != kGarbage; });
  }

  std::optional<Buffer<uint8_t>> memory_{{handle_, std::vector<uint8_t>((4 << 20) + 1, kGarbage)}};
};

TEST_F(Workspaces, AnyContentsAndAlignmentDo) {
  set_workspace(4 << 20);
  EXPECT_TRUE(run_changes_workspace());
}

TEST_F(Workspaces, OneThatIsTooSmallIsLeftAlone) {
  set_workspace(256);
  EXPECT_FALSE(run_changes_workspace());
}

TEST_F(Workspaces, SettingTheStreamForgetsIt) {
  set_workspace(4 << 20);
  handle_.set_stream(streams_[0]);
  EXPECT_FALSE(run_changes_workspace());
}

TEST_F(Workspaces, AThreadsOwnServesItsStreamInACaptureToo) {
  const ocblas_settings_t settings{streams_[1].get(), memory_->data() + 1, 4 << 20,
                                   OCBLAS_POINTER_MODE_HOST, OCBLAS_MATH_DEFAULT};
  ASSERT_OK(ocblas_set_thread_settings(&settings));
  const Graph graph = handle_.capture([&] {
    sums_[0].run(handle_);
    // Another thread still has the handle's stream, which nobody captures.
    std::thread([&] { sums_[1].run(handle_); }).join();
  });
  ASSERT_OK(ocblas_set_thread_settings(nullptr));
  EXPECT_TRUE(sums_[1].are_right());
  EXPECT_FALSE(sums_[0].has_total());
  EXPECT_THAT(memory_->to_host(), testing::Each(kGarbage));
  handle_.launch(graph);
  EXPECT_TRUE(sums_[0].are_right());
  EXPECT_THAT(memory_->to_host(), testing::Contains(testing::Ne(kGarbage)));
}

TEST_F(Workspaces, AThreadsSettingsAreChecked) {
  ocblas_settings_t settings{};
  settings.math_mode = static_cast<ocblas_math_t>(3);
  EXPECT_REFUSED(ocblas_set_thread_settings(&settings), INVALID_VALUE, "ocblas_math_t");
  settings.pointer_mode = static_cast<ocblas_pointer_mode_t>(2);
  EXPECT_REFUSED(ocblas_set_thread_settings(&settings), INVALID_VALUE, "ocblas_pointer_mode_t");
}

TEST_F(Workspaces, OneThatOverlapsAnOperandIsRefusedIfTheCallWouldUseIt) {
  constexpr int64_t kN = 1 << 17;
  constexpr int64_t kRoom = 1 << 19;
  const std::vector<float> ones(kN + kRoom + 1, 1);
  Buffer<float> all(handle_, ones);
  float* const result = all.data() + kN + kRoom;
  handle_.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
  const auto sum_with_workspace_at = [&](int64_t first, int64_t n) {
    check(ocblas_set_workspace(handle_.get(), all.data() + first, 4 * kRoom));
    return ocblas_sasum(handle_.get(), n, all.data(), 1, result);
  };
  for (const int64_t first : {int64_t{0}, kN - 1, kN + 1})
    EXPECT_REFUSED(sum_with_workspace_at(first, kN), OVERLAP, "workspace", "overlaps");
  EXPECT_EQ(all.to_host(), ones);

  EXPECT_OK(sum_with_workspace_at(0, 8));
  EXPECT_EQ(all.to_host().back(), 8);
  EXPECT_OK(sum_with_workspace_at(kN, kN));
  EXPECT_EQ(all.to_host().back(), kN);
}

TEST_F(Workspaces, OneMayLieBetweenAnOperandsRows) {
  constexpr int64_t kN = 1 << 16;
  constexpr int64_t kRoom = 1 << 19;
  Buffer<float> all(handle_, std::vector<float>(2 * kN + kRoom, 1));
  Buffer<float> s(handle_, 1);
  const ocblas_tensor_t x{all.data(), nullptr, 0, OCBLAS_F32, 2, {2, kN}, {kN + kRoom, 1}};
  const ocblas_tensor_t sum{s.data(), nullptr, 0, OCBLAS_F32, 0, {}, {}};
  const std::array args{OCBLAS_TENSOR("x", &x), OCBLAS_TENSOR("s", &sum)};
  const Expr expr("s = sum(x)");
  ASSERT_OK(ocblas_set_workspace(handle_.get(), all.data() + kN, 4 * kRoom + 1));
  EXPECT_REFUSED(ocblas_expr_run(handle_.get(), expr.get(), 2, args.data()), OVERLAP, "overlaps x");
  ASSERT_OK(ocblas_set_workspace(handle_.get(), all.data() + kN, 4 * kRoom));
  EXPECT_OK(ocblas_expr_run(handle_.get(), expr.get(), 2, args.data()));
  EXPECT_EQ(s.to_host()[0], 2 * kN);
}

TEST_F(Workspaces, AFreedOneIsRefusedBeforeAnyLaunch) {
  // The kernels are loaded first, so that the driver puts nothing of its own where the workspace
  // was.
  sums_[0].run(handle_);
  set_workspace(4 << 20);
  memory_.reset();
  const int64_t launches = handle_.counter(OCBLAS_COUNTER_LAUNCHES);
  EXPECT_THAT([&] { sums_[1].centre(handle_); },
              testing::ThrowsMessage<Error>(
                  testing::AllOf(testing::HasSubstr("workspace"), testing::HasSubstr("freed"))));
  EXPECT_EQ(handle_.counter(OCBLAS_COUNTER_LAUNCHES), launches);
  ASSERT_OK(ocblas_set_workspace(handle_.get(), nullptr, 0));
  sums_[1].centre(handle_);
  EXPECT_TRUE(sums_[1].has_centred());
}

}  // namespace
}  // namespace ocblas::test::shared_scratch_test
