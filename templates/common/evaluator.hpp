#pragma once

#include <span>
#include <vector>

#include "templates/common/array.hpp"
#include "templates/common/vocabulary.hpp"

namespace ocblas::templates {

/// This applies a graph to vectors of elements. It emits straight-line code, or a loop if they are
/// longer than `elements_per_iteration`.
class Evaluator {
 public:
  Evaluator(ptxgen::Builder& builder, const Graph& graph, Values scalars,
            size_t elements_per_iteration)
      : builder_(builder),
        graph_(graph),
        scalars_(std::move(scalars)),
        elements_per_iteration_(elements_per_iteration) {}

  /// Takes `length` elements of each input, and returns as many of each output.
  std::vector<Values> compute(std::span<const Values> loaded, int length) const;

 private:
  std::vector<Values> compute_each(std::span<const Values> loaded, size_t count) const;
  std::vector<Values> compute_in_loop(std::span<const Values> loaded, size_t length) const;

  ptxgen::Builder& builder_;
  const Graph& graph_;
  Values scalars_;
  size_t elements_per_iteration_;
};

}  // namespace ocblas::templates
