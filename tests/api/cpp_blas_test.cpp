// These test the C++ forms of the BLAS routines and the row operations.

#include <gmock/gmock.h>

#include <thread>

#include "support/blas_routines.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::cpp_blas_test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

template <class Alpha, class X, class Y>
concept CanAxpy = requires(Handle handle, Alpha alpha, X x, Y y) {
  handle.axpy(alpha, x, y);
};

static_assert(CanAxpy<int, Span<const float>, Strided<float>> &&
              CanAxpy<Buffer<double>, Strided<double>, Buffer<double>>);
static_assert(!CanAxpy<float, Buffer<double>, Buffer<float>> &&
              !CanAxpy<float, Strided<double>, Buffer<float>>);
static_assert(!CanAxpy<Buffer<double>, Buffer<float>, Buffer<float>> &&
              !CanAxpy<float*, Buffer<float>, Buffer<float>>);
static_assert(!CanAxpy<float, std::vector<float>, Buffer<float>>);

auto is_too_small(const std::string& part, int64_t expected, int64_t actual) {
  return testing::Throws<BufferTooSmall>(
      testing::AllOf(testing::Property(&Error::what, testing::HasSubstr(part)),
                     testing::Field(&BufferTooSmall::expected, expected),
                     testing::Field(&BufferTooSmall::actual, actual)));
}

auto is_invalid(const std::string& part) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::what, testing::HasSubstr(part)),
                     testing::Property(&Error::status, OCBLAS_STATUS_INVALID_VALUE)));
}

template <class Real>
class CppBlas : public WithPointerModes<Real> {};
TYPED_TEST_SUITE(CppBlas, RealTypes, RealNames);

TYPED_TEST(CppBlas, UpdatesTakeScalarsFromEitherSideInEitherMode) {
  using Real = TypeParam;
  const Handle& h = this->h_;
  const Buffer<Real> numbers(h, {-1, 0, 1, 1, 0});
  this->in_both_modes([&] {
    Buffer<Real> x(h, {1, 2});
    Buffer<Real> y(h, {10, 0, 20});
    const Strided ends(y, 2, -2);
    h.axpy(2, x, ends);
    h.axpy(numbers, x, y.subspan(0, 2));
    EXPECT_THAT(y.to_host(), ElementsAre(13, -2, 22));
    h.scal(0.5, Strided(y, 1, 1));
    h.scal(numbers, y);
    h.swap(ends, x);
    EXPECT_THAT(x.to_host(), ElementsAre(-22, -6.5));
    EXPECT_THAT(y.to_host(), ElementsAre(2, 2, 1));
    h.copy(x, y);
    EXPECT_THAT(y.to_host(), ElementsAre(-22, -6.5, 1));

    x.from_host({1, 2});
    y.from_host({3, 0, 4});
    h.rot(x, ends, 2, 1);
    EXPECT_THAT(x.to_host(), ElementsAre(6, 7));
    h.rot(x, ends, numbers.subspan(1, 1), numbers.subspan(2, 1));
    EXPECT_THAT(y.to_host(), ElementsAre(-7, 0, -6));
    h.rotm(x, ends, numbers);
    h.rotm(x, ends, std::array<Real, 5>{0, 0, 2, 0, 0});
    EXPECT_THAT(x.to_host(), ElementsAre(-6, -7));
    EXPECT_THAT(y.to_host(), ElementsAre(-10, 0, -5));
  });
}

TYPED_TEST(CppBlas, ReductionsReturnOrStoreInEitherMode) {
  using Real = TypeParam;
  const Handle& h = this->h_;
  const Buffer<Real> x(h, {3, -12, 4});
  this->in_both_modes([&] {
    EXPECT_EQ(h.dot(x, Strided(x, 3, -1)), 168);
    EXPECT_EQ(h.nrm2(Strided(x, 2, 2)), 5);
    EXPECT_EQ(h.asum(x), 19);
    EXPECT_EQ(h.iamax(x), 2);
    EXPECT_EQ(h.iamin(x.subspan(1, 2)), 2);
    Buffer<Real> sums(h, 3);
    Buffer<int64_t> indices(h, 2);
    h.dot(x, x, sums);
    h.nrm2(x, sums.subspan(1, 1));
    h.asum(Strided(x, 2, 2), sums.subspan(2, 1));
    h.iamax(x, indices);
    h.iamin(x, indices.subspan(1, 1));
    EXPECT_THAT(sums.to_host(), ElementsAre(169, 13, 7));
    EXPECT_THAT(indices.to_host(), ElementsAre(2, 1));
  });
}

TYPED_TEST(CppBlas, RotationsAreThoseOfTheCFunctions) {
  using Real = TypeParam;
  const Handle& h = this->h_;
  const std::vector<Real> start{3, 4, 5, 6, 0, 0, 0, 0, 0};
  std::vector<Real> plain = start;
  std::vector<Real> modified = start;
  ASSERT_OK(Routines<Real>::rotg(h.get(), &plain[0], &plain[1], &plain[2], &plain[3]));
  ASSERT_OK(Routines<Real>::rotmg(h.get(), &modified[0], &modified[1], &modified[2], &modified[3],
                                  &modified[4]));
  this->in_both_modes([&] {
    std::vector<Real> v = start;
    h.rotg(v[0], v[1], v[2], v[3]);
    EXPECT_EQ(v, plain);
    v = start;
    std::array<Real, 5> param{};
    h.rotmg(v[0], v[1], v[2], 6, param);
    std::ranges::copy(param, v.begin() + 4);
    EXPECT_EQ(v, modified);

    Buffer<Real> d(h, start);
    h.rotg(d, d.subspan(1, 1), d.subspan(2, 1), d.subspan(3, 1));
    EXPECT_EQ(d.to_host(), plain);
    d.from_host(start);
    h.rotmg(d, d.subspan(1, 1), d.subspan(2, 1), d.subspan(3, 1), d.subspan(4, 5));
    EXPECT_EQ(d.to_host(), modified);
  });
}

TYPED_TEST(CppBlas, MatricesAreColumnMajor) {
  using Real = TypeParam;
  const Handle& h = this->h_;
  const Buffer<Real> x(h, {1, 10, 100});
  this->in_both_modes([&] {
    Buffer<Real> a(h, {1, 2, 3, 4, 5, 6});
    Buffer<Real> y(h, {1, 1, 1});
    h.gemv(OCBLAS_OP_N, 1, ColumnMajor(a, 2, 3), x, 2, y);
    EXPECT_THAT(y.to_host(), ElementsAre(533, 644, 1));
    h.gemv(OCBLAS_OP_T, x.subspan(1, 1), ColumnMajor(std::as_const(a), 2, 2, 4), Strided(x, 2, 2),
           x, Strided(y, 2, -2));
    EXPECT_THAT(y.to_host(), ElementsAre(6583, 644, 2011));
    h.ger(2, x, Strided(x, 2, -2), ColumnMajor(a, 2, 2, 3));
    EXPECT_THAT(a.to_host(), ElementsAre(201, 2002, 3, 6, 25, 6));
  });
}

TEST(CppBlasTypes, GemvTakesHalves) {
  const Handle h;
  const Buffer<bf16> twos(h, std::vector<bf16>(4, {0x4000}));
  Buffer<float> y(h, 2);
  h.gemv(OCBLAS_OP_N, 0.5, ColumnMajor(twos, 2, 2), twos, 0, y);
  EXPECT_THAT(y.to_host(), ElementsAre(4, 4));
}

TEST(CppGemm, TakesItsSizesFromTheMatrices) {
  const Handle h;
  const Buffer<double> a(h, {1, 2, 3, 4, 5, 6});
  const Buffer<double> two(h, std::vector<double>{2});
  Buffer<double> c(h, {NAN, NAN, 7, NAN, NAN});
  h.gemm(OCBLAS_OP_N, OCBLAS_OP_T, 1, ColumnMajor(a, 2, 3), ColumnMajor(a, 2, 3), 0,
         ColumnMajor(c, 2, 2, 3));
  EXPECT_THAT(c.to_host(), ElementsAre(35, 44, 7, 44, 56));
  h.gemm(OCBLAS_OP_T, OCBLAS_OP_N, two, ColumnMajor(a, 3, 2), ColumnMajor(a, 3, 1), a,
         ColumnMajor(c, 2, 1));
  EXPECT_THAT(c.to_host(), ElementsAre(63, 108, 7, 44, 56));
  h.gemm_strided_batched(OCBLAS_OP_N, OCBLAS_OP_N, 1, ColumnMajor(a, 1, 2), 2, ColumnMajor(a, 2, 1),
                         0, 0, ColumnMajor(c, 1, 1), 2, 3);
  EXPECT_THAT(c.to_host(), ElementsAre(5, 108, 11, 44, 17));

  const Buffer<bf16> twos(h, std::vector<bf16>(4, {0x4000}));
  Buffer<float> y(h, 2);
  h.gemm(OCBLAS_OP_N, OCBLAS_OP_N, 0.5, ColumnMajor(twos, 2, 2), ColumnMajor(twos, 2, 1), 0,
         ColumnMajor(y, 2, 1));
  EXPECT_THAT(y.to_host(), ElementsAre(4, 4));
}

TEST(CppGemm, RefusesMatricesThatDoNotFit) {
  const Handle h;
  Buffer<float> all(h, std::vector<float>(24, 1));
  const Span<float> a = all.subspan(0, 6);
  const Span<float> c = all.subspan(12, 4);
  const auto gemm = [&](ColumnMajor<float> left, ColumnMajor<float> right, ColumnMajor<float> out) {
    return [=, &h] { h.gemm(OCBLAS_OP_N, OCBLAS_OP_T, 1, left, right, 0, out); };
  };
  EXPECT_THAT(gemm({a, 2, 3}, {a, 2, 2}, {c, 2, 2}),
              is_invalid("op(A) is 2 by 3 and op(B) is 2 by 2, whose inner sizes differ"));
  EXPECT_THAT(gemm({a, 2, 3}, {a, 1, 3}, {c, 2, 2}), is_invalid("C must be 2 by 1, not 2 by 2"));
  EXPECT_THAT(gemm({a, 2, 3, 3}, {a, 2, 3}, {c, 2, 2}), is_too_small("A holds", 8, 6));
  EXPECT_THAT(gemm({a, 2, 3}, {a, 2, 3, 3}, {c, 2, 2}), is_too_small("B holds", 8, 6));
  EXPECT_THAT(gemm({a, 2, 3}, {a, 2, 3}, {c, 2, 2, 3}), is_too_small("C holds", 5, 4));
  EXPECT_THAT(
      [&] {
        h.gemm_strided_batched(OCBLAS_OP_N, OCBLAS_OP_N, 1, ColumnMajor(a, 1, 2), 0,
                               ColumnMajor(a, 2, 1), 0, 0, ColumnMajor(c, 1, 1), 2, 3);
      },
      is_too_small("C holds", 5, 4));
  EXPECT_THAT(
      [&] {
        h.gemm_strided_batched(OCBLAS_OP_N, OCBLAS_OP_N, 1, ColumnMajor(a, 1, 2), -2,
                               ColumnMajor(a, 2, 1), 0, 0, ColumnMajor(c, 1, 1), 1, 2);
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr("A's stride is -2")));
  EXPECT_EQ(h.counter(OCBLAS_COUNTER_LAUNCHES), 0);
}

TEST(CppRows, EachMethodIsItsOperation) {
  const Handle h;
  const Buffer<float> padded(h, {-4, 4, NAN, 4, 4});
  const RowMajor x(padded, 2, 2, 3);
  const Buffer<double> w(h, {10, 20});
  Buffer<float> y(h, 4);
  const auto is_about = [](const std::vector<float>& values) {
    return testing::Pointwise(FloatNear(1e-3F), values);
  };
  h.softmax(x, y);
  EXPECT_THAT(y.to_host(), is_about({0, 1, 0.5, 0.5}));
  h.log_softmax(x, RowMajor(y, 2, 2));
  EXPECT_THAT(y.to_host(), is_about({-8, 0, -0.693F, -0.693F}));
  h.rms_norm(9, x, w, y);
  EXPECT_THAT(y.to_host(), is_about({-8, 16, 8, 16}));
  h.rms_norm(48, x, nullptr, y);
  EXPECT_THAT(y.to_host(), is_about({-0.5, 0.5, 0.5, 0.5}));
  h.layer_norm(9, x, w, nullptr, y);
  EXPECT_THAT(y.to_host(), is_about({-8, 16, 0, 0}));
  h.layer_norm(48, x, nullptr, w.span(), y);
  EXPECT_THAT(y.to_host(), is_about({9.5, 20.5, 10, 20}));
}

TEST(CppBlasRefusals, AViewIsHeldToItsOwnSpan) {
  const Handle h;
  Buffer<float> memory(h, std::vector<float>(100, 1));
  const Span<float> x = memory.subspan(0, 7);
  const Span<float> y = memory.subspan(50, 7);
  const Span<float> none = x.subspan(0, 0);
  const Span<float> two = x.subspan(0, 2);
  EXPECT_THAT([&] { h.axpy(1, two, y); },
              is_too_small("ocblas::Handle::axpy: x holds 2 elements of f32, 7 are needed", 7, 2));
  EXPECT_THAT([&] { h.copy(y, two); }, is_too_small("y holds", 7, 2));
  EXPECT_THAT([&] { h.dot(x, Strided(y, 2, -7)); }, is_too_small("y holds", 8, 7));
  EXPECT_THAT([&] { h.nrm2(Strided(x, 3, INT64_MIN)); }, is_too_small("x holds", INT64_MAX, 7));
  EXPECT_THAT([&] { h.scal(none, y); }, is_too_small("alpha holds", 1, 0));
  EXPECT_THAT([&] { h.asum(x, none); }, is_too_small("result holds", 1, 0));
  EXPECT_THAT([&] { h.rotm(x, y, two); }, is_too_small("param holds", 5, 2));
  EXPECT_THAT([&] { h.gemv(OCBLAS_OP_N, 1, ColumnMajor(x, 3, 2, 5), x, 1, y); },
              is_too_small("A holds", 8, 7));
  EXPECT_THAT([&] { h.gemv(OCBLAS_OP_T, 1, ColumnMajor(x, 3, 2), two, 1, y); },
              is_too_small("x holds", 3, 2));
  EXPECT_THAT([&] { h.ger(1, x, two, ColumnMajor(y, 2, 3)); }, is_too_small("y holds", 3, 2));
  EXPECT_THAT([&] { h.softmax(RowMajor(x, 2, 3, 5), y); }, is_too_small("x holds", 8, 7));
  EXPECT_THAT([&] { h.softmax(RowMajor(x, 2, 3), RowMajor(y, 2, 3, 5)); },
              is_too_small("y holds", 8, 7));
  EXPECT_THAT([&] { h.rms_norm(0, RowMajor(x, 2, 3), Span<float>(), y); },
              is_too_small("w holds", 3, 0));

  EXPECT_THAT([&] { h.swap(Strided(x, 2, 1), Strided(y, 3, 1)); },
              is_invalid("y's n is 3, and must be 2"));
  EXPECT_THAT([&] { h.asum(Strided(x, -1, 1)); }, is_invalid("x's n is -1"));
  EXPECT_THAT([&] { h.rot(x, y, 1, x); }, is_invalid("all on the host or all on the device"));
  EXPECT_THAT([&] { h.ger(1, x, x, ColumnMajor(y, 3, 2, -1)); }, is_invalid("lda is -1"));
  EXPECT_THAT([&] { h.ger(1, x, x, ColumnMajor(y, -3, 2)); }, is_invalid("is -3"));
  EXPECT_THAT([&] { h.softmax(RowMajor(x, 2, 3), RowMajor(y, 3, 2)); },
              is_invalid("x is 2 by 3, and y is 3 by 2"));
  EXPECT_EQ(h.counter(OCBLAS_COUNTER_LAUNCHES), 0);

  EXPECT_EQ(h.dot(Strided(x, 2, 6), Strided(y, 2, -6)), 2);
  h.gemv(OCBLAS_OP_N, 1, ColumnMajor(x, 3, 2, 4), two, 0, Strided(y, 3, 3));
  EXPECT_EQ(h.asum(y), 10);
}

TEST(CppPointerMode, IsLeftToCCallsEvenAfterAFailure) {
  Handle h;
  Buffer<float> x(h, {3, 2});
  h.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
  EXPECT_THROW(h.axpy(1, x, Strided(x, 2, 0)), Error);
  EXPECT_EQ(h.pointer_mode(), OCBLAS_POINTER_MODE_DEVICE);
  EXPECT_OK(ocblas_sscal(h.get(), 1, x.data() + 1, x.data(), 1));
  EXPECT_THAT(x.to_host(), ElementsAre(6, 2));
}

TEST(ThreadPointerMode, OverrulesTheHandleUntilItsPopAndNests) {
  Handle h;
  Buffer<float> x(h, {1, 2});
  const float three = 3;
  ASSERT_OK(ocblas_push_thread_pointer_mode(OCBLAS_POINTER_MODE_DEVICE));
  h.scal(5, x.subspan(0, 1));
  EXPECT_OK(ocblas_sscal(h.get(), 1, x.data() + 1, x.data(), 1));
  EXPECT_EQ(h.pointer_mode(), OCBLAS_POINTER_MODE_HOST);
  ASSERT_OK(ocblas_pop_thread_pointer_mode());
  EXPECT_OK(ocblas_sscal(h.get(), 1, &three, x.data(), 1));
  EXPECT_THAT(x.to_host(), ElementsAre(30, 2));
}

TEST(ThreadPointerMode, RefusesAnUnknownModeAndUnpairedCalls) {
  EXPECT_REFUSED(ocblas_push_thread_pointer_mode(static_cast<ocblas_pointer_mode_t>(2)),
                 INVALID_VALUE, "mode is 2");
  Handle h;
  Buffer<float> x(h, {1, 2});
  constexpr int kDeepest = 16;
  for (int i = 0; i < kDeepest; ++i)
    EXPECT_OK(ocblas_push_thread_pointer_mode(OCBLAS_POINTER_MODE_HOST));
  EXPECT_REFUSED(ocblas_push_thread_pointer_mode(OCBLAS_POINTER_MODE_HOST), LIMIT_EXCEEDED,
                 "has pushed 16 modes");
  EXPECT_THROW(h.scal(2, x), Error);
  for (int i = 0; i < kDeepest; ++i) EXPECT_OK(ocblas_pop_thread_pointer_mode());
  EXPECT_REFUSED(ocblas_pop_thread_pointer_mode(), INVALID_VALUE, "no mode to pop");
}

TEST(CppPointerMode, DoesNotLeakBetweenThreadsThatShareAHandle) {
  Handle h;
  h.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
  constexpr int kCalls = 300;
  const Buffer<float> one(h, std::vector<float>{1});
  Buffer<float> sums(h, {0, 0});
  std::thread in_c([&] {
    for (int i = 0; i < kCalls; ++i)
      ASSERT_OK(ocblas_saxpy(h.get(), 1, one.data(), one.data(), 1, sums.data(), 1));
  });
  for (int i = 0; i < kCalls; ++i) EXPECT_NO_THROW(h.axpy(2, one, sums.subspan(1, 1)));
  in_c.join();
  EXPECT_THAT(sums.to_host(), ElementsAre(kCalls, 2 * kCalls));
}

TEST(CppWorkspace, IsSetAndForgotten) {
  Handle h;
  Buffer<uint8_t> bytes(h, 4096);
  h.set_workspace(bytes);
  EXPECT_EQ(h.workspace().data(), bytes.data());
  EXPECT_EQ(h.workspace().size(), 4096);
  h.set_workspace({});
  EXPECT_EQ(h.workspace().size(), 0);
}

}  // namespace
}  // namespace ocblas::test::cpp_blas_test
