#pragma once

#include "cublas/core/call.hpp"

namespace ocblas::cublas {

struct ProductSizes {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch;
};

struct StridedMatrices {
  const void* data;
  Operation op;
  int64_t leading;
  int64_t stride;
};

/// Runs a gemm whose A and B are i8. C, alpha and beta have the type `sums`.
void multiply_integers(const Call& call, ocblas_dtype_t sums, const ProductSizes& sizes,
                       const void* alpha, const StridedMatrices& a, const StridedMatrices& b,
                       const void* beta, const StridedMatrices& c);

}  // namespace ocblas::cublas
