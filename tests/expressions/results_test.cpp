// These check results against the host evaluator and the named calls, bit for bit.

#include <algorithm>
#include <deque>
#include <span>

#include "expressions/arrays.hpp"
#include "expressions/generator.hpp"
#include "oracle/catalogue.hpp"
#include "oracle/inputs.hpp"
#include "support/environment.hpp"

namespace ocblas::test::results_test {
namespace {

TEST(RandomExpressions, MatchTheEvaluator) {
  // On a GPU, each seed has a kernel or two to compile.
  const uint64_t seeds = seed_count(on_gpu() ? 200 : 400);
  const Handle handle;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    EXPECT_EQ(first_difference(handle.get(), random_trial(seed)), "") << "seed " << seed;
  }
  // A refused trial agrees with the evaluator without testing a kernel.
  EXPECT_GE(handle.counter(OCBLAS_COUNTER_LAUNCHES), static_cast<int64_t>(seeds));
}

struct Operand {
  Layout layout{};
  /// If this is set, it replaces the test's own format.
  std::optional<Format> format{};
};

/// Runs `y = a - b * 3; z = a + z`, or as much of it as has operands, on each shape.
class ExpressionLayouts : public testing::TestWithParam<Format> {
 protected:
  void expect_right(const std::vector<Shape>& shapes, const std::vector<Operand>& a_b_y_z,
                    int divisions = 0) {
    for (const Shape& shape : shapes) {
      Trial trial(1);
      for (size_t i = 0; i < a_b_y_z.size(); ++i) {
        const auto& [layout, format] = a_b_y_z[i];
        trial.add_tensor({"abyz"[i]}, format.value_or(GetParam()), shape, layout, i >= 2);
      }
      Tree value{"-", {{"a"}, {"*", {{"b"}, {"3"}}}}};
      for (int i = 0; i < divisions; ++i) value = {"+", {{"/", {value, {"3"}}}, {"a"}}};
      trial.statements.push_back({"y", value});
      if (trial.tensors.contains("z")) trial.statements.push_back({"z", {"+", {{"a"}, {"z"}}}});
      EXPECT_EQ(first_difference(handle_.get(), trial), "");
    }
  }

  Handle handle_;
};

TEST_P(ExpressionLayouts, Contiguous) {
  const std::vector<Shape> shapes{{3}, {37}, {4131}};
  expect_right(shapes, {{}, {{.steps = {0}}}, {}});
  for (const int64_t shift : {1, 7}) {
    expect_right(shapes, {{{.misalignment = shift + 2}},
                          {{.misalignment = 5}, kU8},
                          {{.misalignment = shift}},
                          {{.misalignment = shift}}});
  }
}

TEST_P(ExpressionLayouts, RunsForwardBackwardAndRepeated) {
  expect_right({{2, 3, 16}, {3, 5, 304}}, {{{.steps = {1, -1, -1}}},
                                           {{.steps = {1, 1, 0}}},
                                           {{.padding = 16}},
                                           {{.order = {1, 0, 2}, .steps = {2, 1, -1}}}});
}

TEST_P(ExpressionLayouts, SingleElements) {
  expect_right({{2, 3, 5}, {3, 7, 101}}, {{{.steps = {1, 2, -3}}},
                                          {{.steps = {0, 1, 1}, .misalignment = 1}},
                                          {{.steps = {-1, 1, 2}, .padding = 1}},
                                          {{.misalignment = 3}}});
}

TEST_P(ExpressionLayouts, TilesOfRuns) {
  const std::vector<Shape> square_narrow_and_ragged{{64, 128}, {16, 528}, {528, 16}, {80, 144}};
  expect_right(square_narrow_and_ragged, {{kTransposed}, {{.steps = {1, -1}}}, {}});
  expect_right({{2, 48, 80}, {3, 16, 16}},
               {{{.order = {0, 2, 1}}, kI8}, {{.steps = {1, 1, 0}}}, {}, {{.order = {2, 0, 1}}}});
}

TEST_P(ExpressionLayouts, TilesOfShorterRuns) {
  expect_right({{72, 136}, {68, 132}, {66, 130}}, {{kTransposed}, {}, {}, {kTransposed}});
}

TEST_P(ExpressionLayouts, TilesOfSingleElements) {
  expect_right({{64, 64}, {9, 301}, {301, 9}, {67, 71}}, {{{.order = {1, 0}, .steps = {-1, 2}}},
                                                          {{.steps = {0, 1}}},
                                                          {{.misalignment = 1}},
                                                          {{.order = {1, 0}, .padding = 3}}});
}

TEST_P(ExpressionLayouts, ExpressionsLongEnoughToLoopOverARun) {
  constexpr int kDivisions = 11;
  expect_right({{4131}}, {{{.misalignment = 1}}, {{.steps = {0}}}, {}, {}}, kDivisions);
  expect_right({{1051}}, {{{.steps = {2}}}, {}, {}}, kDivisions);
  expect_right({{48, 80}}, {{kTransposed}, {{.steps = {1, -1}}}, {}, {kTransposed}}, kDivisions);
}

TEST_P(ExpressionLayouts, HeavyExpressions) {
  constexpr int kDivisions = 15;
  expect_right({{301}}, {{{.misalignment = 1}}, {}, {}}, kDivisions);
  expect_right({{16, 48}}, {{kTransposed}, {}, {}}, kDivisions);
}

TEST_P(ExpressionLayouts, EightAxesThatDoNotMerge) {
  expect_right({{2, 3, 2, 2, 3, 2, 2, 3}},
               {{{.order = {7, 6, 5, 4, 3, 2, 1, 0}}}, {{.steps = {1, 0, -1, 0, 1, 0, 2, 0}}}, {}});
}

INSTANTIATE_TEST_SUITE_P(, ExpressionLayouts, testing::Values(kI8, kBf16, kF32, kF64),
                         [](const auto& row) { return std::string(row.param.name); });

/// Gathers calls of functions into one text, each with an output of its own.
class FunctionBatch {
 public:
  FunctionBatch(const Handle& handle, const Format& format) : handle_(handle), format_(format) {
    while (inputs_.size() < 3) {
      Bits& bits = inputs_.emplace_back(random_values(format, kCount, inputs_.size()));
      std::ranges::copy(special_values(format), bits.begin() + 3 * std::ssize(inputs_));
    }
  }

  void add(const OperationCase& operation) {
    const Problem problem = operation.problem(format_);
    std::vector<std::string> operands;
    while (operands.size() < operation.inputs) operands.emplace_back(input(operands.size()));
    if (operation.scalars[0][0] != 0) operands.emplace_back(scalar(operation, problem.s));
    if (operation.scalars[0][1] != 0) operands.emplace_back(scalar(operation, problem.t));
    const char* output = new_name();
    text_.append(output).append(" = ").append(operation.name).append("(");
    for (const std::string& operand : operands) text_.append(operand).append(",");
    text_.append(")\n");
    const Array& array = arrays_.emplace_back(handle_, format_, Numbers(kCount));
    arguments_.emplace_back(output, array);
    results_.emplace_back(&operation, &array);
  }

  void expect_the_named_calls_bits() const {
    Expr(text_).run(handle_, arguments_);
    for (const auto& [operation, array] : results_) {
      const Problem problem = operation->problem(format_);
      EXPECT_TRUE(array->holds_bits(evaluate(handle_, problem, operation->call, inputs_, kCount)))
          << operation->describe(problem);
    }
  }

 private:
  static constexpr size_t kCount = 256;

  const char* new_name() {
    return names_.emplace_back(std::string("v").append(std::to_string(names_.size()))).c_str();
  }

  /// An input is bound on its first use, since a name that the text lacks is refused.
  const char* input(size_t position) {
    const char* name = std::array{"a", "b", "c"}[position];
    if (position < bound_inputs_) return name;
    arguments_.emplace_back(
        name, arrays_.emplace_back(Array::of_bits(handle_, format_, inputs_[bound_inputs_++])));
    return name;
  }

  const char* scalar(const OperationCase& operation, double value) {
    const char* name = new_name();
    const bool is_integer = !format_.is_float() || operation.op == Op::powi;
    arguments_.push_back(is_integer ? Argument(name, static_cast<int>(value))
                                    : Argument(name, value));
    return name;
  }

  const Handle& handle_;
  Format format_;
  std::string text_;
  std::vector<Bits> inputs_;
  size_t bound_inputs_ = 0;
  std::deque<std::string> names_;
  std::deque<Array> arrays_;
  std::vector<Argument> arguments_;
  std::vector<std::pair<const OperationCase*, const Array*>> results_;
};

// Each function runs in f32 and in one more type, since every named call is a kernel to compile.
TEST(ExpressionFunctions, GiveTheBitsOfTheirNamedCalls) {
  constexpr size_t kBatch = 24;
  const Handle handle;
  for (const Format& format : std::span(kAllFormats).first(OCBLAS_BOOL)) {
    std::vector<const OperationCase*> operations;
    for (size_t i = 0; i < catalogue().size(); ++i) {
      const OperationCase& operation = catalogue()[i];
      const auto others =
          std::ranges::count_if(kAllFormats, [&](const Format& x) { return operation.takes(x); }) -
          1;
      const bool has_turn = format.dtype == 1 + static_cast<int64_t>(i) % others;
      if (operation.op != Op::cast && (format.dtype == OCBLAS_F32 || has_turn)) {
        operations.push_back(&operation);
      }
    }
    for (size_t first = 0; first < operations.size(); first += kBatch) {
      FunctionBatch batch(handle, format);
      for (size_t i = first; i < std::min(first + kBatch, operations.size()); ++i) {
        batch.add(*operations[i]);
      }
      batch.expect_the_named_calls_bits();
    }
  }
}

TEST(ExpressionFunctions, FusedTheyGiveTheBitsOfAChainOfCalls) {
  const Handle h;
  std::vector<float> values;
  for (const uint64_t bits : random_values(kF32, 2000, 1)) {
    values.push_back(static_cast<float>(kF32.decode(bits)));
  }
  const Buffer<float> x(h, values);
  Buffer<float> left(h, x.size());
  Buffer<float> right(h, x.size());
  h.add_scalar(0.3, x, left);
  h.gelu(left, left);
  h.tanh(x, right);
  h.exp(right, right);
  h.mul(left, right, left);
  h.sin(x, right);
  h.add(left, right, left);
  h.softplus(x, right);
  h.div(left, right, left);
  Bits chained;
  for (const float value : left.to_host()) chained.push_back(kF32.encode(value));

  const Array y(h, kF32, Numbers(values.size()));
  Expr("y = (gelu(x + 0.3) * exp(tanh(x)) + sin(x)) / softplus(x)").run(h, {{"x", x}, {"y", y}});
  EXPECT_TRUE(y.holds_bits(chained));
}

// A quotient that is stored in 16 bits is worked out more cheaply, which must not show.
TEST(ExpressionFunctions, QuotientsOfMixedHalvesRoundAsInF32) {
  const Handle handle;
  const Shape shape{128, 128};
  for (const Format& dividend : {kF16, kBf16}) {
    Trial trial(1);
    trial.add_tensor("a", dividend, {shape[0], 1}, {}, false);
    trial.add_tensor("b", kF16, {shape[1]}, {}, false);
    trial.add_tensor("c", kBf16, {shape[1]}, {}, false);
    for (const auto& [name, divisor] : {std::pair{"w", "b"}, {"x", "c"}, {"y", "b"}, {"z", "c"}}) {
      trial.add_tensor(name, *name < 'y' ? kF16 : kBf16, shape, {}, true);
      trial.statements.push_back({name, {"/", {{"a"}, {divisor}}}});
    }
    EXPECT_EQ(first_difference(handle.get(), trial), "");
  }
}

}  // namespace
}  // namespace ocblas::test::results_test
