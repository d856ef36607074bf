// These test the rules of the language, with expected values written out.

#include <gmock/gmock.h>

#include <cfenv>
#include <clocale>
#include <deque>
#include <numbers>
#include <thread>

#include "expressions/arrays.hpp"
#include "oracle/catalogue.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::language_test {
namespace {

using testing::Each;
using testing::ElementsAre;

bool mentions(const std::string& text, const std::string& name) {
  return testing::Value(" " + text + " ", testing::ContainsRegex("\\W" + name + "\\W"));
}

/// This fixture has tensors of four elements in every type, and some scalars.
class Language : public testing::Test {
 protected:
  struct Row {
    std::string value;
    /// A single number stands for all four.
    Numbers expected;
    Format output = kF64;
  };

  /// All rows go into one text, which saves compiling a kernel for each.
  void expect_values(const std::vector<Row>& rows) {
    std::string text;
    std::deque<std::pair<std::string, Array>> outputs;
    std::vector<Argument> arguments;
    for (const Row& row : rows) {
      const auto& [name, array] =
          outputs.emplace_back(std::string("out").append(std::to_string(outputs.size())),
                               Array(h_, row.output, {77, 77, 77, 77}));
      text.append(name).append(" = ").append(row.value).append("\n");
      arguments.emplace_back(name.c_str(), array);
    }
    ASSERT_OK(run(text, arguments));
    for (size_t i = 0; i < rows.size(); ++i) {
      Numbers expected = rows[i].expected;
      expected.resize(4, expected[0]);
      EXPECT_TRUE(outputs[i].second.holds(expected)) << rows[i].value;
    }
  }

  ocblas_status_t run(const std::string& text, std::vector<Argument> arguments) {
    for (const auto& [name, argument] : inputs_) {
      if (mentions(text, name)) arguments.push_back(argument);
    }
    return status_of([&] { Expr(text).run(h_, arguments); });
  }

  int64_t launches() const { return h_.counter(OCBLAS_COUNTER_LAUNCHES); }
  int64_t kernels() const { return h_.counter(OCBLAS_COUNTER_KERNELS_GENERATED); }

  Handle h_;
  Buffer<float> y_{h_, {0, 0, 0, 0}};
  const Buffer<float> x_{h_, {1, -2, 3, 0}};

 private:
  template <class Bound>
  static std::pair<const char*, Argument> named(const char* name, const Bound& bound) {
    return {name, {name, bound}};
  }
  Tensor tensor(const Format& format, const Numbers& numbers) {
    return arrays_.emplace_back(h_, format, numbers);
  }

  std::deque<Array> arrays_;
  const std::vector<std::pair<const char*, Argument>> inputs_{
      named("x", x_),
      named("doubles", tensor(kF64, {0.1, 1, 2, 3})),
      named("halves", tensor(kF16, {2048, 1, 65504, 3})),
      named("brains", tensor(kBf16, {256, 1, 3, -1})),
      named("ints", tensor(kI32, {-7, 7, INT32_MIN, 16777217})),
      named("divisors", tensor(kI32, {2, 0, -1, 1})),
      named("longs", tensor(kI64, {0x1p53L + 1, -1, INT64_MAX, 0})),
      named("chars", tensor(kI8, {100, -128, -1, 5})),
      named("bytes", tensor(kU8, {200, 255, 0, 5})),
      named("flags", tensor(kBool, {1, 0, 255, 0})),
      named("one", tensor(kF64, {1}).reshape({})),
      named("b2", 0.999),
      named("three", 3),
      named("large", int64_t{1} << 60),
  };
};

TEST_F(Language, OperatorsBindAsInPython) {
  expect_values({
      {"1 + x * 2", {3, -3, 7, 1}},
      {"(1 + x) * 2", {4, -2, 8, 2}},
      {"8 - x - 1", {6, 9, 4, 7}},
      {"x / 2 / 4 * 8", {1, -2, 3, 0}},
      {"-x**2", {-1, -4, -9, -0.0}},
      {"(-x)**2", {1, 4, 9, 0}},
      {"2**3**2", {512}},
      {"2**-1 * 4", {2}},
      {"x - -+x", {2, -4, 6, 0}},
      {"x + 1 > 2 * x", {0, 1, 0, 1}},
      {"0 < x <= 1", {1, 0, 0, 0}},
      {"(0 < x) <= 1", {1}},
      {"-3 < x < 3 != x", {1, 1, 0, 1}},
      {"not x == 3", {1, 1, 0, 1}},
      {"not x and 0", {0}},
      {"x or 1 and 0", {1, 1, 1, 0}},
      {"x and nan", {1, 1, 1, 0}},
      {"pi", {std::numbers::pi}},
      {"x * -inf", {-kInf, kInf, -kInf, kNan}},
  });
}

TEST_F(Language, FloatsMeetInTheWiderAndHalvesAreCarriedInF32) {
  expect_values({
      {"x + doubles", {1.1, -1, 5, 3}},
      {"x + 1e-9", {1, -2, 3, 1e-9F}},
      {"x + 1e-9 * one", {1 + 1e-9, -2 + 1e-9, 3 + 1e-9, 1e-9}},
      {"halves + 1", {2049, 2, 65505, 4}},
      {"halves + 1", {2048, 2, 65504, 4}, kF16},
      {"f16(halves + 1) - halves", {0, 1, 0, 1}},
      {"halves * 4 / 8", {1024, 0.5, 32752, 1.5}, kF16},
      {"halves + brains + 0.25", {2304.25, 2.25, 65507.25, 2.25}},
      {"bf16(brains + 1)", {256, 2, 4, 0}},
      {"ints + x * 0", {-7, 7, INT32_MIN, 16777216}},
      {"longs + halves * 0", {0x1p53, -1, 0x1p63, 0}},
      {"sqrt(divisors)", {std::numbers::sqrt2, 0, kNan, 1}},
      {"floor(ints)", {-7, 7, INT32_MIN, 16777217}},
      // (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last bit f32 does not hold.
      {"(x + 1/4096) * (x + 1/4096) - x * (x + 1/2048)", {0, 0, 0, 0x1p-24}},
      {"fma(x + 1/4096, x + 1/4096, -x * (x + 1/2048))", {0x1p-24}},
  });
}

TEST_F(Language, IntegersWrapAtEveryStepInTheNarrowestTypeThatHoldsBoth) {
  expect_values({
      {"div(ints, divisors)", {-3, 0, INT32_MIN, 16777217}},
      {"(chars + chars) / 2", {-28, 0, -1, 5}},
      {"-chars", {-100, -128, 1, -5}},
      {"bytes + 100", {44, 99, 100, 105}},
      {"chars * bytes", {20000, -32640, 0, 25}},
      {"chars < bytes", {1, 1, 1, 0}},
      {"ints - 1 + longs", {0x1p53L - 7, 5, INT64_MIN + INT32_MAX - 1, 16777216}, kI64},
      {"chars**2", {10000, 16384, 1, 25}},
      {"chars**3", {1e6, -2097152, -1, 125}, kI32},
      {"divisors**-1", {0.5, kInf, -1, 1}},
      {"flags + flags", {2, 0, 2, 0}},
      {"flags + bytes + 55", {0, 54, 56, 60}},
      {"(x > 0) * 0.1", {0.1, 0, 0.1, 0}},
      {"flags + 2147483647", {INT32_MIN, INT32_MAX, INT32_MIN, INT32_MAX}},
      {"flags * three * 2147483647", {3.0 * INT32_MAX, 0, 3.0 * INT32_MAX, 0}},
      {"where(x, chars, 1) + chars", {-56, 0, -2, 6}},
      {"where(doubles > 1, 0.1, 2)", {2, 2, 0.1, 0.1}},
      {"where(doubles > 1, 1e300, where(x > 0, 0.1, 2)) + 0 * doubles", {0.1, 2, 1e300, 1e300}},
      {"where(doubles > 1, 0.1, 2) + 0 * x", {2, 2, 0.1F, 0.1F}},
      {"where(doubles - 1, 0.1, 2)", {0.1, 2, 0.1, 0.1}},
  });
}

TEST_F(Language, AStoreCastsOnce) {
  expect_values({
      {"x * 99.9", {99, -128, 127, 0}, kI8},
      {"x * inf", {255, 0, 255, 0}, kU8},
      {"ints", {249, 7, 0, 1}, kU8},
      {"x / 8", {1, 1, 1, 0}, kBool},
      {"flags", {1, 0, 1, 0}, kBool},
      {"one + 2**-8 + 2**-40", {1 + 0x1p-7}, kBf16},
      {"1 + 2**-8 + 2**-40", {1 + 0x1p-7}, kBf16},
      {"large + 2**36 + 1", {0x1p60 + 0x1p37}, kF32},
      {"2**60 + 2**52 + 1", {0x1p60 + 0x1p53}, kBf16},
  });
}

TEST_F(Language, ScalarsTakeTheirPartnersTypeAndAloneAreWorkedInF64) {
  expect_values({
      {"brains * b2", {256 * 0.999F, 0.999F, 3 * 0.999F, -0.999F}},
      {"doubles * 0.1", {0.1 * 0.1, 0.1, 0.2, 3 * 0.1}},
      {"divisors * 0.1", {0.2, 0, -0.1, 0.1}},
      {"divisors * f64(0.1)", {0.2, 0, -0.1, 0.1}},
      {"(1 - b2) + x * 0", {static_cast<float>(1 - 0.999)}},
      {"1 - b2**2", {1 - 0.999 * 0.999}},
      {"7/2 + three/2", {5}},
      {"ints / three", {-7 / 3.0, 7 / 3.0, INT32_MIN / 3.0, 16777217 / 3.0}},
      {"bytes < 300", {1}},
      {"bytes > -three", {1}},
      {"longs + large + 1", {0x1p60L + 0x1p53L + 2, 0x1p60L, 0x1p60L - 0x1p63L, 0x1p60L + 1}, kI64},
      {"-9223372036854775808", {INT64_MIN}, kI64},
      {"3**39", {4052555153018976267}, kI64},
  });
}

TEST_F(Language, IntegerScalarsAreExactWithinI64AndGoOnInF64PastIt) {
  expect_values({
      {"large + 1 > large", {1}},
      {"x * (large + 1 - large)", {1, -2, 3, 0}},
      {"(large + 3 - large) / 2", {1.5}},
      {"x * 0 + (large + 2**36 + 1)", {0x1p60 + 0x1p37}},
      {"(large + 1 - large) * large * 16", {0x1p64}},
      {"large * large", {0x1p120}},
      {"large * large > 1", {1}},
      {"9223372036854775808 > 0", {1}},
      {"longs == 2**63 - 1", {0, 0, 1, 0}},
      {"clamp(longs, 0, 2**64) & (1 << 63) - 1", {0x1p53L + 1, 0, INT64_MAX, 0}, kI64},
      {"i64(divisors) + -2**63 + 1",
       {INT64_MIN + 3, INT64_MIN + 1, INT64_MIN, INT64_MIN + 2},
       kI64},
      {"i64(2**64 - 1)", {-1}},
      {"longs < 1 << 63", {1}},
      {"doubles / (1 << three * 30)", {0.1 * 0x1p-90, 0x1p-90, 0x2p-90, 0x3p-90}},
      {"min(large * large, 5)", {5}, kI32},
      {"sign(large * large) + divisors", {3, 1, 0, 2}},
      {"where(large * large, 1, 2)", {1}, kI32},
      {"max((gelu(b2) > 0) * large * large, 1) > 2", {1}},
      {"(gelu(b2) > 0) + 2**60 + 2**52", {0x1p60 + 0x1p53}, kBf16},
  });
}

TEST_F(Language, AScalarThatItsUseCannotHoldIsRefused) {
  const auto status = [&](const char* text) { return run(text, {{"y", y_}}); };
  EXPECT_REFUSED(status("y = bytes + 256"), INVALID_VALUE, "column 11", "256", "u8", "0 to 255");
  EXPECT_REFUSED(status("y = bytes * -three"), INVALID_VALUE, "-3", "u8");
  EXPECT_REFUSED(status("y = longs + large * 8"), INVALID_VALUE, "i64");
  EXPECT_REFUSED(status("y = clamp(x, three, 2)"), INVALID_VALUE, "lo is 3", "hi");
  EXPECT_REFUSED(status("y = powi(x, 0.5)"), INVALID_VALUE, "powi", "pow(x, p)");
  Buffer<uint8_t> small(h_, 4);
  Buffer<int64_t> wide(h_, 4);
  for (const char* text : {"y = 300", "y = -three", "y = where(x > 0, 300, 0)"})
    EXPECT_REFUSED(run(text, {{"y", small}}), INVALID_VALUE, "u8", "wider output") << text;
  for (const char* text : {"y = large * large", "y = longs * 11400714819323198485"})
    EXPECT_REFUSED(run(text, {{"y", wide}}), INVALID_VALUE, "i64") << text;
  EXPECT_EQ(launches(), 0);
}

TEST_F(Language, DivisionIsPythons) {
  expect_values({
      {"ints / divisors", {-3.5, kInf, 0x1p31, 16777217}},
      {"bytes / 255", {200 / 255.F, 1, 0, 5 / 255.F}, kF32},
      {"bytes / 256", {200 / 256.0, 255 / 256.0, 0, 5 / 256.0}},
      {"flags / 4", {0.25, 0, 0.25, 0}},
      {"ints // 3", {-3, 2, -715827883, 5592405}},
      {"ints % 3", {2, 1, 1, 2}},
      {"ints // divisors", {-4, 0, INT32_MIN, 16777217}},
      {"ints % -divisors", {-1, 0, 0, 0}},
      {"-7 // three * 10 + -7 % three", {-28}},
      {"x // -2", {-1, 1, -2, -0.0}},
      {"x % -2", {-1, -0.0, -1, -0.0}},
      {"one // 0.1", {9}},
  });
}

TEST_F(Language, IntegersAndConstantsDoNotPassThroughF32) {
  expect_values({
      {"(divisors + 299)**3", {27270901, 26730899, 26463592, 27000000}, kI32},
      {"round(longs)", {0x1p53L + 1, -1, INT64_MAX, 0}, kI64},
      {"divisors + 999999999 < 1e9", {0, 1, 1, 0}},
      {"longs > 2.0**53", {1, 0, 1, 0}},
      {"ints == f32(ints)", {1, 1, 1, 0}},
      {"bytes**2", {40000, 65025, 0, 25}},
      {"0.1 * (doubles > 0.5) * doubles", {0, 0.1, 0.2, 3 * 0.1}},
      {"(x > 0) * 1e300", {1e300, 0, 1e300, 0}},
      {"(x * 0 - 1)**(divisors + 33554433)", {-1, -1, 1, 1}},
      {"(x + 7)**3", {512, 125, 1000, 343}},
      {"clamp(bytes, -5, 1000)", {200, 255, 0, 5}},
  });
}

TEST_F(Language, ALiteralEqualsThe16BitValueThatItWouldBeStoredAs) {
  expect_values({
      {"bf16(doubles) == 0.1", {1, 0, 0, 0}},
      {"f16(doubles) >= 0.1", {1}},
      {"brains == 257", {1, 0, 0, 0}},
      {"f16(x * inf) == 1e9", {0}},
  });
}

TEST_F(Language, BitOperatorsArePythons) {
  expect_values({
      {"ints >> 1", {-4, 3, INT32_MIN / 2, 8388608}},
      {"bytes << 1 | 1", {145, 255, 1, 11}},
      {"ints << divisors", {-28, 7, 0, 33554434}},
      {"ints >> 300", {-1, 0, -1, 0}},
      {"bytes & 0xF0 ^ 0x1", {193, 241, 1, 1}},
      {"flags << three * 20", {0x1p60, 0, 0x1p60, 0}},
      {"flags << 40", {0x1p40, 0, 0x1p40, 0}},
      {"~(flags * (x > 2))", {1, 1, 0, 1}},
      {"~chars", {-101, 127, 0, -6}},
      {"~flags | (x > 2) & True", {0, 1, 1, 1}},
  });
  const auto status = [&](const char* text) { return run(text, {{"y", y_}}); };
  EXPECT_REFUSED(status("y = ints ^ 2"), INVALID_VALUE, "'**'", "hexadecimal");
  EXPECT_REFUSED(status("y = 0 < ints & ints < 5"), INVALID_VALUE, "(a < b) & (c < d)");
  EXPECT_REFUSED(status("y = x >> 1"), NOT_SUPPORTED, "integers", "f32");
}

// The driver's compiler has lost such negations.
TEST_F(Language, ANegationSurvivesTwoMaxima) {
  expect_values({
      {"max(max(ints, -ints), divisors)", {7, 7, -1, 16777217}},
      {"min(min(ints, (1 - ints) - 1), divisors)", {-7, -7, INT32_MIN, -16777217}},
  });
}

// The driver's compiler has been wrong about the range of abs.
TEST_F(Language, AnIntegersAbsMayBeAnything) {
  expect_values({
      {"sign(abs(ints))", {1, 1, -1, 1}},
      {"abs(i64(ints) << 32) < 0", {0, 0, 1, 0}},
      {"-abs(i64(ints) * i64(ints)) <= -50", {0, 0, 1, 1}},
  });
}

TEST_F(Language, PixelsAreScaledInF64WhereAScalarIsFarFromOne) {
  const Buffer<uint8_t> k(h_, {0, 1, 51, 255});
  const Expr expr("y = k / s * t");
  for (const double scale : {2.0, 0x1p200, 0x1p-200, 4.0}) {
    expr.run(h_, {{"k", k}, {"s", scale}, {"t", scale}, {"y", y_}});
    EXPECT_THAT(y_.to_host(), ElementsAre(0, 1, 51, 255)) << scale;
  }
}

TEST_F(Language, AnyArgumentOfAFunctionMayBeATensorOrAScalar) {
  expect_values({
      {"clamp(0.5, x, x + 1)", {1, -1, 3, 0.5}},
      {"leaky_relu(-three, x)", {-3, 6, -9, -0.0}},
      {"max(2, x)", {2, 2, 3, 2}},
      {"where(three, x, 9)", {1, -2, 3, 0}},
      {"fill(x)", {1, -2, 3, 0}},
      {"powi(2, divisors)", {4, 1, 0.5, 2}},
      {"ln(x * x) == log(x * x)", {1}},
      {"BOOL(x) + Abs(x)", {2, 3, 4, 0}},
      {"sqrt(three + 1) + sigmoid(three - 3)", {2.5}},
  });
}

TEST_F(Language, ANameIsItsOldValueUntilAssignedAndThenWhatWasStored) {
  Buffer<int8_t> rounded(h_, {1, 2, 3, 4});
  EXPECT_OK(run("old = r; r = x * 50.5; y = r + old / 2.0", {{"r", rounded}, {"y", y_}}));
  EXPECT_THAT(rounded.to_host(), ElementsAre(50, -101, 127, 0));
  EXPECT_THAT(y_.to_host(), ElementsAre(50.5, -100, 128.5, 2));

  EXPECT_OK(run("y = x; y += 1; y *= y - 1; y -= 1 + 1; y /= 2 * 2; y **= 2", {{"y", y_}}));
  EXPECT_THAT(y_.to_host(), ElementsAre(0, 0, 6.25, 0.25));

  EXPECT_OK(run("t = halves + 1; s = s * 2; y = t * s", {{"s", 0.5}, {"y", y_}}));
  EXPECT_THAT(y_.to_host(), ElementsAre(2049, 2, 65505, 4));
  EXPECT_EQ(launches(), 3);
}

TEST_F(Language, TwoNamesOnOneViewAreOneVariable) {
  EXPECT_OK(run("a = x; b = b * 2; a = a + b", {{"a", y_}, {"b", Tensor(y_, {1, 4})}}));
  EXPECT_THAT(y_.to_host(), ElementsAre(4, -8, 12, 0));

  ocblas_tensor_t as_integers = Tensor(y_).get();
  as_integers.dtype = OCBLAS_I32;
  EXPECT_OK(run("y = x; bits += 2**23; y += 1", {{"y", y_}, {"bits", as_integers}}));
  EXPECT_THAT(y_.to_host(), ElementsAre(3, -3, 7, 1));
}

TEST_F(Language, EachFurtherShapeOfOutputIsOneMoreLaunchInTheRightOrder) {
  Buffer<float> row(h_, {10, 20});
  Buffer<float> step(h_, {1});
  const std::vector<Argument> arguments{
      {"y", Tensor(y_, {2, 2})}, {"row", row}, {"step", Tensor(step, {})}};
  EXPECT_OK(run("step += 1; y = row; row += step; step *= 5; y += row * step", arguments));
  EXPECT_THAT(y_.to_host(), ElementsAre(130, 240, 130, 240));
  EXPECT_THAT(row.to_host(), ElementsAre(12, 22));
  EXPECT_THAT(step.to_host(), ElementsAre(10));
  EXPECT_EQ(launches(), 3);
}

TEST_F(Language, PrepareMakesTheOneKernelThatAllSizesAddressesAndScalarsShare) {
  const Expr expr("y = x * s + 1021");
  expr.prepare(h_, {{"x", x_}, {"s", 1.0}, {"y", y_}});
  EXPECT_EQ(kernels(), 1);
  EXPECT_EQ(launches(), 0);
  EXPECT_THAT(y_.to_host(), Each(0));

  Buffer<float> longer(h_, std::vector<float>(4000, 1));
  expr.run(h_, {{"y", y_}, {"s", 2.0}, {"x", x_}});
  Expr("out = in*alpha + 1021").run(h_, {{"in", longer}, {"alpha", 3}, {"out", longer}});
  EXPECT_THAT(y_.to_host(), ElementsAre(1023, 1017, 1027, 1021));
  EXPECT_THAT(longer.to_host(), Each(1024));
  EXPECT_EQ(kernels(), 1);
  EXPECT_EQ(launches(), 2);
}

TEST_F(Language, AnEmptyOutputLaunchesNothingWhateverThePointers) {
  const Tensor empty(Span<float>(), {0, 4});
  const Tensor null_row(Span<float>(), {4});
  EXPECT_OK(run("e = a + row", {{"e", empty}, {"a", empty}, {"row", null_row}}));
  EXPECT_EQ(launches() + kernels(), 0);

  EXPECT_OK(run("e = x; y = x", {{"e", empty}, {"y", y_}}));
  EXPECT_THAT(y_.to_host(), ElementsAre(1, -2, 3, 0));
  EXPECT_EQ(launches(), 1);
}

TEST_F(Language, AGraphOfAFirstCallOutlivesItsExpression) {
  const Stream stream(h_);
  h_.set_stream(stream);
  Buffer<float> step(h_, {0});
  const Graph graph = h_.capture([&] {
    Expr("step += 1031; y += step * s")
        .run(h_, {{"y", y_}, {"s", 0.5}, {"step", Tensor(step, {})}});
  });
  EXPECT_EQ(kernels(), 2);
  EXPECT_THAT(y_.to_host(), Each(0));
  h_.launch(graph);
  h_.launch(graph);
  EXPECT_THAT(y_.to_host(), Each(1031 * 1.5));
}

TEST_F(Language, ThreadsAndHandlesShareAnExpression) {
  const Expr expr("y += k + 0");
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (size_t i = 0; i < 8; ++i) {
    threads.emplace_back([&, i] {
      const Handle own;
      const Handle& handle = i < 4 ? h_ : own;
      const Array y(handle, i % 2 == 0 ? kF32 : kI64, Numbers(64));
      for (int run = 0; run < 50; ++run) expr.run(handle, {{"y", y}, {"k", i}});
      EXPECT_TRUE(y.holds(Numbers(64, 50.0L * i)));
    });
  }
  threads.clear();
  EXPECT_EQ(launches(), 200);
}

TEST_F(Language, NoRoundingModeChangesANumber) {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    Buffer<double> y(h_, 1);
    Buffer<float> z(h_, 1);
    std::fesetround(mode);
    Expr("y = 0.3 + 1/3 + s/7; z = s * 0.7").run(h_, {{"y", y}, {"z", z}, {"s", 0.1}});
    const int mode_after = std::fegetround();
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(mode_after, mode);
    EXPECT_THAT(y.to_host(), ElementsAre(0.3 + 1.0 / 3 + 0.1 / 7));
    EXPECT_THAT(z.to_host(), ElementsAre(static_cast<float>(0.1 * 0.7)));
  }
}

TEST_F(Language, NoLocaleChangesANumber) {
  // Few machines have a locale with a decimal comma installed.
  const TemporaryFolder folder;
  run_command("cd '" + folder.path.string() + R"(' &&
      printf 'CHARMAP\n<U002C> \\x2c\n<U002E> \\x2e\nEND CHARMAP\n' >map &&
      printf 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n' >src &&
      localedef -c -f ./map -i ./src ./comma)");
  if (!std::filesystem::exists(folder.path / "comma/LC_NUMERIC")) GTEST_SKIP() << "needs localedef";
  expect_in_new_process([&] {
    const ScopedVariable path("LOCPATH", folder.path.c_str());
    std::locale::global(std::locale(std::locale::classic(), "comma", std::locale::numeric));
    std::setlocale(LC_NUMERIC, "comma");
    std::filesystem::remove_all(folder.path);
    ASSERT_EQ(std::to_string(0.5), "0,500000");
    expect_values({{"x * 1.5 + 1000.25", {1001.75, 997.25, 1004.75, 1000.25}}});
  });
}

}  // namespace
}  // namespace ocblas::test::language_test
