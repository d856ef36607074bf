#include "compiler/passes/hoist_scalars.hpp"

#include <algorithm>

#include "graph/rewrite.hpp"
#include "graph/short_array.hpp"
#include "ptxgen/float_environment.hpp"

namespace ocblas::compiler {
namespace {

std::vector<bool> nodes_on_host(const Graph& graph, std::span<const Binding> bindings) {
  // Without the library, there is no host to work terms out.
  const bool takes_terms =
      std::ranges::find(bindings, Binding::Kind::typed_scalar, &Binding::kind) == bindings.end();
  std::vector<bool> is_on_host;
  for (const Node& node : graph.nodes()) {
    if (node.operands.empty()) {
      is_on_host.push_back(node.primitive == Primitive::scalar ||
                           node.primitive == Primitive::constant);
    } else {
      is_on_host.push_back(
          takes_terms && can_evaluate(node.primitive, graph.operand_dtype(node)) &&
          std::ranges::all_of(node.operands, [&](NodeId id) -> bool { return is_on_host[id]; }));
    }
  }
  return is_on_host;
}

/// Returns what the outputs need, down to the first nodes that are on the host.
std::vector<bool> nodes_in_kernels(const Graph& graph, const std::vector<bool>& is_on_host) {
  std::vector<bool> is_needed(is_on_host.size());
  for (const Port& output : graph.outputs()) is_needed[output.node] = true;
  for (size_t id = is_needed.size(); id-- > 0;) {
    if (!is_needed[id] || is_on_host[id]) continue;
    for (const NodeId operand : graph.nodes()[id].operands) is_needed[operand] = true;
  }
  return is_needed;
}

}  // namespace

HostTerms hoist_scalars(TypedGraph& typed, std::span<const Binding> bindings) {
  const Graph& graph = typed.graph;
  const std::vector<bool> is_on_host = nodes_on_host(graph, bindings);
  const std::vector<bool> is_in_kernel = nodes_in_kernels(graph, is_on_host);
  // Constants go into a kernel's text.
  const auto is_passed = [&](NodeId id) {
    return is_in_kernel[id] && is_on_host[id] && graph.nodes()[id].primitive != Primitive::constant;
  };

  Conditions conditions = std::exchange(typed.conditions, {});
  std::erase_if(conditions.requirements,
                [&](const Requirement& x) { return !is_on_host[x.holds]; });
  const bool can_check =
      std::erase_if(conditions.assumptions, [&](NodeId id) { return !is_on_host[id]; }) == 0;
  std::vector<NodeId> roots = conditions.nodes();
  for (NodeId id = 0; id < is_on_host.size(); ++id) {
    if (is_passed(id)) roots.push_back(id);
  }

  Graph host;
  const std::vector<bool> is_term = reachable(graph, roots);
  std::vector<NodeId> terms(is_term.size());
  for (NodeId id = 0; id < terms.size(); ++id) {
    if (!is_term[id]) continue;
    std::vector<Term> operands;
    for (const NodeId operand : graph.nodes()[id].operands)
      operands.push_back({&host, terms[operand]});
    terms[id] = copy_node(graph, id, host, operands).node;
    if (is_passed(id)) host.store("", {&host, terms[id]}, {terms[id]});
  }
  conditions.renumber(terms);

  Graph device;
  const auto as_scalar = [&](NodeId id, std::span<const Term>) -> std::optional<Term> {
    if (!is_passed(id)) return std::nullopt;
    return device.scalar("", graph.nodes()[id].dtype, {terms[id]});
  };
  rewrite(graph, device, as_scalar, is_in_kernel);
  typed.graph = std::move(device);
  return {std::move(host), std::move(conditions), can_check};
}

bool HostTerms::evaluate(std::span<const Number> scalars, std::span<uint64_t> terms) const {
  if (!can_check_assumptions_) return false;
  const std::vector<Node>& nodes = graph_.nodes();
  if (nodes.empty()) return true;
  const ptxgen::DefaultFloatEnvironment environment;
  const ShortArray<Number> values(nodes.size());
  for (size_t id = 0; id < nodes.size(); ++id) {
    const Node& node = nodes[id];
    values[id] = value_on_host(graph_, node, scalars, &values[0]);
    terms[id] = carried_bits(values[id], node.dtype);
  }
  for (const Requirement& requirement : conditions_.requirements) {
    if (values[requirement.holds].bits != 0) continue;
    throw ExpressionError(ExpressionError::Kind::invalid,
                          requirement.message(values[requirement.shown].real()));
  }
  return std::ranges::all_of(conditions_.assumptions,
                             [&](NodeId id) { return values[id].bits != 0; });
}

}  // namespace ocblas::compiler
