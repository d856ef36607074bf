// This file runs geam and dgmm, whose elements do not mix, as elementwise expressions.

#include "blas/routines/structured_operands.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;

/// This is one of the two terms of geam.
struct Addend {
  ocblas_operation_t op;
  const void* scalar;
  const void* data;
  int64_t leading;
};

struct Output {
  Operand operand() const { return matrix_operand("C", dtype, m, n, data, leading); }

  DType dtype;
  int64_t m;
  int64_t n;
  void* data;
  int64_t leading;
};

/// A term whose scalar is 0 on the host is absent, so its matrix is not even checked.
enum AddendForm : uint8_t { kAbsent, kPlain, kConjugated, kForms };

AddendForm form_of(const Addend& addend, const Operand& scalar) {
  if (is_host_zero(scalar)) return kAbsent;
  return addend.op == OCBLAS_OP_C && scalar.is_complex() ? kConjugated : kPlain;
}

SharedExpression& parsed_sum(int a_form, int b_form) {
  const std::string a = times_unless_one("alpha", a_form == kConjugated ? "conj(A)" : "A");
  const std::string b = times_unless_one("beta", b_form == kConjugated ? "conj(B)" : "B");
  if (a_form == kAbsent) return parsed(("C = " + (b_form == kAbsent ? "0" : b)).c_str());
  if (b_form == kAbsent) return parsed(("C = " + a).c_str());
  return parsed(
      format_text("a = {}; b = {}\n"
                  "C = where(alpha == 0, where(beta == 0, 0, b), where(beta == 0, a, a + b))",
                  a, b)
          .c_str(),
      {"alpha", "beta"});
}

Operand operand_of(const char* name, const Addend& addend, const Output& c) {
  const bool is_plain = addend.op == OCBLAS_OP_N;
  return {name,
          {const_cast<void*>(addend.data),
           nullptr,
           0,
           static_cast<int32_t>(c.dtype),
           2,
           {c.n, c.m},
           {is_plain ? addend.leading : 1, is_plain ? 1 : addend.leading}}};
}

void geam(const Call& call, const Addend& a, const Addend& b, const Output& c) {
  static const auto sums = [] {
    std::array<std::array<SharedExpression*, kForms>, kForms> all{};
    for (uint8_t i = 0; i < kForms; ++i) {
      for (uint8_t j = 0; j < kForms; ++j) all[i][j] = &parsed_sum(i, j);
    }
    return all;
  }();
  check_operation("opa", a.op);
  check_operation("opb", b.op);
  check_size("m", c.m);
  check_size("n", c.n);
  check_leading_dimension("lda", a.leading, a.op == OCBLAS_OP_N ? c.m : c.n);
  check_leading_dimension("ldb", b.leading, b.op == OCBLAS_OP_N ? c.m : c.n);
  check_leading_dimension("ldc", c.leading, c.m);
  if (c.m == 0 || c.n == 0) return;
  const Operand alpha = scalar_operand(call, "alpha", c.dtype, a.scalar);
  const Operand beta = scalar_operand(call, "beta", c.dtype, b.scalar);
  const AddendForm a_form = form_of(a, alpha);
  const AddendForm b_form = form_of(b, beta);
  SharedExpression& sum = *sums[a_form][b_form];
  if (a_form == kAbsent && b_form == kAbsent) return run(call, sum, c.operand());
  if (a_form == kAbsent) return run(call, sum, beta, operand_of("B", b, c), c.operand());
  if (b_form == kAbsent) return run(call, sum, alpha, operand_of("A", a, c), c.operand());
  run(call, sum, alpha, operand_of("A", a, c), beta, operand_of("B", b, c), c.operand());
}

void dgmm(const Call& call, ocblas_side_mode_t side, const void* a, int64_t lda, const void* x,
          int64_t incx, const Output& c) {
  static SharedExpression& expression = parsed("C = A * x");
  const bool scales_rows = is_left(side);
  check_size("m", c.m);
  check_size("n", c.n);
  check_leading_dimension("lda", lda, c.m);
  check_leading_dimension("ldc", c.leading, c.m);
  if (c.m == 0 || c.n == 0) return;
  const Operand diagonal = vector_operand(call, "x", c.dtype, scales_rows ? c.m : c.n, x, incx);
  run(call, expression, matrix_operand("A", c.dtype, c.m, c.n, a, lda),
      scales_rows ? diagonal : diagonal.across(), c.operand());
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;
using ocblas::graph::DType;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
// clang-format off
#define OCBLAS_ELEMENTWISE_MATRICES(p, T, dtype) \
  ocblas_status_t ocblas_##p##geam(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, const T* alpha, const T* A, int64_t lda, const T* beta, const T* B, int64_t ldb, T* C, int64_t ldc) { \
    return guarded(__func__, [&] { geam(Call(handle), {opa, alpha, A, lda}, {opb, beta, B, ldb}, {DType::dtype, m, n, C, ldc}); }); \
  } \
  ocblas_status_t ocblas_##p##dgmm(ocblas_handle_t handle, ocblas_side_mode_t side, int64_t m, int64_t n, const T* A, int64_t lda, const T* x, int64_t incx, T* C, int64_t ldc) { \
    return guarded(__func__, [&] { dgmm(Call(handle), side, A, lda, x, incx, {DType::dtype, m, n, C, ldc}); }); \
  }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_ELEMENTWISE_MATRICES(s, float, f32)
OCBLAS_ELEMENTWISE_MATRICES(d, double, f64)
OCBLAS_ELEMENTWISE_MATRICES(c, void, cf32)
OCBLAS_ELEMENTWISE_MATRICES(z, void, cf64)
