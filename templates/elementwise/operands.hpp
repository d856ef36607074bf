#pragma once

#include <span>
#include <vector>

#include "ptxgen/builder.hpp"
#include "templates/elementwise/spec.hpp"
#include "templates/graph.hpp"

namespace ocblas::templates::elementwise {

/// Declares a graph's scalars, inputs and outputs as parameters, each array with `rank` strides.
class Operands {
 public:
  Operands(ptxgen::Builder& builder, const Graph& graph, const Spec& spec, size_t rank);

  /// From `length` elements of each input to as many of each output.
  std::vector<Values> compute(std::span<const Values> loaded, int length) const;

  std::vector<Array> inputs;
  std::vector<Array> outputs;

 private:
  std::vector<Values> compute_each(std::span<const Values> loaded, size_t count) const;
  std::vector<Values> compute_in_loop(std::span<const Values> loaded, size_t length) const;

  ptxgen::Builder& builder_;
  const Graph& graph_;
  Values scalars_;
  size_t elements_per_pass_;
};

}  // namespace ocblas::templates::elementwise
