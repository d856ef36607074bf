#include "templates/reduce/family.hpp"

#include "ptxgen/text.hpp"
#include "templates/reduce/emit.hpp"
#include "templates/reduce/plan.hpp"

namespace ocblas::templates::reduce {
namespace {

Sample sample_of(std::string_view function, DType dtype, int rows = 4096, int columns = 1024,
                 int axis = -1) {
  Sample sample{format_text("reduction_{}_{}", function, name_of(dtype)),
                dtype,
                format_text("y = {}(x, axis={})", function, axis),
                {format_text("x={}x{}", rows, columns), std::to_string(columns)}};
  if (function.ends_with("_norm")) {
    sample.text = format_text("y = {}(x, w, {}eps)", function, function == "rms_norm" ? "" : "b, ");
    sample.scalars = {"eps"};
  }
  return sample;
}

class Reduce final : public Family {
 public:
  std::string_view name() const override { return "reduce"; }

  bool implements(const Graph& /*graph*/, const Node& node) const override {
    return is_reduction(node.primitive);
  }

  // The reductions' states share a block's shared memory.
  FusionRules fusion_rules() const override { return {.most_anchors = 64}; }

  std::any prepare(const Subgraph& /*subgraph*/, const KernelGraph& kernel,
                   const OpFactory& /*factory*/) const override {
    return Profile(kernel.graph, kernel.cost);
  }

  void plan(const FusedOp& op, OperandViews& operands, Planner& planner) const override {
    plan_over(planner.sizes().dense(op.domain.shape, DType::u8), op.domain.axes, op, operands,
              planner);
  }

  ptxgen::Kernel emit(std::string entry, const Graph& graph, const AnySpec& spec) const override {
    return reduce::emit(std::move(entry), graph, spec.as<Spec>());
  }

  KernelDescription describe(const AnySpec& any) const override {
    const auto spec = any.as<Spec>();
    const std::string_view form = name_of(spec.form);
    return {
        format_text("reduction_{}", form), form,
        format_text("{}_{}{}{}", form, spec.is_across ? "across" : "along",
                    spec.is_ragged ? "_ragged" : "", spec.cluster_blocks > 1 ? "_cluster" : "")};
  }

  std::vector<Sample> samples() const override {
    // These shapes reach the looped, split, ragged, across and clustered kernels.
    std::vector<Sample> others{sample_of("sum", DType::f32, 4096, 65536),
                               sample_of("sum", DType::f32, 1, 1 << 24),
                               sample_of("sum", DType::f32, 4096, 1023),
                               sample_of("sum", DType::f32, 4, 1 << 20, 0),
                               sample_of("sum", DType::f32, 1024, 1 << 20, 0),
                               sample_of("sum", DType::f32, 1 << 20, 256, 0),
                               sample_of("argmax", DType::f32, 1, (1 << 24) - 1),
                               sample_of("softmax", DType::bf16, 4096, 65536),
                               sample_of("softmax", DType::bf16, 4096, 50257),
                               sample_of("softmax", DType::f32, 1024, 1 << 22),
                               sample_of("layer_norm", DType::bf16, 4096, 65536)};
    std::vector<Sample> all;
    for (const DTypeInfo& info : kDTypes) {
      if (kQuantizedTypes.has(info.dtype)) continue;
      for (const std::string_view function :
           {"sum", "mean", "var", "max", "min", "argmax", "argmin"}) {
        if (!is_complex(info.dtype) || function == "sum" || function == "mean")
          all.push_back(sample_of(function, info.dtype));
      }
      if (!kFloatTypes.has(info.dtype)) continue;
      for (const char* function : {"softmax", "log_softmax", "rms_norm", "layer_norm"})
        all.push_back(sample_of(function, info.dtype));
    }
    all.insert(all.end(), others.begin(), others.end());
    return all;
  }
};

}  // namespace

const Family& family() {
  static constexpr Reduce kFamily;
  return kFamily;
}

KernelLaunch& plan_over(const View& space, AxisSet axes, const FusedOp& op,
                        const OperandViews& operands, Planner& planner) {
  const Plan plan({space, axes, operands.views()}, std::any_cast<const Profile&>(op.prepared),
                  planner.hardware());
  KernelLaunch& launch = planner.add_launch(op, AnySpec(plan.spec()), plan.blocks(), plan.count());
  plan.write(launch.arguments, op.kernel->scalar_types);
  operands.bind(launch);
  planner.reserve_partials(plan.partial_bytes());
  if (plan.prefers_separate_passes()) planner.prefer_separate_passes();
  return launch;
}

}  // namespace ocblas::templates::reduce
