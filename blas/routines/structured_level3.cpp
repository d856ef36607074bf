// This file has the products with a structured factor or result. Each is gemm's expression, over an
// operand with a structure.

#include "blas/routines/entry.hpp"
#include "blas/routines/scaled_product.hpp"
#include "blas/routines/structured_operands.hpp"
#include "blas/runtime/direct_launch.hpp"
#include "ptxgen/text.hpp"
#include "templates/structured/plan.hpp"

namespace ocblas::blas {
namespace {

using driver::Access;
using graph::BandView;
using graph::DType;
using graph::Form;
using Storage = Triangle::Storage;

/// A product in place goes through scratch, in panels of at most so many bytes.
constexpr int64_t kMostPanelBytes = 256 << 20;

Region dense_region(const char* name, DType dtype, int64_t rows, int64_t columns,
                    const Matrices& matrix, Access access = Access::read) {
  return {name, BandView::dense(matrix.first, dtype, rows, columns, matrix.leading), access};
}

/// This is an m by n product of a structured square and a general matrix.
struct SidedProduct {
  /// Checks all but the memory, and returns the regions of A, B and C.
  std::array<Region, 3> regions() const {
    const int64_t order = is_left(side) ? m : n;
    is_lower(uplo);
    check_operation("op", op);
    is_unit(diag);
    check_order("m", m);
    check_order("n", n);
    const Region square = Triangle{Storage::dense, uplo, order, a.first, a.leading, 0, diag}.region(
        dtype, Access::read);
    check_leading_dimension("ldb", b.leading, m);
    check_leading_dimension("ldc", c.leading, m);
    return {square, dense_region("B", dtype, m, n, b),
            dense_region("C", dtype, m, n, c, Access::write)};
  }

  /// Returns gemm's A and B, which are these in the order that the side says.
  std::array<Operand, 2> factors(Form form) const {
    const bool left = is_left(side);
    const int64_t order = left ? m : n;
    const Operand square = batch_operand(left ? "A" : "B", dtype, op, order, order,
                                         {a.first, a.leading, 0, {form, is_lower(uplo)}});
    const Operand general = batch_operand(left ? "B" : "A", dtype, OCBLAS_OP_N, m, n, b);
    return left ? std::array{square, general} : std::array{general, square};
  }

  Operand output() const { return batch_operand("C", dtype, OCBLAS_OP_N, m, n, c); }

  DType dtype;
  ocblas_side_mode_t side;
  ocblas_fill_mode_t uplo;
  int64_t m;
  int64_t n;
  Matrices a;
  Matrices b;
  Matrices c;
  ocblas_operation_t op = OCBLAS_OP_N;
  ocblas_diag_type_t diag = OCBLAS_DIAG_NON_UNIT;
};

void symm(const Call& call, Form form, const SidedProduct& given, const void* alpha_data,
          const void* beta_data) {
  call.forbid_tf32();
  const auto [a, b, c] = given.regions();
  if (c.view.is_empty()) return;
  const BlasScalar alpha(call, "alpha", given.dtype, alpha_data);
  const BlasScalar beta(call, "beta", given.dtype, beta_data);
  if (alpha.is_zero() && beta.is_one()) return;
  if (alpha.is_zero()) return matrix_product().scale_only(call, beta.operand, given.output());
  check_regions(call, std::array{a, b, c, alpha.region, beta.region});
  const auto [left, right] = given.factors(form);
  matrix_product().run(call, alpha.operand, left, right, beta.operand, given.output());
}

void trmm(const Call& call, const SidedProduct& given, const void* alpha_data) {
  static SharedExpression& plain = parsed("C = B @ A");
  static SharedExpression& scaled = parsed("C = where(alpha == 0, 0, alpha * (B @ A))", {"alpha"});
  call.forbid_tf32();
  const auto [a, b, c] = given.regions();
  if (c.view.is_empty()) return;
  const BlasScalar alpha(call, "alpha", given.dtype, alpha_data);
  if (alpha.is_zero()) return matrix_product().scale_only(call, alpha.operand, given.output());
  const bool is_in_place =
      given.b.first == given.c.first && (given.b.leading == given.c.leading || given.n == 1);
  check_regions(call, std::array{a, is_in_place ? Region{} : b, c, alpha.region});

  // A panel is some of the columns of B, or some of its rows if A is on the right.
  const bool left = is_left(given.side);
  const int64_t lines = left ? given.n : given.m;
  const int64_t fitting =
      std::max<int64_t>(kMostPanelBytes / bytes_of(given.dtype) / a.view.rows, 1);
  const int64_t most =
      is_in_place ? static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(fitting))) : lines;
  for (int64_t first = 0; first < lines; first += most) {
    SidedProduct panel = given;
    (left ? panel.n : panel.m) = std::min(most, lines - first);
    for (Matrices* matrix : {&panel.b, &panel.c})
      matrix->first =
          element_at(matrix->first, given.dtype, left ? first * matrix->leading : first);
    panel.b.structure.is_overwritten = is_in_place;
    const auto [x, y] =
        panel.factors(is_unit(given.diag) ? Form::unit_triangular : Form::triangular);
    alpha.is_one() ? run(call, plain, x, y, panel.output())
                   : run(call, scaled, alpha.operand, x, y, panel.output());
  }
}

/// In syrk and herk B is A, and the 2k forms add the mirror image of the product.
enum class Rank : uint8_t { k, kx, two_k };

struct RankUpdate {
  DType dtype;
  Form form;
  Rank rank;
  ocblas_fill_mode_t uplo;
  ocblas_operation_t op;
  int64_t n;
  int64_t k;
  Matrices a;
  Matrices b;
  Matrices c;
};

/// Returns the operation that mirrors a factor, and refuses the other one.
ocblas_operation_t mirror_of(const RankUpdate& given) {
  check_operation("op", given.op);
  const bool is_hermitian = given.form == Form::hermitian;
  const ocblas_operation_t mirror = is_hermitian ? OCBLAS_OP_C : OCBLAS_OP_T;
  if (given.op == OCBLAS_OP_N || given.op == mirror || !is_complex(given.dtype)) return mirror;
  throw Refusal(
      OCBLAS_STATUS_INVALID_VALUE,
      format_text("op is {}, and a {} result takes OCBLAS_OP_N or OCBLAS_OP_{}", int{given.op},
                  is_hermitian ? "Hermitian" : "complex symmetric", is_hermitian ? 'C' : 'T'));
}

void scale_triangle(const Call& call, Form form, const Region& c, const BlasScalar& beta) {
  using namespace templates::structured;
  const std::array regions{c, beta.region};
  check_regions(call, regions);
  templates::DirectPlan plan;
  plan_update(
      Task::scale,
      {c.view, form == Form::hermitian ? Reading::hermitian : Reading::symmetric, beta.argument},
      hardware_of(call), plan);
  run_plan(call, plan, regions);
}

void rank_update(const Call& call, const RankUpdate& given, const void* alpha_data,
                 const void* beta_data) {
  static SharedExpression& making_real = parsed("C = where(alpha == 0 and beta == 1, C, 0)");
  static SharedExpression& adding =
      parsed("C = where(alpha == 0, C, fma(alpha, B @ A, C))", {"alpha"});
  static SharedExpression& adding_conjugate =
      parsed("C = where(alpha == 0, C, fma(conj(alpha), B @ A, C))", {"alpha"});
  call.forbid_tf32();
  const DType dtype = given.dtype;
  const bool lower = is_lower(given.uplo);
  const ocblas_operation_t mirror = mirror_of(given);
  check_order("n", given.n);
  check_order("k", given.k);
  const bool is_plain = given.op == OCBLAS_OP_N;
  const int64_t rows = is_plain ? given.n : given.k;
  const int64_t columns = is_plain ? given.k : given.n;
  check_leading_dimension("lda", given.a.leading, rows);
  check_leading_dimension("ldb", given.b.leading, rows);
  const Region c = Triangle{.storage = Storage::dense,
                            .uplo = given.uplo,
                            .order = given.n,
                            .data = given.c.first,
                            .leading = given.c.leading,
                            .name = "C",
                            .leading_name = "ldc"}
                       .region(dtype, Access::write);
  if (given.n == 0) return;
  const bool is_hermitian = given.form == Form::hermitian;
  const BlasScalar alpha(
      call, "alpha", is_hermitian && given.rank == Rank::k ? real_dtype(dtype) : dtype, alpha_data);
  const BlasScalar beta(call, "beta", is_hermitian ? real_dtype(dtype) : dtype, beta_data);
  if (alpha.is_zero() || given.k == 0) {
    if (!beta.is_one()) scale_triangle(call, given.form, c, beta);
    return;
  }
  check_regions(
      call, std::array{
                dense_region("A", dtype, rows, columns, given.a),
                given.rank == Rank::k ? Region{} : dense_region("B", dtype, rows, columns, given.b),
                c, alpha.region, beta.region});

  const auto left = [&](const Matrices& factor) {
    return batch_operand("A", dtype, given.op, given.n, given.k, factor);
  };
  const auto right = [&](const Matrices& factor) {
    return batch_operand("B", dtype, is_plain ? mirror : OCBLAS_OP_N, given.k, given.n, factor);
  };
  // With scalars on the device, only a kernel can tell that the diagonal must stay as it is.
  const bool clears_diagonal = is_hermitian && call.scalars_on_device;
  const Form stored_form = clears_diagonal ? Form::symmetric : given.form;
  const Operand output = batch_operand("C", dtype, OCBLAS_OP_N, given.n, given.n,
                                       {given.c.first, given.c.leading, 0, {stored_form, lower}});
  const auto finish = [&](Goal goal) {
    if (given.rank == Rank::two_k)
      pursue(goal, call, is_hermitian ? adding_conjugate : adding, alpha.operand, left(given.b),
             right(given.a), output);
    if (clears_diagonal) {
      const DType part = real_dtype(dtype);
      pursue(goal, call, making_real, alpha.operand, beta.operand,
             vector_operand(call, "C", part, given.n, element_at(given.c.first, part, 1),
                            given.n == 1 ? 1 : 2 * (given.c.leading + 1)));
    }
  };
  finish(Goal::prepare);
  matrix_product().run(call, alpha.operand, left(given.a), right(given.b), beta.operand, output);
  finish(Goal::run);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

// T is the C type of an element, and S that of the scalars that are real in a Hermitian routine.
// NOLINTBEGIN(bugprone-macro-parentheses): T and S are types
// clang-format off
#define OCBLAS_SYMMETRIC(prefix, T, S, dtype, form) \
  OCBLAS_ROUTINE(prefix##mm, symm, (Form::form, {DType::dtype, side, uplo, m, n, {A, lda}, {B, ldb}, {C, ldc}}, alpha, beta), \
    ocblas_side_mode_t side, ocblas_fill_mode_t uplo, int64_t m, int64_t n, const T* alpha, const T* A, int64_t lda, const T* B, int64_t ldb, const T* beta, T* C, int64_t ldc) \
  OCBLAS_ROUTINE(prefix##rk, rank_update, ({DType::dtype, Form::form, Rank::k, uplo, op, n, k, {A, lda}, {A, lda}, {C, ldc}}, alpha, beta), \
    ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const S* alpha, const T* A, int64_t lda, const S* beta, T* C, int64_t ldc) \
  OCBLAS_ROUTINE(prefix##rkx, rank_update, ({DType::dtype, Form::form, Rank::kx, uplo, op, n, k, {A, lda}, {B, ldb}, {C, ldc}}, alpha, beta), \
    ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const T* alpha, const T* A, int64_t lda, const T* B, int64_t ldb, const S* beta, T* C, int64_t ldc) \
  OCBLAS_ROUTINE(prefix##r2k, rank_update, ({DType::dtype, Form::form, Rank::two_k, uplo, op, n, k, {A, lda}, {B, ldb}, {C, ldc}}, alpha, beta), \
    ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const T* alpha, const T* A, int64_t lda, const T* B, int64_t ldb, const S* beta, T* C, int64_t ldc)
#define OCBLAS_OF_EVERY_TYPE(p, T, dtype) \
  OCBLAS_SYMMETRIC(p##sy, T, T, dtype, symmetric) \
  OCBLAS_ROUTINE(p##trmm, trmm, ({DType::dtype, side, uplo, m, n, {A, lda}, {B, ldb}, {C, ldc}, op, diag}, alpha), \
    ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const T* alpha, const T* A, int64_t lda, const T* B, int64_t ldb, T* C, int64_t ldc)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_OF_EVERY_TYPE(s, float, f32)
OCBLAS_OF_EVERY_TYPE(d, double, f64)
OCBLAS_OF_EVERY_TYPE(c, void, cf32)
OCBLAS_OF_EVERY_TYPE(z, void, cf64)
OCBLAS_SYMMETRIC(che, void, float, cf32, hermitian)
OCBLAS_SYMMETRIC(zhe, void, double, cf64, hermitian)
