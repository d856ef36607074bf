#pragma once

#include "templates/elementwise/spec.hpp"
#include "templates/evaluator.hpp"

namespace ocblas::templates::elementwise {

/// Declares a graph's scalars, inputs and outputs as parameters, each array with `rank` strides.
class Operands : public Evaluator {
 public:
  Operands(ptxgen::Builder& builder, const Graph& graph, const Spec& spec, size_t rank);

  std::vector<Array> inputs;
  std::vector<Array> outputs;
};

}  // namespace ocblas::templates::elementwise
