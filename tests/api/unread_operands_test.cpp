// What a scalar leaves out is not read, wherever the scalar is. Nothing ever wrote those operands,
// so the simulator traps a read of them, and on a GPU compute-sanitizer's initcheck reports one.

#include <gmock/gmock.h>

#include <map>

#include "oracle/gemm.hpp"
#include "support/blas_routines.hpp"
#include "support/environment.hpp"

namespace ocblas::test::unread_operands_test {
namespace {

using testing::Each;
using testing::ElementsAre;

template <class Real>
class UnreadOperands : public WithPointerModes<Real> {
 protected:
  static constexpr ocblas_dtype_t kDType = sizeof(Real) == 4 ? OCBLAS_F32 : OCBLAS_F64;

  Buffer<Real> filled(int64_t n, Real value) const {
    return Buffer<Real>(this->h_, std::vector<Real>(static_cast<size_t>(n), value));
  }
  Buffer<Real> unwritten(int64_t n) const { return Buffer<Real>(this->h_, n); }
};
TYPED_TEST_SUITE(UnreadOperands, RealTypes, RealNames);

TYPED_TEST(UnreadOperands, OfGemv) {
  this->in_both_modes([&] {
    for (const auto& [m, n] : {std::pair(1, 1), {1, 5}, {64, 24}, {37, 3}, {2, 9001}, {9001, 2}}) {
      for (const ocblas_operation_t op : {OCBLAS_OP_N, OCBLAS_OP_T}) {
        SCOPED_TRACE(testing::Message() << m << " by " << n << ", op " << op);
        const auto gemv = [&, rows = m, columns = n](TypeParam alpha, const Buffer<TypeParam>& both,
                                                     TypeParam beta, Buffer<TypeParam> y) {
          const TypeParam* scalars = this->scalars({alpha, beta});
          EXPECT_OK(Routines<TypeParam>::gemv(this->h_.get(), op, rows, columns, scalars,
                                              both.data(), rows, both.data(), 1, scalars + 1,
                                              y.data(), 1));
          return y.to_host();
        };
        const int outer = op == OCBLAS_OP_N ? m : n;
        const int inner = op == OCBLAS_OP_N ? n : m;
        const int all = m * n;
        EXPECT_THAT(gemv(2, this->filled(all, 3), 0, this->unwritten(outer)), Each(18 * inner));
        EXPECT_THAT(gemv(0, this->unwritten(all), 2, this->filled(outer, 3)), Each(6));
        EXPECT_THAT(gemv(0, this->unwritten(all), 0, this->unwritten(outer)), Each(0));
      }
    }
  });
}

TYPED_TEST(UnreadOperands, OfGemmWithAnEmptyInnerSize) {
  this->in_both_modes([&] {
    for (const int shift : {0, 1}) {
      Buffer<TypeParam> c = this->unwritten(120 + shift);
      EXPECT_OK(ocblas_fill_ex(this->h_.get(), this->kDType, shift, 0, c.data()));
      const TypeParam* scalars = this->scalars({1, 0});
      EXPECT_OK(Routines<TypeParam>::gemm(this->h_.get(), OCBLAS_OP_N, OCBLAS_OP_N, 40, 3, 0,
                                          scalars, nullptr, 40, nullptr, 1, scalars + 1,
                                          c.data() + shift, 40));
      EXPECT_THAT(c.to_host(), Each(0));
    }
  });
}

TYPED_TEST(UnreadOperands, OfAxpyAndGer) {
  this->in_both_modes([&] {
    const Buffer<TypeParam> x = this->unwritten(200);
    Buffer<TypeParam> y = this->filled(100, 3);
    const TypeParam* zero = this->scalars({0});
    for (const auto& [shift, increment] : {std::pair(0, 1), {1, 1}, {0, 2}, {0, -1}}) {
      const TypeParam* from = x.data() + shift;
      EXPECT_OK(Routines<TypeParam>::axpy(this->h_.get(), 100, zero, from, increment, y.data(), 1));
      EXPECT_OK(Routines<TypeParam>::ger(this->h_.get(), 20, 5, zero, from, increment, from,
                                         increment, y.data(), 20));
    }
    EXPECT_THAT(y.to_host(), Each(3));
  });
}

TYPED_TEST(UnreadOperands, OfRotmThatItsFlagImplies) {
  ocblas_handle_t h = this->h_.get();
  this->h_.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
  const auto rotated = [&](const std::map<int, double>& entries) {
    Buffer<TypeParam> param = this->unwritten(5);
    for (const auto& [place, value] : entries)
      EXPECT_OK(ocblas_fill_ex(h, this->kDType, 1, value, param.data() + place));
    Buffer<TypeParam> pair(this->h_, {1, 10});
    EXPECT_OK(Routines<TypeParam>::rotm(h, 1, pair.data(), 1, pair.data() + 1, 1, param.data()));
    return pair.to_host();
  };
  EXPECT_THAT(rotated({{0, 0}, {2, 2}, {3, 3}}), ElementsAre(31, 12));
  EXPECT_THAT(rotated({{0, 1}, {1, 2}, {4, 3}}), ElementsAre(12, 29));
  EXPECT_THAT(rotated({{0, -2}}), ElementsAre(1, 10));
}

class UnreadMatrices : public testing::TestWithParam<GemmKind> {
 protected:
  /// Every element of a factor is 1, and of C 3, unless its scalar is 0.
  void expect_unread(const GemmShape& s, double alpha, double beta) {
    const GemmScalars scalars{alpha, beta, OCBLAS_POINTER_MODE_DEVICE};
    SCOPED_TRACE(testing::Message() << s << ", " << scalars);
    const GemmKind& kind = GetParam();
    const auto matrix = [&](const Format& format, int64_t count, double scalar, double value) {
      Buffer<uint8_t> bytes(h_, count * format.bytes);
      if (scalar != 0) check(ocblas_fill_ex(h_.get(), format.dtype, count, value, bytes.data()));
      return bytes;
    };
    const Buffer<uint8_t> a = matrix(kind.factors, s.batch * s.m * s.k, alpha, 1);
    const Buffer<uint8_t> b = matrix(kind.factors, s.batch * s.k * s.n, alpha, 1);
    Buffer<uint8_t> c = matrix(kind.result, s.batch * s.m * s.n, beta, 3);
    ASSERT_TRUE(call_gemm(h_, kind, s, scalars, a.data(), b.data(), c.data()));
    const uint64_t bits = kind.result.encode(alpha * static_cast<double>(s.k) + beta * 3);
    EXPECT_TRUE(
        c.to_host() ==
        to_bytes(kind.result.bytes, std::vector(static_cast<size_t>(s.batch * s.m * s.n), bits)));
  }

  void expect_unread(std::initializer_list<GemmShape> shapes) {
    for (const GemmShape& shape : shapes) {
      for (const auto& [alpha, beta] : {std::pair(2, 0), {0, 2}, {0, 0}})
        expect_unread(shape, alpha, beta);
    }
  }

  Handle h_;
};

INSTANTIATE_TEST_SUITE_P(Kinds, UnreadMatrices, testing::ValuesIn(gemm_kinds()), name_of_kind);

TEST_P(UnreadMatrices, OfSmallProducts) {
  expect_unread({{24, 16, 40}, {7, 5, 3}, {9, 1, 6}, {3, 4, 5, 0, 0, 128}});
}

TEST_P(UnreadMatrices, OfLargeSplitAndRepackedProducts) {
  SKIP_WITHOUT_GPU_OR_SIMULATED_HOPPER();
  if (!on_gpu()) return expect_unread({{512, 256, 512}, {64, 64, 2048}});
  expect_unread({{2048, 2304, 512}, {64, 64, 16'384}, {1024, 8, 2048}, {515, 517, 519}});
}

TEST(UnreadFactors, AreNotReadToBeRepacked) {
  Handle h;
  // The lines hold whole vectors but start at an odd address, so every target repacks them.
  constexpr GemmShape kShape{512, 512, 512};
  const Buffer<f16> unwritten(h, kShape.m * kShape.k + 1);
  const f16* factor = unwritten.data() + 1;
  Buffer<float> c(h, std::vector<float>(kShape.m * kShape.n, 3));
  ASSERT_TRUE(call_gemm(h, {kF16, kF32, OCBLAS_MATH_DEFAULT, OCBLAS_OP_N, OCBLAS_OP_T}, kShape,
                        {0, 2, OCBLAS_POINTER_MODE_DEVICE}, factor, factor, c.data()));
  EXPECT_EQ(h.counter(OCBLAS_COUNTER_LAUNCHES), 3);
  EXPECT_THAT(c.to_host(), Each(6));
}

}  // namespace
}  // namespace ocblas::test::unread_operands_test
