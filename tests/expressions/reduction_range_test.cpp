// These test reductions and composites of values whose sums or squares leave the range of their
// type.

#include "expressions/arrays.hpp"
#include "support/environment.hpp"

namespace ocblas::test::reduction_range_test {
namespace {

class ReductionRange : public testing::Test {
 protected:
  /// Both patterns repeat along each row. The tolerance is relative.
  void expect_rows(const std::string& value, const Format& format, const Shape& shape,
                   const Numbers& pattern, const Numbers& expected) const {
    Numbers numbers(static_cast<size_t>(count_of(shape)));
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = pattern[i % pattern.size()];
    const Array x(h_, format, numbers);
    const Array y(h_, format, numbers);
    Expr("y = " + value).run(h_, {{"x", x.as(shape)}, {"y", y.as(shape)}});
    const long double tolerance = std::ldexp(format.bytes == 2 ? 1 : 8, -format.fraction_bits);
    const Numbers got = y.numbers();
    for (size_t i = 0; i < got.size(); ++i) {
      const long double wanted = expected[i % expected.size()];
      ASSERT_LE(std::abs(got[i] - wanted), tolerance * std::abs(wanted))
          << value << " of " << pattern[0] << " in " << format.name << ", width " << shape.back()
          << ": element " << i << " is " << got[i];
    }
  }

  /// Returns shapes with rows for a thread, a warp, a block and several blocks.
  static std::vector<Shape> shapes() {
    return {{3, 2}, {3, 70}, {2, 4096}, {1, on_gpu() ? 3'000'000 : 40'000}};
  }

  Handle h_;
};

TEST_F(ReductionRange, TheNormsAreRightForRowsOfAnySize) {
  const std::vector<std::pair<Format, Numbers>> scales{{kF32, {0x1p-147L, 0x1p-80L, 0x1p125L}},
                                                       {kBf16, {0x1p-100L, 0x1p58L}},
                                                       {kF64, {0x1p-1072L, 0x1p1021L}}};
  const long double root = std::sqrt(12.5L);
  for (const auto& [format, sizes] : scales) {
    for (const Shape& shape : shapes()) {
      for (const long double size : sizes) {
        const Numbers row{3 * size, -4 * size};
        expect_rows("rms_norm(x, 1, 0)", format, shape, row, {3 / root, -4 / root});
        expect_rows("layer_norm(x, 1, 0, 0)", format, shape, row, {1, -1});
      }
    }
  }
}

TEST_F(ReductionRange, EpsCountsAsItShouldBesideHugeAndTinyRows) {
  for (const Shape& shape : shapes()) {
    for (const char* norm : {"rms_norm(x, 1, 0.25)", "layer_norm(x, 1, 0, 0.25)"}) {
      expect_rows(norm, kF32, shape, {3e17, -3e17}, {1, -1});
      expect_rows(norm, kF32, shape, {0x1p-140L, -0x1p-140L}, {0x1p-139L, -0x1p-139L});
    }
    expect_rows("layer_norm(x, 1, 0, 0.25)", kF32, shape, {3e38}, {0});
  }
}

TEST_F(ReductionRange, MeanAndVarianceAreFiniteWhereTheirValuesAre) {
  for (const Shape& shape : shapes()) {
    expect_rows("mean(x, axis=1)", kF32, shape, {0x3p126L, 0x1p126L}, {0x1p127L});
    expect_rows("mean(x)", kF64, shape, {0x3p1022L, 0x1p1022L}, {0x1p1023L});
    expect_rows("var(x, axis=1)", kF32, shape, {0x3p62L, -0x3p62L}, {0x9p124L});
    expect_rows("var(x)", kF32, shape, {0x3p-74L, -0x1p-74L}, {0x1p-146L});
    expect_rows("var(x, axis=1)", kF64, shape, {0x3p510L, -0x3p510L}, {0x9p1020L});
    expect_rows("var(x, axis=0) + mean(x, axis=0)", kF32, shape, {0x3p126L}, {0x3p126L});
  }
}

TEST_F(ReductionRange, LogSoftmaxKeepsItsDigitsAtTheLargestElement) {
  for (const Format& format : {kF32, kF64, kBf16}) {
    const long double peak = -std::log1p(std::exp(-20.L));
    expect_rows("log_softmax(x)", format, {3, 2}, {0, -20}, {peak, peak - 20});
  }
}

}  // namespace
}  // namespace ocblas::test::reduction_range_test
