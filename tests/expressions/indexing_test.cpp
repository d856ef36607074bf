// These test what NumPy cannot judge of views and gathers: bad indices, refusals, launches and
// kernels. tests/differential/views_test.py holds their values to NumPy's.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "expressions/arrays.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::indexing_test {
namespace {

using Arguments = std::vector<Argument>;

Numbers counting(size_t count) {
  Numbers all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

class Indexing : public testing::Test {
 protected:
  Array zeros(size_t count, const Format& format = kF32) { return {h_, format, Numbers(count)}; }
  ocblas_status_t run(const std::string& text, const Arguments& arguments) {
    return status_of([&] { Expr(text).run(h_, arguments); });
  }
  size_t launches(const std::string& text, const Arguments& arguments) {
    return Expr(text).explain(h_, arguments).launches.size();
  }
  ocblas_status_t wait() { return ocblas_synchronize(h_.get()); }

  Handle h_;
  Array table_{h_, kF32, {10, 20, 30}};
};

TEST_F(Indexing, ABadIndexGivesNanAndIsReportedOnce) {
  const Array k(h_, kI32, {2, 3, -1, -4});
  const Array y = zeros(4);
  ASSERT_OK(run("y = table[k]", {{"table", table_}, {"k", k}, {"y", y}}));
  EXPECT_TRUE(y.holds({30, kNan, 30, kNan}));
  EXPECT_OK(ocblas_synchronize(Handle().get()));
  EXPECT_REFUSED(wait(), INVALID_VALUE, "index into table");
  EXPECT_OK(wait());
}

TEST_F(Indexing, WildIndicesTouchNoMemory) {
  const Array k(h_, kI64, {INT64_MAX, INT64_MIN, 0x1p32, -0x1p32, 0x1p61, 1, 3, -4});
  const Array x(h_, kI8, counting(48));
  Numbers rows(128);
  std::iota(rows.begin() + 80, rows.begin() + 96, 17);
  const Array y = zeros(128, kI32);
  ASSERT_OK(run("y = (x + 1)[k]", {{"x", x.as({3, 16})}, {"k", k}, {"y", y.as({8, 16})}}));
  EXPECT_TRUE(y.holds(rows));
  EXPECT_REFUSED(wait(), INVALID_VALUE, "into x");

  const Array sums = zeros(8);
  ASSERT_OK(run("s = sum(x[k], axis=1)", {{"x", x.as({3, 16})}, {"k", k}, {"s", sums}}));
  EXPECT_TRUE(sums.holds({0, 0, 0, 0, 0, 376, 0, 0}));
  EXPECT_REFUSED(ocblas_synchronize_device(h_.get()), INVALID_VALUE, "into x");

  ASSERT_OK(run("store[k] = -1", {{"store", x.as({3, 16})}, {"k", k}}));
  Numbers expected = counting(48);
  std::fill_n(expected.begin() + 16, 16, -1);
  EXPECT_TRUE(x.holds(expected));
  EXPECT_REFUSED(ocblas_check_indices(h_.get()), INVALID_VALUE, "into store");
  EXPECT_OK(wait());
}

TEST_F(Indexing, BoolsAreGatheredAndJoined) {
  const Array k(h_, kI32, {2, 0, 3, 1});
  const Array y = zeros(4);
  const Arguments arguments{{"x", table_}, {"k", k}, {"y", y}};
  ASSERT_OK(run("y = (x > 15)[k]", arguments));
  EXPECT_TRUE(y.holds({1, 0, 0, 1}));
  EXPECT_REFUSED(wait(), INVALID_VALUE, "into x");
  ASSERT_OK(run("y = concat(x > 15, k[2:3] == 3)", arguments));
  EXPECT_TRUE(y.holds({0, 1, 1, 1}));
}

TEST_F(Indexing, EveryIndexIntoAnEmptyAxisIsBad) {
  const Array k(h_, kI32, {0, -1});
  const Array y = zeros(2);
  ASSERT_OK(run("y = x[:0][k]", {{"x", table_}, {"k", k}, {"y", y}}));
  EXPECT_TRUE(y.holds({kNan, kNan}));
  EXPECT_REFUSED(wait(), INVALID_VALUE, "into x");
}

TEST_F(Indexing, AReadThatWhereDiscardsIsNotReported) {
  const Array k(h_, kI32, {1, 7, -9, 2});
  const Array y = zeros(4);
  const Arguments arguments{{"x", table_}, {"k", k}, {"y", y}};
  ASSERT_OK(run("y = where(abs(k) < 3, 2 * x[k], -1)", arguments));
  EXPECT_TRUE(y.holds({40, -1, -1, 60}));
  ASSERT_OK(run("y = sum(where(abs(k) > 2, 0, x[k]))", arguments));
  EXPECT_TRUE(y.holds({50, 50, 50, 50}));
  EXPECT_OK(wait());
  ASSERT_OK(run("y = where(k < 3, x[k], -1)", arguments));
  EXPECT_REFUSED(wait(), INVALID_VALUE, "into x");
}

TEST_F(Indexing, AGraphReadsItsIndicesAnewAndReportsThem) {
  const Stream stream(h_);
  h_.set_stream(stream.get());
  const Array k(h_, kI32, {0});
  const Array y = zeros(1);
  const Expr step("y = x[k]; k += 1");
  const Graph graph = h_.capture([&] { step.run(h_, {{"x", table_}, {"k", k}, {"y", y}}); });
  for (const long double expected : Numbers{10, 20, 30, kNan}) {
    h_.launch(graph);
    EXPECT_EQ(wait(), std::isnan(expected) ? OCBLAS_STATUS_INVALID_VALUE : OCBLAS_STATUS_SUCCESS);
    EXPECT_TRUE(y.holds({expected}));
  }
}

TEST_F(Indexing, OneOfARepeatedIndexsValuesWins) {
  const Array k(h_, kI32, {1, 1, 1});
  const Array x = zeros(3);
  ASSERT_OK(run("x[k] = v", {{"x", x}, {"k", k}, {"v", table_}}));
  EXPECT_THAT(x.numbers(), testing::ElementsAre(0, testing::AnyOf(10, 20, 30), 0));
}

TEST_F(Indexing, AGatherOfOldValuesMayUseIndicesFromNewOnes) {
  const Array x(h_, kI32, {5, 0, 1});
  const Array y = zeros(3, kI32);
  ASSERT_OK(run("t = x * 10; x[0] = 2; y = t[x]", {{"x", x}, {"y", y}}));
  EXPECT_TRUE(y.holds({10, 50, 0}));
}

TEST_F(Indexing, ComplexValuesHaveViewsToo) {
  const Array k(h_, kI32, {2, 0});
  const Array y = zeros(4);
  ASSERT_OK(run("z = concat(complex(x, -x)[k], x[:2]); z[3] = 7j; y = real(z) + 2 * imag(z)",
                {{"x", table_}, {"k", k}, {"y", y}}));
  EXPECT_TRUE(y.holds({-30, -10, 10, 14}));
}

TEST_F(Indexing, WhatALayerNeedsIsOneLaunchWithNoScratch) {
  const Array large = zeros(4096, kBf16);
  const Array other = zeros(4096, kBf16);
  const Array result = zeros(4096, kBf16);
  const Array k = zeros(4, kI32);
  const auto expect_one = [&](const std::string& text, const Arguments& arguments) {
    const Explanation plan = Expr(text).explain(h_, arguments);
    EXPECT_EQ(plan.launches.size(), 1U) << text;
    EXPECT_EQ(plan.scratch_bytes, 0U) << text;
  };
  const Tensor x = large.as({64, 64});
  const Tensor y = result.as({64, 64});
  const Tensor rows = y.slice(0, 0, 4);
  expect_one("y = x[k]", {{"x", x}, {"k", k}, {"y", rows}});
  expect_one("y = rms_norm(x[k], 1, 1e-5)", {{"x", x}, {"k", k}, {"y", rows}});
  expect_one("y = x - max(x, axis=1, keepdims=False)[:, None]", {{"x", x}, {"y", y}});
  expect_one("y = where(uniform(7, reshape(arange(64 * 64), 64, 64)) < 0.9, x / 0.9, 0)",
             {{"x", x}, {"y", y}});
  expect_one("y[:32, :16] = x[::2, 8:] @ reshape(w, -1, 16)[:56]",
             {{"x", x}, {"w", other}, {"y", y}});
  expect_one("y[1:] += y[1:] * 2", {{"y", y}});
  const std::string rotary =
      "concat(a[..., :h]*c - a[..., h:]*s, a[..., h:]*c + a[..., :h]*s, axis=-1)";
  const Arguments angles{{"a", large.as({4, 16, 64})},
                         {"c", other.as({128, 32}).slice(0, 0, 1)},
                         {"s", 0.5},
                         {"h", 32}};
  expect_one("a = " + rotary, angles);
  Arguments with_cache = angles;
  const Array cache = zeros(8192, kBf16);
  with_cache.insert(with_cache.end(), {{"cache", cache.as({4, 2, 16, 64})}, {"k", k}});
  expect_one("cache[arange(a.shape[0]), k] = " + rotary, with_cache);
  EXPECT_EQ(launches("y = y[::-1]", {{"y", y}}), 2U);
}

TEST_F(Indexing, ANewBoundOrSizeNeedsNoNewKernel) {
  const Array x(h_, kF32, counting(256));
  const Array y = zeros(256);
  const Expr expr("y[at, :n] = x[at + 1, 16 - n:] + arange(n)");
  const auto kernels_after = [&](int at, int n) {
    expr.run(h_, {{"x", x.as({16, 16})}, {"y", y.as({16, 16})}, {"at", at}, {"n", n}});
    EXPECT_EQ(y.numbers()[static_cast<size_t>(16 * at + n - 1)], 16 * at + 30 + n);
    return h_.counter(OCBLAS_COUNTER_KERNELS_GENERATED);
  };
  const int64_t first = kernels_after(0, 4);
  for (const int at : {3, 14, 7}) EXPECT_EQ(kernels_after(at, 4 + at % 3 * 4), first);
  EXPECT_REFUSED(status_of([&] { kernels_after(15, 4); }), INVALID_VALUE,
                 "index 16 is out of range");
  EXPECT_EQ(kernels_after(1, 8), first);
}

TEST_F(Indexing, ViewsOfViewsDoNotMultiplyTheWork) {
  std::string text = "t = x\n";
  for (int i = 0; i < 40; ++i) text += "t = max(t[1:], t[:-1])\n";
  const Array x(h_, kF32, counting(43));
  const Array y = zeros(3);
  ASSERT_OK(run(text + "y = t", {{"x", x}, {"y", y}}));
  EXPECT_TRUE(y.holds({40, 41, 42}));
}

TEST_F(Indexing, TheInferredShapeFollowsTheScalars) {
  const Expr expr("y = reshape(x[:n], -1, 2).T");
  const Array x = zeros(8);
  for (const int n : {4, 8, 6, 4}) {
    const ocblas_tensor_t y = expr.infer({{"x", x}, {"n", n}}, "y");
    EXPECT_THAT(std::vector(y.shape, y.shape + y.rank), testing::ElementsAre(2, n / 2));
  }
  EXPECT_REFUSED(status_of([&] {
                   expr.infer({{"x", x}, {"n", 5}}, "y");
                 }),
                 INVALID_VALUE, "has 5 elements");
  int has_views = 0;
  ASSERT_OK(ocblas_expr_has_views(expr.get(), &has_views));
  EXPECT_EQ(has_views, 1);
  ASSERT_OK(ocblas_expr_has_views(Expr("y = sum(x)").get(), &has_views));
  EXPECT_EQ(has_views, 0);
}

TEST_F(Indexing, WhatDoesNotFitIsRefusedWithItsPlaceAndNumbers) {
  const Array x(h_, kF32, counting(6));
  const Array k(h_, kI32, {0, 1});
  const auto refusal = [&](const std::string& text) {
    return run("x += 1 + 0 * sum(k)\n" + text, {{"x", x.as({2, 3})}, {"k", k}});
  };
  EXPECT_REFUSED(refusal("x = x[k / 1]"), INVALID_VALUE, "line 2, column 9", "must be an integer");
  EXPECT_REFUSED(refusal("x = x[0.5]"), INVALID_VALUE, "an index is a real");
  EXPECT_REFUSED(refusal("x = x[k > 0]"), NOT_SUPPORTED, "where(mask");
  EXPECT_REFUSED(refusal("x = x[:, -4]"), INVALID_VALUE, "column 10", "-4",
                 "axis 1 of shape (2, 3)");
  EXPECT_REFUSED(refusal("x = x[0, 0, 0]"), INVALID_VALUE, "3 indices", "(2, 3)");
  EXPECT_REFUSED(refusal("x = x[::0]"), INVALID_VALUE, "the step is 0");
  EXPECT_REFUSED(refusal("x = x[k:]"), INVALID_VALUE, "a slice's bound must be an integer");
  EXPECT_REFUSED(refusal("x = x[..., ...]"), INVALID_VALUE, "one '...'");
  EXPECT_REFUSED(refusal("x = x[k, arange(3)]"), INVALID_VALUE, "(2) and (3)");
  EXPECT_REFUSED(refusal("x = x[0"), INVALID_VALUE, "']' for the '[' at line 2, column 6");
  EXPECT_REFUSED(refusal("x = reshape(x, 4, -1)"), INVALID_VALUE, "(2, 3) into (4, -1)",
                 "6 elements");
  EXPECT_REFUSED(refusal("x = reshape(x, -1, -1)"), INVALID_VALUE, "only one size");
  EXPECT_REFUSED(refusal("x = transpose(x, 0, 2)"), INVALID_VALUE, "axis 2 is out of range");
  EXPECT_REFUSED(refusal("x = k.T"), INVALID_VALUE, "last two axes", "(2)");
  EXPECT_REFUSED(refusal("x = x.shape[2]"), INVALID_VALUE, "axis 2 is out of range");
  EXPECT_REFUSED(refusal("x = concat(x, x.T, axis=1)"), INVALID_VALUE, "(2, 3) and (3, 2)");
  EXPECT_REFUSED(refusal("x = sum(x, axis=(0, -2))"), INVALID_VALUE, "one axis twice");
  EXPECT_REFUSED(refusal("x = argmax(x, axis=(0, 1))"), INVALID_VALUE, "one axis");
  EXPECT_REFUSED(refusal("x = uniform(0.5, 1)"), INVALID_VALUE, "two integers");
  EXPECT_REFUSED(refusal("x = sum(arange(1 << 53))"), LIMIT_EXCEEDED, "2^52");
  EXPECT_REFUSED(refusal("x[0] = k"), INVALID_VALUE, "the subscript of x has shape (3)");
  EXPECT_REFUSED(refusal("x[0][1] = 2"), INVALID_VALUE, "one subscript");
  EXPECT_REFUSED(refusal("x[k] += 1"), NOT_SUPPORTED, "repeated indices");
  for (const char* unclear : {"sum(x, axis=0)[0]", "sum(x, axis=1)[:, None]", "sum(x, axis=1).T",
                              "x[k, argmax(x, axis=1)]"})
    EXPECT_REFUSED(refusal(std::string("x = sum(") + unclear + ")"), INVALID_VALUE,
                   "keepdims=False");
  EXPECT_REFUSED(run("a[:2] = b[1:3]", {{"a", x}, {"b", Tensor(x).slice(0, 1, 5)}}), OVERLAP,
                 "share elements");
  EXPECT_TRUE(x.holds(counting(6)));
}

TEST_F(Indexing, AKeptAxisMayIndexWhereNumPyAgrees) {
  const Array scores(h_, kF32, {1, 5, 2, 9, 0, 3});
  const Array y = zeros(2);
  ASSERT_OK(run("y = x[argmax(s, axis=1)]", {{"x", table_}, {"s", scores.as({2, 3})}, {"y", y}}));
  EXPECT_TRUE(y.holds({20, 10}));
}

TEST_F(Indexing, AnyAllAndLogsumexpHoldAtTheEdges) {
  constexpr long double kInf = HUGE_VAL;
  const Array x(h_, kF32, {-kInf, -kInf, 1000, 1000, kInf, 0, kNan, 0, 0, -0.0L, 0, -40});
  const Array y = zeros(6);
  const auto of_rows = [&](const std::string& text) {
    EXPECT_OK(run("y = " + text, {{"x", x.as({6, 2})}, {"y", y}}));
    return y.numbers();
  };
  EXPECT_EQ(of_rows("any(x, axis=1)"), (Numbers{1, 1, 1, 1, 0, 1}));
  EXPECT_EQ(of_rows("all(x, axis=1)"), (Numbers{1, 1, 0, 0, 0, 0}));
  EXPECT_EQ(of_rows("2 * all(x[:, :0], axis=1) + any(x[:, :0], axis=1)"), Numbers(6, 2));
  EXPECT_EQ(of_rows("logsumexp(x[:, :0], axis=1)"), Numbers(6, -kInf));
  const Numbers logs = of_rows("logsumexp(x, axis=1)");
  EXPECT_EQ(logs[0], -kInf);
  EXPECT_FLOAT_EQ(static_cast<float>(logs[1]), 1000.693147F);
  EXPECT_EQ(logs[2], kInf);
  EXPECT_TRUE(std::isnan(logs[3]));
  EXPECT_FLOAT_EQ(static_cast<float>(logs[5]), 4.2483543e-18F);
}

/// This is Philox4x32-10 as its paper gives it.
uint32_t philox(uint64_t seed, uint64_t index) {
  std::array<uint64_t, 4> x{index >> 2 & 0xFFFFFFFF, index >> 34, 0, 0};
  std::array<uint32_t, 2> key{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)};
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = 0xD2511F53 * x[0];
    const uint64_t second = 0xCD9E8D57 * x[2];
    x = {second >> 32 ^ x[1] ^ key[0], second & 0xFFFFFFFF, first >> 32 ^ x[3] ^ key[1],
         first & 0xFFFFFFFF};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return static_cast<uint32_t>(x[index % 4]);
}

TEST_F(Indexing, UniformIsPhiloxInEveryKindOfKernel) {
  // Philox's authors publish this word for a key and a counter of 0.
  ASSERT_EQ(philox(0, 0), 0x6627E8D5U);
  const Array y = zeros(32);
  for (const int64_t seed : {int64_t{0}, int64_t{-12345678901234}}) {
    for (const int64_t first : {int64_t{0}, int64_t{3}, int64_t{-9}, int64_t{1} << 40}) {
      Numbers expected;
      for (int64_t i = first; i < first + 32; ++i)
        expected.push_back(
            ((philox(static_cast<uint64_t>(seed), static_cast<uint64_t>(i)) >> 9) + 0.5) / 0x1p23);
      for (const char* text :
           {"y = uniform(seed, arange(32) + first)",
            "y = max(uniform(seed, first + arange(32)[:, None] + 0 * arange(2)), axis=1)"}) {
        ASSERT_OK(run(text, {{"seed", seed}, {"first", first}, {"y", y}}));
        EXPECT_TRUE(y.holds(expected)) << text << ' ' << seed << ' ' << first;
      }
    }
  }
}

}  // namespace
}  // namespace ocblas::test::indexing_test
