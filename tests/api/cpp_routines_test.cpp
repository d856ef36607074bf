// These test that each C++ form of a complex, structured or batched routine makes the right C call.
// The routines' own tests judge the arithmetic.

#include <gmock/gmock.h>

#include <complex>
#include <functional>
#include <random>

#include "ocblas/ocblas.hpp"

namespace ocblas::test::cpp_routines_test {
namespace {

using Complex = std::complex<float>;
using testing::ElementsAre;

constexpr auto kN = OCBLAS_OP_N;
constexpr auto kT = OCBLAS_OP_T;
constexpr auto kC = OCBLAS_OP_C;
constexpr auto kLower = OCBLAS_FILL_MODE_LOWER;
constexpr auto kUpper = OCBLAS_FILL_MODE_UPPER;
constexpr auto kLeft = OCBLAS_SIDE_LEFT;
constexpr auto kRight = OCBLAS_SIDE_RIGHT;
constexpr auto kUnit = OCBLAS_DIAG_UNIT;
constexpr auto kNonUnit = OCBLAS_DIAG_NON_UNIT;

/// This has three operands in one array of random numbers. Each has two entries for the batches.
template <class T>
class SameAsC : public testing::Test {
 protected:
  static constexpr int64_t kEntry = 24;

  static std::vector<T> random_numbers() {
    std::mt19937 engine(1);
    std::uniform_real_distribution<detail::PartOf<T>> uniform(1, 2);
    std::vector<T> values(6 * kEntry);
    for (T& value : values) {
      value = uniform(engine);
      if constexpr (!std::is_floating_point_v<T>) value.imag(uniform(engine));
    }
    return values;
  }

  PointerList<T> entries_of(Span<T> array) const {
    return {h, {array.subspan(kEntry, kEntry), array.subspan(0, kEntry)}};
  }

  /// Runs both from the same start. They must change something, and leave the same values.
  testing::AssertionResult agree(const std::function<void()>& form,
                                 const std::function<ocblas_status_t()>& function) {
    const std::vector<int> first_ints{3, 2, 3, 2, 3, 3, 9, 9};
    const auto outcome = [&](const std::function<void()>& call) {
      all.from_host(start);
      ints.from_host(first_ints);
      call();
      return std::pair(all.to_host(), ints.to_host());
    };
    const auto expected = outcome([&] { check(function()); });
    if (expected.first == start) return testing::AssertionFailure() << "nothing changed";
    if (outcome(form) != expected) return testing::AssertionFailure() << "the results differ";
    return testing::AssertionSuccess();
  }

  Handle h;
  const std::vector<T> start = random_numbers();
  Buffer<T> all{h, start};
  Span<T> a = all.subspan(0, 2 * kEntry);
  Span<T> b = all.subspan(2 * kEntry, 2 * kEntry);
  Span<T> c = all.subspan(4 * kEntry, 2 * kEntry);
  Buffer<int> ints{h, 8};
  Span<int> pivots = ints.subspan(0, 6);
  Span<int> info = ints.subspan(6, 2);
};

#define ARGUMENTS(...) __VA_ARGS__
#define SAME_ROUTINE(form, function, arguments) \
  EXPECT_TRUE(                                  \
      agree([&] { h.form; }, [&] { return ocblas_##function(h.get(), ARGUMENTS arguments); }))

/// Only in a complex type do the symmetric and the Hermitian routines differ.
class ComplexForms : public SameAsC<Complex> {
 protected:
  const Complex alpha{2, -1};
  const Complex beta{0.5, 3};
  const float real = 3;
  const float other = -2;
  Complex* const pa = a.data();
  Complex* const pb = b.data();
  Complex* const pc = c.data();
  const Strided<const Complex> x{b, 3, 2};
  const Strided<Complex> y{c, 3, -3};
};

TEST_F(ComplexForms, OfLevel1) {
  const Strided z(b, 3, 2);
  SAME_ROUTINE(axpy(alpha, x, y), caxpy, (3, &alpha, pb, 2, pc, -3));
  SAME_ROUTINE(scal(alpha, z), cscal, (3, &alpha, pb, 2));
  SAME_ROUTINE(scal_real(3, z), csscal, (3, &real, pb, 2));
  SAME_ROUTINE(copy(x, y), ccopy, (3, pb, 2, pc, -3));
  SAME_ROUTINE(swap(z, y), cswap, (3, pb, 2, pc, -3));
  SAME_ROUTINE(rot(z, y, 3, alpha), crot, (3, pb, 2, pc, -3, &real, &alpha));
  SAME_ROUTINE(rot_real(z, y, 3, -2), csrot, (3, pb, 2, pc, -3, &real, &other));
}

template <class T>
class CppComplex : public testing::Test {};
using ComplexTypes = testing::Types<Complex, std::complex<double>>;
TYPED_TEST_SUITE(CppComplex, ComplexTypes, );

TYPED_TEST(CppComplex, ReducesAndTakesRealNumbersAsScalars) {
  using T = TypeParam;
  const Handle h;
  Buffer<T> x(h, {{1, 2}, {3, -1}});
  const Buffer<T> y(h, {{2, -1}, {1, 4}});
  EXPECT_EQ(h.dotc(x, y), T(-1, 8));
  EXPECT_EQ(h.dot(x, y), T(11, 14));
  EXPECT_NEAR(h.nrm2(x), std::sqrt(15.0), 1e-6);
  EXPECT_EQ(h.asum(x), 7);
  EXPECT_EQ(h.iamax(x), 2);
  EXPECT_EQ(h.iamin(x), 1);
  h.axpy(2, y, x);
  h.scal(y, x);
  EXPECT_THAT(x.to_host(), ElementsAre(T(10, -5), T(17, 9)));

  T r = 3;
  T b(0, 4);
  T sine;
  typename T::value_type cosine = 0;
  h.rotg(r, b, cosine, sine);
  EXPECT_NEAR(r.real(), 5, 1e-6);
  EXPECT_NEAR(cosine, 0.6, 1e-6);
  EXPECT_NEAR(sine.imag(), -0.8, 1e-6);
}

TEST_F(ComplexForms, OfLevel2) {
  const ColumnMajor full(a, 3, 3, 4);
  const BandedTriangle band(a, 3, 1, 4);
  const PackedTriangle packed(a, 3);
  SAME_ROUTINE(gemv(kC, alpha, ColumnMajor(a, 3, 2, 4), x, beta, c), cgemv,
               (kC, 3, 2, &alpha, pa, 4, pb, 2, &beta, pc, 1));
  SAME_ROUTINE(gbmv(kN, alpha, Banded(a, 4, 3, 2, 1, 5), x, beta, c), cgbmv,
               (kN, 4, 3, 2, 1, &alpha, pa, 5, pb, 2, &beta, pc, 1));
  SAME_ROUTINE(symv(kUpper, alpha, full, x, beta, y), csymv,
               (kUpper, 3, &alpha, pa, 4, pb, 2, &beta, pc, -3));
  SAME_ROUTINE(hemv(kLower, alpha, full, x, beta, y), chemv,
               (kLower, 3, &alpha, pa, 4, pb, 2, &beta, pc, -3));
  SAME_ROUTINE(hbmv(kUpper, alpha, band, x, beta, y), chbmv,
               (kUpper, 3, 1, &alpha, pa, 4, pb, 2, &beta, pc, -3));
  SAME_ROUTINE(hpmv(kUpper, alpha, packed, x, beta, y), chpmv,
               (kUpper, 3, &alpha, pa, pb, 2, &beta, pc, -3));
  SAME_ROUTINE(trmv(kUpper, kC, kNonUnit, full, y), ctrmv,
               (kUpper, kC, kNonUnit, 3, pa, 4, pc, -3));
  SAME_ROUTINE(tbmv(kLower, kT, kUnit, band, y), ctbmv, (kLower, kT, kUnit, 3, 1, pa, 4, pc, -3));
  SAME_ROUTINE(tpmv(kUpper, kN, kUnit, packed, y), ctpmv, (kUpper, kN, kUnit, 3, pa, pc, -3));
  SAME_ROUTINE(trsv(kUpper, kC, kNonUnit, full, y), ctrsv,
               (kUpper, kC, kNonUnit, 3, pa, 4, pc, -3));
  SAME_ROUTINE(tbsv(kLower, kT, kUnit, band, y), ctbsv, (kLower, kT, kUnit, 3, 1, pa, 4, pc, -3));
  SAME_ROUTINE(tpsv(kUpper, kN, kUnit, packed, y), ctpsv, (kUpper, kN, kUnit, 3, pa, pc, -3));
  SAME_ROUTINE(ger(alpha, x, c, ColumnMajor(a, 3, 2, 4)), cgeru,
               (3, 2, &alpha, pb, 2, pc, 1, pa, 4));
  SAME_ROUTINE(gerc(alpha, x, c, ColumnMajor(a, 3, 2, 4)), cgerc,
               (3, 2, &alpha, pb, 2, pc, 1, pa, 4));
  SAME_ROUTINE(syr(kUpper, alpha, x, full), csyr, (kUpper, 3, &alpha, pb, 2, pa, 4));
  SAME_ROUTINE(her(kLower, 3, x, full), cher, (kLower, 3, &real, pb, 2, pa, 4));
  SAME_ROUTINE(hpr(kUpper, 3, x, packed), chpr, (kUpper, 3, &real, pb, 2, pa));
  SAME_ROUTINE(syr2(kUpper, alpha, x, y, full), csyr2, (kUpper, 3, &alpha, pb, 2, pc, -3, pa, 4));
  SAME_ROUTINE(her2(kLower, alpha, x, y, full), cher2, (kLower, 3, &alpha, pb, 2, pc, -3, pa, 4));
  SAME_ROUTINE(hpr2(kUpper, alpha, x, y, packed), chpr2, (kUpper, 3, &alpha, pb, 2, pc, -3, pa));
}

TEST_F(ComplexForms, OfLevel3) {
  const ColumnMajor<const Complex> square(a, 3, 3, 4);
  const ColumnMajor<const Complex> wide_a(a, 2, 3, 4);
  const ColumnMajor wide_b(b, 2, 3, 5);
  const ColumnMajor wide_c(c, 2, 3, 6);
  const ColumnMajor square_c(c, 3, 3, 6);
  SAME_ROUTINE(gemm(kN, kC, alpha, wide_b, square, beta, wide_c), cgemm,
               (kN, kC, 2, 3, 3, &alpha, pb, 5, pa, 4, &beta, pc, 6));
  SAME_ROUTINE(symm(kRight, kLower, alpha, square, wide_b, beta, wide_c), csymm,
               (kRight, kLower, 2, 3, &alpha, pa, 4, pb, 5, &beta, pc, 6));
  SAME_ROUTINE(hemm(kRight, kUpper, alpha, square, wide_b, beta, wide_c), chemm,
               (kRight, kUpper, 2, 3, &alpha, pa, 4, pb, 5, &beta, pc, 6));
  SAME_ROUTINE(syrk(kLower, kT, alpha, wide_a, beta, square_c), csyrk,
               (kLower, kT, 3, 2, &alpha, pa, 4, &beta, pc, 6));
  SAME_ROUTINE(herk(kUpper, kN, 3, wide_a, -2, ColumnMajor(c, 2, 2, 6)), cherk,
               (kUpper, kN, 2, 3, &real, pa, 4, &other, pc, 6));
  SAME_ROUTINE(syrkx(kLower, kT, alpha, wide_a, wide_b, beta, square_c), csyrkx,
               (kLower, kT, 3, 2, &alpha, pa, 4, pb, 5, &beta, pc, 6));
  SAME_ROUTINE(herkx(kUpper, kC, alpha, wide_a, wide_b, 3, square_c), cherkx,
               (kUpper, kC, 3, 2, &alpha, pa, 4, pb, 5, &real, pc, 6));
  SAME_ROUTINE(syr2k(kLower, kT, alpha, wide_a, wide_b, beta, square_c), csyr2k,
               (kLower, kT, 3, 2, &alpha, pa, 4, pb, 5, &beta, pc, 6));
  SAME_ROUTINE(her2k(kUpper, kC, alpha, wide_a, wide_b, 3, square_c), cher2k,
               (kUpper, kC, 3, 2, &alpha, pa, 4, pb, 5, &real, pc, 6));
  SAME_ROUTINE(trmm(kRight, kLower, kC, kUnit, alpha, square, wide_b, wide_c), ctrmm,
               (kRight, kLower, kC, kUnit, 2, 3, &alpha, pa, 4, pb, 5, pc, 6));
  SAME_ROUTINE(trsm(kRight, kUpper, kN, kNonUnit, alpha, square, wide_b), ctrsm,
               (kRight, kUpper, kN, kNonUnit, 2, 3, &alpha, pa, 4, pb, 5));
  SAME_ROUTINE(geam(kC, kN, alpha, ColumnMajor(a, 3, 2, 4), beta, wide_b, wide_c), cgeam,
               (kC, kN, 2, 3, &alpha, pa, 4, &beta, pb, 5, pc, 6));
  SAME_ROUTINE(dgmm(kRight, wide_a, x, wide_c), cdgmm, (kRight, 2, 3, pa, 4, pb, 2, pc, 6));
}

class RealForms : public SameAsC<double> {
 protected:
  const double alpha = 2;
  const double beta = -3;
  double* const pa = a.data();
  double* const pb = b.data();
  double* const pc = c.data();
};

TEST_F(RealForms, OfPackedAndBandedAndHermitianRoutines) {
  const PackedTriangle packed(a, 3);
  SAME_ROUTINE(sbmv(kLower, 2, BandedTriangle(a, 3, 1), b, -3, c), dsbmv,
               (kLower, 3, 1, &alpha, pa, 2, pb, 1, &beta, pc, 1));
  SAME_ROUTINE(spmv(kLower, 2, packed, b, -3, c), dspmv,
               (kLower, 3, &alpha, pa, pb, 1, &beta, pc, 1));
  SAME_ROUTINE(spr(kLower, 2, b, packed), dspr, (kLower, 3, &alpha, pb, 1, pa));
  SAME_ROUTINE(spr2(kLower, 2, b, c, packed), dspr2, (kLower, 3, &alpha, pb, 1, pc, 1, pa));
  SAME_ROUTINE(herk(kLower, kC, 2, ColumnMajor(a, 2, 3), -3, ColumnMajor(c, 3, 3)), dsyrk,
               (kLower, kT, 3, 2, &alpha, pa, 2, &beta, pc, 3));
}

TEST_F(RealForms, OfBatches) {
  const PointerList<double> as = entries_of(a);
  const PointerList<double> bs = entries_of(b);
  const PointerList<double> cs = entries_of(c);
  const MatrixList square(as, 3, 3, 4);
  const MatrixList tall_a(as, 3, 2, 4);
  const MatrixList tall_b(bs, 3, 2, 5);
  int host_info = 0;
  SAME_ROUTINE(
      gemv_strided_batched(kT, 2, ColumnMajor(a, 3, 2, 4), 9, Strided(b, 3, 2), 7, -3, c, 5, 2),
      dgemv_strided_batched, (kT, 3, 2, &alpha, pa, 4, 9, pb, 2, 7, &beta, pc, 1, 5, 2));
  SAME_ROUTINE(gemv_batched(kT, 2, tall_a, VectorList(bs, 3, 2), -3, VectorList(cs, 2)),
               dgemv_batched,
               (kT, 3, 2, &alpha, as.data(), 4, bs.data(), 2, &beta, cs.data(), 1, 2));
  SAME_ROUTINE(gemm_batched(kT, kN, 2, square, tall_b, -3, MatrixList(cs, 3, 2, 6)), dgemm_batched,
               (kT, kN, 3, 2, 3, &alpha, as.data(), 4, bs.data(), 5, &beta, cs.data(), 6, 2));
  SAME_ROUTINE(trsm_batched(kLeft, kUpper, kT, kUnit, 2, square, tall_b), dtrsm_batched,
               (kLeft, kUpper, kT, kUnit, 3, 2, &alpha, as.data(), 4, bs.data(), 5, 2));
  SAME_ROUTINE(getrf_batched(square, pivots, info), dgetrf_batched,
               (3, as.data(), 4, pivots.data(), info.data(), 2));
  SAME_ROUTINE(getrf_batched(square, nullptr, info), dgetrf_batched,
               (3, as.data(), 4, nullptr, info.data(), 2));
  SAME_ROUTINE(getrs_batched(kT, square, pivots, tall_b), dgetrs_batched,
               (kT, 3, 2, as.data(), 4, pivots.data(), bs.data(), 5, &host_info, 2));
  SAME_ROUTINE(getri_batched(square, pivots, MatrixList(cs, 3, 3, 6), info), dgetri_batched,
               (3, as.data(), 4, pivots.data(), cs.data(), 6, info.data(), 2));
  SAME_ROUTINE(geqrf_batched(tall_a, bs), dgeqrf_batched,
               (3, 2, as.data(), 4, bs.data(), &host_info, 2));
  SAME_ROUTINE(gels_batched(tall_a, MatrixList(cs, 3, 1, 6), info), dgels_batched,
               (kN, 3, 2, 1, as.data(), 4, cs.data(), 6, &host_info, info.data(), 2));
}

TEST(CppLists, HoldComplexEntriesAndMayBeReadOnly) {
  const Handle h;
  const Buffer<Complex> a(h, {{0, 1}, {2, 0}});
  Buffer<Complex> b(h, {{3, 0}, {0, 4}});
  const PointerList<const Complex> as(h, {a.subspan(1, 1), a.subspan(0, 1)});
  const PointerList<Complex> bs(h, {b.subspan(0, 1), b.subspan(1, 1)});
  h.trsm_batched(kLeft, kLower, kN, kNonUnit, 1, MatrixList(as, 1, 1),
                 MatrixList(PointerSpan(bs.data(), 2, 1), 1, 1));
  EXPECT_THAT(b.to_host(), ElementsAre(Complex(1.5, 0), Complex(4, 0)));
}

/// Returns the message of what the call throws.
std::string refusal_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

#define REFUSES(form, message) EXPECT_THAT(refusal_of([&] { h.form; }), testing::HasSubstr(message))

TEST_F(RealForms, HoldAStructuredMatrixToItsOwnSpan) {
  const Span<double> five = a.subspan(0, 5);
  REFUSES(spmv(kLower, 1, PackedTriangle(five, 3), b, 0, c),
          "ocblas::Handle::spmv: AP holds 5 elements of f64, 6 are needed");
  REFUSES(tpsv(kLower, kN, kUnit, PackedTriangle(five, 4), b), "10 are needed");
  REFUSES(spr(kLower, 1, b, PackedTriangle(five, INT64_MAX)), "9223372036854775807 are needed");
  REFUSES(tbmv(kUpper, kN, kUnit, BandedTriangle(five, 3, 1), b),
          "A holds 5 elements of f64, 6 are");
  REFUSES(tbmv(kLower, kN, kUnit, BandedTriangle(five, 4, 1), b),
          "A holds 5 elements of f64, 7 are");
  REFUSES(gbmv(kN, 1, Banded(five, 9, 2, 1, 1), b, 0, c), "6 are needed");
  REFUSES(gbmv(kN, 1, Banded(five, 2, 9, 1, 1), b, 0, c), "7 are needed");
  REFUSES(gbmv(kN, 1, Banded(a, 2, 2, -1, 1), b, 0, c), "kl is -1");
  REFUSES(gbmv(kT, 1, Banded(a, 6, 2, 1, 1), five, 0, c), "x holds 5 elements of f64, 6 are");
  REFUSES(syr2(kLower, 1, b, five, ColumnMajor(c, 6, 6)), "y holds 5 elements of f64, 6 are");
  REFUSES(gemv_strided_batched(kN, 1, ColumnMajor(b, 2, 2), 0, c, 0, 0, five, 2, 3), "y holds 5");
  EXPECT_EQ(h.counter(OCBLAS_COUNTER_LAUNCHES), 0);
}

TEST_F(RealForms, RefuseShapesThatDoNotAgree) {
  const ColumnMajor wide_a(a, 2, 3);
  const ColumnMajor wide_b(b, 2, 3);
  const ColumnMajor square(c, 3, 3);
  REFUSES(trsv(kLower, kN, kUnit, wide_a, b), "A is 2 by 3, and must be 2 by 2");
  REFUSES(trsm(kLeft, kLower, kN, kUnit, 1, square, wide_b), "A is 3 by 3, and must be 2 by 2");
  REFUSES(symm(kRight, kLower, 1, square, wide_b, 0, ColumnMajor(a, 3, 2)),
          "C is 3 by 2, and must be 2 by 3");
  REFUSES(syrk(kLower, kN, 1, wide_a, 0, square), "C is 3 by 3, and must be 2 by 2");
  REFUSES(syr2k(kLower, kT, 1, wide_a, ColumnMajor(b, 3, 2), 0, square),
          "B is 3 by 2, and must be 2 by 3");
  REFUSES(geam(kT, kN, 1, wide_a, 1, wide_b, ColumnMajor(c, 2, 3)),
          "A is 2 by 3, and must be 3 by 2");
  EXPECT_EQ(h.counter(OCBLAS_COUNTER_LAUNCHES), 0);
}

TEST_F(RealForms, CheckAListAndItsShortestEntry) {
  const PointerList<double> as = entries_of(a);
  const PointerList<double> uneven(h, {b, c.subspan(0, 2)});
  const PointerList<double> one(h, {b});
  const MatrixList square(as, 3, 3);
  REFUSES(getrs_batched(kN, square, pivots, MatrixList(uneven, 3, 1)),
          "B holds 2 elements of f64, 3 are needed");
  REFUSES(getrs_batched(kN, square, pivots, MatrixList(one, 3, 1)),
          "B lists 1 pointers, and the batch is 2");
  REFUSES(geqrf_batched(square, uneven), "tau holds 2 elements");
  REFUSES(gemv_batched(kN, 1, square, VectorList(as, 2), 0, VectorList(as, 3)),
          "x's n is 2, and must be 3");
  REFUSES(getrf_batched(square, pivots.subspan(0, 5), info),
          "pivots holds 5 elements of i32, 6 are needed");
  REFUSES(getrf_batched(square, pivots, info.subspan(0, 1)), "info holds 1 elements");
  EXPECT_EQ(h.counter(OCBLAS_COUNTER_LAUNCHES), 0);
}

}  // namespace
}  // namespace ocblas::test::cpp_routines_test
