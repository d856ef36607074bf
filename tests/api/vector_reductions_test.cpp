// These test dot, nrm2, asum, iamax and iamin.

#include <gmock/gmock.h>

#include "support/blas_routines.hpp"
#include "support/environment.hpp"
#include "support/guarded_array.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::vector_reductions_test {
namespace {

using testing::ElementsAre;

template <class Real>
class VectorReductions : public WithPointerModes<Real> {
 protected:
  static constexpr Format kFormat = sizeof(Real) == 4 ? kF32 : kF64;

  /// `routine` takes one vector.
  template <class Result>
  Result of(ocblas_status_t (*routine)(ocblas_handle_t, int64_t, const Real*, int64_t, Result*),
            int64_t n, const Real* x, int64_t incx) {
    return this->template result_of<Result>(
        [&](Result* result) { return routine(this->h_.get(), n, x, incx, result); });
  }

  auto of(auto routine, const std::vector<Real>& values) {
    const Buffer<Real> x(this->h_, values);
    return of(routine, x.size(), x.data(), 1);
  }

  Real dot(int64_t n, const Real* x, int64_t incx, const Real* y, int64_t incy) {
    return this->result_of([&](Real* result) {
      return Routines<Real>::dot(this->h_.get(), n, x, incx, y, incy, result);
    });
  }

  void expect_reference(int64_t n, int64_t incx, int64_t incy, int64_t shift) {
    using R = Routines<Real>;
    SCOPED_TRACE(testing::Message() << "n " << n << ", increments " << incx << " and " << incy);
    std::mt19937 random(static_cast<uint32_t>(n));
    GuardedArray x(this->h_, kFormat, {n, incx}, uniform(random, n), shift);
    GuardedArray y(this->h_, kFormat, {n, incy}, uniform(random, n), 3 * shift);
    Wide products = 0;
    Wide product_sizes = 0;
    Wide squares = 0;
    Wide sizes = 0;
    int64_t largest = 0;
    int64_t smallest = 0;
    for (int64_t i = 0; i < n; ++i) {
      products += x[i] * y[i];
      product_sizes += fabs(x[i] * y[i]);
      squares += x[i] * x[i];
      sizes += fabs(x[i]);
      if (fabs(x[i]) > fabs(x[largest])) largest = i;
      if (fabs(x[i]) < fabs(x[smallest])) smallest = i;
    }
    const Wide slack = 3 * computed_epsilon(kFormat);
    const Real* data = x.data<Real>();
    this->in_both_modes([&] {
      EXPECT_TRUE(is_near(kFormat, dot(n, data, incx, y.data<Real>(), incy), products,
                          slack * product_sizes));
      EXPECT_TRUE(
          is_near(kFormat, of(R::nrm2, n, data, incx), sqrt(squares), slack * sqrt(squares)));
      if (incx <= 0) return;
      EXPECT_TRUE(is_near(kFormat, of(R::asum, n, data, incx), sizes, slack * sizes));
      EXPECT_EQ(of(R::iamax, n, data, incx), largest + 1);
      EXPECT_EQ(of(R::iamin, n, data, incx), smallest + 1);
    });
    x.read();
    y.read();
  }
};
TYPED_TEST_SUITE(VectorReductions, RealTypes, RealNames);

TYPED_TEST(VectorReductions, MatchTheReferenceAtAnyIncrementAndAlignment) {
  this->expect_reference(1, 1, 1, 0);
  this->expect_reference(1024, 1, 1, 0);
  this->expect_reference(1001, 1, 1, 1);
  this->expect_reference(77, 3, -2, 0);
  this->expect_reference(300, -1, 1, 0);
  this->expect_reference(50, 0, 1, 0);
  this->expect_reference(50, -4, 0, 1);
  this->expect_reference(on_gpu() ? 3'000'001 : 40'001, 1, 1, 0);
  if (on_gpu()) this->expect_reference(500'000, 2, -1, 1);
}

TYPED_TEST(VectorReductions, ANegativeIncrementRunsBackwards) {
  const Buffer<TypeParam> x(this->h_, {1, 2, 3});
  const Buffer<TypeParam> y(this->h_, {4, 5, 6});
  this->in_both_modes([&] { EXPECT_EQ(this->dot(3, x.data(), -1, y.data(), 1), 28); });
}

TYPED_TEST(VectorReductions, AnIndexIsThatOfTheFirstOfEqualsOrTheFirstNan) {
  using R = Routines<TypeParam>;
  EXPECT_EQ(this->of(R::iamax, {1, -5, 5, 2}), 2);
  EXPECT_EQ(this->of(R::iamax, {1, NAN, 7}), 2);
  EXPECT_EQ(this->of(R::iamax, {0, 0}), 1);
  EXPECT_EQ(this->of(R::iamax, {INFINITY, 1, NAN, NAN}), 3);
  EXPECT_EQ(this->of(R::iamin, {-3, 2, -2, 4}), 2);
  EXPECT_EQ(this->of(R::iamin, {0, NAN, NAN}), 2);
  EXPECT_EQ(this->of(R::iamin, {INFINITY, -INFINITY}), 1);

  std::vector<TypeParam> ties(on_gpu() ? 1 << 21 : 20'000, 2);
  for (size_t i = 4321; i < ties.size(); i += 1237)
    std::tie(ties[i], ties[i - 9]) = std::pair(-3, 1);
  EXPECT_EQ(this->of(R::iamax, ties), 4322);
  EXPECT_EQ(this->of(R::iamin, ties), 4313);
}

TYPED_TEST(VectorReductions, Nrm2NeitherOverflowsNorUnderflows) {
  using Real = TypeParam;
  using Limits = std::numeric_limits<Real>;
  const auto nrm2 = [&](const std::vector<Real>& x) { return this->of(Routines<Real>::nrm2, x); };
  // At some exponents, 3 and 4 fall on the two sides of a change of scale.
  std::vector<int> exponents{Limits::min_exponent - Limits::digits, Limits::max_exponent - 3};
  for (int e = exponents[0]; e < exponents[1]; e += Limits::max_exponent / 16)
    exponents.push_back(e);
  if (sizeof(Real) == 8) exponents.insert(exponents.end(), {-514, -513, -512, 483, 484, 485});
  for (const int e : exponents) {
    const Real unit = std::ldexp(Real{1}, e);
    EXPECT_EQ(nrm2({3 * unit, 0, -4 * unit}), 5 * unit) << e;
    EXPECT_EQ(nrm2({unit, -2 * unit, 2 * unit}), 3 * unit) << e;
  }
  EXPECT_EQ(nrm2({Limits::denorm_min(), 1, -Limits::max()}), Limits::max());
  EXPECT_EQ(nrm2({Limits::max(), Limits::max()}), INFINITY);
  EXPECT_EQ(nrm2({1, -INFINITY}), INFINITY);
  EXPECT_FALSE(std::signbit(nrm2({-Real{0}})));
  for (const Real beside : {Real{0}, Limits::min(), Real{1}, Limits::max(), Limits::infinity()})
    EXPECT_THAT(nrm2({beside, NAN}), testing::IsNan()) << beside;
}

TYPED_TEST(VectorReductions, OfNothingAreZero) {
  using R = Routines<TypeParam>;
  this->in_both_modes([&] {
    for (const int64_t n : {0, -1}) {
      EXPECT_EQ(this->dot(n, nullptr, 1, nullptr, 1), 0);
      EXPECT_EQ(this->of(R::nrm2, n, nullptr, 1), 0);
    }
    for (const auto& [n, incx] : {std::pair(0, 1), {-1, 1}, {3, 0}, {3, -1}}) {
      EXPECT_EQ(this->of(R::asum, n, nullptr, incx), 0);
      EXPECT_EQ(this->of(R::iamax, n, nullptr, incx), 0);
      EXPECT_EQ(this->of(R::iamin, n, nullptr, incx), 0);
    }
  });
}

TYPED_TEST(VectorReductions, RepeatBitForBit) {
  const int64_t n = on_gpu() ? 1 << 22 : 20'000;
  std::mt19937 random(1);
  const Doubles values = uniform(random, 2 * n);
  const Buffer<TypeParam> both(this->h_, std::vector<TypeParam>(values.begin(), values.end()));
  const auto dot = [&] { return this->dot(n, both.data(), 1, both.data() + n, 1); };
  const TypeParam first = dot();
  this->in_both_modes([&] {
    for (int run = 0; run < (on_gpu() ? 50 : 1); ++run) ASSERT_EQ(dot(), first);
  });
}

TEST(VectorReductionRefusals, NameTheCauseAndWriteNothing) {
  Handle handle;
  ocblas_handle_t h = handle.get();
  Buffer<float> x(handle, std::vector<float>(9, 1));
  float result = 7;
  int64_t index = 7;
  for (const int64_t increment : {3, -3}) {
    EXPECT_REFUSED(ocblas_sdot(h, 4, x.data(), 1, x.data(), increment, &result), BUFFER_TOO_SMALL,
                   "ocblas_sdot: y holds 9", "10 are needed");
    EXPECT_REFUSED(ocblas_snrm2(h, 4, x.data(), increment, &result), BUFFER_TOO_SMALL, "x holds 9",
                   "10 are needed");
  }
  EXPECT_REFUSED(ocblas_isamax(h, 3, x.data() + 1, 4, &index), BUFFER_TOO_SMALL, "x holds 8",
                 "9 are needed");
  EXPECT_REFUSED(ocblas_sasum(h, 2, nullptr, 1, &result), INVALID_POINTER, "x is null");
  for (const int64_t n : {0, 2}) {
    EXPECT_REFUSED(ocblas_sasum(h, n, x.data(), 1, nullptr), INVALID_POINTER, "result is null");
    if (!on_gpu()) continue;
    EXPECT_REFUSED(ocblas_sasum(h, n, x.data(), 1, x.data()), INVALID_POINTER, "result",
                   "POINTER_MODE_HOST");
  }

  handle.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
  for (const int64_t n : {0, 2}) {
    EXPECT_REFUSED(ocblas_sasum(h, n, x.data(), 1, nullptr), INVALID_POINTER, "result is null");
    EXPECT_REFUSED(ocblas_sasum(h, n, x.data(), 1, &result), INVALID_POINTER, "result",
                   "host memory");
    EXPECT_REFUSED(ocblas_isamin(h, n, x.data(), 1, reinterpret_cast<int64_t*>(x.data() + 8)),
                   BUFFER_TOO_SMALL, "result holds 0");
  }
  for (const int64_t place : {0, 4}) {
    EXPECT_REFUSED(ocblas_snrm2(h, 3, x.data(), 2, x.data() + place), OVERLAP, "result", "x (");
  }
  EXPECT_EQ(result, 7);
  EXPECT_EQ(index, 7);
  EXPECT_THAT(x.to_host(), testing::Each(1));
  EXPECT_EQ(handle.counter(OCBLAS_COUNTER_LAUNCHES), 0);
}

TEST(VectorReductionResults, MayLieInAGapOrOnTheOnlyElement) {
  Handle handle;
  handle.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
  Buffer<float> x(handle, {-3, 0, -4});
  EXPECT_OK(ocblas_snrm2(handle.get(), 2, x.data(), 2, x.data() + 1));
  EXPECT_OK(ocblas_sdot(handle.get(), 1, x.data(), 1, x.data() + 2, 1, x.data()));
  EXPECT_THAT(x.to_host(), ElementsAre(12, 5, -4));
}

TEST(VectorReductionResults, AreCapturedOnTheDeviceAndRefusedOnTheHost) {
  expect_in_new_process([] {
    Handle handle;
    ocblas_handle_t h = handle.get();
    const Stream stream(handle);
    handle.set_stream(stream);
    constexpr int64_t kN = 40'000;
    Buffer<double> x(handle, kN);
    Buffer<double> result(handle, 1);
    const Graph graph = handle.capture([&] {
      double on_host = 0;
      for (const int64_t n : {int64_t{0}, kN})
        EXPECT_REFUSED(ocblas_dasum(h, n, x.data(), 1, &on_host), INVALID_VALUE, "host",
                       "captured");
      handle.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
      EXPECT_OK(ocblas_ddot(h, kN, x.data(), 1, x.data(), 1, result.data()));
    });
    for (const double value : {2, 3}) {
      x.from_host(Doubles(kN, value));
      handle.launch(graph);
      EXPECT_THAT(result.to_host(), ElementsAre(kN * value * value));
    }
  });
}

TEST(HostResults, AreEachCallsOwnAfterShortAndLongWaits) {
  const Handle h;
  const int64_t longest = on_gpu() ? 1 << 26 : 1 << 10;
  Buffer<float> x(h, longest);
  for (int round = 0; round < (on_gpu() ? 3000 : 30); ++round) {
    const int64_t n =
        std::array<int64_t, 5>{1, 2, 512, longest / 64, longest}.at(static_cast<size_t>(round % 5));
    const auto value = static_cast<float>(round % 7);
    float sum = -1;
    check(ocblas_fill(h.get(), n, value, x.data()));
    check(ocblas_sasum(h.get(), n, x.data(), 1, &sum));
    ASSERT_EQ(sum, value * static_cast<float>(n)) << "round " << round;
  }
}

}  // namespace
}  // namespace ocblas::test::vector_reductions_test
