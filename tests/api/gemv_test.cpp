#include <gmock/gmock.h>

#include "support/blas_routines.hpp"
#include "support/environment.hpp"
#include "support/guarded_array.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::gemv_test {
namespace {

using testing::ElementsAre;

struct Shape {
  int64_t m;
  int64_t n;
  int64_t lda;
  int64_t incx = 1;
  int64_t incy = 1;
  int64_t shift = 0;
};

std::vector<Shape> shapes() {
  std::vector<Shape> all{{1, 1, 1},       {1, 37, 1},          {37, 1, 37},
                         {64, 48, 64},    {33, 20, 40, -2, 3}, {20, 33, 21, 3, -1, 1},
                         {3000, 3, 3000}, {3, 3000, 3}};
  if (on_gpu())
    all.insert(
        all.end(),
        {{1024, 1024, 1024}, {40'000, 16, 40'008}, {16, 40'000, 16}, {701, 703, 701, -1, 2, 1}});
  return all;
}

/// `Real` is the scalars' type.
template <class Real>
class Gemv : public WithPointerModes<Real> {
 protected:
  void expect_reference(GuardedArray& a, Format format, Format yformat, ocblas_operation_t op,
                        const Shape& s, Real beta) {
    SCOPED_TRACE(testing::Message() << format.name << " to " << yformat.name << ", op " << op
                                    << ", " << s.m << " by " << s.n << ", beta " << beta);
    const auto alpha = static_cast<Real>(-0.7);
    const auto [outer, inner] = op == OCBLAS_OP_N ? std::pair(s.m, s.n) : std::pair(s.n, s.m);
    std::mt19937 random(2);
    GuardedArray x(this->h_, format, {inner, s.incx}, uniform(random, inner), s.shift);
    GuardedArray y(this->h_, yformat, {outer, s.incy},
                   beta == 0 ? Doubles(static_cast<size_t>(outer), NAN) : uniform(random, outer),
                   s.shift);
    const Real* scalars = this->scalars({alpha, beta});
    ASSERT_OK(ocblas_gemv_ex(this->h_.get(), op, s.m, s.n, scalars, a.data(), format.dtype, s.lda,
                             x.data(), format.dtype, s.incx, scalars + 1, y.data(), yformat.dtype,
                             s.incy));
    const Doubles got = y.read();
    const double* matrix = a.given().data();
    const double* vector = x.given().data();
    for (int64_t i = 0; i < outer; ++i) {
      Extended exact = beta == 0 ? 0 : Extended{beta} * y.given()[static_cast<size_t>(i)];
      Extended sizes = fabs(exact);
      for (int64_t k = 0; k < inner; ++k) {
        const Extended term =
            Extended{alpha} * matrix[op == OCBLAS_OP_N ? k * s.m + i : i * s.m + k] * vector[k];
        exact += term;
        sizes += fabs(term);
      }
      ASSERT_TRUE(is_near(yformat, got[static_cast<size_t>(i)], exact,
                          3 * computed_epsilon(format) * sizes))
          << i;
    }
  }

  void expect_reference(Format format, Format yformat) {
    for (const Shape& s : shapes()) {
      std::mt19937 random(1);
      GuardedArray a(this->h_, format, {s.n, s.lda, s.m}, uniform(random, s.m * s.n), s.shift);
      this->in_both_modes([&] {
        for (const ocblas_operation_t op : {OCBLAS_OP_N, OCBLAS_OP_T}) {
          for (const Real beta : {Real{0}, static_cast<Real>(0.3)})
            expect_reference(a, format, yformat, op, s, beta);
        }
      });
    }
  }

  /// Returns the product for a matrix of 2 by 2.
  std::vector<Real> product(ocblas_operation_t op, Real alpha, const Real* a, const Real* x,
                            Real beta, const std::vector<Real>& old_y = {3, 5}) {
    Buffer<Real> y(this->h_, old_y);
    const Real* scalars = this->scalars({alpha, beta});
    EXPECT_OK(Routines<Real>::gemv(this->h_.get(), op, 2, 2, scalars, a, 2, x, 1, scalars + 1,
                                   y.data(), 1));
    return y.to_host();
  }
};
TYPED_TEST_SUITE(Gemv, RealTypes, RealNames);

TYPED_TEST(Gemv, MatchesTheReference) {
  const Format format = sizeof(TypeParam) == 4 ? kF32 : kF64;
  this->expect_reference(format, format);
}

using GemvOfHalves = Gemv<float>;

TEST_F(GemvOfHalves, RoundsOnceToTheirType) {
  expect_reference(kF16, kF16);
  expect_reference(kBf16, kBf16);
}

TEST_F(GemvOfHalves, KeepsTheDigitsOfF32InAnF32Output) {
  expect_reference(kF16, kF32);
  expect_reference(kBf16, kF32);
}

TYPED_TEST(Gemv, FollowsTheReferenceAtTheEdges) {
  using Real = TypeParam;
  const Buffer<Real> counting(this->h_, {1, 2, 3, 4});
  const Buffer<Real> spoilt(this->h_, {NAN, INFINITY, NAN, NAN});
  const Real* a = counting.data();
  const Real* nan = spoilt.data();
  this->in_both_modes([&] {
    EXPECT_THAT(this->product(OCBLAS_OP_N, 2, a, a, 1), ElementsAre(17, 25));
    EXPECT_THAT(this->product(OCBLAS_OP_C, 2, a, a, -1), ElementsAre(7, 17));
    EXPECT_THAT(this->product(OCBLAS_OP_T, 1, a, a, 0, {NAN, INFINITY}), ElementsAre(5, 11));
    EXPECT_THAT(this->product(OCBLAS_OP_N, 0, nan, nan, 2), ElementsAre(6, 10));
    EXPECT_THAT(this->product(OCBLAS_OP_T, 0, nan, nan, 1), ElementsAre(3, 5));
    EXPECT_THAT(this->product(OCBLAS_OP_N, 0, nan, nan, 0, {NAN, INFINITY}), ElementsAre(0, 0));

    Buffer<Real> y(this->h_, {3, 5});
    const Real* two = this->scalars({2});
    for (const auto& [m, n] : {std::pair(2, 0), {0, 2}}) {
      for (const ocblas_operation_t op : {OCBLAS_OP_N, OCBLAS_OP_T})
        EXPECT_OK(Routines<Real>::gemv(this->h_.get(), op, m, n, two, nullptr, 2, nullptr, 1, two,
                                       y.data(), 1));
    }
    EXPECT_THAT(y.to_host(), ElementsAre(3, 5));
  });
}

TYPED_TEST(Gemv, DoesNotReadWhatAZeroOnTheHostMultiplies) {
  using Real = TypeParam;
  EXPECT_THAT(this->product(OCBLAS_OP_N, 0, nullptr, nullptr, 2), ElementsAre(6, 10));
  EXPECT_THAT(this->product(OCBLAS_OP_T, 0, nullptr, nullptr, 0), ElementsAre(0, 0));
  // The simulator traps a read of this y.
  Buffer<Real> y(this->h_, 2);
  const Buffer<Real> a(this->h_, {1, 2, 3, 4});
  const Real* scalars = this->scalars({1, 0});
  EXPECT_OK(Routines<Real>::gemv(this->h_.get(), OCBLAS_OP_N, 2, 2, scalars, a.data(), 2, a.data(),
                                 1, scalars + 1, y.data(), 1));
  EXPECT_THAT(y.to_host(), ElementsAre(7, 10));
}

/// This holds the arguments of a call that passes, with each array ending at its last element.
struct GemvRefusals : testing::Test {
  struct Arguments {
    ocblas_operation_t op = OCBLAS_OP_N;
    int64_t m = 3;
    int64_t n = 2;
    int64_t lda = 4;
    int64_t incx = -2;
    int64_t incy = 2;
    /// This is the offset in a's buffer.
    int64_t a_at = 0;
    std::optional<float*> y = {};
    std::array<ocblas_dtype_t, 3> types{OCBLAS_F32, OCBLAS_F32, OCBLAS_F32};
  };

  ocblas_status_t gemv(const Arguments& c) {
    const float one = 1;
    return ocblas_gemv_ex(handle.get(), c.op, c.m, c.n, &one, a.data() + c.a_at, c.types[0], c.lda,
                          x.data(), c.types[1], c.incx, &one, c.y.value_or(y.data()), c.types[2],
                          c.incy);
  }

  void TearDown() override {
    EXPECT_EQ(handle.counter(OCBLAS_COUNTER_LAUNCHES), 0);
    EXPECT_OK(gemv({}));
    EXPECT_THAT(y.to_host(), ElementsAre(3, 1, 3, 1, 3));
  }

  Handle handle;
  Buffer<float> a{handle, std::vector<float>(7, 1)};
  Buffer<float> x{handle, std::vector<float>(3, 1)};
  Buffer<float> y{handle, std::vector<float>(5, 1)};
};

TEST_F(GemvRefusals, OfValues) {
  EXPECT_REFUSED(gemv({.op = static_cast<ocblas_operation_t>(3)}), INVALID_VALUE, "op is 3");
  EXPECT_REFUSED(gemv({.m = -1}), INVALID_VALUE, "m is -1");
  EXPECT_REFUSED(gemv({.n = -1}), INVALID_VALUE, "n is -1");
  EXPECT_REFUSED(gemv({.op = OCBLAS_OP_T, .n = 0, .lda = 2}), INVALID_VALUE, "lda is 2", "3 rows");
  EXPECT_REFUSED(gemv({.incx = 0}), INVALID_VALUE, "incx must not be 0");
  EXPECT_REFUSED(gemv({.incy = 0}), INVALID_VALUE, "incy must not be 0");
}

TEST_F(GemvRefusals, OfTypes) {
  EXPECT_REFUSED(gemv({.types = {OCBLAS_F32, static_cast<ocblas_dtype_t>(15), OCBLAS_F32}}),
                 INVALID_VALUE, "xtype is 15");
  EXPECT_REFUSED(gemv({.types = {OCBLAS_I32, OCBLAS_I32, OCBLAS_I32}}), NOT_SUPPORTED,
                 "atype is i32");
  EXPECT_REFUSED(gemv({.types = {OCBLAS_F16, OCBLAS_BF16, OCBLAS_F32}}), NOT_SUPPORTED,
                 "xtype is bf16");
  EXPECT_REFUSED(gemv({.types = {OCBLAS_F32, OCBLAS_F32, OCBLAS_F16}}), NOT_SUPPORTED,
                 "ytype is f16");
  EXPECT_REFUSED(gemv({.types = {OCBLAS_F64, OCBLAS_F64, OCBLAS_F32}}), NOT_SUPPORTED,
                 "ytype is f32");
}

TEST_F(GemvRefusals, OfMemory) {
  EXPECT_REFUSED(gemv({.lda = 5}), BUFFER_TOO_SMALL, "ocblas_gemv_ex: A holds 7", "8 are needed");
  EXPECT_REFUSED(gemv({.incx = -3}), BUFFER_TOO_SMALL, "x holds 3", "4 are needed");
  EXPECT_REFUSED(gemv({.op = OCBLAS_OP_T}), BUFFER_TOO_SMALL, "x holds 3", "5 are needed");
  EXPECT_REFUSED(gemv({.y = y.data() + 1}), BUFFER_TOO_SMALL, "y holds 4", "5 are needed");
  EXPECT_REFUSED(gemv({.y = nullptr}), INVALID_POINTER, "y is null");
}

TEST_F(GemvRefusals, OfAnOutputOnAFactor) {
  EXPECT_REFUSED(gemv({.m = 2, .incx = 1, .incy = 1, .y = x.data()}), OVERLAP, "y and x");
  EXPECT_REFUSED(gemv({.m = 1, .n = 1, .y = x.data()}), OVERLAP, "y and x");
  EXPECT_REFUSED(gemv({.n = 1, .incy = 1, .y = a.data()}), OVERLAP, "y and A");
  EXPECT_REFUSED(gemv({.m = 1, .y = x.data() + 2}), OVERLAP, "y (", "x (");
  EXPECT_REFUSED(gemv({.n = 1, .a_at = 1, .y = a.data()}), OVERLAP, "y (", "A (");
}

TEST(GemvOutput, MayLieInTheGapsOfItsMatrix) {
  const Handle handle;
  Buffer<float> a(handle, {1, 2, 0, 3, 4, 0});
  const float one = 1;
  EXPECT_OK(ocblas_sgemv(handle.get(), OCBLAS_OP_N, 2, 2, &one, a.data(), 3, a.data(), 1, &one,
                         a.data() + 2, 3));
  EXPECT_THAT(a.to_host(), ElementsAre(1, 2, 7, 3, 4, 10));
}

}  // namespace
}  // namespace ocblas::test::gemv_test
