#include "cublas/blas/integer_products.hpp"

#include <algorithm>

#include "cublas/core/formula.hpp"
#include "cublas/core/types.hpp"

namespace ocblas::cublas {
namespace {

/// Returns the transpose of op(X), so that C's last axis is the contiguous one.
ocblas_tensor_t transposed(std::string_view name, const StridedMatrices& x, ocblas_dtype_t dtype,
                           int64_t rows, int64_t columns, int64_t batch) {
  if (x.op < OCBLAS_OP_N || x.op > OCBLAS_OP_C)
    refuse_value("op", name, " is ", int{x.op}, "; it must be 0 to 2");
  const bool is_plain = x.op == OCBLAS_OP_N;
  const int64_t least = std::max<int64_t>(is_plain ? rows : columns, 1);
  if (x.leading < least)
    refuse_value("ld", name, " is ", x.leading, "; it must be at least ", least);
  const Axis outer{columns, is_plain ? x.leading : 1};
  const Axis inner{rows, is_plain ? 1 : x.leading};
  if (batch == 1) return tensor_of(x.data, dtype, {outer, inner});
  return tensor_of(x.data, dtype, {{batch, x.stride}, outer, inner});
}

}  // namespace

void multiply_integers(const Call& call, ocblas_dtype_t sums, const ProductSizes& sizes,
                       const void* alpha, const StridedMatrices& a, const StridedMatrices& b,
                       const void* beta, const StridedMatrices& c) {
  const auto [m, n, k, batch] = sizes;
  for (const auto& [name, size] : {std::pair{"m", m}, {"n", n}, {"k", k}, {"batch", batch}}) {
    if (size < 0) refuse_value(name, " is ", size, "; it must not be negative");
  }
  Formula formula("C = ");
  formula.bind("C", transposed("c", c, sums, m, n, batch));
  const ocblas_tensor_t left = transposed("a", a, OCBLAS_I8, m, k, batch);
  const ocblas_tensor_t right = transposed("b", b, OCBLAS_I8, k, n, batch);
  if (m == 0 || n == 0 || batch == 0) return;
  const auto is_zero = [&](const char* name, const void* scalar) {
    return !call.has_device_scalars() && read_scalar(name, scalar, sums).re == 0;
  };
  if (k == 0 || is_zero("alpha", alpha)) {
    formula.write("0");
  } else {
    formula.write("alpha * (B @ A)").bind("A", left).bind("B", right);
    formula.bind_scalar(call, "alpha", alpha, sums);
  }
  if (!is_zero("beta", beta))
    formula.write(" + where(beta == 0, 0, beta * C)").bind_scalar(call, "beta", beta, sums);
  formula.run(call);
}

}  // namespace ocblas::cublas
