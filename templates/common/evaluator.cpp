#include "templates/common/evaluator.hpp"

#include <algorithm>

#include "templates/common/conversions.hpp"
#include "templates/common/lower.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

std::vector<Values> Evaluator::compute(std::span<const Values> loaded, int length) const {
  const auto count = static_cast<size_t>(length);
  return count <= elements_per_iteration_ ? compute_each(loaded, count)
                                          : compute_in_loop(loaded, count);
}

// Registers cannot be indexed, so each vector is a queue: an iteration takes elements from the
// front of the inputs, and puts results at the back of the outputs.
std::vector<Values> Evaluator::compute_in_loop(std::span<const Values> loaded,
                                               size_t length) const {
  Values initial;
  for (const Values& vector : loaded) append(initial, vector);
  for (const Port& output : graph_.outputs())
    initial.insert(initial.end(), length, zero_of(builder_, graph_.dtype_of(output)));
  initial.push_back(builder_.integer(Type::u32, 0));
  const auto vectors_of = [&](const Values& state, size_t first, size_t count) {
    std::vector<Values> vectors;
    for (size_t k = first; k < first + count; ++k) vectors.push_back(slice_of(state, k, length));
    return vectors;
  };

  const Values last = builder_.loop(initial, [&](const Values& state) {
    std::vector<Values> vectors = vectors_of(state, 0, loaded.size() + graph_.outputs().size());
    const std::vector<Values> results =
        compute_each({vectors.data(), loaded.size()}, elements_per_iteration_);
    Values next;
    for (size_t k = 0; k < vectors.size(); ++k) {
      const bool moves = k >= loaded.size() || !is_one_value(loaded[k]);
      if (moves)
        std::shift_left(vectors[k].begin(), vectors[k].end(),
                        static_cast<ptrdiff_t>(elements_per_iteration_));
      if (k >= loaded.size())
        std::ranges::copy_backward(results[k - loaded.size()], vectors[k].end());
      append(next, vectors[k]);
    }
    next.push_back(state.back() + elements_per_iteration_);
    return ptxgen::Builder::Iteration{next, next.back() < length};
  });
  return vectors_of(last, loaded.size(), graph_.outputs().size());
}

std::vector<Values> Evaluator::compute_each(std::span<const Values> loaded, size_t count) const {
  std::vector<Values> vectors(graph_.outputs().size());
  Values element;
  for (size_t i = 0; i < count; ++i) {
    element.clear();
    for (const Values& vector : loaded) element.push_back(vector[i]);
    const Values results = lower(builder_, graph_, element, scalars_);
    for (size_t output = 0; output < vectors.size(); ++output)
      vectors[output].push_back(results[output]);
  }
  return vectors;
}

}  // namespace ocblas::templates
