// These test what shares a launch, and what shares a kernel.

#include "expressions/launch_counting.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::reduction_launches_test {
namespace {

class ReductionLaunches : public LaunchCounting {
 protected:
  int64_t kernels() const { return h_.counter(OCBLAS_COUNTER_KERNELS_GENERATED); }

  NamedTensor x_{"x", kF32, {24, 80}};
  NamedTensor y_{"y", kF32, {24, 80}};
  NamedTensor rows_{"r", kF32, {24}};
  NamedTensor columns_{"c", kF32, {80}};
  NamedTensor scalar_{"s", kF32, {}};
};

TEST_F(ReductionLaunches, AStepOfConjugateGradientsIsOne) {
  for (const int64_t size : {100, on_gpu() ? 1 << 20 : 1 << 15}) {
    EXPECT_EQ(
        launches_of("a = rr/pq; x = x + a*p; r = r - a*q; rr = sum(r*r)", {{"x", kF32, {size}},
                                                                           {"p", kF32, {size}},
                                                                           {"q", kF32, {size}},
                                                                           {"r", kF32, {size}},
                                                                           {"rr", kF32, {}},
                                                                           {"pq", kF32, {}}}),
        1);
  }
}

TEST_F(ReductionLaunches, ReductionsAlongOneAxisShareOneWithTheOutputs) {
  EXPECT_EQ(
      launches_of("y = x * 2; r = sqrt(sum(y * y, axis=1)) + argmax(x, axis=-1)", {x_, y_, rows_}),
      1);
  EXPECT_EQ(launches_of("c = var(x, axis=0) + min(y, axis=0); y = x + 1", {x_, y_, columns_}), 1);
  EXPECT_EQ(launches_of("s = sum(x) + max(y); x = -x", {x_, y_, scalar_}), 1);
}

TEST_F(ReductionLaunches, ResultsThatAreUsedAgainNeedNoOther) {
  EXPECT_EQ(launches_of("r = max(x, axis=1); y = x - r", {x_, y_, rows_}), 1);
  EXPECT_EQ(launches_of("y = (x - mean(x, axis=0)) / (var(x, axis=0) + 1)", {x_, y_}), 1);
  EXPECT_EQ(launches_of("y = x - sum(x - max(x))", {x_, y_}), 1);
  EXPECT_EQ(launches_of("x = x + y; y = softmax(layer_norm(x, c, c, 0.001))", {x_, y_, columns_}),
            1);
  EXPECT_EQ(launches_of("r = -sum(log_softmax(x) * y, axis=1)", {x_, y_, rows_}), 1);
}

TEST_F(ReductionLaunches, RowsOfUpToHalfAMegabyteAreOne) {
  for (const int64_t width : {32768, 131'072}) {
    EXPECT_EQ(launches_of("x = softmax(x)", {{"x", kF32, {1, width}}}), 1) << width;
  }
}

TEST_F(ReductionLaunches, AVeryWideRowTakesOneForEachPass) {
  const NamedTensor wide{"x", kF64, {270'000}};
  EXPECT_EQ(launches_of("s = sum(x)", {wide, scalar_}), 1);
  EXPECT_EQ(launches_of("x = x - max(x)", {wide}), 2);
}

TEST_F(ReductionLaunches, EachOtherAxisOrShapeIsOneMore) {
  EXPECT_EQ(launches_of("r = sum(x, axis=1); c = sum(x, axis=0)", {x_, rows_, columns_}), 2);
  EXPECT_EQ(launches_of("s = max(sum(x, axis=1))", {x_, scalar_}), 2);
  EXPECT_EQ(launches_of("s = sum(x); c = c * s", {x_, scalar_, columns_}), 2);
  EXPECT_EQ(launches_of("y = x - max(x, axis=1) - max(x, axis=0)", {x_, y_}), 2);
  EXPECT_EQ(launches_of("r = sum(x, axis=1); c = sum(x, axis=0); y = x - max(x, axis=1)",
                        {x_, y_, rows_, columns_}),
            2);
}

TEST_F(ReductionLaunches, AUsersFunctionHasItsOwn) {
  SKIP_WITHOUT_GPU();
  const char* cuda = "__device__ float twice(float x) { return 2 * x; }";
  if (status_of([&] { const Expr expr("y = twice(x)", cuda); }) == OCBLAS_STATUS_NOT_SUPPORTED) {
    GTEST_SKIP() << "needs NVRTC";
  }
  const Array x(h_, kF32, {1, 2, 30, 40});
  const Array y(h_, kF32, {0, 0});
  for (const auto& [text, expected, count] :
       {std::tuple{"y = sum(twice(x), axis=1)", Numbers{6, 140}, 2},
        {"y = twice(max(x, axis=0))", {60, 80}, 2},
        {"y = sum(twice(x - min(x, axis=1)), axis=1)", {2, 20}, 3}}) {
    const int64_t before = launches();
    Expr(text, cuda).run(h_, {{"x", x.as({2, 2})}, {"y", y}});
    EXPECT_TRUE(y.holds(expected)) << text;
    EXPECT_EQ(launches() - before, count) << text;
  }
}

TEST_F(ReductionLaunches, PrepareLoadsEveryKernelAndLaunchesNone) {
  const Array x(h_, kF32, {1, 2, 30, 40});
  const Array s(h_, kF32, {7});
  const std::vector<Argument> arguments{{"x", x.as({2, 2})}, {"s", s}};
  const Expr expr("s = min(sum(x * 17, axis=1)) + max(sum(x * 19, axis=0))");
  expr.prepare(h_, arguments);
  const int64_t prepared = kernels();
  EXPECT_EQ(launches(), 0);
  EXPECT_TRUE(s.holds({7}));
  expr.run(h_, arguments);
  EXPECT_EQ(kernels(), prepared);
  EXPECT_TRUE(s.holds({3 * 17 + 42 * 19}));
}

TEST_F(ReductionLaunches, AThousandShapesShareFewKernels) {
  constexpr int64_t kMostElements = 1 << 22;
  const Buffer<float> input(h_, kMostElements);
  Buffer<float> output(h_, kMostElements);
  // The factors keep other tests' kernels from serving these.
  for (const auto& [text, axis] : {std::pair{"y = sum(x * 23, axis=0)", 0},
                                   {"y = sum(x * 29, axis=1)", 1},
                                   {"y = softmax(x * 31)", 2}}) {
    const Expr expr(text);
    const int64_t before = kernels();
    std::mt19937_64 engine(1);
    const auto size_within = [&](int64_t most) {
      const int64_t limit = std::max<int64_t>(most >> engine() % 22, 1);
      return 1 + static_cast<int64_t>(engine() % static_cast<uint64_t>(limit));
    };
    for (int i = 0; i < 1000; ++i) {
      const int64_t width = size_within(kMostElements);
      const Shape shape{size_within(kMostElements / width), width};
      const Shape result = axis == 2 ? shape : Shape{shape.begin()[1 - axis]};
      expr.prepare(h_, {{"x", Tensor(input, shape)}, {"y", Tensor(output, result)}});
    }
    // Clusters bring three more sizes of thread group.
    EXPECT_LE(kernels() - before, on_gpu() ? 75 : 60) << text;
  }
}

}  // namespace
}  // namespace ocblas::test::reduction_launches_test
