#include "templates/gemm/family.hpp"

#include "graph/error.hpp"
#include "ptxgen/text.hpp"
#include "templates/common/load_predicates.hpp"
#include "templates/elementwise/family.hpp"
#include "templates/gemm/as_reduction.hpp"
#include "templates/gemm/emit.hpp"
#include "templates/gemm/plan.hpp"
#include "templates/gemm/planning/panels.hpp"
#include "templates/gemm/planning/repacking.hpp"
#include "templates/tiny_gemm/family.hpp"
#include "templates/tiny_gemm/plan.hpp"

namespace ocblas::templates::gemm {
namespace {

struct Prepared {
  Contraction contraction;
  /// These copy the left factor or a right one to where the fastest kernel can read it. The inputs
  /// are the uniform scalars of the factors' predicate, and then the factor.
  std::array<FusedOp, 2> repackings;
  std::optional<FusedOp> reduction;
  FusedOp tiny;
};

Subgraph repacking_of(const Graph& epilogue, DType dtype) {
  Subgraph copy{&elementwise::family(), {}};
  if (epilogue.arrays()[0].predicate) {
    copy.graph = predicated_copy(epilogue, 0, dtype);
  } else {
    copy.graph.store("out", copy.graph.array("in", dtype));
  }
  return copy;
}

/// Returns the elements from the first to past the last, for strides that are not negative.
int64_t reach_of(const View& view) {
  int64_t reach = 1;
  for (size_t axis = 0; axis < view.rank; ++axis)
    reach += view.strides[axis] * (view.sizes[axis] - 1);
  return reach;
}

void plan_repacking(const FusedOp& op, size_t factor, const View& copy, OperandViews& operands,
                    Planner& planner) {
  const Storage scratch = planner.add_temporary(reach_of(copy) * bytes_of(copy.dtype));
  OperandViews own;
  for (const Storage& scalar : std::span(op.arrays).first(op.inputs - 1))
    own.add({scalar.id}, planner.view_of({scalar.id}));
  own.add(operands, factor);
  own.add(scratch, copy);
  op.family().plan(op, own, planner);
  operands.replace(factor, scratch, copy);
}

/// Factors that repeat their elements can ask for any amount of work.
[[noreturn]] void refuse(const std::string& shape, int64_t k, std::string_view limit) {
  throw ExpressionError(
      ExpressionError::Kind::too_large,
      format_text(
          "a product of shape {} with an inner size of {} takes more than {}, which is the limit",
          shape, k, limit));
}

void plan_launch(const FusedOp& op, const Problem& problem, const OperandViews& operands,
                 Planner& planner) {
  const Plan plan(problem, planner.hardware());
  if (plan.blocks() > ptxgen::kMaxGridBlocks) {
    refuse(planner.sizes().describe(op.domain.shape), problem.k,
           "2^31 - 1 tiles or steps along it");
  }
  KernelLaunch& launch =
      planner.add_launch(op, AnySpec(plan.spec()), plan.blocks(), problem.result.count());
  plan.write(launch.arguments, op.kernel->scalar_types, launch.maps);
  operands.bind(launch, [&](size_t array) { return plan.view_of(array); });
  planner.reserve_partials(plan.partial_bytes());
  if (planner.wants_summaries()) launch.summary = plan.summary();
}

/// The copies that fit are made first, so that all the panels share them.
void plan_product(const FusedOp& op, const Problem& problem, OperandViews& operands,
                  Planner& planner) {
  std::optional<Panels> panels;
  for (size_t factor = 0; factor <= problem.products; ++factor) {
    const std::optional<View> copy = repacked(problem, factor, planner.hardware());
    if (!copy) continue;
    if (const std::optional<Panels> own = panels_for(problem, factor, *copy, planner.hardware())) {
      panels = own;
    } else {
      plan_repacking(
          std::any_cast<const Prepared&>(op.prepared).repackings[std::min<size_t>(factor, 1)],
          factor, *copy, operands, planner);
    }
  }
  if (!panels) return plan_launch(op, problem, operands, planner);

  for (int64_t first = 0; first < problem.result.sizes[panels->axis]; first += panels->size) {
    OperandViews parts;
    for (size_t i = 0; i < problem.views.size(); ++i) {
      const bool is_k = i <= problem.products && panels->axis == (i == 0 ? 0 : 1);
      parts.add(operands, i);
      if (!is_k) parts.narrow(i, part_of(*problem.views[i], *panels, first));
    }
    const View result = part_of(problem.result, *panels, first);
    plan_product(op, {result, problem.k, problem.products, problem.first_output, parts.views()},
                 parts, planner);
  }
}

class Gemm final : public Family {
 public:
  std::string_view name() const override { return "gemm"; }

  bool implements(const Graph& /*graph*/, const Node& node) const override {
    return node.primitive == Primitive::product;
  }

  // The products' accumulators share a thread's registers.
  FusionRules fusion_rules() const override {
    return {.reads_operands_from_memory = true, .most_anchors = 2, .takes_addresses = false};
  }

  bool can_fuse(const Graph& graph, const Node& first, const Node& other) const override {
    const auto right_extents = [&](const Node& node) {
      return graph.nodes()[node.operands[1]].shape.extents;
    };
    if (is_complex(first.dtype)) return &first == &other;
    return first.operands[0] == other.operands[0] && first.payload == other.payload &&
           right_extents(first) == right_extents(other) &&
           graph.nodes()[first.operands[1]].dtype == graph.nodes()[other.operands[1]].dtype;
  }

  std::any prepare(const Subgraph& subgraph, const KernelGraph& kernel,
                   const OpFactory& factory) const override {
    // The copy's own arrays are bound when it is planned, and it has its predicate already.
    const OpFactory plain{.intern = factory.intern};
    const auto repacking = [&](size_t factor) {
      return plain.make(repacking_of(kernel.graph, subgraph.anchor_operands[factor].dtype));
    };
    Subgraph tiny = subgraph;
    tiny.family = &tiny_gemm::family();
    Prepared prepared{std::get<Contraction>(subgraph.anchors[0].payload),
                      {repacking(0), repacking(1)},
                      std::nullopt,
                      factory.make(tiny)};
    if (const std::optional<Subgraph> sums = as_reduction(subgraph))
      prepared.reduction = factory.make(*sums);
    return prepared;
  }

  void plan(const FusedOp& op, OperandViews& operands, Planner& planner) const override {
    const auto& [contraction, repackings, reduction, tiny] =
        std::any_cast<const Prepared&>(op.prepared);
    const size_t products = op.anchors.size();
    const Sizes& sizes = planner.sizes();

    // A vector gains the axis that it lacks, so that every array is a matrix.
    const AxisSet no_columns = contraction.has_columns ? 0 : 1;
    const auto lacking = static_cast<AxisSet>(no_columns | (contraction.has_rows ? 0 : 2));
    for (size_t i = 1; i < operands.views().size(); ++i)
      operands.insert_axes(i, i <= products ? no_columns : lacking);
    const View result = with_axes(sizes.dense(op.domain.shape, DType::u8), lacking);
    const Problem problem{result, sizes[contraction.inner], products, op.inputs, operands.views()};
    // This keeps the size of a factor's copy from overflowing.
    if (problem.k > (int64_t{1} << 60) / result.count())
      refuse(sizes.describe(op.domain.shape), problem.k, "2^60 multiply-adds");

    if (tiny_gemm::is_tiny_batch(problem))
      return tiny_gemm::plan_batch(tiny, problem, operands, planner);
    if (reduction && !problem.has_structure([](Structure own) { return own != Structure{}; })) {
      if (const Layout layout(problem); is_faster_as_reduction(layout)) {
        KernelLaunch& launch = plan_as_reduction(*reduction, operands, problem, planner);
        if (!planner.wants_summaries()) return;
        launch.summary =
            format_text("{}: {}, blocks {}", summary_of(sizes_of(layout), problem.views[0]->dtype),
                        reduction->family().describe(launch.spec).entry, launch.blocks);
        return;
      }
    }
    plan_product(op, problem, operands, planner);
  }

  ptxgen::Kernel emit(std::string entry, const Graph& graph, const AnySpec& spec) const override {
    return gemm::emit(std::move(entry), graph, spec.as<Spec>());
  }

  KernelDescription describe(const AnySpec& any) const override {
    const auto spec = any.as<Spec>();
    const std::string_view core = name_of(spec.core);
    return {
        format_text("gemm_{}_{}_{}x{}", core, name_of(spec.dtype), spec.tile_m, spec.tile_n), core,
        format_text("{}_{}x{}{}{}{}", core, spec.tile_m, spec.tile_n, spec.is_split ? "_split" : "",
                    spec.is_ragged ? "_ragged" : "", spec.cluster_blocks > 1 ? "_cluster" : "")};
  }

  std::vector<Sample> samples() const override { return product_samples(); }
};

}  // namespace

const Family& family() {
  static constexpr Gemm kFamily;
  return kFamily;
}

}  // namespace ocblas::templates::gemm
