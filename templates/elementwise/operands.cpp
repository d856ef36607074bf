#include "templates/elementwise/operands.hpp"

#include <algorithm>

#include "templates/gates.hpp"
#include "templates/lower.hpp"

namespace ocblas::templates::elementwise {
namespace {

/// The driver takes about 12 ms for a kernel, and 4 more for each 100 instructions. A loop has
/// instructions of its own.
constexpr size_t kStraightBudget = 232;
constexpr size_t kPassBudget = 160;

/// Each pass moves every register of the runs, so there are at most four, unless that is nothing
/// beside the arithmetic.
size_t elements_per_pass(const Graph& graph, const Spec& spec) {
  auto elements = static_cast<size_t>(spec.run_length * spec.runs_per_thread);
  if (!spec.may_loop || elements == 1) return elements;
  const size_t instructions = static_cast<size_t>(cost_of(graph));
  if (elements * instructions <= kStraightBudget) return elements;
  const size_t fewest = instructions > 2 * kStraightBudget ? 1 : std::max<size_t>(elements / 4, 1);
  while (elements > fewest && elements * instructions > kPassBudget) elements /= 2;
  return elements;
}

}  // namespace

Operands::Operands(ptxgen::Builder& builder, const Graph& graph, const Spec& spec, size_t rank)
    : Evaluator(builder, graph, declare_scalars(builder, graph), elements_per_pass(graph, spec)) {
  const auto declare = [&](const Port& port) {
    return Array::declare(builder, port.name, graph.dtype_of(port),
                          spec.runs[inputs.size() + outputs.size()], rank, spec.index_bits);
  };
  for (const Port& port : graph.arrays()) inputs.push_back(declare(port));
  for (const Port& port : graph.outputs()) outputs.push_back(declare(port));
  apply_gates(graph, inputs);
}

}  // namespace ocblas::templates::elementwise
