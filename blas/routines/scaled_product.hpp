#pragma once

#include "blas/routines/built_in.hpp"

/// What gemv and gemm share. Faults throw Refusal.
namespace ocblas::blas {

/// output = alpha * product + beta * output, which reads nothing of a term whose scalar is 0.
class ScaledProduct {
 public:
  /// `product` is a text of the two factors.
  ScaledProduct(std::string_view output, std::string_view product);

  void run(const Call& call, const Operand& alpha, const Operand& left, const Operand& right,
           const Operand& beta, const Operand& output) const;
  /// Where there is no product to add.
  void scale_only(const Call& call, const Operand& beta, const Operand& output) const;

 private:
  SharedExpression& clearing_;
  SharedExpression& scaling_;
  SharedExpression& overwriting_;
  SharedExpression& updating_;
  // For scalars that the host cannot see.
  SharedExpression& choosing_scale_;
  SharedExpression& choosing_;
};

void check_operation(std::string_view name, ocblas_operation_t op);

/// A C argument.
template <class T>
struct Named {
  std::string_view name;
  T value;
};

/// An expression refuses all other sharing, but lets an output be the very view of what it sums.
void check_not_in_place(Named<const void*> output, Named<const void*> factor);

struct ProductTypes {
  graph::DType factors;
  graph::DType output;
};

/// `operands` names the two factors and the output, whose types these are.
ProductTypes checked_types(const std::array<std::string_view, 3>& operands,
                           const std::array<Named<ocblas_dtype_t>, 3>& types);

}  // namespace ocblas::blas
