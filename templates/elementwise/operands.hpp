#pragma once

#include "templates/common/evaluator.hpp"
#include "templates/elementwise/parameters.hpp"

namespace ocblas::templates::elementwise {

/// This declares an elementwise kernel's parameters, and applies its graph.
class Operands : public Parameters<ParameterDeclarer> {
 public:
  Operands(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : Operands(builder, graph, spec, graph) {}
  /// `compute` gives the outputs of `evaluated`, which has the same inputs and scalars.
  Operands(ptxgen::Builder& builder, const Graph& graph, const Spec& spec, const Graph& evaluated);

  /// Takes `length` elements of each input, and returns as many of each output.
  std::vector<Values> compute(std::span<const Values> loaded, int length) const {
    return evaluator_->compute(loaded, length);
  }

  Values scalars;
  std::vector<Array> inputs;
  std::vector<Array> outputs;

 private:
  std::optional<Evaluator> evaluator_;
};

}  // namespace ocblas::templates::elementwise
