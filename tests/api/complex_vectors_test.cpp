// This file tests level 1 of the BLAS in the complex types, against plain loops.

#include <gmock/gmock.h>

#include <functional>
#include <numeric>

#include "support/complex_array.hpp"
#include "support/refusal.hpp"

// Calls the routine of the fixture's type.
#define ROUTINE(c, z, ...) \
  (type_.is_double() ? ocblas_##z(h_.get(), __VA_ARGS__) : ocblas_##c(h_.get(), __VA_ARGS__))

namespace ocblas::test::complex_vectors_test {
namespace {

using testing::ElementsAre;

struct Layout {
  int64_t n;
  int64_t incx;
  int64_t incy;
  int64_t shift = 0;
};

/// These have whole vectors, a head and a tail, gaps, and each way to repeat an element.
constexpr std::array kLayouts{Layout{64, 1, 1}, Layout{301, 1, 1, 1}, Layout{19, -2, 3},
                              Layout{5, 0, -1}, Layout{5, 2, 0},      Layout{3, 0, 0}};

class ComplexVectors : public testing::TestWithParam<std::tuple<BlasType, ocblas_pointer_mode_t>> {
 protected:
  ComplexVectors() { h_.set_pointer_mode(std::get<1>(GetParam())); }

  ComplexArray vector(int64_t n, int64_t increment, int64_t shift = 0) {
    const int64_t held = increment == 0 ? 1 : n;
    return {h_, type_, {held, increment}, small_integers(random_, type_, held), shift};
  }
  ComplexArray vector_of(const Complexes& values) {
    return {h_, type_, {std::ssize(values), 1}, values};
  }
  ComplexScalar scalar(Complex value) const { return {h_, type_, value}; }
  ComplexScalar real_scalar(Extended value) const { return {h_, type_.real(), value}; }

  /// Holds a routine to `step`, which is applied to each pair of elements in turn.
  void expect_steps(const std::function<ocblas_status_t(Layout, AnyPointer, AnyPointer)>& routine,
                    const std::function<void(Complex&, Complex&)>& step) {
    for (const Layout layout : kLayouts) {
      SCOPED_TRACE(testing::Message() << "incx " << layout.incx << ", incy " << layout.incy);
      ComplexArray x = vector(layout.n, layout.incx, layout.shift);
      ComplexArray y = vector(layout.n, layout.incy);
      Complexes new_x = x.given();
      Complexes new_y = y.given();
      for (size_t i = 0; std::cmp_less(i, layout.n); ++i)
        step(new_x[i % new_x.size()], new_y[i % new_y.size()]);
      ASSERT_OK(routine(layout, x.data(), y.data()));
      EXPECT_EQ(x.read(), new_x);
      EXPECT_EQ(y.read(), new_y);
    }
  }

  Extended norm_of(ComplexArray& x, int64_t increment = 1) {
    ComplexScalar result(h_, type_.real());
    EXPECT_OK(ROUTINE(scnrm2, dznrm2, std::ssize(x.given()), x.data(), increment, result.data()));
    return result.read().real();
  }

  /// Returns the indices of the largest and of the smallest.
  std::vector<int64_t> extremes_of(ComplexArray& x, int64_t increment = 1) {
    std::vector<int64_t> on_host{-1, -1};
    Buffer<int64_t> on_device(h_, on_host);
    const bool is_on_device = h_.pointer_mode() == OCBLAS_POINTER_MODE_DEVICE;
    int64_t* results = is_on_device ? on_device.data() : on_host.data();
    EXPECT_OK(ROUTINE(icamax, izamax, std::ssize(x.given()), x.data(), increment, results));
    EXPECT_OK(ROUTINE(icamin, izamin, std::ssize(x.given()), x.data(), increment, results + 1));
    return is_on_device ? on_device.to_host() : on_host;
  }

  /// Returns r, c and s.
  Complexes rotation_of(Complex first, Complex second) {
    ComplexScalar a = scalar(first);
    ComplexScalar b = scalar(second);
    ComplexScalar c(h_, type_.real());
    ComplexScalar s(h_, type_);
    EXPECT_OK(ROUTINE(crotg, zrotg, a.data(), b.data(), c.data(), s.data()));
    EXPECT_EQ(b.read(), second);
    return {a.read(), c.read(), s.read()};
  }

  Handle h_;
  BlasType type_ = std::get<0>(GetParam());
  std::mt19937 random_{17};
};

TEST_P(ComplexVectors, AxpyCopyAndSwap) {
  // A purely imaginary alpha must not be taken for 0.
  for (const Complex value : {Complex(2, -3), Complex(0, 1)}) {
    ComplexScalar alpha = scalar(value);
    expect_steps(
        [&](Layout l, AnyPointer x, AnyPointer y) {
          return ROUTINE(caxpy, zaxpy, l.n, alpha.data(), x, l.incx, y, l.incy);
        },
        [&](Complex& x, Complex& y) { y += value * x; });
  }
  expect_steps([&](Layout l, AnyPointer x,
                   AnyPointer y) { return ROUTINE(ccopy, zcopy, l.n, x, l.incx, y, l.incy); },
               [](Complex& x, Complex& y) { y = x; });
  expect_steps([&](Layout l, AnyPointer x,
                   AnyPointer y) { return ROUTINE(cswap, zswap, l.n, x, l.incx, y, l.incy); },
               [](Complex& x, Complex& y) { std::swap(x, y); });
}

TEST_P(ComplexVectors, AxpyByZeroLeavesXOut) {
  ComplexArray x = vector_of(Complexes(4, kNotANumber));
  ComplexArray y = vector(4, 1);
  for (const int64_t incy : {1, 0})
    EXPECT_OK(ROUTINE(caxpy, zaxpy, 4, scalar({0, -0.0}).data(), x.data(), 1, y.data(), incy));
  EXPECT_EQ(y.read(), y.given());
}

TEST_P(ComplexVectors, Rotations) {
  const auto rotation = [](Complex s) {
    return [s](Complex& x, Complex& y) {
      std::tie(x, y) = std::pair(2.0L * x + s * y, 2.0L * y - conj(s) * x);
    };
  };
  ComplexScalar c = real_scalar(2);
  expect_steps(
      [&](Layout l, AnyPointer x, AnyPointer y) {
        return ROUTINE(crot, zrot, l.n, x, l.incx, y, l.incy, c.data(), scalar({-1, 3}).data());
      },
      rotation({-1, 3}));
  expect_steps(
      [&](Layout l, AnyPointer x, AnyPointer y) {
        return ROUTINE(csrot, zdrot, l.n, x, l.incx, y, l.incy, c.data(), real_scalar(3).data());
      },
      rotation(3));
}

TEST_P(ComplexVectors, Scaling) {
  for (const int64_t increment : {1, 3, -1}) {
    ComplexArray x = vector(37, increment);
    EXPECT_OK(ROUTINE(cscal, zscal, 37, scalar({1, 2}).data(), x.data(), increment));
    EXPECT_OK(ROUTINE(csscal, zdscal, 37, real_scalar(-3).data(), x.data(), increment));
    Complexes expected = x.given();
    for (Complex& value : expected) value *= increment > 0 ? Complex(-3, -6) : 1;
    EXPECT_EQ(x.read(), expected);
  }
  ComplexArray x = vector_of({{kInf, 1}, {2, -kInf}});
  EXPECT_OK(ROUTINE(cscal, zscal, 2, scalar(1).data(), x.data(), 1));
  EXPECT_OK(ROUTINE(csscal, zdscal, 2, real_scalar(2).data(), x.data(), 1));
  EXPECT_THAT(x.read(), ElementsAre(Complex(kInf, 2), Complex(4, -kInf)));
}

TEST_P(ComplexVectors, DotProducts) {
  for (const Layout l :
       {kLayouts[1], kLayouts[2], kLayouts[3], Layout{1, 1, 1}, Layout{20'000, 1, 1}}) {
    ComplexArray x = vector(l.n, l.incx, l.shift);
    ComplexArray y = vector(l.n, l.incy);
    Complex plain;
    Complex conjugated;
    for (int64_t i = 0; i < l.n; ++i) {
      plain += x[l.incx == 0 ? 0 : i] * y[i];
      conjugated += conj(x[l.incx == 0 ? 0 : i]) * y[i];
    }
    ComplexScalar result(h_, type_);
    EXPECT_OK(ROUTINE(cdotu, zdotu, l.n, x.data(), l.incx, y.data(), l.incy, result.data()));
    EXPECT_EQ(result.read(), plain) << l.n;
    EXPECT_OK(ROUTINE(cdotc, zdotc, l.n, x.data(), l.incx, y.data(), l.incy, result.data()));
    EXPECT_EQ(result.read(), conjugated) << l.n;
    EXPECT_OK(ROUTINE(cdotc, zdotc, 0, nullptr, 1, nullptr, 1, result.data()));
    EXPECT_EQ(result.read(), Complex());
  }
}

TEST_P(ComplexVectors, SizesAddTheParts) {
  for (const auto& [n, increment] : {std::pair(1, 1), {301, 1}, {40, 3}}) {
    ComplexArray x = vector(n, increment, 1);
    std::vector<Extended> sizes;
    Extended squares = 0;
    for (const Complex value : x.given()) {
      sizes.push_back(fabsl(value.real()) + fabsl(value.imag()));
      squares += norm(value);
    }
    ComplexScalar sum(h_, type_.real());
    EXPECT_OK(ROUTINE(scasum, dzasum, n, x.data(), increment, sum.data()));
    EXPECT_EQ(sum.read().real(), std::accumulate(sizes.begin(), sizes.end(), 0.0L));
    EXPECT_LE(fabsl(norm_of(x, increment) - sqrtl(squares)), type_.epsilon() * sqrtl(squares));
    EXPECT_THAT(extremes_of(x, increment),
                ElementsAre(std::ranges::max_element(sizes) - sizes.begin() + 1,
                            std::ranges::min_element(sizes) - sizes.begin() + 1));
  }
  // By their moduli, the order would be the other way round.
  ComplexArray x = vector_of({{5, 0}, {3, -3}});
  EXPECT_THAT(extremes_of(x), ElementsAre(2, 1));
  EXPECT_THAT(extremes_of(x, -1), ElementsAre(0, 0));
}

TEST_P(ComplexVectors, NormsStayInRange) {
  for (const int exponent : {type_.max_exponent() - 4, type_.min_exponent()}) {
    const Extended unit = ldexpl(1, exponent);
    ComplexArray x = vector_of({Complex(3, -4) * unit, Complex(0, 12) * unit});
    EXPECT_EQ(norm_of(x), 13 * unit);
  }
  ComplexArray x = vector_of({{1, 1}, {0, kNotANumber}});
  EXPECT_TRUE(std::isnan(norm_of(x)));
}

TEST_P(ComplexVectors, RotgAtEveryScale) {
  const int high = type_.max_exponent() - 4;
  const int low = 4 - type_.max_exponent();
  for (const auto& [of_a, of_b] :
       {std::pair(0, 0), {high, high}, {low, low}, {high, low}, {low, high}, {0, 20}}) {
    const Complex a = Complex(-3, 2) * ldexpl(1, of_a);
    const Complex b = Complex(1, -7) * ldexpl(1, of_b);
    const Extended length = sqrtl(norm(a) + norm(b));
    const Complexes exact{a / abs(a) * length, abs(a) / length, a / abs(a) * conj(b) / length};
    const Complexes got = rotation_of(a, b);
    for (size_t i = 0; i < exact.size(); ++i) {
      EXPECT_LE(abs(got[i] - exact[i]),
                4 * type_.epsilon() * abs(exact[i]) + ldexpl(1, type_.min_exponent()))
          << "result " << i << " at " << of_a << " and " << of_b;
    }
  }
  EXPECT_EQ(rotation_of({1, 3}, 0), (Complexes{{1, 3}, 1, 0}));
  EXPECT_EQ(rotation_of(0, {0, 2}), (Complexes{2, 0, {0, -1}}));
  EXPECT_EQ(rotation_of(0, 0), (Complexes{0, 1, 0}));
  EXPECT_TRUE(std::isnan(rotation_of({kNotANumber, 0}, 1)[1].real()));
}

TEST_P(ComplexVectors, BadArraysAreRefused) {
  const int64_t bytes = type_.is_double() ? 16 : 8;
  Buffer<uint8_t> four(h_, 4 * bytes);
  ComplexArray y = vector(5, 1);
  ComplexScalar alpha = scalar({1, 1});
  EXPECT_REFUSED(ROUTINE(caxpy, zaxpy, 5, alpha.data(), four.data(), 1, y.data(), 1),
                 BUFFER_TOO_SMALL, "x holds 4 elements of cf", "5 are needed");
  EXPECT_REFUSED(ROUTINE(caxpy, zaxpy, 2, alpha.data(), four.data() + bytes / 2, 1, y.data(), 1),
                 INVALID_POINTER, "x (", "not aligned");
  EXPECT_REFUSED(ROUTINE(caxpy, zaxpy, 2, nullptr, four.data(), 1, y.data(), 1), INVALID_POINTER,
                 "alpha is null");
  EXPECT_REFUSED(ROUTINE(ccopy, zcopy, 2, y.data(), -1, y.data(), 1), OVERLAP, "share elements");
  EXPECT_EQ(y.read(), y.given());
}

INSTANTIATE_TEST_SUITE_P(Types, ComplexVectors,
                         testing::Combine(testing::ValuesIn(kComplexBlasTypes),
                                          testing::Values(OCBLAS_POINTER_MODE_HOST,
                                                          OCBLAS_POINTER_MODE_DEVICE)),
                         name_of_type_and_mode);

}  // namespace
}  // namespace ocblas::test::complex_vectors_test
