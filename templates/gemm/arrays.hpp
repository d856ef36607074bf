#pragma once

#include "templates/gemm/work.hpp"
#include "templates/graph.hpp"

namespace ocblas::templates::gemm {

/// A kernel's scalars and arrays. Each array has strides along its first axis, its second, and the
/// batch. Those axes are k and m for A, and k and n for B; for the epilogue's they are n and m.
struct Arrays {
  /// Declares the graph's scalars, A, the Bs, and the rest of the graph's arrays.
  Arrays(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

  Values scalars;
  std::vector<Array> factors;  ///< the first one's gate stands for all
  std::vector<Array> others;   ///< the inputs and then the outputs
};

/// The address of a batch's matrix.
ptxgen::Value start_of_matrix(const Array& array, const Values& batch);

}  // namespace ocblas::templates::gemm
