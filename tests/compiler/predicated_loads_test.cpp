// These test the kernels for scalars on the device, which no sample of the dump tool has.

#include <gmock/gmock.h>

#include "blas/routines/operands.hpp"
#include "blas/runtime/arguments.hpp"
#include "compiler/pipeline.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "support/ptxas.hpp"

namespace ocblas::test::predicated_loads_test {
namespace {

using graph::DType;

class PredicatedLoads : public WithPtxas {
 protected:
  /// A is square, and B and C have `columns` columns of that side.
  static void expect_assemble(const std::string& product, DType dtype, int64_t side,
                              int64_t columns) {
    const std::string source =
        "kept = where(beta == 0, 0, beta * C)\n"
        "C = where(alpha == 0, kept, fma(alpha, " +
        product + ", kept))";
    SCOPED_TRACE(testing::Message() << product << " of " << side << " in " << name_of(dtype));
    const auto at = [](uintptr_t place) { return std::bit_cast<const void*>(place << 32); };
    const std::array operands{blas::device_scalar("alpha", computed_dtype(dtype), at(1)),
                              blas::device_scalar("beta", computed_dtype(dtype), at(2)),
                              blas::matrix_operand("A", dtype, side, side, at(3), side),
                              blas::matrix_operand("B", dtype, side, columns, at(4), side),
                              blas::matrix_operand("C", dtype, side, columns, at(5), side)};
    std::array<ocblas_arg_t, 5> args{};
    std::ranges::transform(operands, args.begin(), &blas::Operand::arg);
    blas::Expression expression(source.c_str(), nullptr, {"alpha", "beta"});
    blas::Arguments arguments(expression);
    arguments.bind(args);
    compiler::ExecutionPlan plan;
    compiler::ResolvedGeometry geometry;
    plan.build(
        expression.schedule(arguments.bindings(), arguments, compiler::ScalarRange::any, geometry),
        arguments, {GetParam(), 132});

    ASSERT_FALSE(plan.launches().empty());
    for (const templates::KernelLaunch& launch : plan.launches()) {
      const graph::Graph& graph = launch.op->kernel->graph;
      EXPECT_TRUE(std::ranges::any_of(graph.arrays(),
                                      [](const auto& x) { return x.predicate.has_value(); }));
      const ptxgen::Kernel kernel = compiler::emit(*launch.op->kernel, launch.spec);
      EXPECT_EQ(may_launch_early(kernel), GetParam().sm >= 90);
      expect_assembles({&kernel, 1});
    }
  }
};
INSTANTIATE_TEST_SUITE_P(Ptxas, PredicatedLoads, testing::ValuesIn(ptxgen::kTargets), target_name);

TEST_P(PredicatedLoads, AssembleWithoutSpillsOrNotices) {
  for (const DType dtype : {DType::f16, DType::f32, DType::f64}) {
    expect_assemble("B @ A", dtype, 4096, 4096);
    expect_assemble("sum(A * B, axis=0)", dtype, 4096, 1);
  }
  expect_assemble("B @ A", DType::bf16, 1023, 1023);
  expect_assemble("B @ A", DType::bf16, 4096, 8);
}

}  // namespace
}  // namespace ocblas::test::predicated_loads_test
