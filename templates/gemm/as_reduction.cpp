#include "templates/gemm/as_reduction.hpp"

#include "graph/complex.hpp"
#include "graph/rewrite.hpp"
#include "templates/reduce/family.hpp"

namespace ocblas::templates::gemm {

std::optional<Subgraph> as_reduction(const Subgraph& products) {
  const auto& contraction = std::get<Contraction>(products.anchors[0].payload);
  const Shape& shape = products.domain.shape;
  const bool has_matrix = contraction.has_rows && contraction.has_columns;
  if (has_matrix && shape.extents[0] != kOne && shape.extents[1] != kOne) return std::nullopt;

  // The plan says which axis is summed, so any axis will do here.
  Subgraph result{&reduce::family(), {}, {shape, 1}};
  Graph& graph = result.graph;
  const auto factor = [&](const std::string& name, size_t position) {
    const auto [storage, dtype] = products.anchor_operands[position];
    return parts_of(cast(graph.array(name, dtype, storage), products.anchors[0].dtype));
  };
  const Parts left = factor("left", 0);
  rewrite(products.graph, graph, [&](NodeId id, std::span<const Term>) -> std::optional<Term> {
    const Node& node = products.graph.nodes()[id];
    if (node.primitive != Primitive::array || node.index() >= products.anchors.size()) return {};
    const Parts term =
        product_of(left, factor("right" + std::to_string(node.index()), 1 + node.index()));
    // The matrix cores start from +0, as BLAS does, and so never give -0.
    const auto sum = [](Term part) { return apply(Primitive::sum, {part}) + 0; };
    return term.imaginary ? joined({sum(term.real), sum(*term.imaginary)}) : sum(term.real);
  });
  const size_t arrays = graph.arrays().size() + graph.outputs().size();
  for (size_t array = products.anchor_operands.size(); array < arrays; ++array)
    graph.set_per_row(array);
  return result;
}

KernelLaunch& plan_as_reduction(const FusedOp& op, OperandViews& operands, const Problem& problem,
                                Planner& planner) {
  const size_t axis = problem.result.sizes[0] == 1 ? 0 : 1;
  // k is the left factor's axis 0 and a right one's axis 1, so one side must be transposed.
  for (size_t factor = 0; factor <= problem.products; ++factor) {
    if ((factor == 0) == (axis == 1)) operands.transpose(factor);
  }
  View space = problem.result;
  space.sizes[axis] = problem.k;
  space.rank = std::max(space.rank, axis + 1);
  return reduce::plan_over(space, static_cast<AxisSet>(1 << axis), op, operands, planner);
}

}  // namespace ocblas::templates::gemm
