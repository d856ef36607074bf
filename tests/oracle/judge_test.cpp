// The accuracy tests are only as good as their ruler.

#include <gtest/gtest.h>

#include <bit>

#include "oracle/catalogue.hpp"
#include "oracle/inputs.hpp"

namespace ocblas::test::judge_test {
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

TEST(Judge, MeasuresInUlp) {
  EXPECT_EQ(ulp_error(kF32, 0x3F800003, 1), 3);
  EXPECT_EQ(ulp_error(kF32, 0, 0x1p-151), 0.25);
  EXPECT_EQ(ulp_error(kF32, kF32.infinity(), 1e300), 0);
  EXPECT_GT(ulp_error(kF32, kF32.infinity() - 1, 1e39), 1e6);
  EXPECT_EQ(ulp_error(kF32, 0, -0.0), kInfinity);
  EXPECT_EQ(ulp_error(kF32, 0, std::nan("")), kInfinity);
}

double error_of(std::string_view name, const Format& format, double a, double b, double result) {
  const Problem problem = operation_named(name).problem(format);
  return Expected<Wide>(problem, format.encode(a), format.encode(b), 0)
      .error(format.encode(result));
}

TEST(Judge, WantsTiesToEvenAndExactIntegers) {
  EXPECT_EQ(error_of("add", kF16, 2048, 1, 2048), 0.5);
  EXPECT_GT(error_of("add", kF16, 2048, 1, 2050), 0.5);
  EXPECT_EQ(error_of("add", kI8, 127, 1, -128), 0);
  EXPECT_EQ(error_of("add", kI8, 127, 1, 127), kInfinity);
}

TEST(Judge, AllowsNoErrorInSpecialValues) {
  EXPECT_EQ(error_of("tanh", kF32, kInfinity, 0, 1 + 0x1p-23), kInfinity);
  EXPECT_EQ(error_of("pow", kF32, 1, 7, 1 + 0x1p-23), kInfinity);
  EXPECT_EQ(error_of("pow", kF32, 2, 3, 8), 0);
  EXPECT_GT(error_of("pow", kF32, 2, 3, 8 + 0x1p-20), 1);
  EXPECT_GT(error_of("pow", kF32, 2, 3, 8 - 0x1p-21), 1);
  EXPECT_EQ(error_of("swiglu", kF32, 0, kInfinity, kInfinity), kInfinity);
}

TEST(Judge, FindsTheErrorOfACompositesFirstStep) {
  // sigmoid'(0) is 1/4.
  EXPECT_EQ(error_of("sigmoid_backward", kF32, 0, 1, 0.25 + 0x5p-25), 5);
  EXPECT_EQ(error_of("sigmoid_backward", kF32, 0, 4, 1 + 0x5p-23), 4.5);
  EXPECT_NEAR(error_of("sigmoid_backward", kF16, 0, 4, 1 + 0x1p-10), 1, 1e-9);
  EXPECT_EQ(error_of("sigmoid_backward", kF32, 0, kInfinity, std::nan("")), kInfinity);
}

}  // namespace
}  // namespace ocblas::test::judge_test
