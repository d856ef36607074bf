#include "templates/elementwise/family.hpp"
#include "ptxgen/text.hpp"
#include "templates/scan/plan.hpp"

namespace ocblas::templates::scan {
namespace {

struct Prepared {
  size_t axis;
  /// This zeroes the posts of a split launch.
  FusedOp clearing;
};

void add_posts(const FusedOp& clearing, int64_t chunks, OperandViews& operands, Planner& planner) {
  const int64_t words = chunks * kPostBytes / 8;
  const View posts{0, DType::i64, 1, {words, 1, 1, 1, 1, 1, 1, 1}, {1}};
  const Storage storage = planner.add_temporary(chunks * kPostBytes);
  OperandViews own;
  own.add(storage, posts);
  clearing.family().plan(clearing, own, planner);
  operands.add_copy(storage, posts);
}

class Scan final : public Family {
 public:
  std::string_view name() const override { return "scan"; }

  bool implements(const Graph& /*graph*/, const Node& node) const override {
    return node.primitive == Primitive::cumsum;
  }

  FusionRules fusion_rules() const override { return {.most_anchors = 1}; }

  std::any prepare(const Subgraph& subgraph, const KernelGraph& /*kernel*/,
                   const OpFactory& factory) const override {
    Subgraph clearing{&elementwise::family(), {}};
    clearing.graph.store("posts", clearing.graph.constant({0}, DType::i64));
    return Prepared{std::get<Along>(cumsum_in(subgraph.graph).payload).axis,
                    factory.make(clearing)};
  }

  void plan(const FusedOp& op, OperandViews& operands, Planner& planner) const override {
    const auto& [axis, clearing] = std::any_cast<const Prepared&>(op.prepared);
    const View& lead = *operands.views()[op.inputs];
    const Plan plan(operands.views(), lead, axis, op.kernel->cost, planner.hardware());
    if (plan.spec().is_split) add_posts(clearing, plan.blocks(), operands, planner);
    KernelLaunch& launch =
        planner.add_launch(op, AnySpec(plan.spec()), plan.blocks(), lead.count());
    plan.write(launch.arguments, op.kernel->scalar_types);
    operands.bind(launch);
  }

  ptxgen::Kernel emit(std::string entry, const Graph& graph, const AnySpec& spec) const override {
    return scan::emit(std::move(entry), graph, spec.as<Spec>());
  }

  KernelDescription describe(const AnySpec& any) const override {
    const auto spec = any.as<Spec>();
    const std::string_view form = spec.is_split ? "split" : spec.is_across ? "across" : "along";
    return {format_text("scan_{}", form), form,
            format_text("{}_by{}", form, int{spec.vector_length})};
  }

  std::vector<Sample> samples() const override {
    return {{"cumsum_f32", DType::f32, "y = cumsum(x, axis=1)", {"4096x4096"}},
            {"cumsum_f32", DType::f32, "y = cumsum(x, axis=0)", {"4096x4096"}},
            {"cumsum_f32", DType::f32, "y = cumsum(x)", {"16777216"}},
            {"cumsum_i64", DType::i64, "y = cumsum(x)", {"16777215"}}};
  }
};

}  // namespace

const Family& family() {
  static constexpr Scan kFamily;
  return kFamily;
}

}  // namespace ocblas::templates::scan
