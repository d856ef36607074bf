#include <gmock/gmock.h>

#include <atomic>
#include <cfenv>

#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::scalars_test {
namespace {

using testing::ElementsAre;

TEST(Scalars, AnIntegerTypeTakesItsWholeRange) {
  const Handle h;
  Buffer<int8_t> bytes(h, 2);
  h.fill(-128, bytes.subspan(0, 1));
  h.fill(127, bytes.subspan(1, 1));
  EXPECT_THAT(bytes.to_host(), ElementsAre(-128, 127));
  Buffer<uint8_t> unsigned_bytes(h, {3, 250});
  h.clamp(200, 255, unsigned_bytes, unsigned_bytes);
  EXPECT_THAT(unsigned_bytes.to_host(), ElementsAre(200, 250));
  Buffer<int64_t> longs(h, {1});
  h.scale(INT64_MIN, longs, longs);
  EXPECT_THAT(longs.to_host(), ElementsAre(std::numeric_limits<int64_t>::min()));
}

TEST(Scalars, ThatAnIntegerTypeCannotHoldAreRefused) {
  const Handle h;
  Buffer<int64_t> x(h, {7});
  const auto fill = [&](ocblas_dtype_t dtype, double value) {
    return ocblas_fill_ex(h.get(), dtype, 1, value, x.data());
  };
  EXPECT_REFUSED(fill(OCBLAS_I8, 128), INVALID_VALUE, "value is 128", "i8", "-128 to 127");
  EXPECT_REFUSED(fill(OCBLAS_U8, -1), INVALID_VALUE, "value is -1", "0 to 255");
  EXPECT_REFUSED(fill(OCBLAS_I32, 0x1p31), INVALID_VALUE, "2147483648");
  EXPECT_REFUSED(fill(OCBLAS_I64, 0x1p63), INVALID_VALUE, "i64");
  for (const double value : {0.5, HUGE_VAL, std::nan("")}) {
    EXPECT_REFUSED(fill(OCBLAS_I32, value), INVALID_VALUE, "whole numbers");
  }
  EXPECT_REFUSED(ocblas_clamp_ex(h.get(), OCBLAS_I8, 1, 300, 400, x.data(), x.data()),
                 INVALID_VALUE, "lo is 300");
  for (const double hi : {-HUGE_VAL, -129.0, 0.5, std::nan("")}) {
    EXPECT_REFUSED(ocblas_clamp_ex(h.get(), OCBLAS_I8, 1, -HUGE_VAL, hi, x.data(), x.data()),
                   INVALID_VALUE, "hi is");
  }
  EXPECT_REFUSED(ocblas_fill_exact(h.get(), OCBLAS_I64, 1, {OCBLAS_ARG_TENSOR, 0, 0}, x.data()),
                 INVALID_VALUE, "value has kind 1");
  EXPECT_THAT(x.to_host(), ElementsAre(7));
}

TEST(Scalars, ADoubleThatMayHaveBeenRoundedIsRefusedForI64) {
  const Handle handle;
  ocblas_handle_t h = handle.get();
  Buffer<int64_t> x(handle, {9});
  int64_t* p = x.data();
  for (const double value : {0x1p53, -0x1p53, 1234567890123456789.0, -0x1p63}) {
    EXPECT_REFUSED(ocblas_fill_ex(h, OCBLAS_I64, 1, value, p), INVALID_VALUE, "2^53",
                   "use an expression");
    EXPECT_REFUSED(ocblas_scale_ex(h, OCBLAS_I64, 1, value, p, p), INVALID_VALUE, "2^53");
    EXPECT_REFUSED(ocblas_add_scalar_ex(h, OCBLAS_I64, 1, value, p, p), INVALID_VALUE, "2^53");
    EXPECT_REFUSED(ocblas_clamp_ex(h, OCBLAS_I64, 1, -HUGE_VAL, value, p, p), INVALID_VALUE,
                   "2^53");
    EXPECT_THROW(handle.fill(value, x), Error);
  }
  EXPECT_OK(ocblas_clamp_ex(h, OCBLAS_I64, 1, 1, static_cast<double>(INT64_MAX), p, p));
  EXPECT_OK(ocblas_clamp_ex(h, OCBLAS_I64, 1, -0x1p63, 10, p, p));
  EXPECT_THAT(x.to_host(), ElementsAre(9));
  EXPECT_OK(ocblas_fill_ex(h, OCBLAS_I64, 1, 0x1p53 - 1, p));
  EXPECT_THAT(x.to_host(), ElementsAre(9007199254740991));
}

template <class T>
void expect_open_bounds() {
  constexpr T kLeast = std::numeric_limits<T>::min();
  constexpr T kMost = std::numeric_limits<T>::max();
  const Handle h;
  const Buffer<T> x(h, {kLeast, 9, kMost});
  Buffer<T> y(h, 3);
  for (const double far : {HUGE_VAL, 1e30, static_cast<double>(kMost) + 1.5}) {
    h.clamp(-far, 5, x, y);
    EXPECT_THAT(y.to_host(), ElementsAre(kLeast, 5, 5));
    h.clamp(10, far, x, y);
    EXPECT_THAT(y.to_host(), ElementsAre(10, 10, kMost));
  }
  h.clamp(INT64_MIN, UINT64_MAX, x, y);
  EXPECT_EQ(y.to_host(), x.to_host());
}

TEST(Scalars, ABoundBeyondAnIntegerTypesRangeIsNoBound) {
  expect_open_bounds<int8_t>();
  expect_open_bounds<uint8_t>();
  expect_open_bounds<int32_t>();
  expect_open_bounds<int64_t>();
}

TEST(Scalars, TheMethodsTakeIntegersExactly) {
  constexpr int64_t kOdd = 1234567890123456789;
  const Handle h;
  Buffer<int64_t> x(h, {-1, 1, 0});
  h.scale(kOdd, x, x);
  h.add_scalar(kOdd + 2, x, x);
  EXPECT_THAT(x.to_host(), ElementsAre(2, 2 * kOdd + 2, kOdd + 2));
  h.clamp(kOdd, kOdd + 4, x, x);
  EXPECT_THAT(x.to_host(), ElementsAre(kOdd, kOdd + 4, kOdd + 2));
  EXPECT_THROW(h.clamp(kOdd + 1, kOdd, x, x), Error);
  h.fill(uint64_t{INT64_MAX}, x);
  EXPECT_THROW(h.fill(uint64_t{1} << 63, x), Error);
  EXPECT_THROW(h.add_scalar(UINT64_MAX, x, x), Error);
  EXPECT_THAT(x.to_host(), testing::Each(INT64_MAX));

  // Through a double this would be a tie, and round down.
  Buffer<float> y(h, 1);
  h.fill((int64_t{1} << 60) + (int64_t{1} << 36) + 1, y);
  EXPECT_THAT(y.to_host(), ElementsAre(0x1.000002p60F));
}

TEST(Scalars, TheMethodsTakeWhateverConvertsToADouble) {
  enum Plain : uint8_t { kTwo = 2 };
  const Handle h;
  Buffer<double> x(h, 1);
  const std::atomic<double> half = 0.5;
  h.fill({}, x);
  h.add_scalar(true, x, x);
  h.add_scalar(kTwo, x, x);
  h.scale(half, x, x);
  h.scale(3.0L, x, x);
  EXPECT_THAT(x.to_host(), ElementsAre(4.5));
}

TEST(Scalars, ClampRefusesCrossedBoundsButNotNanOrInfinity) {
  const Handle h;
  Buffer<float> x(h, {7});
  EXPECT_REFUSED(ocblas_clamp(h.get(), 1, 2, 1, x.data(), x.data()), INVALID_VALUE, "lo is 2",
                 "hi, 1");
  h.clamp(-HUGE_VAL, HUGE_VAL, x, x);
  EXPECT_THAT(x.to_host(), ElementsAre(7));
  h.clamp(5, 5, x, x);
  EXPECT_THAT(x.to_host(), ElementsAre(5));
  h.clamp(std::nan(""), 1, x, x);
  EXPECT_THAT(x.to_host(), ElementsAre(testing::IsNan()));
}

TEST(Scalars, PowiTakesEveryInt) {
  const Handle h;
  const Buffer<float> x(h, {-1, 2, -0.0F});
  Buffer<float> y(h, 3);
  h.powi(std::numeric_limits<int>::max(), x, y);
  EXPECT_THAT(y.to_host(), ElementsAre(-1, HUGE_VALF, 0));
  h.powi(std::numeric_limits<int>::min(), x, y);
  EXPECT_THAT(y.to_host(), ElementsAre(1, 0, HUGE_VALF));
}

TEST(Scalars, AndKernelsIgnoreTheCallersFloatingPointMode) {
  const auto run = [](int rounding) {
    // Its kernels are unloaded with it, since the simulator has no other handle.
    const Handle h;
    std::vector<f16> values;
    for (uint16_t bits = 0xB000; bits < 0xD000; ++bits) values.push_back({bits});
    Buffer<f16> x(h, values);
    Buffer<float> y(h, 1);
    std::fesetround(rounding);
    h.gelu(x, x);
    h.fill(0.1, y);
    EXPECT_EQ(std::fegetround(), rounding);
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(y.to_host()[0], 0.1F);
    std::vector<uint16_t> results;
    for (const f16 value : x.to_host()) results.push_back(value.bits);
    return results;
  };
  const ScopedVariable simulator("OCBLAS_DEVICE", "sim");
  EXPECT_TRUE(run(FE_DOWNWARD) == run(FE_TONEAREST));
}

}  // namespace
}  // namespace ocblas::test::scalars_test
