// The simulated device is an sm_80, so without a GPU nothing else runs a reduction's clusters.

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "compiler/pipeline.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/sim/simulator.hpp"
#include "templates/reduce/emit.hpp"
#include "templates/reduce/plan.hpp"

namespace ocblas::test::cluster_reductions_test {
namespace {

using namespace templates;
using graph::Graph;
using reduce::Form;
using Row = std::vector<double>;

constexpr int64_t kRows = 2;

double sum(const Row& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

Row mapped(Row x, const std::function<double(double)>& function) {
  std::ranges::transform(x, x.begin(), function);
  return x;
}

Row centred(const Row& x) {
  const double mean = sum(x) / static_cast<double>(x.size());
  return mapped(x, [&](double value) { return value - mean; });
}

Row softmax(const Row& x) {
  const Row weights = mapped(x, [](double value) { return std::exp(value); });
  return mapped(weights, [total = sum(weights)](double weight) { return weight / total; });
}

Row layer_norm(const Row& x) {
  const Row d = centred(x);
  const double variance =
      std::inner_product(d.begin(), d.end(), d.begin(), 0.0) / static_cast<double>(d.size());
  return mapped(d, [&](double value) { return value / std::sqrt(variance + 0.5) * 2 + 8; });
}

Row row_sum(const Row& x) { return {sum(x)}; }

Row argmax(const Row& x) { return {static_cast<double>(std::ranges::max_element(x) - x.begin())}; }

struct Function {
  /// The expression goes from x to y, which are both f32.
  std::string source;
  Row (*reference)(const Row&);
  /// The tolerance is relative.
  double tolerance;
};

const Function kSoftmax{"y = softmax(x)", softmax, 1e-6};
const Function kLayerNorm{"y = layer_norm(x, 2, 8, 0.5)", layer_norm, 3e-7};
const Function kSum{"y = sum(x, axis=1)", row_sum, 0};
const Function kArgmax{"y = argmax(x, axis=1)", argmax, 0};
// A cluster loops only over a row that is needed twice.
const Function kSecondSum{"y = sum(x - min(x, axis=1) + 1, axis=1)", row_sum, 0};
const Function kSecondArgmax{"y = argmax(x - min(x, axis=1), axis=1)", argmax, 0};

struct Case {
  std::string name;
  Function function;
  Form form;
  bool is_ragged;
};

/// This is the one launch for an sm_90, over dense arrays.
struct Planned {
  Planned(const Function& function, int64_t width)
      : columns(width), results(std::ssize(function.reference(Row(2))) == 1 ? 1 : width) {
    graph::Sizes sizes;
    const compiler::Ast program = compiler::parse(function.source);
    std::vector<compiler::Binding> bindings;
    for (const compiler::Variable& variable : program.variables) {
      const auto id = static_cast<compiler::VariableId>(bindings.size());
      const View view{0, DType::f32, 2, {variable.is_assigned ? results : columns, kRows}, {}};
      bindings.push_back({compiler::Binding::Kind::tensor, DType::f32, id, id, sizes.add(view, 2)});
    }
    const FusedOp op = compile(program, {{bindings, sizes}}).fused.ops.at(0);
    graph = op.kernel->graph;

    const View x = sizes.dense(bindings[graph.arrays().at(0).storage.id].shape, DType::f32);
    const View y = sizes.dense(bindings[graph.outputs().at(0).storage.id].shape, DType::f32);
    const std::array views{&x, &y};
    const reduce::Profile profile(graph, op.kernel->cost);
    const reduce::Plan plan({x, op.domain.axes, views}, profile,
                            {ptxgen::find_target(90).value(), 132});
    spec = plan.spec();
    blocks = static_cast<uint32_t>(plan.blocks());
    plan.write(arguments, {});
  }

  int64_t columns;
  /// This counts the results of one row.
  int64_t results;
  Graph graph;
  reduce::Spec spec{};
  uint32_t blocks = 0;
  KernelArguments arguments{};
};

/// The width is searched for, so that tuning the plan does not move a case off what it covers.
std::optional<Planned> narrowest_with_cluster(const Case& wanted) {
  for (int64_t width = 1536; width < 1 << 21; width *= 2) {
    Planned planned(wanted.function, width + (wanted.is_ragged ? 3 : 0));
    const reduce::Spec& spec = planned.spec;
    if (spec.cluster_blocks > 1 && spec.form == wanted.form && spec.is_ragged == wanted.is_ragged)
      return planned;
  }
  return std::nullopt;
}

/// Returns whole numbers from 1, so that sums are exact. Each row has its largest twice: late in
/// the first row, and in the second at both ends, which are the edges of a ragged one.
std::vector<float> rows_of(size_t columns) {
  std::mt19937 random(1);
  std::vector<float> values(kRows * columns);
  for (float& value : values) value = static_cast<float>(1 + random() % 4);
  for (const size_t place : {columns * 5 / 7, columns - 1, columns, 2 * columns - 1})
    values[place] = 6;
  return values;
}

std::vector<float> simulate(const ptxgen::Kernel& kernel, Planned& planned,
                            const std::vector<float>& x) {
  std::vector<float> y(static_cast<size_t>(kRows * planned.results));
  ptxgen::sim::GlobalMemory memory;
  KernelArguments& arguments = planned.arguments;
  arguments.address(0) = memory.allocate(4 * x.size()).value();
  arguments.address(1) = memory.allocate(4 * y.size()).value();
  memory.copy(arguments.address(0), std::bit_cast<uint64_t>(x.data()), 4 * x.size());
  simulate(kernel, {.blocks = planned.blocks, .arguments = arguments.all()}, memory);
  memory.read(arguments.address(1), y.data(), 4 * y.size(), false);
  return y;
}

using ClusterReductions = testing::TestWithParam<Case>;

TEST_P(ClusterReductions, AgreeWithTheHost) {
  const Function& function = GetParam().function;
  std::optional<Planned> planned = narrowest_with_cluster(GetParam());
  ASSERT_TRUE(planned) << "no width gets a cluster in this form";
  const ptxgen::Kernel kernel = emit("reduction", planned->graph, planned->spec);
  ASSERT_GT(kernel.cluster_blocks, 1);
  EXPECT_TRUE(may_launch_early(kernel));

  const int64_t columns = planned->columns;
  const std::vector<float> x = rows_of(static_cast<size_t>(columns));
  const std::vector<float> y = simulate(kernel, *planned, x);
  auto actual = y.begin();
  for (auto row = x.begin(); row != x.end(); row += columns) {
    for (const double expected : function.reference(Row(row, row + columns))) {
      ASSERT_NEAR(*actual, expected, function.tolerance * expected)
          << "result " << actual - y.begin() << " of rows of " << columns;
      ++actual;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Sm90, ClusterReductions,
                         testing::Values(Case{"SoftmaxHeld", kSoftmax, Form::held, false},
                                         Case{"SoftmaxRagged", kSoftmax, Form::held, true},
                                         Case{"SoftmaxLooped", kSoftmax, Form::looped, false},
                                         Case{"LayerNormHeld", kLayerNorm, Form::held, false},
                                         Case{"LayerNormRagged", kLayerNorm, Form::held, true},
                                         Case{"LayerNormLoopedRagged", kLayerNorm, Form::looped,
                                              true},
                                         Case{"SumHeld", kSum, Form::held, false},
                                         Case{"SumRagged", kSum, Form::held, true},
                                         Case{"SumLoopedRagged", kSecondSum, Form::looped, true},
                                         Case{"ArgmaxHeld", kArgmax, Form::held, false},
                                         Case{"ArgmaxRagged", kArgmax, Form::held, true},
                                         Case{"ArgmaxLooped", kSecondArgmax, Form::looped, false}),
                         [](const testing::TestParamInfo<Case>& own) { return own.param.name; });

}  // namespace
}  // namespace ocblas::test::cluster_reductions_test
