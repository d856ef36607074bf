// These test axpy, scal, copy, swap, rot, rotm and ger. The numbers are small and whole, so every
// result is exact, and the whole of each buffer is compared.

#include <gmock/gmock.h>

#include <numeric>

#include "support/blas_routines.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::updates_test {
namespace {

using testing::ElementsAre;

template <class Real>
class Updates : public WithPointerModes<Real> {
 protected:
  using Vector = std::vector<Real>;
  using Step = std::function<void(Real& x, Real& y)>;

  /// Each case is n, incx and incy.
  using Cases = std::vector<std::array<int64_t, 3>>;

  static Cases usual_cases() {
    return {{1, 1, 1}, {1001, 1, 1}, {64, -1, 1}, {77, 3, -2}, {300, -4, -1}, {3, 1, 0},
            {3, 0, 1}, {2, -2, 0},   {4, 0, -3},  {3, 0, 0},   {4, 0, 0}};
  }

  static size_t place(int64_t i, int64_t n, int64_t increment) {
    return static_cast<size_t>((increment < 0 ? n - 1 - i : i) * std::abs(increment));
  }

  /// The buffer ends at the last element that is touched.
  static Vector counting(int64_t n, int64_t increment, Real from) {
    Vector values(static_cast<size_t>((n - 1) * std::abs(increment) + 1));
    std::iota(values.begin(), values.end(), from);
    return values;
  }

  /// `call` takes n, x, incx, y and incy.
  template <class Call>
  void expect_pairs(const Call& call, const Step& step, const Cases& cases = usual_cases()) {
    for (const auto& [n, incx, incy] : cases) {
      Vector x = counting(n, incx, -50);
      Vector y = counting(n, incy, 7);
      Buffer<Real> device_x(this->h_, x);
      Buffer<Real> device_y(this->h_, y);
      ASSERT_OK(call(n, device_x.data(), incx, device_y.data(), incy));
      for (int64_t i = 0; i < n; ++i) step(x[place(i, n, incx)], y[place(i, n, incy)]);
      EXPECT_EQ(device_x.to_host(), x) << n << " " << incx;
      EXPECT_EQ(device_y.to_host(), y) << n << " " << incy;
    }
  }
};
TYPED_TEST_SUITE(Updates, RealTypes, RealNames);

TYPED_TEST(Updates, OfTwoVectorsTakeAnyIncrements) {
  using Real = TypeParam;
  using R = Routines<Real>;
  ocblas_handle_t h = this->h_.get();
  this->in_both_modes([&] {
    const Real* s = this->scalars({3, -2});
    this->expect_pairs([&](int64_t n, auto... rest) { return R::axpy(h, n, s, rest...); },
                       [](Real& x, Real& y) { y += 3 * x; });
    this->expect_pairs([&](auto... all) { return R::copy(h, all...); },
                       [](Real& x, Real& y) { y = x; });
    this->expect_pairs([&](auto... all) { return R::swap(h, all...); },
                       [](Real& x, Real& y) { std::swap(x, y); });
    this->expect_pairs(
        [&](auto... all) { return R::rot(h, all..., s, s + 1); },
        [](Real& x, Real& y) { std::tie(x, y) = std::pair(3 * x - 2 * y, 3 * y + 2 * x); });
  });
}

TYPED_TEST(Updates, RotmUsesOnlyWhatItsFlagDoesNotImply) {
  using Real = TypeParam;
  const std::vector<std::pair<std::vector<Real>, std::array<Real, 4>>> rows{
      {{-1, 2, 3, 5, 7}, {2, 5, 3, 7}},
      {{0, NAN, 3, 5, NAN}, {1, 5, 3, 1}},
      {{1, 2, NAN, NAN, 7}, {2, 1, -1, 7}},
      {{-2, NAN, NAN, NAN, NAN}, {1, 0, 0, 1}}};
  this->in_both_modes([&] {
    for (const auto& row : rows) {
      const Real* param = this->scalars(row.first);
      const std::array<Real, 4> m = row.second;
      this->expect_pairs(
          [&](auto... all) { return Routines<Real>::rotm(this->h_.get(), all..., param); },
          [&](Real& x, Real& y) {
            std::tie(x, y) = std::pair(m[0] * x + m[1] * y, m[2] * x + m[3] * y);
          });
    }
  });
}

TYPED_TEST(Updates, WithAnIncrementOfZeroRunInSequenceAtAnyLength) {
  using Real = TypeParam;
  using R = Routines<Real>;
  ocblas_handle_t h = this->h_.get();
  const std::vector<std::array<int64_t, 3>> cases{{15, 1, 0},    {16, 0, 1},   {17, -3, 0},
                                                  {1001, 0, -2}, {1000, 2, 0}, {1001, 0, 0}};
  this->in_both_modes([&] {
    // These sums are not exact, so they show the order of the steps too.
    const Real tenth = Real{1} / 10;
    const Real* s = this->scalars({tenth, 0, 1});
    this->expect_pairs([&](int64_t n, auto... rest) { return R::axpy(h, n, s, rest...); },
                       [&](Real& x, Real& y) { y = std::fma(tenth, x, y); }, cases);
    this->expect_pairs([&](auto... all) { return R::copy(h, all...); },
                       [](Real& x, Real& y) { y = x; }, cases);
    this->expect_pairs([&](auto... all) { return R::swap(h, all...); },
                       [](Real& x, Real& y) { std::swap(x, y); }, cases);
    this->expect_pairs([&](auto... all) { return R::rot(h, all..., s + 1, s + 2); },
                       [](Real& x, Real& y) { std::tie(x, y) = std::pair(y, -x); }, cases);
  });
}

TYPED_TEST(Updates, WithAnIncrementOfZeroMayInterleaveOrBeOneElement) {
  using Real = TypeParam;
  using R = Routines<Real>;
  ocblas_handle_t h = this->h_.get();
  this->in_both_modes([&] {
    Buffer<Real> x(this->h_, {1, 10, 2, NAN, 3});
    const Real* s = this->scalars({2, 0});
    EXPECT_OK(R::axpy(h, 3, s, x.data(), 2, x.data() + 1, 0));
    EXPECT_OK(R::axpy(h, 4, s, x.data(), 0, x.data(), 0));
    EXPECT_OK(R::swap(h, 3, x.data(), 0, x.data(), 0));
    EXPECT_OK(R::axpy(h, 2, s + 1, x.data() + 2, 1, x.data(), 0));
    EXPECT_THAT(x.to_host(), ElementsAre(81, 22, 2, testing::IsNan(), 3));
  });
}

TYPED_TEST(Updates, GerSkipsTheGapsAndTheColumnsOfZeros) {
  using Real = TypeParam;
  this->in_both_modes([&] {
    for (const auto& [m, n, incx, incy, lda] : std::vector<std::array<int64_t, 5>>{
             {64, 9, 1, 1, 64}, {33, 20, -2, 3, 40}, {1, 5, 4, -1, 1}}) {
      std::vector<Real> x = this->counting(m, incx, -9);
      const std::vector<Real> y = this->counting(n, incy, -3);
      x[0] = INFINITY;
      std::vector<Real> a = this->counting((n - 1) * lda + m, 1, 0);
      const Buffer<Real> device_x(this->h_, x);
      const Buffer<Real> device_y(this->h_, y);
      Buffer<Real> device_a(this->h_, a);
      ASSERT_OK(Routines<Real>::ger(this->h_.get(), m, n, this->scalars({2}), device_x.data(), incx,
                                    device_y.data(), incy, device_a.data(), lda));
      for (int64_t k = 0; k < m * n; ++k) {
        const Real factor = 2 * y[this->place(k / m, n, incy)];
        if (factor != 0)
          a[static_cast<size_t>(k / m * lda + k % m)] += x[this->place(k % m, m, incx)] * factor;
      }
      EXPECT_EQ(device_a.to_host(), a) << m << " by " << n;
    }
  });
}

TYPED_TEST(Updates, FollowTheReferenceAtTheEdges) {
  using Real = TypeParam;
  using R = Routines<Real>;
  ocblas_handle_t h = this->h_.get();
  this->in_both_modes([&] {
    Buffer<Real> x(this->h_, {NAN, INFINITY, 5});
    Buffer<Real> y(this->h_, {1, 2, 3});
    const Real* zero = this->scalars({0, 2});
    EXPECT_OK(R::axpy(h, 3, zero, x.data(), 1, y.data(), 1));
    EXPECT_OK(R::ger(h, 3, 1, zero, x.data(), 1, x.data(), 1, y.data(), 3));
    EXPECT_OK(R::scal(h, 3, zero, y.data(), 0));
    EXPECT_OK(R::scal(h, 3, zero, y.data(), -1));
    EXPECT_OK(R::swap(h, -1, nullptr, 1, nullptr, 1));
    EXPECT_OK(R::axpy(h, 0, nullptr, nullptr, 1, nullptr, 1));
    EXPECT_THAT(y.to_host(), ElementsAre(1, 2, 3));

    EXPECT_OK(R::scal(h, 2, zero + 1, y.data(), 2));
    EXPECT_OK(R::axpy(h, 3, zero + 1, x.data() + 2, 0, y.data(), 1));
    EXPECT_THAT(y.to_host(), ElementsAre(12, 12, 16));
    EXPECT_OK(R::scal(h, 3, zero, x.data(), 1));
    EXPECT_THAT(x.to_host(), ElementsAre(testing::IsNan(), testing::IsNan(), 0));
  });
}

TEST(UpdateRefusals, NameTheCauseAndWriteNothing) {
  const Handle handle;
  ocblas_handle_t h = handle.get();
  Buffer<float> x(handle, std::vector<float>(9, 1));
  Buffer<float> y(handle, std::vector<float>(9, 2));
  const float one = 1;
  for (const int64_t increment : {3, -3}) {
    EXPECT_REFUSED(ocblas_saxpy(h, 4, &one, x.data(), increment, y.data(), 1), BUFFER_TOO_SMALL,
                   "ocblas_saxpy: x holds 9", "10 are needed");
    EXPECT_REFUSED(ocblas_scopy(h, 4, x.data(), 1, y.data(), increment), BUFFER_TOO_SMALL,
                   "y holds 9", "10 are needed");
    EXPECT_REFUSED(ocblas_scopy(h, 2, nullptr, increment, y.data(), 1), INVALID_POINTER,
                   "x is null");
  }
  EXPECT_REFUSED(ocblas_scopy(h, 3, x.data(), INT64_MIN, y.data(), 1), BUFFER_TOO_SMALL,
                 "x holds 9");
  EXPECT_REFUSED(ocblas_scopy(h, 3, x.data(), INT64_MAX, y.data(), 1), INVALID_VALUE,
                 "address space");
  EXPECT_REFUSED(ocblas_scopy(h, 10, x.data(), -1, y.data(), 0), BUFFER_TOO_SMALL, "x holds 9");
  EXPECT_REFUSED(ocblas_sswap(h, 4, x.data(), 0, y.data(), 3), BUFFER_TOO_SMALL, "y holds 9");
  EXPECT_REFUSED(ocblas_sswap(h, 3, x.data(), INT64_MIN, y.data(), 0), BUFFER_TOO_SMALL,
                 "x holds 9");
  EXPECT_REFUSED(ocblas_saxpy(h, 2, &one, x.data(), 1, nullptr, 0), INVALID_POINTER, "y is null");
  EXPECT_REFUSED(ocblas_scopy(h, 3, y.data(), 2, y.data() + 2, 0), OVERLAP, "share elements");
  EXPECT_REFUSED(ocblas_sswap(h, 3, y.data() + 4, 0, y.data(), -2), OVERLAP, "share elements");
  EXPECT_REFUSED(ocblas_sswap(h, 4, y.data(), 1, y.data() + 1, 1), OVERLAP, "share elements");
  EXPECT_REFUSED(ocblas_sscal(h, 2, nullptr, y.data(), 1), INVALID_POINTER, "alpha is null");

  const auto ger = [&](int64_t m, int64_t n, int64_t incx, int64_t lda) {
    return ocblas_sger(h, m, n, &one, x.data(), incx, x.data(), 1, y.data(), lda);
  };
  EXPECT_REFUSED(ger(3, 0, 1, 2), INVALID_VALUE, "lda is 2", "3 rows");
  EXPECT_REFUSED(ger(0, 0, 1, 0), INVALID_VALUE, "lda is 0");
  EXPECT_REFUSED(ger(2, -1, 1, 2), INVALID_VALUE, "n is -1");
  EXPECT_REFUSED(ger(2, 2, 0, 2), INVALID_VALUE, "incx must not be 0");
  EXPECT_REFUSED(ger(2, 3, 1, 4), BUFFER_TOO_SMALL, "A holds 9", "10 are needed");

  if (on_gpu()) {
    EXPECT_REFUSED(ocblas_sscal(h, 2, x.data(), y.data(), 1), INVALID_POINTER, "alpha",
                   "POINTER_MODE_HOST");
  }
  EXPECT_REFUSED(ocblas_set_pointer_mode(h, static_cast<ocblas_pointer_mode_t>(2)), INVALID_VALUE,
                 "mode is 2");
  ASSERT_OK(ocblas_set_pointer_mode(h, OCBLAS_POINTER_MODE_DEVICE));
  ocblas_pointer_mode_t mode = OCBLAS_POINTER_MODE_HOST;
  EXPECT_OK(ocblas_get_pointer_mode(h, &mode));
  EXPECT_EQ(mode, OCBLAS_POINTER_MODE_DEVICE);
  EXPECT_REFUSED(ocblas_sscal(h, 2, &one, y.data(), 1), INVALID_POINTER, "alpha", "host memory");
  EXPECT_REFUSED(ocblas_srotm(h, 2, x.data(), 1, y.data(), 1, x.data() + 5), BUFFER_TOO_SMALL,
                 "param holds 4");
  EXPECT_REFUSED(ocblas_saxpy(h, 2, y.data(), x.data(), 1, y.data(), 0), OVERLAP, "alpha");
  EXPECT_REFUSED(ocblas_srotm(h, 2, x.data(), 1, y.data() + 4, 0, y.data()), OVERLAP, "h22");
  EXPECT_THAT(y.to_host(), testing::Each(2));
}

TEST(UpdateGraphs, ReadDeviceScalarsAtEachReplay) {
  Handle handle;
  const Stream stream(handle);
  handle.set_stream(stream);
  Buffer<double> y(handle, {1, 2});
  Buffer<double> alpha(handle, std::vector<double>{3});
  double ten = 10;
  const Graph graph = handle.capture([&] {
    EXPECT_OK(ocblas_dscal(handle.get(), 2, &ten, y.data(), 1));
    EXPECT_OK(ocblas_set_pointer_mode(handle.get(), OCBLAS_POINTER_MODE_DEVICE));
    EXPECT_OK(ocblas_dscal(handle.get(), 2, alpha.data(), y.data(), 1));
  });
  handle.launch(graph);
  ten = 0;
  alpha.from_host({-1});
  handle.launch(graph);
  EXPECT_THAT(y.to_host(), ElementsAre(-300, -600));
}

}  // namespace
}  // namespace ocblas::test::updates_test
