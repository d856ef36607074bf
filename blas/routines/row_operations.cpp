// This file has the named calls for softmax and the norms. Each runs an expression.

#include "blas/routines/built_in.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;

DType checked_float_type(std::string_view name, ocblas_dtype_t given) {
  const DType dtype = checked_dtype(name, given);
  check_supported(dtype, graph::kFloatTypes - graph::kFp8Types, name);
  return dtype;
}

void check_holds_row(std::string_view name, int64_t leading, int64_t cols) {
  if (leading >= cols) return;
  throw Refusal(
      OCBLAS_STATUS_INVALID_VALUE,
      format_text("{} is {}; it must be at least cols, which is {}", name, leading, cols));
}

/// This checks and holds the input and output of a row operation. To matrix_operand, a row is a
/// column.
struct Rows {
  Rows(ocblas_dtype_t type, int64_t rows, int64_t its_cols, const void* x_data, int64_t ldx,
       void* y_data, int64_t ldy)
      : dtype(checked_float_type("dtype", type)),
        cols(its_cols),
        is_empty(rows == 0 || cols == 0),
        x(matrix_operand("x", dtype, cols, rows, x_data, ldx)),
        y(matrix_operand("y", dtype, cols, rows, y_data, ldy)) {
    check_size("rows", rows);
    check_size("cols", cols);
    check_holds_row("ldx", ldx, cols);
    check_holds_row("ldy", ldy, cols);
  }

  DType dtype;
  int64_t cols;
  bool is_empty;
  Operand x;
  Operand y;
};

// These stand for a null w or b. The bias is -0, because adding +0 would change a result of -0.
constexpr double kNoWeight = 1;
constexpr double kNoBias = -0.0;

Operand per_column(const Call& call, const Rows& rows, const char* name, ocblas_dtype_t wtype,
                   const void* data, double if_null) {
  if (data == nullptr) return {name, if_null};
  return vector_operand(call, name, checked_float_type("wtype", wtype), rows.cols, data, 1);
}

void softmax(const Call& call, const Rows& rows) {
  static SharedExpression& expression = parsed("y = softmax(x)");
  if (!rows.is_empty) run(call, expression, rows.x, rows.y);
}

void log_softmax(const Call& call, const Rows& rows) {
  static SharedExpression& expression = parsed("y = log_softmax(x)");
  if (!rows.is_empty) run(call, expression, rows.x, rows.y);
}

void rms_norm(const Call& call, const Rows& rows, double eps, ocblas_dtype_t wtype, const void* w) {
  static SharedExpression& expression = parsed("y = rms_norm(x, w, eps)");
  if (rows.is_empty) return;
  run(call, expression, rows.x, per_column(call, rows, "w", wtype, w, kNoWeight),
      Operand("eps", eps), rows.y);
}

void layer_norm(const Call& call, const Rows& rows, double eps, ocblas_dtype_t wtype, const void* w,
                const void* b) {
  static SharedExpression& expression = parsed("y = layer_norm(x, w, b, eps)");
  if (rows.is_empty) return;
  run(call, expression, rows.x, per_column(call, rows, "w", wtype, w, kNoWeight),
      per_column(call, rows, "b", wtype, b, kNoBias), Operand("eps", eps), rows.y);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_softmax(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t rows,
                               int64_t cols, const void* x, int64_t ldx, void* y, int64_t ldy) {
  return guarded(__func__, [&] { softmax(Call(handle), {dtype, rows, cols, x, ldx, y, ldy}); });
}

ocblas_status_t ocblas_log_softmax(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t rows,
                                   int64_t cols, const void* x, int64_t ldx, void* y, int64_t ldy) {
  return guarded(__func__, [&] { log_softmax(Call(handle), {dtype, rows, cols, x, ldx, y, ldy}); });
}

ocblas_status_t ocblas_rms_norm(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t rows,
                                int64_t cols, double eps, const void* x, int64_t ldx,
                                ocblas_dtype_t wtype, const void* w, void* y, int64_t ldy) {
  return guarded(__func__, [&] {
    rms_norm(Call(handle), {dtype, rows, cols, x, ldx, y, ldy}, eps, wtype, w);
  });
}

ocblas_status_t ocblas_layer_norm(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t rows,
                                  int64_t cols, double eps, const void* x, int64_t ldx,
                                  ocblas_dtype_t wtype, const void* w, const void* b, void* y,
                                  int64_t ldy) {
  return guarded(__func__, [&] {
    layer_norm(Call(handle), {dtype, rows, cols, x, ldx, y, ldy}, eps, wtype, w, b);
  });
}
