/* This is the MLP block of a Llama model, in bf16. */
#pragma once

#include <ocblas/ocblas.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Weights have a row for each output, as in a checkpoint. */
struct mlp_block {
  int64_t width;
  int64_t hidden;
  double eps;
  /* This has `width` elements. */
  void* norm;
  /* This is `hidden` by `width`. */
  void* gate;
  /* This is `hidden` by `width`. */
  void* up;
  /* This is `width` by `hidden`. */
  void* down;
};

/* One expression serves every block. */
ocblas_status_t mlp_create(ocblas_expr_t* expr);

/* x and y have a row for each token. */
ocblas_status_t mlp_run(ocblas_handle_t handle, ocblas_expr_t expr, const struct mlp_block* block,
                        int64_t tokens, void* x, void* y);

#ifdef __cplusplus
}
#endif
