// These test what the plan of a long text costs in scratch and in code.

#include <gtest/gtest.h>

#include "blas/routines/operands.hpp"
#include "blas/runtime/arguments.hpp"
#include "compiler/execution_plan.hpp"

namespace ocblas::test::long_programs_test {
namespace {

struct Cost {
  size_t scratch_bytes;
  size_t nodes;
};

/// Returns the cost of `t = x`, then `round` repeated `count` times, then `y = t`, on f32 matrices
/// of 64 MiB.
Cost cost_of(const std::string& round, int count) {
  std::string text = "t = x\n";
  for (int i = 0; i < count; ++i) text += round + "\n";
  const auto matrix = [](const char* name, uintptr_t place) {
    return blas::matrix_operand(name, graph::DType::f32, 4096, 4096,
                                std::bit_cast<const void*>(place << 32), 4096);
  };
  const std::array operands{matrix("x", 1), matrix("y", 2)};
  const std::array args{operands[0].arg(), operands[1].arg()};
  blas::Expression expression((text + "y = t").c_str(), nullptr, {});
  blas::Arguments arguments(expression);
  arguments.bind(args);
  compiler::ExecutionPlan plan;
  compiler::ResolvedGeometry geometry;
  plan.build(
      expression.schedule(arguments.bindings(), arguments, compiler::ScalarRange::any, geometry),
      arguments, {*std::ranges::find(ptxgen::kTargets, 90, &ptxgen::Target::sm), 132});
  Cost cost{plan.scratch_bytes(), 0};
  for (const templates::KernelLaunch& launch : plan.launches())
    cost.nodes += launch.op->kernel->graph.nodes().size();
  return cost;
}

TEST(LongPrograms, AChainOfProductsTakesTwoTemporaries) {
  EXPECT_EQ(cost_of("t = t @ x", 30).scratch_bytes, size_t{128} << 20);
}

TEST(LongPrograms, CodeGrowsInStepWithTheText) {
  const std::string round = "t = t / sum(t, axis=0); t = t / sum(t, axis=1)";
  const Cost shorter = cost_of(round, 32);
  const Cost longer = cost_of(round, 128);
  EXPECT_LE(longer.nodes, 4.4 * static_cast<double>(shorter.nodes));
  EXPECT_LE(longer.scratch_bytes, size_t{129} << 20);
}

}  // namespace
}  // namespace ocblas::test::long_programs_test
