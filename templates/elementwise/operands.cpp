#include "templates/elementwise/operands.hpp"

#include <algorithm>

#include "templates/lower.hpp"

namespace ocblas::templates::elementwise {

using ptxgen::Type;
using ptxgen::Value;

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

bool is_one_value(const Values& run) {
  return std::ranges::all_of(
      run, [&](Value x) { return x.operand().payload == run[0].operand().payload; });
}

}  // namespace

Operands::Operands(ptxgen::Builder& builder, const Graph& graph, const Spec& spec, size_t rank)
    : builder_(builder), graph_(graph), elements_per_pass_(elements_per_pass(graph, spec)) {
  for (const Port& port : graph.scalars()) {
    scalars_.push_back(builder.parameter(port.name, carried_type(graph.dtype_of(port))));
  }
  const auto declare = [&](const Port& port) {
    return Array::declare(builder, port.name, graph.dtype_of(port),
                          spec.runs[inputs.size() + outputs.size()], rank, spec.index_bits);
  };
  for (const Port& port : graph.arrays()) inputs.push_back(declare(port));
  for (const Port& port : graph.outputs()) outputs.push_back(declare(port));
}

std::vector<Values> Operands::compute(std::span<const Values> loaded, int length) const {
  const auto count = static_cast<size_t>(length);
  return count <= elements_per_pass_ ? compute_each(loaded, count) : compute_in_loop(loaded, count);
}

// Registers cannot be indexed, so each run is a queue: a pass takes elements from the front of the
// inputs, and puts results at the back of the outputs.
std::vector<Values> Operands::compute_in_loop(std::span<const Values> loaded, size_t length) const {
  Values initial;
  for (const Values& run : loaded) append(initial, run);
  for (const Array& output : outputs)
    initial.insert(initial.end(), length, builder_.from_bits(carried_type(output.dtype), 0));
  initial.push_back(builder_.integer(Type::u32, 0));
  const auto runs_of = [&](const Values& state, size_t first, size_t count) {
    std::vector<Values> runs;
    for (size_t k = first; k < first + count; ++k) runs.push_back(run_in(state, k, length));
    return runs;
  };

  const Values last = builder_.loop(initial, [&](const Values& state) {
    std::vector<Values> runs = runs_of(state, 0, inputs.size() + outputs.size());
    const std::vector<Values> results =
        compute_each({runs.data(), inputs.size()}, elements_per_pass_);
    Values next;
    for (size_t k = 0; k < runs.size(); ++k) {
      const bool moves = k >= inputs.size() || !is_one_value(loaded[k]);
      if (moves)
        std::shift_left(runs[k].begin(), runs[k].end(), static_cast<ptrdiff_t>(elements_per_pass_));
      if (k >= inputs.size()) std::ranges::copy_backward(results[k - inputs.size()], runs[k].end());
      append(next, runs[k]);
    }
    next.push_back(state.back() + elements_per_pass_);
    return ptxgen::Builder::Pass{next, next.back() < length};
  });
  return runs_of(last, inputs.size(), outputs.size());
}

std::vector<Values> Operands::compute_each(std::span<const Values> loaded, size_t count) const {
  std::vector<Values> runs(outputs.size());
  Values element;
  for (size_t i = 0; i < count; ++i) {
    element.clear();
    for (const Values& run : loaded) element.push_back(run[i]);
    const Values results = lower(builder_, graph_, element, scalars_);
    for (size_t output = 0; output < runs.size(); ++output) runs[output].push_back(results[output]);
  }
  return runs;
}

}  // namespace ocblas::templates::elementwise
