// These check `@` against the evaluator.

#include <gmock/gmock.h>

#include <bit>

#include "expressions/arrays.hpp"
#include "expressions/generator.hpp"
#include "support/environment.hpp"

namespace ocblas::test::product_results_test {
namespace {

class RandomProducts : public testing::TestWithParam<uint64_t> {};

INSTANTIATE_TEST_SUITE_P(Seeds, RandomProducts, testing::Range<uint64_t>(0, 8));

TEST_P(RandomProducts, MatchTheEvaluator) {
  const uint64_t seeds = seed_count(4);
  const Handle handle;
  for (uint64_t seed = GetParam() * seeds; seed < (GetParam() + 1) * seeds; ++seed)
    EXPECT_EQ(first_difference(handle.get(), random_product_trial(seed)), "") << "seed " << seed;
}

class Products : public testing::Test {
 protected:
  void expect_right(const std::string& text, const std::vector<NamedTensor>& tensors) const {
    EXPECT_EQ(first_difference(h_.get(), trial_of(text, tensors)), "");
  }

  /// The shapes are those of x @ w and y, which all have one type.
  void expect_right(const std::string& text, const Format& format, const Shape& x, const Shape& w,
                    const Shape& y) const {
    expect_right(text, {{"x", format, x}, {"w", format, w}, {"y", format, y}});
  }

  Handle h_;
};

TEST_F(Products, BindAsInPython) {
  const Array a(h_, kF32, {1, 2, 3, 4});
  const Array y(h_, kF32, {0, 0, 0, 0});
  for (const auto& [text, expected] : {std::pair{"y = a + a @ a", Numbers{8, 12, 18, 26}},
                                       {"y = a * a @ a", {13, 18, 57, 82}},
                                       {"y = a @ a * a", {7, 20, 45, 88}},
                                       {"y = -a@a**2", {-19, -36, -39, -76}}}) {
    Expr(text).run(h_, {{"a", a.as({2, 2})}, {"y", y.as({2, 2})}});
    EXPECT_TRUE(y.holds(expected)) << text;
  }
}

TEST_F(Products, AnEpilogueBroadcastsAndMixesTypes) {
  for (const Format& format : kFloatFormats) {
    for (const auto& [m, n] : {std::pair(40, 72), {21, 35}}) {
      expect_right("t = relu(x @ w + b) * r; y = t - y; z = t * s; p = t > q",
                   {{"x", format, {m, 24}},
                    {"w", format, {24, n}},
                    {"b", kF32, {n}},
                    {"r", kI8, {m, 1}},
                    {"s", kF64, {}},
                    {"q", kF16, {m, n}, kTransposed},
                    {"y", format, {m, n}},
                    {"z", kI32, {m, n}},
                    {"p", kBool, {m, n}}});
    }
  }
}

/// These vary the layouts of x, w and y, one at a time.
class ProductLayouts : public Products, public testing::WithParamInterface<size_t> {};

INSTANTIATE_TEST_SUITE_P(Operands, ProductLayouts, testing::Range<size_t>(0, 3));

TEST_P(ProductLayouts, MayHaveAnyStrides) {
  for (const Format& format : {kBf16, kF32}) {
    for (const Layout& layout : {kTransposed, Layout{.steps = {2, 3}}, Layout{.steps = {-1, -1}},
                                 Layout{.padding = 3, .misalignment = 1}}) {
      std::vector<NamedTensor> tensors{
          {"x", format, {24, 16}}, {"w", format, {16, 40}}, {"y", format, {24, 40}}};
      tensors[GetParam()].layout = layout;
      expect_right("y = x @ w + y", tensors);
    }
  }
}

TEST_F(Products, AFactorMayRepeatAlongEitherAxis) {
  for (const Shape& steps : {Shape{0, 1}, {1, 0}}) {
    expect_right("y = x @ w", {{"x", kF16, {24, 16}, {.steps = steps}},
                               {"w", kF16, {16, 40}, {.steps = steps}},
                               {"y", kF16, {24, 40}}});
  }
  // These values vary along fewer axes than the names that hold them.
  expect_right(
      "x = b * 2; w = 3; y = x @ w",
      {{"b", kF32, {5, 1}}, {"x", kF32, {5, 7}}, {"w", kF32, {7, 3}}, {"y", kF32, {5, 3}}});
}

TEST_F(Products, TwoShareTheirLeftFactor) {
  for (const Format& format : kFloatFormats) {
    for (const auto& [m, layout] : {std::pair(40, Layout{}), {3, Layout{}}, {19, kTransposed}}) {
      expect_right("u = x @ v; y = relu(x @ w) * u", {{"x", format, {m, 24}},
                                                      {"w", format, {24, 72}},
                                                      {"v", format, {24, 72}, layout},
                                                      {"u", kF32, {m, 72}},
                                                      {"y", format, {m, 72}}});
    }
  }
}

TEST_F(Products, AFactorOfRankOneLeavesOutItsAxis) {
  for (const Format& format : {kF16, kF64}) {
    expect_right("y = x @ w + y", format, {24}, {24, 19}, {19});
    expect_right("y = x @ w + y", format, {19, 24}, {24}, {19});
    expect_right("y = x @ w + y", format, {24}, {24}, {});
    expect_right("y = x @ w + y", format, {8}, {2, 3, 8, 5}, {2, 3, 5});
    expect_right("y = x @ w + y", format, {2, 3, 5, 8}, {8}, {2, 3, 5});
  }
}

TEST_F(Products, OneRowOrColumnTakesAnyEpilogue) {
  for (const Format& format : {kBf16, kF64}) {
    for (const auto& [m, n, k, layout] : {std::tuple(1, 40, 24, Layout{}),
                                          {1, 35, 200, kTransposed},
                                          {40, 1, 24, Layout{.padding = 3, .misalignment = 1}},
                                          {35, 1, 200, kTransposed},
                                          {1, 1, 24, Layout{.steps = {-1, -1}}},
                                          {1, 8, 1, Layout{}},
                                          {8, 1, 1, Layout{}}}) {
      expect_right("t = z; z = relu(x @ w + b) * (x @ v); y = t - y; p = x @ w > b",
                   {{"x", format, {m, k}, layout},
                    {"w", format, {k, n}, layout},
                    {"v", format, {k, n}},
                    {"b", kI8, {n}},
                    {"y", format, {m, n}},
                    {"z", kF32, {m, n}},
                    {"p", kBool, {m, n}}});
    }
  }
}

TEST_F(Products, OfNegativeZerosArePositiveForAnyNumberOfColumns) {
  const Buffer<float> w(h_, std::vector<float>(32, -1));
  const Buffer<float> x(h_, std::vector<float>(8, 0));
  for (const int64_t n : {1, 2}) {
    Buffer<float> y(h_, 8 * n);
    Expr("y = w @ x")
        .run(h_, {{"w", Tensor(w, {8, 4})}, {"x", Tensor(x, {4, n})}, {"y", Tensor(y, {8, n})}});
    for (const float value : y.to_host()) EXPECT_EQ(std::bit_cast<uint32_t>(value), 0U) << n;
  }
}

TEST_F(Products, OneRowMayBeSplitAlongALongInnerAxis) {
  for (const auto& [n, layout] : {std::pair(2, kTransposed), {8, Layout{}}}) {
    expect_right("t = z; z = x @ w; y = y + t + x @ v", {{"x", kF16, {1, 40'000}},
                                                         {"w", kF16, {40'000, n}, layout},
                                                         {"v", kF16, {40'000, n}, layout},
                                                         {"y", kF32, {1, n}},
                                                         {"z", kF32, {1, n}}});
  }
}

TEST_F(Products, BatchesBroadcast) {
  for (const Format& format : {kBf16, kF32}) {
    expect_right("y = x @ w + y", format, {3, 8, 16}, {16, 24}, {3, 8, 24});
    expect_right("y = x @ w + y", format, {8, 16}, {3, 16, 24}, {3, 8, 24});
    expect_right("y = x @ w + y", format, {2, 1, 5, 7}, {3, 7, 9}, {2, 3, 5, 9});
    expect_right("y = x @ w + y", format, {3, 1, 7}, {3, 7, 1}, {3, 1, 1});
    expect_right("y = x @ w + y", format, {3, 1, 8}, {8, 5}, {3, 1, 5});
    expect_right("y = x @ w + y", format, {2, 1, 1, 8}, {3, 8, 5}, {2, 3, 1, 5});
  }
  expect_right("y = x @ w + b", {{"x", kF16, {2, 3, 8, 16}, {.order = {0, 2, 1, 3}}},
                                 {"w", kF16, {2, 3, 16, 8}, {.order = {0, 3, 1, 2}}},
                                 {"b", kF32, {3, 1, 8}},
                                 {"y", kF16, {2, 3, 8, 8}, {.order = {2, 1, 0, 3}}}});
}

TEST_F(Products, FactorsMeetInTheirCommonType) {
  for (const auto& [left, right] :
       {std::pair(kF16, kBf16), {kBf16, kF64}, {kI8, kF16}, {kF32, kBool}, {kI64, kBf16}}) {
    expect_right("y = x @ w", {{"x", left, {5, 9}}, {"w", right, {9, 3}}, {"y", kF64, {5, 3}}});
  }
}

TEST_F(Products, A16BitFactorIsRoundedAndTheResultIsNot) {
  for (const Format& right : {kBf16, kF32}) {
    expect_right("y = (x * 1001) @ w",
                 {{"x", kBf16, {8, 16}}, {"w", right, {16, 8}}, {"y", kF32, {8, 8}}});
  }
  expect_right(
      "y = (x * 1001) @ w @ v",
      {{"x", kBf16, {8, 8}}, {"w", kBf16, {8, 8}}, {"v", kBf16, {8, 8}}, {"y", kF32, {8, 8}}});
}

TEST_F(Products, AReducedAxisThatSurvivesMayBeLeftOut) {
  expect_right("y = x @ sum(w, axis=1)", kF32, {5, 7}, {7, 3}, {5});
  expect_right("s = sum(x, axis=1, keepdims=True); y = s @ w",
               {{"x", kF32, {5, 7}}, {"s", kF32, {5}}, {"w", kF32, {1, 3}}, {"y", kF32, {5, 3}}});
}

TEST_F(Products, AnInnerSizeOfZeroGivesZeroAndAnEmptyOutputNothing) {
  Buffer<float> none(h_, 0);
  const Array y(h_, kF32, {1, 2, 3, 4});
  Expr("y = x @ w - y")
      .run(h_, {{"x", Tensor(none, {2, 0})}, {"w", Tensor(none, {0, 2})}, {"y", y.as({2, 2})}});
  EXPECT_TRUE(y.holds({-1, -2, -3, -4}));
  Expr("y = (x + 1) @ (w + 1)")
      .run(h_, {{"x", Tensor(none, {0, 2})}, {"w", y.as({2, 2})}, {"y", Tensor(none, {0, 2})}});
  EXPECT_EQ(h_.counter(OCBLAS_COUNTER_LAUNCHES), 1);
}

TEST_F(Products, AnActivationGivesTheBitsThatItGivesAlone) {
  const int64_t m = on_gpu() ? 1000 : 24;
  const int64_t n = on_gpu() ? 1544 : 40;
  std::minstd_rand random(1);
  const auto small = [&](int64_t count) {
    Bits all(static_cast<size_t>(count));
    for (uint64_t& bits : all)
      bits = kBf16.encode_double(static_cast<double>(random() % 9) / 4 - 1);
    return Array::of_bits(h_, kBf16, all);
  };
  const Array x = small(m * 72);
  const Array w1 = small(72 * n);
  const Array w3 = small(72 * n);
  const Array bias = small(n);
  const Array fused = small(m * n);
  const Array apart = small(m * n);
  Buffer<float> a(h_, m * n);
  Buffer<float> b(h_, m * n);
  const Expr multiply("y = x @ w");
  multiply.run(h_, {{"x", x.as({m, 72})}, {"w", w1.as({72, n})}, {"y", Tensor(a, {m, n})}});
  multiply.run(h_, {{"x", x.as({m, 72})}, {"w", w3.as({72, n})}, {"y", Tensor(b, {m, n})}});

  Expr("h = silu(a) * b").run(h_, {{"a", a}, {"b", b}, {"h", apart}});
  Expr("h = silu(x @ w1) * (x @ w3)")
      .run(h_, {{"x", x.as({m, 72})},
                {"w1", w1.as({72, n})},
                {"w3", w3.as({72, n})},
                {"h", fused.as({m, n})}});
  EXPECT_TRUE(fused.holds_bits(apart.bits()));

  Expr("h = gelu(a + bias) * scale")
      .run(h_, {{"a", Tensor(a, {m, n})}, {"bias", bias}, {"scale", 0.3}, {"h", apart.as({m, n})}});
  Expr("h = gelu(x @ w + bias) * scale")
      .run(h_, {{"x", x.as({m, 72})},
                {"w", w1.as({72, n})},
                {"bias", bias},
                {"scale", 0.3},
                {"h", fused.as({m, n})}});
  EXPECT_TRUE(fused.holds_bits(apart.bits()));
}

TEST_F(Products, LargeTilesTakeAnyEpilogue) {
  SKIP_WITHOUT_GPU_OR_SIMULATED_HOPPER();
  for (const Layout& layout : {Layout{}, kTransposed}) {
    expect_right("y = x @ w * r + y; z = x @ v - b", {{"x", kF16, {648, 24}},
                                                      {"w", kF16, {24, 520}},
                                                      {"v", kF16, {24, 520}},
                                                      {"r", kF32, {648, 1}},
                                                      {"b", kBf16, {520}},
                                                      {"y", kF16, {648, 520}, layout},
                                                      {"z", kF32, {648, 520}}});
  }
}

}  // namespace
}  // namespace ocblas::test::product_results_test
