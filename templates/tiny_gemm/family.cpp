#include "templates/tiny_gemm/family.hpp"

#include "ptxgen/text.hpp"
#include "templates/gemm/plan.hpp"
#include "templates/tiny_gemm/emit.hpp"
#include "templates/tiny_gemm/plan.hpp"

namespace ocblas::templates::tiny_gemm {
namespace {

class TinyGemm final : public Family {
 public:
  std::string_view name() const override { return "tiny_gemm"; }

  bool implements(const Graph& /*graph*/, const Node& /*node*/) const override { return false; }

  void plan(const FusedOp& /*op*/, OperandViews& /*operands*/,
            Planner& /*planner*/) const override {
    throw std::logic_error("only the gemm family plans a batch of tiny matrices");
  }

  ptxgen::Kernel emit(std::string entry, const Graph& graph, const AnySpec& spec) const override {
    return tiny_gemm::emit(std::move(entry), graph, spec.as<Spec>());
  }

  KernelDescription describe(const AnySpec& any) const override {
    const auto spec = any.as<Spec>();
    const std::string sizes = format_text("{}x{}x{}", spec.m, spec.n, spec.k);
    return {format_text("gemm_tiny_{}_{}", name_of(spec.dtype), sizes), "tiny", "tiny_" + sizes};
  }

  std::vector<Sample> samples() const override { return {}; }
};

}  // namespace

const Family& family() {
  static constexpr TinyGemm kFamily;
  return kFamily;
}

void plan_batch(const FusedOp& op, const gemm::Problem& problem, OperandViews& operands,
                Planner& planner) {
  const Plan plan(problem, planner.hardware());
  KernelLaunch& launch =
      planner.add_launch(op, AnySpec(plan.spec()), plan.blocks(), problem.result.count());
  plan.write(launch.arguments, op.kernel->scalar_types);
  operands.bind(launch, [&](size_t array) { return plan.layout().matrix(array).view; });
  if (!planner.wants_summaries()) return;
  launch.summary = format_text("{}: tiny, {} in a block",
                               summary_of(gemm::sizes_of(plan.layout()), plan.spec().dtype),
                               plan.block_matrices());
}

}  // namespace ocblas::templates::tiny_gemm
