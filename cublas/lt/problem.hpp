#pragma once

#include <string>

#include "cublas/core/types.hpp"
#include "cublas/lt/operands.hpp"

namespace ocblas::cublas {

struct Epilogue {
  enum class Activation : uint8_t { none, relu, gelu };
  /// The bias vector gets the sums of one of these.
  enum class Gradient : uint8_t { none, of_d, of_a, of_b };

  uint32_t number;
  const char* name;
  Activation activation = Activation::none;
  bool adds_bias = false;
  /// The auxiliary matrix holds ReLU's signs as bits, or GELU's input.
  bool has_aux = false;
  /// The product is multiplied by the activation's derivative, which the auxiliary matrix gives.
  bool is_backward = false;
  Gradient gradient = Gradient::none;

  bool has_bias_vector() const { return adds_bias || gradient != Gradient::none; }
};

/// This is a product as its descriptors state it. The heuristic and the product itself both make
/// one, so they refuse the same. C is left out, since with a beta of 0 it may be anything.
struct Problem {
  Problem(const Matmul* its_descriptor, const Layout* a_layout, const Layout* b_layout,
          const Layout* d_layout);

  /// With an FP8 output, the bias has C's type unless the descriptor names one.
  ocblas_dtype_t bias_dtype(const Layout* c_layout) const;
  /// Returns the text for a report.
  std::string shape() const;

  const Matmul& descriptor;
  const Epilogue& epilogue;
  Matrix a;
  Matrix b;
  Matrix d;
  ProductTypes types;
  ocblas_dtype_t scalars;
  ocblas_dtype_t aux_dtype;
};

}  // namespace ocblas::cublas
