// The accuracy tests are only as good as their ruler.

#include "support/formats.hpp"

#include <gtest/gtest.h>

#include <bit>

namespace ocblas::test {
namespace {

TEST(Formats, AgreeWithTheHostsOwnRounding) {
  for (const uint64_t bits : random_values(kF64, 20000, 1)) {
    const auto value = std::bit_cast<double>(bits);
    if (std::isnan(value)) continue;
    ASSERT_EQ(kF64.encode(value), bits);
    ASSERT_EQ(kF64.decode(bits), value);
    ASSERT_EQ(kF32.encode(value), std::bit_cast<uint32_t>(static_cast<float>(value)));
  }
}

TEST(Formats, KnowTheSixteenBitTypes) {
  EXPECT_EQ(kF16.encode(65504), 0x7BFFU);
  EXPECT_EQ(kF16.encode(65520), 0x7C00U);
  EXPECT_EQ(kF16.encode(-0x1p-24), 0x8001U);
  EXPECT_EQ(kF16.encode(0x1p-25), 0U);
  EXPECT_EQ(kBf16.encode(1 + 0x3p-8), 0x3F82U);
}

TEST(Formats, MeasureErrorInUlp) {
  EXPECT_EQ(kF32.error(0x3F800003, 1), 3);
  EXPECT_EQ(kF32.error(0, 0x1p-151), 0.25);
  EXPECT_EQ(kF32.error(kF32.infinity(), 1e300), 0);
  EXPECT_TRUE(std::isinf(kF32.error(0, -0.0)));
  EXPECT_TRUE(std::isinf(kF32.error(0, std::nan(""))));
  EXPECT_TRUE(std::isinf(kF32.error(kF32.infinity() - 1, HUGE_VAL)));
}

}  // namespace
}  // namespace ocblas::test
