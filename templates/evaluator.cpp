#include "templates/evaluator.hpp"

#include <algorithm>

#include "templates/lower.hpp"

namespace ocblas::templates {
namespace {

using ptxgen::Type;
using ptxgen::Value;

bool is_one_value(const Values& run) {
  return std::ranges::all_of(
      run, [&](Value x) { return x.operand().payload == run[0].operand().payload; });
}

}  // namespace

Values declare_scalars(ptxgen::Builder& builder, const Graph& graph) {
  Values scalars;
  scalars.reserve(graph.scalars().size());
  for (const Port& port : graph.scalars())
    scalars.push_back(builder.parameter(port.name, carried_type(graph.dtype_of(port))));
  return scalars;
}

std::vector<Values> Evaluator::compute(std::span<const Values> loaded, int length) const {
  const auto count = static_cast<size_t>(length);
  return count <= elements_per_pass_ ? compute_each(loaded, count) : compute_in_loop(loaded, count);
}

// Registers cannot be indexed, so each run is a queue: a pass takes elements from the front of the
// inputs, and puts results at the back of the outputs.
std::vector<Values> Evaluator::compute_in_loop(std::span<const Values> loaded,
                                               size_t length) const {
  Values initial;
  for (const Values& run : loaded) append(initial, run);
  for (const Port& output : graph_.outputs())
    initial.insert(initial.end(), length,
                   builder_.from_bits(carried_type(graph_.dtype_of(output)), 0));
  initial.push_back(builder_.integer(Type::u32, 0));
  const auto runs_of = [&](const Values& state, size_t first, size_t count) {
    std::vector<Values> runs;
    for (size_t k = first; k < first + count; ++k) runs.push_back(run_in(state, k, length));
    return runs;
  };

  const Values last = builder_.loop(initial, [&](const Values& state) {
    std::vector<Values> runs = runs_of(state, 0, loaded.size() + graph_.outputs().size());
    const std::vector<Values> results =
        compute_each({runs.data(), loaded.size()}, elements_per_pass_);
    Values next;
    for (size_t k = 0; k < runs.size(); ++k) {
      const bool moves = k >= loaded.size() || !is_one_value(loaded[k]);
      if (moves)
        std::shift_left(runs[k].begin(), runs[k].end(), static_cast<ptrdiff_t>(elements_per_pass_));
      if (k >= loaded.size()) std::ranges::copy_backward(results[k - loaded.size()], runs[k].end());
      append(next, runs[k]);
    }
    next.push_back(state.back() + elements_per_pass_);
    return ptxgen::Builder::Pass{next, next.back() < length};
  });
  return runs_of(last, loaded.size(), graph_.outputs().size());
}

std::vector<Values> Evaluator::compute_each(std::span<const Values> loaded, size_t count) const {
  std::vector<Values> runs(graph_.outputs().size());
  Values element;
  for (size_t i = 0; i < count; ++i) {
    element.clear();
    for (const Values& run : loaded) element.push_back(run[i]);
    const Values results = lower(builder_, graph_, element, scalars_);
    for (size_t output = 0; output < runs.size(); ++output) runs[output].push_back(results[output]);
  }
  return runs;
}

}  // namespace ocblas::templates
