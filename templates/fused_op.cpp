#include "templates/fused_op.hpp"

#include <algorithm>

#include "templates/common/load_predicates.hpp"
#include "templates/common/lower.hpp"
#include "templates/family.hpp"

namespace ocblas::templates {

FusedOp OpFactory::make(const Subgraph& subgraph) const {
  KernelGraph kernel{subgraph.family, subgraph.graph, 0, {}};
  Graph& graph = kernel.graph;
  FusedOp op{nullptr, subgraph.domain, {}, {}, 0, {}};

  for (const Node& anchor : subgraph.anchors) op.anchors.push_back(anchor.primitive);
  for (const Subgraph::Operand& operand : subgraph.anchor_operands)
    op.arrays.push_back(operand.storage);
  std::vector<NodeId> uniform;
  for (const Port& port : std::span(graph.arrays()).subspan(subgraph.anchors.size())) {
    op.arrays.push_back(port.storage);
    if (!port.storage.is_temporary && std::ranges::count(uniform_scalars, port.storage.id) > 0)
      uniform.push_back(port.node);
  }
  op.inputs = op.arrays.size();
  for (const Port& port : graph.outputs()) op.arrays.push_back(port.storage);
  for (const Port& port : graph.scalars()) {
    op.scalars.push_back(port.storage.id);
    kernel.scalar_types.push_back(carried_type(graph.dtype_of(port)));
  }

  add_load_predicates(graph, uniform);
  kernel.cost = cost_of(graph);
  kernel.is_indexed = is_indexed(graph);
  op.prepared = subgraph.family->prepare(subgraph, kernel, *this);
  op.kernel =
      intern ? intern(std::move(kernel)) : std::make_shared<const KernelGraph>(std::move(kernel));
  return op;
}

}  // namespace ocblas::templates
