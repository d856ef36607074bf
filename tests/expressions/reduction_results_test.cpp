// These check reductions and composites against the host evaluator, over sizes, layouts and types.

#include <gtest/gtest.h>

#include "expressions/generator.hpp"
#include "expressions/row_evaluator.hpp"
#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"

namespace ocblas::test::reduction_results_test {
namespace {

TEST(RandomReductions, MatchTheEvaluator) {
  const uint64_t seeds = seed_count(on_gpu() ? 70 : 500);
  const Handle handle;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    EXPECT_EQ(first_difference(handle.get(), random_reduction_trial(seed)), "") << "seed " << seed;
  }
  // A refused trial agrees with the evaluator without testing a kernel.
  EXPECT_GE(handle.counter(OCBLAS_COUNTER_LAUNCHES), static_cast<int64_t>(seeds));
}

class ReductionTrials : public testing::Test {
 protected:
  /// The data lie far below zero and far above it in turn, so that a lane which holds no element
  /// and counts as 0 shows in any reduction.
  void expect_right(const std::string& text, const std::vector<NamedTensor>& tensors) {
    centre_ = -centre_;
    EXPECT_EQ(first_difference(handle_.get(), trial_of(text, tensors, centre_)), "");
  }

  static Shape without(Shape shape, int axis) {
    shape.erase(shape.begin() + axis);
    return shape;
  }

  /// Returns the pattern with `axis=k` for each `#`.
  static std::string along(int axis, std::string_view pattern) {
    std::string text;
    for (const char c : pattern) text += c == '#' ? "axis=" + std::to_string(axis) : std::string{c};
    return text;
  }

  Handle handle_;
  int centre_ = 25;
};

// ---- Sizes ----

/// Returns shapes with rows for a thread, a part of a warp, a warp, a block and a cluster, and rows
/// too wide for any.
std::vector<Shape> counts_and_widths() {
  std::vector<Shape> all{{1, 1},    {301, 1},  {259, 3},  {131, 8},   {67, 33},  {35, 128},
                         {9, 1000}, {5, 1027}, {3, 4096}, {1, 16384}, {2, 20001}};
  if (on_gpu())
    all.insert(all.end(), {{70'001, 8}, {5, 32768}, {3, 131'072}, {2, 131'073}, {1, 700'000}});
  return all;
}

struct Function {
  const char* name;
  Format format;
  const char* further_operands = "";
};

class FunctionSizes : public ReductionTrials, public testing::WithParamInterface<Function> {
 protected:
  const std::string name_ = GetParam().name;
  const Format format_ = GetParam().format;
};

std::string name_of(const testing::TestParamInfo<Function>& row) { return row.param.name; }

class ReductionSizes : public FunctionSizes {
 protected:
  // An f64 holds any of these results unrounded.
  void expect_right_along(int axis, const Shape& shape) {
    expect_right(along(axis, "y = " + name_ + "(x, #)"),
                 {{"x", format_, shape}, {"y", kF64, without(shape, axis)}});
  }
};

TEST_P(ReductionSizes, AlongTheFastestAxis) {
  for (const Shape& shape : counts_and_widths()) expect_right_along(1, shape);
}

TEST_P(ReductionSizes, AlongASlowerAxis) {
  std::vector<Shape> shapes{{2, 1031}, {37, 160}, {300, 33}, {1025, 16}, {9001, 3}};
  if (on_gpu()) shapes.insert(shapes.end(), {{1100, 1040}, {100'003, 4}, {3, 200'000}});
  for (const Shape& shape : shapes) expect_right_along(0, shape);
  expect_right_along(1, {5, 70, 24});
}

TEST_P(ReductionSizes, OverEverything) {
  for (const Shape& shape : {Shape{}, {31}, {3, 1367}, {on_gpu() ? 1'500'007 : 70'007}}) {
    expect_right("y = " + name_ + "(x)", {{"x", format_, shape}, {"y", kF64, {}}});
  }
}

INSTANTIATE_TEST_SUITE_P(, ReductionSizes,
                         testing::Values(Function{"sum", kF32}, Function{"mean", kF16},
                                         Function{"var", kF64}, Function{"max", kI8},
                                         Function{"min", kBf16}, Function{"argmax", kF32},
                                         Function{"argmin", kI64}),
                         name_of);

class CompositeSizes : public FunctionSizes {};

TEST_P(CompositeSizes, InPlace) {
  const std::string operands = GetParam().further_operands;
  std::vector<Shape> shapes = counts_and_widths();
  shapes.push_back({1, on_gpu() ? 300'001 : 70'001});
  for (const Shape& shape : shapes) {
    std::vector<NamedTensor> tensors{{"x", format_, shape}};
    for (const char* weight : {"w", "b"}) {
      if (operands.find(weight) != std::string::npos)
        tensors.push_back({weight, format_, {shape[1]}});
    }
    expect_right(std::string("x = ").append(name_).append("(x").append(operands).append(")"),
                 tensors);
  }
}

INSTANTIATE_TEST_SUITE_P(, CompositeSizes,
                         testing::Values(Function{"softmax", kF32}, Function{"log_softmax", kF64},
                                         Function{"rms_norm", kBf16, ", w, 0.5"},
                                         Function{"layer_norm", kF32, ", w, b, 0.5"}),
                         name_of);

// ---- Layouts ----

TEST_F(ReductionTrials, RaggedRowsAfterWeightsOfAWiderType) {
  expect_right("y = sum(w * x, axis=1)",
               {{"w", kF32, {132}}, {"x", kF16, {8, 132}}, {"y", kF64, {8}}});
  expect_right("y = max(w + x, axis=1)",
               {{"w", kF64, {66}}, {"x", kF32, {8, 66}}, {"y", kF64, {8}}});
}

class ReductionLayouts : public ReductionTrials {
 protected:
  struct Layouts {
    Layout a{};
    Layout b{};
    Layout y{};
  };

  /// Reduces along each axis in turn, with a result that is only stored or one that is used again.
  void expect_right_along(std::initializer_list<int> axes, const Format& format, const Shape& shape,
                          const Layouts& layouts) {
    const std::vector<NamedTensor> inputs{{"a", format, shape, layouts.a},
                                          {"b", kF32, shape, layouts.b}};
    for (const int axis : axes) {
      const Shape rest = without(shape, axis);
      const Layout backward{.steps = Shape(rest.size(), -2)};
      expect_right(along(axis, "s = sum(a * b, #); i = argmax(a, #)"),
                   {inputs[0], inputs[1], {"s", kF32, rest}, {"i", kI32, rest, backward}});
      expect_right(along(axis, "y = b - sum(a, #)"),
                   {inputs[0], inputs[1], {"y", kF32, shape, layouts.y}});
    }
  }

  void expect_right_over_everything(const Format& format, const Shape& shape,
                                    const Layouts& layouts) {
    expect_right("y = a * b; s = sum(y); i = argmin(a)", {{"a", format, shape, layouts.a},
                                                          {"b", kF32, shape, layouts.b},
                                                          {"y", kF32, shape, layouts.y},
                                                          {"s", kF32, {}},
                                                          {"i", kI64, {}}});
  }

  void expect_right_every_way(const Format& format, const Shape& shape, const Layouts& layouts) {
    expect_right_along({0, 1}, format, shape, layouts);
    expect_right_over_everything(format, shape, layouts);
  }
};

TEST_F(ReductionLayouts, PaddedRowsOfWholeRuns) {
  expect_right_every_way(kI8, {37, 272}, {{.padding = 16}, {.padding = 4}, {.padding = 8}});
}

TEST_F(ReductionLayouts, ShorterRuns) {
  expect_right_every_way(kF16, {21, 260}, {});
  expect_right_along({0, 1}, kF16, {21, 258}, {});
}

TEST_F(ReductionLayouts, OddLeadingDimensions) {
  expect_right_every_way(kBf16, {19, 512}, {{.padding = 1}, {.padding = 3}, {.padding = 5}});
}

TEST_F(ReductionLayouts, MisalignedStarts) {
  const Layout one{.misalignment = 1};
  for (const Layouts& layouts :
       {Layouts{one, one, one}, {{.misalignment = 3}, {}, {.misalignment = 2}}}) {
    expect_right_along({1}, kF32, {5, 1024}, layouts);
    for (const int64_t size : {2, 4099, 40'000})
      expect_right_over_everything(kF16, {size}, layouts);
  }
}

TEST_F(ReductionLayouts, NegativeStrides) {
  const Layout reversed{.steps = {-1, -1}};
  expect_right_every_way(kF32, {40, 208}, {reversed, reversed, reversed});
  expect_right_every_way(kU8, {40, 208}, {{.steps = {1, -1}}, {.steps = {-1, 1}}, {}});
}

TEST_F(ReductionLayouts, ZeroStrides) {
  expect_right_every_way(kF32, {24, 144}, {{.steps = {0, 1}}, {.steps = {1, 0}}, {}});
  expect_right_along({1}, kF32, {3, 5000}, {{.steps = {0, 0}}, {.steps = {0, 0}}, {}});
}

TEST_F(ReductionLayouts, Transposes) {
  expect_right_every_way(kF32, {48, 176}, {kTransposed, kTransposed, kTransposed});
  expect_right_every_way(kF64, {67, 71}, {kTransposed, {}, kTransposed});
}

TEST_F(ReductionLayouts, StepsOverElements) {
  expect_right_every_way(kI32, {13, 301},
                         {{.steps = {2, -3}}, {.steps = {1, 2}}, {.steps = {-1, 2}}});
}

TEST_F(ReductionLayouts, EightAxesThatDoNotMerge) {
  const Shape shape{2, 3, 2, 5, 3, 2, 2, 3};
  const Layouts layouts{
      {.order = {7, 6, 5, 4, 3, 2, 1, 0}}, {.steps = {1, 0, -1, 0, 1, 0, 2, 0}}, {}};
  expect_right_along({0, 3, 7}, kF32, shape, layouts);
  expect_right_over_everything(kF32, shape, layouts);
}

TEST_F(ReductionLayouts, LongRowsThatAreNotContiguous) {
  const int64_t width = on_gpu() ? 400'000 : 20'000;
  expect_right_every_way(kF32, {2, width}, {{.steps = {1, -2}}, kTransposed, {.padding = 1}});
}

// ---- Types ----

class ReductionTypes : public ReductionTrials, public testing::WithParamInterface<Format> {};

TEST_P(ReductionTypes, AllReductionsInOneText) {
  for (const int axis : {0, 1}) {
    const Shape shape{48, 208};
    std::vector<NamedTensor> tensors{{"x", GetParam(), shape}};
    std::string text;
    for (const char* name : kReductions) {
      tensors.push_back({std::string("the_") + name, kF64, without(shape, axis)});
      text.append(tensors.back().name).append(" = ").append(name).append("(x, #);");
    }
    expect_right(along(axis, text), tensors);
  }
}

TEST_P(ReductionTypes, AllCompositesInOneText) {
  const Shape shape{7, 208};
  const Format output = GetParam().is_float() ? GetParam() : kF32;
  expect_right(
      "p = softmax(x); q = log_softmax(x); r = rms_norm(x, w, 1); s = layer_norm(x, w, w, 1)",
      {{"x", GetParam(), shape},
       {"w", GetParam(), {shape[1]}},
       {"p", output, shape},
       {"q", output, shape},
       {"r", output, shape},
       {"s", output, shape}});
}

INSTANTIATE_TEST_SUITE_P(, ReductionTypes, testing::ValuesIn(kAllFormats),
                         [](const auto& row) { return std::string(row.param.name); });

// ---- Programs ----

using ReductionPrograms = ReductionTrials;

TEST_F(ReductionPrograms, ManyReductionsInOneText) {
  for (const Shape& shape : {Shape{9, 100}, {1, 30'000}}) {
    std::vector<NamedTensor> tensors{{"x", kF32, shape}};
    std::string text;
    for (size_t i = 0; i < 28; ++i) {
      const std::string number = std::to_string(i);
      tensors.push_back({"y" + number, kF32, {shape[0]}});
      text.append(tensors.back().name).append(" = ").append(kReductions[i % kReductions.size()]);
      text.append("(abs(abs(x) - ").append(number).append("), axis=1);");
    }
    expect_right(text, tensors);
  }
}

TEST_F(ReductionPrograms, AScalarIsReadByEveryBlockBeforeTheSumReplacesIt) {
  for (const int64_t size : {100, on_gpu() ? 2'000'003 : 50'003}) {
    Trial trial =
        trial_of("a = rr/pq; x = x + a*p; r = r - a*q; rr = sum(r*r)", {{"x", kF32, {size}},
                                                                        {"p", kF32, {size}},
                                                                        {"q", kF32, {size}},
                                                                        {"r", kF32, {size}},
                                                                        {"rr", kF32, {}},
                                                                        {"pq", kF32, {}}});
    trial.set_element("rr", 0, 6);
    trial.set_element("pq", 0, 3);
    EXPECT_EQ(first_difference(handle_.get(), trial), "");
  }
}

TEST_F(ReductionPrograms, ARowsOldResultIsReadBeforeItsNewOneIsStored) {
  for (const Shape& shape : {Shape{40, 50}, {2, 30'000}, {15'000, 4}}) {
    expect_right("x = x - m + 1; m = max(x, axis=1)",
                 {{"x", kF32, shape}, {"m", kF32, {shape[0], 1}}});
    expect_right("t = m; m = max(x, axis=0); x = x - m + t",
                 {{"x", kF32, shape}, {"m", kF32, {1, shape[1]}}});
  }
}

TEST_F(ReductionPrograms, ALaterLaunchGetsTheOldValuesThatItNeeds) {
  const NamedTensor x{"x", kF32, {30, 50}};
  const NamedTensor rows{"r", kF32, {30}};
  const NamedTensor columns{"c", kF32, {50}};
  expect_right("t = x; x = x - max(x, axis=1); c = sum(t * x, axis=0)", {x, columns});
  expect_right("c = sum(x, axis=0); r = sum(x, axis=1); x = r - c", {x, rows, columns});
  expect_right("t = c; c = sum(x, axis=0); r = sum(x * t + c, axis=1)", {x, rows, columns});
  expect_right("x = x - min(x, axis=0) - max(x, axis=1) + sum(x)", {x});
}

TEST_F(ReductionPrograms, ChainsAlongDifferentAxes) {
  const NamedTensor x{"x", kI32, {6, 20, 35}};
  expect_right("y = argmin(max(sum(x, axis=1), axis=-1), axis=0)", {x, {"y", kI64, {}}});
  expect_right("y = sum(sum(x, axis=0), axis=-1)", {x, {"y", kI64, {20}}});
  expect_right("y = sum(max(x, axis=1, keepdims=True), axis=1)", {x, {"y", kI64, {6, 35}}});
  expect_right("y = softmax(sum(x - max(x, axis=2), axis=0))", {x, {"y", kF32, {20, 35}}});
}

TEST_F(ReductionPrograms, ChainsOfMoreResultsThanOneLaunchCouldRead) {
  std::string rounds = "t = x";
  std::string products = "y = x";
  for (int i = 0; i < 40; ++i) {
    rounds += "; t = t - max(t, axis=0) + x; t = t - min(t, axis=1)";
    products += " + (x + " + std::to_string(i) + ") @ x - x @ (x - " + std::to_string(i) + ")";
  }
  expect_right(rounds + "; y = t", {{"x", kI32, {12, 40}}, {"y", kI32, {12, 40}}});
  expect_right(products, {{"x", kF64, {4, 4}}, {"y", kF64, {4, 4}}});
}

TEST_F(ReductionPrograms, NamesThatShareAViewAreOneVariable) {
  Trial trial = trial_of("s = sum(x, axis=1); same = x - s; t = max(x, axis=0); x = same * t",
                         {{"x", kF32, {12, 40}}, {"s", kF32, {12}}, {"t", kF32, {40}}});
  trial.tensors.emplace("same", trial.tensors.at("x"));
  EXPECT_EQ(first_difference(handle_.get(), trial), "");
}

TEST_F(ReductionPrograms, ResultsAreUsedAgainInRowsOfOverAMegabyte) {
  const NamedTensor x{"x", kF64, {on_gpu() ? 3 : 1, 140'001}};
  expect_right("x = softmax(x)", {x});
  expect_right("m = max(x, axis=1); x = x - m; v = var(x, axis=1)",
               {x, {"m", kF64, {x.shape[0]}}, {"v", kF64, {x.shape[0]}}});
}

}  // namespace
}  // namespace ocblas::test::reduction_results_test
