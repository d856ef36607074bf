#include "block.h"

static ocblas_tensor_t matrix(void* data, int64_t rows, int64_t columns) {
  return (ocblas_tensor_t){.data = data,
                           .dtype = OCBLAS_BF16,
                           .rank = 2,
                           .shape = {rows, columns},
                           .strides = {columns, 1}};
}

static ocblas_tensor_t transposed(void* data, int64_t rows, int64_t columns) {
  return (ocblas_tensor_t){.data = data,
                           .dtype = OCBLAS_BF16,
                           .rank = 2,
                           .shape = {columns, rows},
                           .strides = {1, columns}};
}

/* Each line is one launch. n and h are bound to nothing, so they live in the library's scratch. */
ocblas_status_t mlp_create(ocblas_expr_t* expr) {
  return ocblas_expr_create(
      "n = rms_norm(x, norm, eps)\n"
      "h = silu(n @ gate) * (n @ up)\n"
      "y = x + h @ down",
      expr);
}

ocblas_status_t mlp_run(ocblas_handle_t handle, ocblas_expr_t expr, const struct mlp_block* block,
                        int64_t tokens, void* x, void* y) {
  const ocblas_tensor_t input = matrix(x, tokens, block->width);
  const ocblas_tensor_t output = matrix(y, tokens, block->width);
  const ocblas_tensor_t norm = matrix(block->norm, 1, block->width);
  const ocblas_tensor_t gate = transposed(block->gate, block->hidden, block->width);
  const ocblas_tensor_t up = transposed(block->up, block->hidden, block->width);
  const ocblas_tensor_t down = transposed(block->down, block->width, block->hidden);
  const ocblas_arg_t args[] = {OCBLAS_TENSOR("x", &input),    OCBLAS_TENSOR("y", &output),
                               OCBLAS_TENSOR("norm", &norm),  OCBLAS_TENSOR("gate", &gate),
                               OCBLAS_TENSOR("up", &up),      OCBLAS_TENSOR("down", &down),
                               OCBLAS_REAL("eps", block->eps)};
  return ocblas_expr_run(handle, expr, sizeof args / sizeof args[0], args);
}
