// This file has the routines of level 2 over a band or a triangle.

#include "blas/routines/entry.hpp"
#include "blas/routines/scaled_product.hpp"
#include "blas/routines/structured_operands.hpp"
#include "blas/runtime/direct_launch.hpp"
#include "templates/structured/plan.hpp"
#include "templates/substitution/plan.hpp"

namespace ocblas::blas {
namespace {

using driver::Access;
using graph::DType;
using templates::constant_scalar;
using templates::DirectPlan;
using templates::structured::Reading;
using templates::structured::Task;
using Storage = Triangle::Storage;

struct StridedVector {
  Region region(const char* name, DType dtype, int64_t n, Access access = Access::read) const {
    return Region::vector(name, dtype, n, data, increment, access);
  }

  const void* data;
  int64_t increment;
};

Reading reading_of(ocblas_operation_t op, DType dtype) {
  check_operation("op", op);
  if (op == OCBLAS_OP_N) return Reading::plain;
  return op == OCBLAS_OP_C && is_complex(dtype) ? Reading::conjugate_transposed
                                                : Reading::transposed;
}

void multiply(const Call& call, const Region& a, Reading reading, const void* alpha_data,
              StridedVector x, const void* beta_data, StridedVector y) {
  check_increment("incx", x.increment);
  check_increment("incy", y.increment);
  const DType dtype = a.view.dtype;
  if (a.view.rows == 0 || a.view.columns == 0) return;
  const BlasScalar alpha(call, "alpha", dtype, alpha_data);
  const BlasScalar beta(call, "beta", dtype, beta_data);
  if (alpha.is_zero() && beta.is_one()) return;
  const bool is_plain = reading == Reading::plain;
  const std::array regions{
      alpha.is_zero() ? Region{} : a,
      alpha.is_zero() ? Region{} : x.region("x", dtype, is_plain ? a.view.columns : a.view.rows),
      y.region("y", dtype, is_plain ? a.view.rows : a.view.columns, Access::write), alpha.region,
      beta.region};
  check_regions(call, regions);
  DirectPlan plan;
  templates::structured::plan_product(
      {a.view, reading, alpha.argument, vector_argument(regions[1], x.increment),
       vector_argument(regions[2], y.increment), beta.argument},
      hardware_of(call), plan);
  run_plan(call, plan, regions);
}

struct Band {
  int64_t m;
  int64_t n;
  int64_t kl;
  int64_t ku;
  const void* data;
  int64_t leading;
};

void gbmv(const Call& call, DType dtype, ocblas_operation_t op, const Band& a, const void* alpha,
          StridedVector x, const void* beta, StridedVector y) {
  const Reading reading = reading_of(op, dtype);
  check_order("m", a.m);
  check_order("n", a.n);
  check_order("kl", a.kl);
  check_order("ku", a.ku);
  check_band_storage(a.leading, "kl + ku + 1", a.kl + a.ku + 1);
  auto view = graph::BandView::dense(a.data, dtype, a.m, a.n, a.leading - 1);
  view.lowest = std::max(view.lowest, -a.ku);
  view.highest = std::min(view.highest, a.kl);
  view.origin = a.ku;
  multiply(call, {"A", view}, reading, alpha, x, beta, y);
}

void symv(const Call& call, DType dtype, Reading reading, const Triangle& a, const void* alpha,
          StridedVector x, const void* beta, StridedVector y) {
  multiply(call, a.region(dtype, Access::read), reading, alpha, x, beta, y);
}

enum class Use : uint8_t { multiply, solve };

void triangular(const Call& call, DType dtype, Use use, ocblas_operation_t op, const Triangle& a,
                StridedVector x) {
  is_lower(a.uplo);
  const Reading reading = reading_of(op, dtype);
  const std::array regions{a.region(dtype, Access::read),
                           x.region("x", dtype, a.order, Access::write)};
  check_increment("incx", x.increment);
  if (a.order == 0) return;
  check_regions(call, regions);
  const graph::BandView& view = regions[0].view;
  const templates::VectorArgument vector = vector_argument(regions[1], x.increment);
  const templates::ScalarArgument one = constant_scalar(dtype, 1);
  DirectPlan plan;
  if (use == Use::multiply) {
    templates::structured::plan_product({view, reading, one, vector, vector, {}, is_unit(a.diag)},
                                        hardware_of(call), plan);
  } else {
    templates::substitution::plan_solve({view, is_lower(a.uplo), is_unit(a.diag), op != OCBLAS_OP_N,
                                         op == OCBLAS_OP_C, vector, 0, 1, one},
                                        hardware_of(call), plan);
  }
  run_plan(call, plan, regions);
}

/// Without y the rank is 1, and then a Hermitian update's alpha is real.
void update(const Call& call, DType dtype, Reading reading, const Triangle& a,
            const void* alpha_data, StridedVector x, std::optional<StridedVector> y = {}) {
  const Region matrix = a.region(dtype, Access::write);
  check_increment("incx", x.increment);
  if (y) check_increment("incy", y->increment);
  if (a.order == 0) return;
  const BlasScalar alpha(
      call, "alpha", reading == Reading::hermitian && !y ? real_dtype(dtype) : dtype, alpha_data);
  if (alpha.is_zero()) return;
  const std::array regions{x.region("x", dtype, a.order),
                           y ? y->region("y", dtype, a.order) : Region{}, matrix, alpha.region};
  check_regions(call, regions);
  const templates::VectorArgument first = vector_argument(regions[0], x.increment);
  DirectPlan plan;
  templates::structured::plan_update(y ? Task::rank_2 : Task::rank_1,
                                     {matrix.view, reading, alpha.argument, first,
                                      y ? vector_argument(regions[1], y->increment) : first},
                                     hardware_of(call), plan);
  run_plan(call, plan, regions);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

// Each macro defines one signature. T is the C type of an element, and S that of alpha.
// NOLINTBEGIN(bugprone-macro-parentheses): T and S are types
// clang-format off
#define OCBLAS_GBMV(name, T, dtype) \
  OCBLAS_ROUTINE(name, gbmv, (DType::dtype, op, {m, n, kl, ku, A, lda}, alpha, {x, incx}, beta, {y, incy}), \
    ocblas_operation_t op, int64_t m, int64_t n, int64_t kl, int64_t ku, const T* alpha, const T* A, int64_t lda, const T* x, int64_t incx, const T* beta, T* y, int64_t incy)
#define OCBLAS_SYMV(name, T, dtype, reading) \
  OCBLAS_ROUTINE(name, symv, (DType::dtype, Reading::reading, {Storage::dense, uplo, n, A, lda}, alpha, {x, incx}, beta, {y, incy}), \
    ocblas_fill_mode_t uplo, int64_t n, const T* alpha, const T* A, int64_t lda, const T* x, int64_t incx, const T* beta, T* y, int64_t incy)
#define OCBLAS_SBMV(name, T, dtype, reading) \
  OCBLAS_ROUTINE(name, symv, (DType::dtype, Reading::reading, {Storage::banded, uplo, n, A, lda, k}, alpha, {x, incx}, beta, {y, incy}), \
    ocblas_fill_mode_t uplo, int64_t n, int64_t k, const T* alpha, const T* A, int64_t lda, const T* x, int64_t incx, const T* beta, T* y, int64_t incy)
#define OCBLAS_SPMV(name, T, dtype, reading) \
  OCBLAS_ROUTINE(name, symv, (DType::dtype, Reading::reading, {Storage::packed, uplo, n, AP}, alpha, {x, incx}, beta, {y, incy}), \
    ocblas_fill_mode_t uplo, int64_t n, const T* alpha, const T* AP, const T* x, int64_t incx, const T* beta, T* y, int64_t incy)
#define OCBLAS_TRIANGULAR(p, suffix, T, dtype, use) \
  OCBLAS_ROUTINE(p##tr##suffix, triangular, (DType::dtype, Use::use, op, {Storage::dense, uplo, n, A, lda, 0, diag}, {x, incx}), \
    ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const T* A, int64_t lda, T* x, int64_t incx) \
  OCBLAS_ROUTINE(p##tb##suffix, triangular, (DType::dtype, Use::use, op, {Storage::banded, uplo, n, A, lda, k, diag}, {x, incx}), \
    ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, int64_t k, const T* A, int64_t lda, T* x, int64_t incx) \
  OCBLAS_ROUTINE(p##tp##suffix, triangular, (DType::dtype, Use::use, op, {Storage::packed, uplo, n, AP, 0, 0, diag}, {x, incx}), \
    ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const T* AP, T* x, int64_t incx)
#define OCBLAS_SYR(name, T, S, dtype, reading) \
  OCBLAS_ROUTINE(name, update, (DType::dtype, Reading::reading, {Storage::dense, uplo, n, A, lda}, alpha, {x, incx}), \
    ocblas_fill_mode_t uplo, int64_t n, const S* alpha, const T* x, int64_t incx, T* A, int64_t lda) \
  OCBLAS_ROUTINE(name##2, update, (DType::dtype, Reading::reading, {Storage::dense, uplo, n, A, lda}, alpha, {x, incx}, StridedVector{y, incy}), \
    ocblas_fill_mode_t uplo, int64_t n, const T* alpha, const T* x, int64_t incx, const T* y, int64_t incy, T* A, int64_t lda)
#define OCBLAS_SPR(name, T, S, dtype, reading) \
  OCBLAS_ROUTINE(name, update, (DType::dtype, Reading::reading, {Storage::packed, uplo, n, AP}, alpha, {x, incx}), \
    ocblas_fill_mode_t uplo, int64_t n, const S* alpha, const T* x, int64_t incx, T* AP) \
  OCBLAS_ROUTINE(name##2, update, (DType::dtype, Reading::reading, {Storage::packed, uplo, n, AP}, alpha, {x, incx}, StridedVector{y, incy}), \
    ocblas_fill_mode_t uplo, int64_t n, const T* alpha, const T* x, int64_t incx, const T* y, int64_t incy, T* AP)

#define OCBLAS_LEVEL2(p, T, dtype) \
  OCBLAS_GBMV(p##gbmv, T, dtype) \
  OCBLAS_SYMV(p##symv, T, dtype, symmetric) \
  OCBLAS_TRIANGULAR(p, mv, T, dtype, multiply) \
  OCBLAS_TRIANGULAR(p, sv, T, dtype, solve) \
  OCBLAS_SYR(p##syr, T, T, dtype, symmetric)
#define OCBLAS_OF_REALS(p, T, dtype) \
  OCBLAS_LEVEL2(p, T, dtype) \
  OCBLAS_SBMV(p##sbmv, T, dtype, symmetric) \
  OCBLAS_SPMV(p##spmv, T, dtype, symmetric) \
  OCBLAS_SPR(p##spr, T, T, dtype, symmetric)
#define OCBLAS_OF_COMPLEX(p, Real, dtype) \
  OCBLAS_LEVEL2(p, void, dtype) \
  OCBLAS_SYMV(p##hemv, void, dtype, hermitian) \
  OCBLAS_SBMV(p##hbmv, void, dtype, hermitian) \
  OCBLAS_SPMV(p##hpmv, void, dtype, hermitian) \
  OCBLAS_SYR(p##her, void, Real, dtype, hermitian) \
  OCBLAS_SPR(p##hpr, void, Real, dtype, hermitian)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_OF_REALS(s, float, f32)
OCBLAS_OF_REALS(d, double, f64)
OCBLAS_OF_COMPLEX(c, float, cf32)
OCBLAS_OF_COMPLEX(z, double, cf64)
