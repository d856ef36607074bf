// This file runs gemv as an expression that sums along one axis of the matrix.

#include "blas/routines/entry.hpp"
#include "blas/routines/scaled_product.hpp"
#include "graph/band_view.hpp"
#include "graph/overlap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;
using Offset = graph::BandView::Offset;

/// alpha and beta are of the type that A is computed in.
struct Gemv {
  ocblas_operation_t op;
  int64_t m;
  int64_t n;
  const void* alpha;
  const void* a;
  int64_t lda;
  const void* x;
  int64_t incx;
  const void* beta;
  void* y;
  int64_t incy;
};

/// The strides count the elements from one operand to the next.
struct Batch {
  int64_t count = 1;
  int64_t sa = 0;
  int64_t sx = 0;
  int64_t sy = 0;
};

/// The expression would refuse this too, but could not name the arguments.
void check_batches_apart(const Operand& y, int64_t incy, const Batch& batch) {
  if (batch.count == 1) return;
  const compiler::Variable variable{"y"};
  const Tensor tensor(variable, *y.arg().tensor);
  if (tensor.is_too_wide || self_overlap(tensor.view) != graph::Overlap::yes) return;
  throw Refusal(OCBLAS_STATUS_OVERLAP,
                format_text("sy is {} and incy is {}, so the {} vectors of y share elements",
                            batch.sy, incy, batch.count));
}

void gemv(const Call& call, const Gemv& given, ProductTypes types, const Batch& batch = {}) {
  // A's tensor has a row for each column of the matrix.
  static const ScaledProduct plain("y", "sum(A * x, axis=-2)");
  static const ScaledProduct transposed("y", "sum(A * x, axis=-1)");
  static const ScaledProduct conjugated("y", "sum(conj(A) * x, axis=-1)");
  check_operation("op", given.op);
  check_size("m", given.m);
  check_size("n", given.n);
  check_size("batch", batch.count);
  check_leading_dimension("lda", given.lda, given.m);
  check_increment("incx", given.incx);
  check_increment("incy", given.incy);
  if (given.m == 0 || given.n == 0 || batch.count == 0) return;
  const DType scalars = computed_dtype(types.factors);
  const Operand alpha = scalar_operand(call, "alpha", scalars, given.alpha);
  const Operand beta = scalar_operand(call, "beta", scalars, given.beta);
  if (is_host_zero(alpha) && is_host_value(beta, 1)) return;

  const auto batched = [&](const Operand& one, int64_t stride) {
    return batch.count == 1 ? one : one.batched(batch.count, stride);
  };
  const auto vector = [&](const char* name, DType dtype, const void* data, int64_t increment,
                          int64_t stride, bool is_across) {
    const int64_t n = is_across ? given.n : given.m;
    // The expression would count a backward vector's buffer from its first element.
    if (increment < 0 && batch.count > 1) {
      const Offset span =
          1 - Offset{n - 1} * increment + Offset{batch.count - 1} * std::max<int64_t>(stride, 0);
      const Array all(name, data, dtype, static_cast<uint64_t>(std::min<Offset>(span, UINT64_MAX)),
                      driver::Access::read);
      check_device_arrays(call, {&all, 1});
    }
    const Operand down = vector_operand(call, name, dtype, n, data, increment);
    return batched(is_across ? down.across() : down, stride);
  };
  const bool is_transposed = given.op != OCBLAS_OP_N;
  const Operand y = vector("y", types.output, given.y, given.incy, batch.sy, is_transposed);
  check_batches_apart(y, given.incy, batch);
  if (is_host_zero(alpha)) return plain.scale_only(call, beta, y);
  const Operand x = vector("x", types.factors, given.x, given.incx, batch.sx, !is_transposed);
  const Operand a =
      batched(matrix_operand("A", types.factors, given.m, given.n, given.a, given.lda), batch.sa);
  check_not_in_place({"y", given.y}, {"A", given.a});
  check_not_in_place({"y", given.y}, {"x", given.x});
  const bool conjugates = given.op == OCBLAS_OP_C && is_complex(types.factors);
  (conjugates ? conjugated : is_transposed ? transposed : plain).run(call, alpha, a, x, beta, y);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;
using ocblas::graph::DType;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
// clang-format off
#define OCBLAS_GEMV(p, T, dtype) \
  OCBLAS_ROUTINE(p##gemv, gemv, ({op, m, n, alpha, A, lda, x, incx, beta, y, incy}, {DType::dtype, DType::dtype}), \
    ocblas_operation_t op, int64_t m, int64_t n, const T* alpha, const T* A, int64_t lda, const T* x, int64_t incx, const T* beta, T* y, int64_t incy) \
  OCBLAS_ROUTINE(p##gemv_strided_batched, gemv, ({op, m, n, alpha, A, lda, x, incx, beta, y, incy}, {DType::dtype, DType::dtype}, {batch, sa, sx, sy}), \
    ocblas_operation_t op, int64_t m, int64_t n, const T* alpha, const T* A, int64_t lda, int64_t sa, const T* x, int64_t incx, int64_t sx, const T* beta, T* y, int64_t incy, int64_t sy, int64_t batch)

OCBLAS_GEMV(s, float, f32)
OCBLAS_GEMV(d, double, f64)
OCBLAS_GEMV(c, void, cf32)
OCBLAS_GEMV(z, void, cf64)

OCBLAS_ROUTINE(gemv_ex, gemv, ({op, m, n, alpha, A, lda, x, incx, beta, y, incy}, gemv_types(atype, xtype, ytype)),
  ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda,
  const void* x, ocblas_dtype_t xtype, int64_t incx, const void* beta, void* y, ocblas_dtype_t ytype, int64_t incy)
OCBLAS_ROUTINE(gemv_strided_batched_ex, gemv, ({op, m, n, alpha, A, lda, x, incx, beta, y, incy}, gemv_types(atype, xtype, ytype), {batch, sa, sx, sy}),
  ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda, int64_t sa,
  const void* x, ocblas_dtype_t xtype, int64_t incx, int64_t sx, const void* beta, void* y, ocblas_dtype_t ytype, int64_t incy, int64_t sy, int64_t batch)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
