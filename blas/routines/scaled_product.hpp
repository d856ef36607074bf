#pragma once

#include "blas/routines/built_in.hpp"

/// This file has what gemv and gemm share. A failed check throws Refusal.
namespace ocblas::blas {

/// Computes output = alpha * product + beta * output, and reads nothing of a term whose scalar is
/// 0. Beside complex matrices, each scalar may be real or complex.
class ScaledProduct {
 public:
  /// `product` is the text of an expression in the two factors.
  ScaledProduct(std::string_view output, std::string_view product);

  void run(const Call& call, const Operand& alpha, const Operand& left, const Operand& right,
           const Operand& beta, const Operand& output) const;
  /// Computes output = beta * output, for a call that has no product to add.
  void scale_only(const Call& call, const Operand& beta, const Operand& output) const;

 private:
  /// These are the expressions that read beta.
  struct Updates {
    /// `scaled` is the text for beta times the output.
    Updates(std::string_view output, std::string_view product, const std::string& scaled);

    SharedExpression& scaling;
    SharedExpression& updating;
    // These two serve scalars in device memory, which the host cannot test for 0 or 1.
    SharedExpression& choosing_scale;
    SharedExpression& choosing;
  };

  const Updates& updates_for(const Operand& beta) const {
    return beta.is_complex() ? by_complex_ : by_real_;
  }

  SharedExpression& clearing_;
  SharedExpression& overwriting_;
  Updates by_real_;
  Updates by_complex_;
};

/// Returns the text for a scalar times an array, which a complex 1 leaves alone. Its imaginary 0
/// would make NaN of an infinity.
std::string times_unless_one(std::string_view scalar, std::string_view array);

void check_operation(std::string_view name, ocblas_operation_t op);

/// This is a C argument with its name.
template <class T>
struct Named {
  std::string_view name;
  T value;
};

/// Refuses an output at a factor's address. An expression refuses all other overlap, but lets an
/// output be the very view of what it sums.
void check_not_in_place(Named<const void*> output, Named<const void*> factor);

struct ProductTypes {
  graph::DType factors;
  graph::DType output;
};

/// `operands` names the two factors and the output, whose types these are.
ProductTypes checked_types(const std::array<std::string_view, 3>& operands,
                           const std::array<Named<ocblas_dtype_t>, 3>& types);

inline ProductTypes gemv_types(ocblas_dtype_t atype, ocblas_dtype_t xtype, ocblas_dtype_t ytype) {
  return checked_types({"A", "x", "y"}, {{{"atype", atype}, {"xtype", xtype}, {"ytype", ytype}}});
}

}  // namespace ocblas::blas
