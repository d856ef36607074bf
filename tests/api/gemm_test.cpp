// These test gemm on small shapes, element by element, and at its edges.

#include "oracle/gemm.hpp"

#include <gmock/gmock.h>

#include "support/blas_routines.hpp"
#include "support/environment.hpp"

namespace ocblas::test::gemm_test {
namespace {

using testing::Each;
using testing::ElementsAre;
using Shared = GemmShape::Shared;

/// Each pair has an expression text of its own, and f32 holds the values exactly.
constexpr auto kScalars = std::to_array<GemmScalars>({
    {1, 0},
    {-0.6875, 0.3125},
    {1.375, 0, OCBLAS_POINTER_MODE_DEVICE},
    {-0.6875, 0},
    {1.375, -0.3125, OCBLAS_POINTER_MODE_DEVICE},
});

class GemmResults : public testing::TestWithParam<GemmKind> {
 protected:
  /// The shapes cycle through the scalars, and start at a different pair in each layout.
  void expect_reference(std::initializer_list<GemmShape> shapes) {
    size_t turn = 2 * static_cast<size_t>(GetParam().opa) + static_cast<size_t>(GetParam().opb);
    for (const GemmShape& shape : shapes)
      expect_reference(shape, kScalars[turn++ % kScalars.size()]);
  }

 private:
  /// Returns the error allowed, as a fraction of the sum of the terms' sizes.
  static double tolerance(int64_t k) {
    const double of_sum = (3 + std::sqrt(k) / 2) * computed_epsilon(GetParam().factors);
    return GetParam().math == OCBLAS_MATH_TF32 ? of_sum + 0x1p-9 : of_sum;
  }

  void expect_reference(const GemmShape& s, const GemmScalars& scalars) {
    SCOPED_TRACE(testing::Message() << s << ", " << scalars);
    const GemmKind& kind = GetParam();
    const Lines as = s.a(kind.opa);
    const Lines bs = s.b(kind.opb);
    GuardedArray a(h_, kind.factors, as, uniform(random_, as.size()), s.shift);
    GuardedArray b(h_, kind.factors, bs, uniform(random_, bs.size()), 3 * s.shift);
    Doubles old = uniform(random_, s.c().size());
    if (scalars.beta == 0) std::ranges::fill(old, NAN);
    GuardedArray c(h_, kind.result, s.c(), old, 5 * s.shift);
    ASSERT_TRUE(call_gemm(h_, kind, s, scalars, a.data(), b.data(), c.data()));
    EXPECT_TRUE(a.read() == a.given() && b.read() == b.given());

    const Doubles got = c.read();
    const auto [a_down, a_across] = steps(kind.opa, as);
    const auto [b_down, b_across] = steps(kind.opb, bs);
    for (size_t place = 0; place < got.size(); ++place) {
      const int64_t i = static_cast<int64_t>(place) % s.m;
      const int64_t j = static_cast<int64_t>(place) / s.m % s.n;
      const int64_t matrix = static_cast<int64_t>(place) / s.m / s.n;
      const double* row = a.given().data() + matrix % as.batch * s.m * s.k + i * a_down;
      const double* column = b.given().data() + matrix % bs.batch * s.k * s.n + j * b_across;
      Extended exact = scalars.beta == 0 ? 0 : Extended{scalars.beta} * c.given()[place];
      Extended sizes = fabs(exact);
      for (int64_t k = 0; k < s.k; ++k) {
        const Extended term = Extended{scalars.alpha} * row[k * a_across] * column[k * b_down];
        exact += term;
        sizes += fabs(term);
      }
      ASSERT_TRUE(is_near(kind.result, got[place], exact, tolerance(s.k) * sizes))
          << "row " << i << ", column " << j << " of matrix " << matrix;
    }
  }

  /// Returns the strides down a column of op(matrix) and across a row, among its values without
  /// gaps.
  static std::pair<int64_t, int64_t> steps(ocblas_operation_t op, const Lines& runs) {
    if (op == OCBLAS_OP_N) return {1, runs.length};
    return {runs.length, 1};
  }

  Handle h_;
  std::mt19937 random_{1};
};

INSTANTIATE_TEST_SUITE_P(Kinds, GemmResults, testing::ValuesIn(gemm_kinds()), name_of_kind);

TEST_P(GemmResults, OfRaggedShapes) {
  expect_reference({{1, 1, 1},
                    {136, 40, 72, 8},
                    {33, 19, 21, 2, 1},
                    {18, 131, 1, 1},
                    {2, 37, 100, 0, 2},
                    {72, 5, 136},
                    {24, 24, 520}});
}

TEST_P(GemmResults, OfBatches) {
  expect_reference({{24, 40, 16, 8, 0, 2},
                    {17, 3, 9, 2, 1, 3, Shared::a},
                    {8, 24, 32, 0, 0, 2, Shared::b},
                    {5, 3, 6, 0, 0, 131}});
}

/// These tests use matrices of 2 by 2.
template <class Real>
class Gemm : public WithPointerModes<Real> {
 protected:
  std::vector<Real> product(Real alpha, const Real* a, const Real* b, Real beta,
                            const std::vector<Real>& old_c = {3, 3, 3, 3}, int64_t k = 2) {
    Buffer<Real> c(this->h_, old_c);
    const Real* scalars = this->scalars({alpha, beta});
    EXPECT_OK(Routines<Real>::gemm(this->h_.get(), OCBLAS_OP_N, OCBLAS_OP_C, 2, 2, k, scalars, a, 2,
                                   b, 2, scalars + 1, c.data(), 2));
    return c.to_host();
  }

  Buffer<Real> counting_{this->h_, {1, 2, 3, 4, 5, 6, 7, 8}};
  std::vector<Real> spoilt_{NAN, INFINITY, NAN, NAN};
};
TYPED_TEST_SUITE(Gemm, RealTypes, RealNames);

TYPED_TEST(Gemm, FollowsTheReferenceAtTheEdges) {
  const TypeParam* a = this->counting_.data();
  const Buffer<TypeParam> nan(this->h_, this->spoilt_);
  this->in_both_modes([&] {
    EXPECT_THAT(this->product(2, a, a + 4, -1), ElementsAre(49, 73, 57, 85));
    EXPECT_THAT(this->product(1, a, a, 0, this->spoilt_), ElementsAre(10, 14, 14, 20));
    EXPECT_THAT(this->product(0, nan.data(), nan.data(), 2), Each(6));
    EXPECT_THAT(this->product(0, nan.data(), nan.data(), 1), Each(3));
    EXPECT_THAT(this->product(0, nan.data(), nan.data(), 0, this->spoilt_), Each(0));
  });
}

TYPED_TEST(Gemm, AnEmptyInnerSizeScalesTheOutput) {
  this->in_both_modes([&] {
    EXPECT_THAT(this->product(NAN, nullptr, nullptr, 2, {3, 3, 3, 3}, 0), Each(6));
    EXPECT_THAT(this->product(1, nullptr, nullptr, 0, this->spoilt_, 0), Each(0));
  });
}

TYPED_TEST(Gemm, AnEmptyOutputLaunchesNothing) {
  for (const auto& [m, n, batch] : {std::tuple(0, 2, 1), {2, 0, 1}, {2, 2, 0}}) {
    EXPECT_OK(Routines<TypeParam>::gemm_strided_batched(this->h_.get(), OCBLAS_OP_N, OCBLAS_OP_N, m,
                                                        n, 2, nullptr, nullptr, 2, 4, nullptr, 2, 4,
                                                        nullptr, nullptr, 2, 4, batch));
  }
  EXPECT_EQ(this->h_.counter(OCBLAS_COUNTER_LAUNCHES), 0);
}

TYPED_TEST(Gemm, DoesNotReadWhatAZeroOnTheHostMultiplies) {
  EXPECT_THAT(this->product(0, nullptr, nullptr, 2), Each(6));
  EXPECT_THAT(this->product(0, nullptr, nullptr, 0), Each(0));
  // The simulator traps a read of this C.
  Buffer<TypeParam> c(this->h_, 1);
  const TypeParam* a = this->counting_.data();
  const TypeParam* scalars = this->scalars({2, 0});
  EXPECT_OK(Routines<TypeParam>::gemm(this->h_.get(), OCBLAS_OP_T, OCBLAS_OP_N, 1, 1, 3, scalars, a,
                                      3, a, 3, scalars + 1, c.data(), 1));
  EXPECT_THAT(c.to_host(), ElementsAre(28));
}

TYPED_TEST(Gemm, ABatchMayRunBackwardsOrInterleave) {
  const TypeParam* a = this->counting_.data();
  Buffer<TypeParam> c(this->h_, 8);
  const TypeParam* scalars = this->scalars({1, 0});
  EXPECT_OK(Routines<TypeParam>::gemm_strided_batched(this->h_.get(), OCBLAS_OP_N, OCBLAS_OP_N, 2,
                                                      2, 2, scalars, a + 4, 2, -4, a, 2, 0,
                                                      scalars + 1, c.data(), 4, 2, 2));
  EXPECT_THAT(c.to_host(), ElementsAre(19, 22, 7, 10, 43, 50, 15, 22));
}

TYPED_TEST(Gemm, TheOutputMayLieInTheGapsOfAFactor) {
  Buffer<TypeParam>& all = this->counting_;
  const TypeParam* scalars = this->scalars({1, 1});
  EXPECT_OK(Routines<TypeParam>::gemm(this->h_.get(), OCBLAS_OP_N, OCBLAS_OP_N, 2, 2, 2, scalars,
                                      all.data(), 4, all.data(), 4, scalars, all.data() + 2, 4));
  EXPECT_THAT(all.to_host(), ElementsAre(1, 2, 14, 18, 5, 6, 42, 54));
}

TYPED_TEST(Gemm, NanAndInfinityStayInTheirRowsAndColumns) {
  const Buffer<TypeParam> a(this->h_, {INFINITY, 1, 1, 1});
  const Buffer<TypeParam> b(this->h_, {1, NAN, 1, 1});
  EXPECT_THAT(this->product(1, a.data(), b.data(), 0),
              ElementsAre(INFINITY, 2, testing::IsNan(), testing::IsNan()));
}

TEST(GemmMath, F32KeepsItsDigitsUnlessTf32IsAskedFor) {
  constexpr float kValue = 1 + 0x1p-12F;
  const int64_t n = on_gpu() ? 256 : 64;
  Handle h;
  std::vector<float> diagonal(static_cast<size_t>(n * n));
  for (int64_t i = 0; i < n; ++i) diagonal[static_cast<size_t>(i * (n + 1))] = 1;
  const Buffer<float> identity(h, diagonal);
  const Buffer<float> b(h, std::vector<float>(diagonal.size(), kValue));
  Buffer<float> c(h, n * n);
  const Expr expr("c = b @ a");
  const auto expect_all = [&](float expected) {
    h.gemm(OCBLAS_OP_T, OCBLAS_OP_N, 1, ColumnMajor(identity, n, n), ColumnMajor(b, n, n), 0,
           ColumnMajor(c, n, n));
    EXPECT_THAT(c.to_host(), Each(expected));
    h.fill(0, c);
    expr.run(h, {{"a", Tensor(identity, {n, n}).transpose()},
                 {"b", Tensor(b, {n, n})},
                 {"c", Tensor(c, {n, n})}});
    EXPECT_THAT(c.to_host(), Each(expected));
  };
  EXPECT_EQ(h.math_mode(), OCBLAS_MATH_DEFAULT);
  expect_all(kValue);
  h.set_math_mode(OCBLAS_MATH_TF32);
  EXPECT_EQ(h.math_mode(), OCBLAS_MATH_TF32);
  expect_all(1);
  h.set_math_mode(OCBLAS_MATH_DEFAULT);
  expect_all(kValue);
}

TEST(GemmMath, HalvesAreAddedInF32) {
  // f16 would stop counting at 2,048, and overflow at the first product of the second pair.
  constexpr int64_t kInner = 2056;
  const Handle h;
  for (const auto& [bits, square] : {std::pair<uint16_t, float>(0x3C00, 1), {0x5C00, 65536}}) {
    const Buffer<f16> a(h, std::vector<f16>(kInner, {bits}));
    Buffer<float> c(h, 1);
    h.gemm(OCBLAS_OP_T, OCBLAS_OP_N, 1, ColumnMajor(a, kInner, 1), ColumnMajor(a, kInner, 1), 0,
           ColumnMajor(c, 1, 1));
    EXPECT_THAT(c.to_host(), ElementsAre(kInner * square));
  }
}

/// The result is small and k is long, so the split-k partials are merged in scratch.
struct GemmRepeats : testing::Test {
  void run() {
    h.gemm(OCBLAS_OP_T, OCBLAS_OP_N, 1, ColumnMajor(a, k, 8), ColumnMajor(a, k, 8), 0,
           ColumnMajor(c, 8, 8));
  }

  Handle h;
  int64_t k = on_gpu() ? 1 << 16 : 1 << 10;
  std::mt19937 random{1};
  Doubles values = uniform(random, 8 * k);
  Buffer<float> a{h, std::vector<float>(values.begin(), values.end())};
  Buffer<float> c{h, 64};
};

TEST_F(GemmRepeats, BitForBit) {
  run();
  const std::vector<float> first = c.to_host();
  for (int i = 0; i < (on_gpu() ? 100 : 1); ++i) {
    h.fill(0, c);
    run();
    ASSERT_EQ(c.to_host(), first);
  }
}

TEST_F(GemmRepeats, InAGraphThatCapturedItsFirstCall) {
  const Stream stream(h);
  h.set_stream(stream);
  const Graph graph = h.capture([&] { run(); });
  run();
  const std::vector<float> direct = c.to_host();
  for (int i = 0; i < 2; ++i) {
    h.fill(0, c);
    h.launch(graph);
    EXPECT_EQ(c.to_host(), direct);
  }
}

}  // namespace
}  // namespace ocblas::test::gemm_test
