#pragma once

#include <span>

#include "blas/expression.hpp"
#include "blas/tensor.hpp"
#include "templates/short_array.hpp"

namespace ocblas::blas {

/// One call's arguments, matched with an expression's variables.
class Arguments {
 public:
  /// Throws Refusal.
  Arguments(const Expression& expression, std::span<const ocblas_arg_t> args);

  std::span<const Tensor> tensors() const { return {tensors_.data(), tensor_count_}; }
  const Tensor& tensor(language::VariableId variable) const {
    return tensors_[values[variable].bits];
  }

  // By variable.
  ShortArray<language::Binding> bindings;
  ShortArray<templates::Number> values;  ///< a scalar, or a tensor's place

 private:
  void bind(const Expression& expression, const ocblas_arg_t& arg, size_t position);
  void relate_to(size_t output);

  size_t tensor_count_ = 0;
  std::array<Tensor, language::kMaxTensors> tensors_;
  std::array<language::VariableId, language::kMaxTensors> variables_;  ///< of the tensors
};

}  // namespace ocblas::blas
