#include <gmock/gmock.h>

#include <cfenv>

#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test {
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
  h.scale(-0x1p63, longs, longs);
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
  EXPECT_REFUSED(ocblas_clamp_ex(h.get(), OCBLAS_I8, 1, 0, 300, x.data(), x.data()), INVALID_VALUE,
                 "hi is 300");
  EXPECT_THAT(x.to_host(), ElementsAre(7));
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
    const Handle h;  // its kernels go with it, since the simulator has no other handle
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
}  // namespace ocblas::test
