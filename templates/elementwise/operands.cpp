#include "templates/elementwise/operands.hpp"

#include <algorithm>

#include "templates/common/load_predicates.hpp"
#include "templates/common/lower.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::elementwise {
namespace {

namespace tuned = h100::elementwise;

/// Each iteration moves every register of the vectors, so there are at most four, unless that is
/// nothing beside the arithmetic.
size_t elements_per_iteration(const Graph& graph, const Spec& spec) {
  auto elements = static_cast<size_t>(spec.vector_length * spec.vectors_per_thread);
  if (!spec.may_loop || elements == 1) return elements;
  const auto instructions = static_cast<size_t>(cost_of(graph));
  if (elements * instructions <= tuned::kStraightBudget) return elements;
  const size_t fewest =
      instructions > 2 * tuned::kStraightBudget ? 1 : std::max<size_t>(elements / 4, 1);
  while (elements > fewest && elements * instructions > tuned::kIterationBudget) elements /= 2;
  return elements;
}

}  // namespace

Operands::Operands(ptxgen::Builder& builder, const Graph& graph, const Spec& spec,
                   const Graph& evaluated) {
  ParameterDeclarer declarer(builder, graph);
  declarer.add_graph_arrays(spec.layouts);
  walk(declarer, spec);
  const auto first_output = declarer.declared_arrays.begin() + std::ssize(graph.arrays());
  inputs.assign(declarer.declared_arrays.begin(), first_output);
  outputs.assign(first_output, declarer.declared_arrays.end());
  scalars = declarer.declared_scalars;
  evaluator_.emplace(builder, evaluated, scalars, elements_per_iteration(graph, spec));
  emit_load_predicates(graph, inputs);
}

}  // namespace ocblas::templates::elementwise
