#include "templates/elementwise/family.hpp"

#include "ptxgen/text.hpp"
#include "templates/elementwise/emit.hpp"
#include "templates/elementwise/plan.hpp"

namespace ocblas::templates::elementwise {
namespace {

class Elementwise final : public Family {
 public:
  std::string_view name() const override { return "elementwise"; }

  // A user's function needs NVRTC, which only these kernels go through.
  bool implements(const Graph& /*graph*/, const Node& node) const override {
    return node.primitive == Primitive::call;
  }

  void plan(const FusedOp& op, OperandViews& operands, Planner& planner) const override {
    const KernelGraph& kernel = *op.kernel;
    const Graph& graph = kernel.graph;
    // A scatter's view repeats its elements along the axes of its indices.
    const bool scatters = graph.nodes()[graph.outputs()[0].node].primitive == Primitive::scatter;
    Space space = scatters
                      ? Space(planner.sizes().dense(op.domain.shape, DType::u8), operands.views())
                      : Space(*operands.views()[op.inputs], operands.views());
    const Plan plan(space,
                    {op.inputs, kernel.cost, planner.hardware().target.sm, kernel.is_indexed});
    KernelLaunch& launch =
        planner.add_launch(op, AnySpec(plan.spec()), plan.blocks(), space.count());
    plan.write(launch.arguments, op.kernel->scalar_types);
    operands.bind(launch);
  }

  ptxgen::Kernel emit(std::string entry, const Graph& graph, const AnySpec& spec) const override {
    return elementwise::emit(std::move(entry), graph, spec.as<Spec>());
  }

  KernelDescription describe(const AnySpec& any) const override {
    const auto spec = any.as<Spec>();
    const std::string_view variant = name_of(spec.variant);
    return {format_text("expression_{}", variant), variant,
            format_text("{}_by{}{}", variant, int{spec.vector_length},
                        spec.index_bits == 64 ? "_wide" : "")};
  }

  // The named operations show the contiguous kernels, so these are the strided and tiled ones.
  std::vector<Sample> samples() const override {
    std::vector<Sample> all;
    for (const DTypeInfo& info : kDTypes) {
      if (kQuantizedTypes.has(info.dtype)) continue;
      for (const char* side : {"1024", "1023"}) {
        const std::string matrix = format_text("{0}x{0}", side);
        all.push_back({format_text("expression_bias_{}", info.name),
                       info.dtype,
                       "y = x + b",
                       {matrix, format_text("b={}", side)}});
        all.push_back({format_text("expression_transpose_{}", info.name),
                       info.dtype,
                       "y = x",
                       {matrix},
                       {"x"}});
      }
    }
    all.push_back({"expression_bias_f32", DType::f32, "y = x + b", {"65536x65536", "b=65536"}});
    all.push_back({"expression_transpose_f32", DType::f32, "y = x", {"65536x65536"}, {"x"}});
    return all;
  }
};

}  // namespace

const Family& family() {
  static constexpr Elementwise kFamily;
  return kFamily;
}

}  // namespace ocblas::templates::elementwise
