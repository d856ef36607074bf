/* This compiles the DLPack header and the argument macros as C99. */
#include "ocblas/dlpack.h"

ocblas_status_t run_from_c(ocblas_handle_t handle, ocblas_expr_t expr, const DLTensor* given) {
  ocblas_tensor_t x;
  const ocblas_status_t status = ocblas_tensor_from_dlpack(given, &x);
  if (status != OCBLAS_STATUS_SUCCESS) return status;
  const ocblas_arg_t args[] = {OCBLAS_TENSOR("x", &x), OCBLAS_REAL("a", 0.5),
                               OCBLAS_INTEGER("k", 3)};
  return ocblas_expr_run(handle, expr, 3, args);
}

ocblas_status_t run_versioned_from_c(ocblas_handle_t handle, ocblas_expr_t expr,
                                     const struct DLManagedTensorVersioned* given,
                                     const ocblas_tensor_t* y) {
  ocblas_tensor_t x;
  ocblas_arg_t args[2];
  args[0] = OCBLAS_TENSOR("y", y);
  const ocblas_status_t status = ocblas_arg_from_dlpack("x", given, &x, &args[1]);
  return status == OCBLAS_STATUS_SUCCESS ? ocblas_expr_run(handle, expr, 2, args) : status;
}
