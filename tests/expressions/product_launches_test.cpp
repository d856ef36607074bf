// These test what shares a launch with a product. The shapes are aligned, so that nothing is
// repacked.

#include "expressions/launch_counting.hpp"
#include "support/environment.hpp"

namespace ocblas::test::product_launches_test {
namespace {

class ProductLaunches : public LaunchCounting {
 protected:
  static NamedTensor like(NamedTensor tensor, const char* name) {
    tensor.name = name;
    return tensor;
  }

  NamedTensor x_{"x", kBf16, {24, 16}};
  NamedTensor w_{"w", kBf16, {16, 32}};
  NamedTensor v_ = like(w_, "v");
  NamedTensor y_{"y", kBf16, {24, 32}};
  NamedTensor z_ = like(y_, "z");
  NamedTensor down_{"d", kBf16, {32, 16}};
  NamedTensor out_ = like(x_, "o");
};

TEST_F(ProductLaunches, OneTakesEveryOutputOfItsShape) {
  EXPECT_EQ(launches_of("y = bf16(x) @ w", {x_, w_, y_}), 1);
  EXPECT_EQ(launches_of("z = z * 2; y = relu(x @ w) + z", {x_, w_, y_, z_}), 1);
  EXPECT_EQ(launches_of("t = z; z = x @ w; y = t", {x_, w_, y_, z_}), 1);
  EXPECT_EQ(launches_of("y = x @ w; o = x + 1", {x_, w_, y_, out_}), 2);
}

TEST_F(ProductLaunches, TwoShareOneIfTheyShareTheirLeftFactorAndShapes) {
  EXPECT_EQ(launches_of("y = relu(x @ w) * (x @ v)", {x_, w_, v_, y_}), 1);
  EXPECT_EQ(launches_of("y = x @ w; z = x @ v", {x_, w_, v_, y_, z_}), 1);
  EXPECT_EQ(launches_of("t = x + 1; y = (t @ w) * (t @ v)", {x_, w_, v_, y_}), 2);
  EXPECT_EQ(launches_of("y = x @ w + o @ v", {x_, out_, w_, v_, y_}), 2);
  EXPECT_EQ(launches_of("z = x @ u; y = (x @ w) * (x @ v)", {x_, like(w_, "u"), w_, v_, y_, z_}),
            2);
}

TEST_F(ProductLaunches, AFactorComesFromTheLaunchBefore) {
  EXPECT_EQ(launches_of("y = (x + 1) @ w", {x_, w_, y_}), 2);
  EXPECT_EQ(launches_of("x = x + 1; y = x @ w", {x_, w_, y_}), 2);
  EXPECT_EQ(launches_of("x = (x + 1) @ w @ d", {x_, w_, down_}), 3);
  EXPECT_EQ(launches_of("y = rms_norm(x, g, 0.001) @ w", {x_, {"g", kBf16, {16}}, w_, y_}), 2);
  EXPECT_EQ(launches_of("o = o + (relu(x @ w) * (x @ v)) @ d", {x_, w_, v_, down_, out_}), 2);
  EXPECT_EQ(launches_of("y = relu(x @ w); o = y @ d", {x_, w_, y_, down_, out_}), 2);
}

TEST_F(ProductLaunches, AReductionOrALargerShapeWaitsForIt) {
  EXPECT_EQ(launches_of("r = max(x @ w, axis=1)", {x_, w_, {"r", kF32, {24}}}), 2);
  EXPECT_EQ(launches_of("y = x @ w + y", {x_, w_, {"y", kF32, {2, 24, 32}}}), 2);
  EXPECT_EQ(launches_of("o = log_softmax(x @ w / 16) @ d", {x_, w_, down_, out_}), 3);
  EXPECT_EQ(launches_of("y = x @ w; z = z * sum(x)", {x_, w_, y_, z_}), 2);
}

TEST_F(ProductLaunches, AUsersFunctionHasItsOwn) {
  SKIP_WITHOUT_GPU();
  const char* cuda = "__device__ float twice(float x) { return 2 * x; }";
  if (status_of([&] { const Expr expr("y = twice(x)", cuda); }) == OCBLAS_STATUS_NOT_SUPPORTED)
    GTEST_SKIP() << "needs NVRTC";
  const Array x(h_, kF32, Numbers(64, 1));
  const Array y(h_, kF32, Numbers(64, 0));
  for (const auto& [text, expected, count] :
       {std::tuple{"y = twice(x @ x)", 16, 2}, {"y = twice(twice(x) @ x)", 32, 3}}) {
    const int64_t before = launches();
    Expr(text, cuda).run(h_, {{"x", x.as({8, 8})}, {"y", y.as({8, 8})}});
    EXPECT_TRUE(y.holds(Numbers(64, expected))) << text;
    EXPECT_EQ(launches() - before, count) << text;
  }
}

// A temporary would go to the workspace.
TEST_F(ProductLaunches, AnOutputThatHoldsAFactorSparesTheTemporary) {
  const std::vector<uint8_t> untouched(1 << 16, 0xA5);
  Buffer<uint8_t> workspace(h_, untouched);
  h_.set_workspace(workspace);
  launches_of("x = x + 1; y = relu(x @ w); o = y @ d", {x_, w_, y_, down_, out_});
  launches_of("z = x @ u; y = (x @ w) * (x @ v)", {x_, like(w_, "u"), w_, v_, y_, z_});
  EXPECT_TRUE(workspace.to_host() == untouched);
  launches_of("o = relu(x @ w) @ d", {x_, w_, down_, out_});
  EXPECT_FALSE(workspace.to_host() == untouched);
}

TEST_F(ProductLaunches, PrepareLoadsEveryKernelAndLaunchesNone) {
  const Array x(h_, kF32, {1, 2, 3, 4});
  const Array y(h_, kF32, {7, 7});
  const std::vector<Argument> arguments{{"x", x.as({2, 2})}, {"y", y}};
  const Expr expr("y = (x * 37) @ (y * 41) + 43");
  expr.prepare(h_, arguments);
  const int64_t prepared = h_.counter(OCBLAS_COUNTER_KERNELS_GENERATED);
  EXPECT_EQ(launches(), 0);
  expr.run(h_, arguments);
  EXPECT_EQ(h_.counter(OCBLAS_COUNTER_KERNELS_GENERATED), prepared);
  EXPECT_TRUE(y.holds({3 * 37 * 7 * 41 + 43, 7 * 37 * 7 * 41 + 43}));
}

}  // namespace
}  // namespace ocblas::test::product_launches_test
