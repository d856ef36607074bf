// These test the rules of reductions, with expected values written out.

#include <deque>

#include "expressions/arrays.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::reduction_language_test {
namespace {

class ReductionRules : public testing::Test {
 protected:
  struct Row {
    std::string value;
    Shape shape;
    Numbers expected;
    Format output = kF64;
  };

  /// All rows go into one text, which saves compiling a kernel for each.
  void expect_values(std::vector<Argument> arguments, const std::vector<Row>& rows) {
    std::string text;
    std::deque<std::pair<std::string, Array>> outputs;
    for (const Row& row : rows) {
      const auto& [name, array] =
          outputs.emplace_back(std::string("out").append(std::to_string(outputs.size())),
                               Array(h_, row.output, Numbers(row.expected.size(), 77)));
      text.append(name).append(" = ").append(row.value).append("\n");
      arguments.emplace_back(name.c_str(), array.as(row.shape));
    }
    ASSERT_OK(status_of([&] { Expr(text).run(h_, arguments); })) << text;
    for (size_t i = 0; i < rows.size(); ++i) {
      EXPECT_TRUE(outputs[i].second.holds(rows[i].expected)) << rows[i].value;
    }
  }

  Tensor tensor(const Format& format, const Shape& shape, const Numbers& numbers) {
    return inputs_.emplace_back(h_, format, numbers).as(shape);
  }

  static Tensor empty(const Shape& shape) {
    return {Span<float>(static_cast<float*>(nullptr), 0), shape};
  }

  Handle h_;
  std::deque<Array> inputs_;
  Tensor x_ = tensor(kF32, {2, 4}, {1, 7, 3, 5, 8, 2, 2, 0});
};

TEST_F(ReductionRules, EachAlongEachAxisAndOverEverything) {
  expect_values({{"x", x_}}, {{"sum(x)", {}, {28}},
                              {"sum(x, axis=0)", {4}, {9, 9, 5, 5}},
                              {"SUM(x, axis = -1,)", {2}, {16, 12}},
                              {"mean(x)", {}, {3.5}},
                              {"mean(x, axis=-2)", {4}, {4.5, 4.5, 2.5, 2.5}},
                              {"var(x, axis=1)", {2}, {5, 9}},
                              {"max(x, axis=1)", {2}, {7, 8}},
                              {"min(x, axis=0)", {4}, {1, 2, 2, 0}},
                              {"argmax(x)", {}, {4}},
                              {"argmin(x, axis=1)", {2}, {0, 3}},
                              {"max(max(x, 4), axis=0)", {4}, {8, 7, 4, 5}}});
}

TEST_F(ReductionRules, TheAxisStaysUnlessTheOutputLeavesItOut) {
  const Tensor square = tensor(kF32, {2, 2}, {1, 2, 30, 40});
  expect_values({{"x", square}}, {{"sum(x, axis=1)", {2, 1}, {3, 70}},
                                  {"sum(x, axis=1)", {2, 2}, {3, 3, 70, 70}},
                                  {"sum(x, axis=0)", {2, 2}, {31, 42, 31, 42}},
                                  {"sum(x, axis=1)", {2, 2, 1}, {3, 70, 3, 70}},
                                  {"sum(x, axis=1)", {2}, {3, 70}},
                                  {"x + out4", {2, 2}, {4, 5, 100, 110}},
                                  {"out4 * 2", {2}, {6, 140}},
                                  {"sum(out4, axis=0)", {}, {73}},
                                  {"sum(x)", {1, 1}, {73}},
                                  {"sum(x)", {3}, {73, 73, 73}}});
}

TEST_F(ReductionRules, KeepdimsSaysWhetherTheAxisStays) {
  expect_values(
      {{"x", tensor(kF32, {2, 2}, {1, 2, 30, 40})},
       {"b", tensor(kF32, {2}, {3, 70})},
       {"c", tensor(kI32, {2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8})}},
      {{"sum((b - sum(x, axis=1, keepdims=False))**2)", {}, {0}},
       {"sum((b - sum(x, axis=1, keepdims=True))**2)", {}, {8978}},
       {"x - max(x, axis=1, keepdims=False)", {2, 2}, {-1, -38, 28, 0}},
       {"sum(x, axis=0, keepdims=False) + sum(x, axis=1, keepdims=False)", {2}, {34, 112}},
       {"x @ sum(x, axis=1, keepdims=False)", {2}, {143, 2890}},
       {"sum(x, axis=1, keepdims=False) + b @ x", {2}, {2106, 2876}},
       {"sum(sum(c, axis=0, keepdims=False), axis=1)", {2}, {14, 22}},
       {"sum(sum(c, axis=1, keepdims=False), axis=1, keepdims=False)", {2}, {10, 26}},
       {"sum(c, axis=1, keepdims=False) - sum(c, axis=2, keepdims=False)", {2, 2}, {1, -1, 1, -1}},
       {"~max(x > 5, axis=1, keepdims=False)", {2}, {1, 0}}});
}

TEST_F(ReductionRules, ADroppedAxisCostsNoLaunchOnItsWayToAnOutput) {
  const Array s(h_, kF32, {100, 200});
  const Array y(h_, kF32, Numbers(8, 0));
  Expr("y = 2 * x; s += b * sum(y, axis=1, keepdims=False)")
      .run(h_, {{"x", x_}, {"b", tensor(kF32, {2}, {1, -1})}, {"s", s}, {"y", y.as({2, 4})}});
  EXPECT_TRUE(s.holds({132, 176}));
  EXPECT_EQ(h_.counter(OCBLAS_COUNTER_LAUNCHES), 1);
}

TEST_F(ReductionRules, AKeptAxisIsRefusedWhereNumPyWouldReadItDifferently) {
  const Array y(h_, kF32, {77});
  const Tensor square = tensor(kF32, {2, 2}, {1, 2, 30, 40});
  for (const char* value : {"sum((b - sum(x, axis=1))**2)", "sum(softmax(sum(x, axis=1))) + sum(b)",
                            "sum(rms_norm(sum(x, axis=1), b, 0))",
                            "sum(sum(sum(x, axis=0), axis=0) + b)", "sum(sum(x, axis=1) @ x + b)",
                            "sum(x @ sum(x, axis=0) + b)", "sum((b * sum(x, axis=1)) @ b)"}) {
    const Expr expr(std::string("y = ") + value);
    EXPECT_REFUSED(
        status_of([&] {
          expr.run(h_,
                   {{"x", square}, {"b", x_.slice(0, 0, 1).slice(1, 0, 2).reshape({2})}, {"y", y}});
        }),
        INVALID_VALUE, "NumPy", "keepdims=True", "keepdims=False")
        << value;
  }
  EXPECT_TRUE(y.holds({77}));
}

TEST_F(ReductionRules, AKeptAxisPassesWhereItsMeaningIsPlain) {
  expect_values({{"x", tensor(kF32, {2, 2}, {1, 2, 30, 40})},
                 {"b", tensor(kF32, {2}, {3, 70})},
                 {"c", tensor(kF32, {2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8})}},
                {{"max(sum(x, axis=0))", {}, {42}},
                 {"sum(sum(x, axis=1), axis=0)", {}, {73}},
                 {"b - sum(x, axis=1)", {2, 2}, {0, 67, -67, 0}},
                 {"sum((b - sum(x, axis=1)) * x)", {}, {-1876}},
                 {"sum(b / sum(x > 0))", {}, {18.25}},
                 {"x @ sum(x, axis=1)", {2}, {143, 2890}},
                 {"mean(c, axis=1) @ x", {2, 2}, {92, 124, 216, 292}}});
}

TEST_F(ReductionRules, TheSoftmaxesTakeAnAxis) {
  expect_values({{"x", tensor(kF32, {2, 2}, {0, -kInf, 0, 5})}},
                {{"softmax(x, axis=0)", {2, 2}, {0.5, 0, 0.5, 1}},
                 {"softmax(x, axis=-1) > 0.5", {2, 2}, {1, 0, 0, 1}},
                 {"log_softmax(x, axis=-2) < 0", {2, 2}, {1, 1, 1, 0}}});
}

TEST_F(ReductionRules, AnOutputWithoutTheAxisCanBeAddedTo) {
  const Array s(h_, kF32, {100, 200});
  const Array y(h_, kF32, {0, 0, 0, 0});
  const Tensor square = tensor(kF32, {2, 2}, {1, 2, 30, 40});
  Expr("s += sum(x, axis=1); y = s - x").run(h_, {{"x", square}, {"s", s}, {"y", y.as({2, 2})}});
  EXPECT_TRUE(s.holds({103, 270}));
  EXPECT_TRUE(y.holds({102, 101, 240, 230}));
  Expr("s -= max(x, axis=1)").run(h_, {{"x", x_}, {"s", s}});
  EXPECT_TRUE(s.holds({96, 262}));
}

TEST_F(ReductionRules, TheAxisCountsInTheBroadcastOperand) {
  const Tensor v = tensor(kF32, {4}, {1, 2, 3, 4});
  expect_values({{"x", x_}, {"v", v}, {"u", v.reshape({1, 1, 4})}},
                {{"sum(v, axis=0)", {}, {10}},
                 {"sum(u, axis=0)", {1, 4}, {1, 2, 3, 4}},
                 {"sum(x + v, axis=0)", {4}, {11, 13, 11, 13}},
                 {"sum(x + u, axis=1)", {1, 4}, {11, 13, 11, 13}},
                 {"argmax(u, axis=1) + var(u, axis=1)", {1, 4}, {0, 0, 0, 0}},
                 {"x + sum(v, axis=0)", {2, 4}, {11, 17, 13, 15, 18, 12, 12, 10}}});
}

TEST_F(ReductionRules, AStoredNameHasItsTensorsShapeAndType) {
  expect_values({{"v", tensor(kF32, {2}, {257, 1.5})}},
                {{"1", {2, 3}, {1, 1, 1, 1, 1, 1}},
                 {"sum(out0)", {}, {6}},
                 {"v", {3, 2}, {256, 1.5, 256, 1.5, 256, 1.5}, kBf16},
                 {"sum(out2, axis=0)", {2}, {768, 4.5}},
                 {"sum(v)", {}, {127}, kI8},
                 {"v - out4", {2}, {130, -125.5}}});
}

TEST_F(ReductionRules, EachNameOfAStoredViewKeepsItsOwnAxes) {
  const Array a(h_, kF32, Numbers(8, 0));
  const Array s(h_, kF32, Numbers(8, 0));
  Expr("a = x; s = sum(b, axis=0)")
      .run(h_, {{"x", x_}, {"a", a.as({2, 4})}, {"b", a.as({1, 2, 4})}, {"s", s.as({2, 4})}});
  EXPECT_TRUE(s.holds({1, 7, 3, 5, 8, 2, 2, 0}));
}

TEST_F(ReductionRules, IntegersAndBoolsAddUpInI64) {
  constexpr long double kI32Max = INT32_MAX;
  constexpr long double kI64Max = INT64_MAX;
  expect_values({{"i", tensor(kI8, {4}, {127, 127, 127, -128})},
                 {"u", tensor(kU8, {4}, {255, 255, 255, 3})},
                 {"b", tensor(kBool, {4}, {1, 0, 2, 255})},
                 {"n", tensor(kI32, {4}, {kI32Max, kI32Max, kI32Max, 1})},
                 {"l", tensor(kI64, {4}, {kI64Max, 1, 1, 1})}},
                {{"sum(i)", {}, {253}},
                 {"sum(u)", {}, {768}},
                 {"sum(b)", {}, {3}},
                 {"sum(i > 0) / 4", {}, {0.75}},
                 {"sum(i + i)", {}, {-6}},
                 {"sum(n)", {}, {3 * kI32Max + 1}},
                 {"sum(l)", {}, {-kI64Max + 1}, kI64},
                 {"mean(i)", {}, {63.25}},
                 {"mean(b)", {}, {0.75}},
                 {"var(u)", {}, {11907}},
                 {"mean(u) / 7", {}, {192.0 / 7}},
                 {"max(i) + 1", {}, {-128}},
                 {"min(u) - 4", {}, {255}},
                 {"max(l)", {}, {kI64Max}, kI64},
                 {"argmax(b)", {}, {0}},
                 {"argmin(u) * 4000000000", {}, {12e9}}});
}

TEST_F(ReductionRules, HalvesAddUpInF32) {
  expect_values(
      {{"h", tensor(kF16, {4}, {60000, 60000, 1, 0})}, {"b", tensor(kBf16, {4}, {256, 1, 1, 1})}},
      {{"sum(h)", {}, {120001}},
       {"sum(h)", {}, {kInf}, kF16},
       {"mean(h)", {}, {30000}, kF16},
       {"sum(b)", {}, {259}},
       {"sum(b * 257)", {}, {259 * 257}}});
}

TEST_F(ReductionRules, AReducedScalarTakesTheTypeOfWhatItMeets) {
  // In f32 the small term is lost, and in f64 it would not be.
  expect_values({{"x", tensor(kF32, {1}, {1})}, {"k", 0x1p-30}},
                {{"x + sum(k)", {1}, {1}}, {"x + mean(k)", {1}, {1}}, {"x + max(k)", {1}, {1}}});
}

TEST_F(ReductionRules, RowsOfOnlyTheLowestOrHighestValue) {
  constexpr long double kLowest = INT64_MIN;
  expect_values(
      {{"f", tensor(kF32, {2, 3}, {-kInf, -kInf, -kInf, kInf, kInf, kInf})},
       {"l", tensor(kI64, {2, 3},
                    {kLowest, kLowest, kLowest, -kLowest - 1, -kLowest - 1, -kLowest - 1})}},
      {{"max(f, axis=1)", {2}, {-kInf, kInf}},
       {"min(f, axis=1)", {2}, {-kInf, kInf}},
       {"argmax(f, axis=1)", {2}, {0, 0}},
       {"argmin(f, axis=1)", {2}, {0, 0}},
       {"max(l, axis=1)", {2}, {kLowest, -kLowest - 1}, kI64},
       {"min(l, axis=1)", {2}, {kLowest, -kLowest - 1}, kI64},
       {"argmax(l, axis=1)", {2}, {0, 0}},
       {"argmin(l, axis=1)", {2}, {0, 0}}});
}

TEST_F(ReductionRules, InfinitiesNanAndZeros) {
  const Numbers rows{1, kInf, 2, kInf, 1, -kInf, kInf, kNan, kNan, -0.0, 0.0, -0.0, 0.0, -0.0, 0.0};
  for (const Format& format : {kF32, kF64}) {
    expect_values({{"x", tensor(format, {5, 3}, rows)}},
                  {{"sum(x, axis=1)", {5}, {kInf, kNan, kNan, 0, 0}},
                   {"mean(x, axis=1)", {5}, {kInf, kNan, kNan, 0, 0}},
                   {"var(x, axis=1)", {5}, {kNan, kNan, kNan, 0, 0}},
                   {"max(x, axis=1)", {5}, {kInf, kInf, kNan, 0, 0}},
                   {"min(x, axis=1)", {5}, {1, -kInf, kNan, -0.0, -0.0}},
                   {"argmax(x, axis=1)", {5}, {1, 0, 1, 0, 0}},
                   {"argmin(x, axis=1)", {5}, {0, 2, 1, 0, 0}}});
  }
}

TEST_F(ReductionRules, SubnormalsAreKept) {
  expect_values({{"x", tensor(kF32, {4}, {0x1p-149, 0x3p-149, 0, 0x4p-149})}},
                {{"sum(x)", {}, {0x8p-149}},
                 {"mean(x)", {}, {0x2p-149}},
                 {"max(x)", {}, {0x4p-149}},
                 {"argmin(x)", {}, {2}}});
}

TEST_F(ReductionRules, TheFirstOfEqualsIsInRowMajorOrderWhateverTheStrides) {
  const int64_t rows = on_gpu() ? 1100 : 110;
  const Shape shape{rows, 240};
  for (const Layout& layout : {Layout{}, kTransposed, {.steps = {-1, -1}}}) {
    for (const double peak : {100.0, double{NAN}}) {
      Trial trial = trial_of(
          "i = argmax(x); r = argmin(-x, axis=1); c = argmax(x, axis=0)",
          {{"x", kF32, shape, layout}, {"i", kI64, {}}, {"r", kI64, {rows}}, {"c", kI64, {240}}});
      for (const int64_t row : {rows / 3, rows / 2, rows - 1}) {
        for (const int64_t column : {200, 201, 239})
          trial.set_element("x", row * 240 + column, peak);
      }
      trial.set_element("x", (rows - 1) * 240, peak);
      EXPECT_EQ(first_difference(h_.get(), trial), "");
    }
  }
}

TEST_F(ReductionRules, AnEmptySumIsZeroAndAnEmptyMeanNan) {
  expect_values({{"x", empty({2, 0})}, {"v", x_}},
                {{"sum(x)", {}, {0}},
                 {"sum(x, axis=1)", {2}, {0, 0}},
                 {"sum(x > 0, axis=1) + 1", {2, 1}, {1, 1}},
                 {"mean(x)", {}, {kNan}},
                 {"mean(i32(x), axis=1)", {2}, {kNan, kNan}},
                 {"var(x, axis=-1)", {2}, {kNan, kNan}},
                 {"sum(max(x, axis=0))", {}, {0}},
                 {"sum(softmax(x))", {}, {0}},
                 {"max(v + sum(x, axis=1), axis=1)", {2}, {7, 8}}});
}

TEST_F(ReductionRules, AnEmptyOutputNeedsNoMaximumAndNoLaunch) {
  const Tensor no_columns = empty({3, 0});
  for (const char* text : {"y = x - max(x, axis=1)", "y = x * argmin(x)", "y = softmax(x)",
                           "y = layer_norm(x, 1, 0, 1e-5)"}) {
    EXPECT_OK(status_of([&] {
      Expr(text).run(h_, {{"x", no_columns}, {"y", no_columns}});
    })) << text;
  }
  for (const Shape& shape : {Shape{0, 5}, {0, 0}}) {
    EXPECT_OK(status_of([&] {
      Expr("y = max(x, axis=1)").run(h_, {{"x", empty(shape)}, {"y", empty({0})}});
    }));
  }
  EXPECT_EQ(h_.counter(OCBLAS_COUNTER_LAUNCHES), 0);
}

TEST_F(ReductionRules, SoftmaxOfExtremeRows) {
  const Numbers rows{-kInf, -kInf, -kInf, 5, -kInf, 1e30, 1e30, -1e30, kInf, 0, 0, kNan};
  for (const Format& format : {kF32, kF64, kBf16}) {
    const Tensor x = tensor(format, {6, 2}, rows);
    expect_values(
        {{"x", x}},
        {{"softmax(x)", {6, 2}, {kNan, kNan, 0, 1, 0, 1, 1, 0, kNan, kNan, kNan, kNan}, format}});
    expect_values({{"x", x.slice(0, 0, 3)}},
                  {{"log_softmax(x)", {3, 2}, {kNan, kNan, -kInf, 0, -kInf, 0}, format}});
  }
}

TEST_F(ReductionRules, TheNormsHaveEpsInsideTheRoot) {
  expect_values({{"x", tensor(kF32, {2, 2}, {0, 0, 3, -3})},
                 {"w", tensor(kF16, {2}, {8, 4})},
                 {"b", tensor(kF32, {2}, {10, 20})},
                 {"eps", 7.0},
                 {"held", tensor(kF32, {}, {7})}},
                {{"rms_norm(x, w, eps)", {2, 2}, {0, 0, 6, -3}, kBf16},
                 {"layer_norm(x + 100, w, b, held)", {2, 2}, {10, 20, 16, 17}, kBf16},
                 {"rms_norm(x, 1, 0)", {2, 2}, {kNan, kNan, 1, -1}, kBf16}});
}

}  // namespace
}  // namespace ocblas::test::reduction_language_test
