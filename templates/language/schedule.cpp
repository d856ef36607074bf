#include "templates/language/schedule.hpp"

#include <algorithm>

#include "ptxgen/float_environment.hpp"
#include "templates/short_array.hpp"

namespace ocblas::templates::language {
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

}  // namespace

HostTerms::HostTerms(const TypedProgram& program, const std::vector<bool>& is_on_host)
    : places_(is_on_host.size()),
      can_check_assumptions_(std::ranges::all_of(
          program.conditions.assumptions, [&](NodeId id) -> bool { return is_on_host[id]; })) {
  const Graph& graph = program.graph;
  if (graph.scalars().empty()) return;
  for (size_t id = 0; id < is_on_host.size(); ++id) {
    if (!is_on_host[id]) continue;
    Node node = graph.nodes()[id];
    const DType operand_dtype = node.operands.empty() ? node.dtype : graph.operand_dtype(node);
    for (NodeId& operand : node.operands) operand = places_[operand];
    if (node.primitive == Primitive::scalar) node.position = graph.scalars()[node.position].tag;
    places_[id] = static_cast<uint32_t>(steps_.size());
    steps_.push_back({std::move(node), operand_dtype});
  }
  for (Requirement requirement : program.conditions.requirements) {
    if (!is_on_host[requirement.holds]) continue;
    requirement.holds = places_[requirement.holds];
    requirement.shown = places_[requirement.shown];
    requirements_.push_back(std::move(requirement));
  }
  for (const NodeId id : program.conditions.assumptions) assumptions_.push_back(places_[id]);
}

bool HostTerms::evaluate(std::span<const Number> scalars, std::span<uint64_t> terms) const {
  if (!can_check_assumptions_) return false;
  if (steps_.empty()) return true;
  const ptxgen::DefaultFloatEnvironment environment;
  const ShortArray<Number> values(steps_.size());
  for (size_t place = 0; place < steps_.size(); ++place) {
    const auto& [node, operand_dtype] = steps_[place];
    if (node.operands.empty()) {
      values[place] = node.primitive == Primitive::scalar ? scalars[node.position] : node.constant;
    } else {
      std::array<Number, 3> operands{};
      std::ranges::transform(node.operands, operands.begin(),
                             [&](NodeId from) { return values[from]; });
      values[place] = templates::evaluate(node.primitive, node.dtype, operand_dtype,
                                          {operands.data(), node.operands.size()});
    }
    terms[place] = carried_bits(values[place], node.dtype);
  }
  for (const Requirement& requirement : requirements_) {
    if (values[requirement.holds].bits != 0) continue;
    throw LanguageError(LanguageError::Kind::invalid,
                        requirement.message(values[requirement.shown].real()));
  }
  return std::ranges::all_of(assumptions_, [&](uint32_t place) { return values[place].bits != 0; });
}

Schedule schedule(TypedProgram program, std::span<const Binding> bindings, bool is_elementwise) {
  const Graph& graph = program.graph;
  const std::vector<bool> is_on_host = nodes_on_host(graph, bindings);
  Schedule result{HostTerms(program, is_on_host), {}, {}, std::move(program.shape_rules)};
  std::vector<Source> sources(is_on_host.size());
  for (NodeId id = 0; id < sources.size(); ++id) {
    // Constants go into the kernel's text.
    if (is_on_host[id] && graph.nodes()[id].primitive != Primitive::constant)
      sources[id] = {Source::Kind::scalar, id};
  }
  if (is_elementwise) {
    result.launches = launches_by_shape(graph, bindings, sources);
    return result;
  }
  result.launches = launches_in_order(program, bindings, sources, Reuse::on_chip);
  Launches apart = launches_in_order(program, bindings, sources, Reuse::next_launch);
  if (apart.all.size() > result.launches.all.size()) result.apart = std::move(apart);
  return result;
}

}  // namespace ocblas::templates::language
