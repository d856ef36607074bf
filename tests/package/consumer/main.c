/* This runs a relu and a fused product, and checks their answers. */

#include <math.h>
#include <ocblas/ocblas.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ocblas_status_t status) {
  if (status == OCBLAS_STATUS_SUCCESS) return;
  fprintf(stderr, "%s\n", ocblas_last_error());
  exit(1);
}

static ocblas_tensor_t upload(ocblas_handle_t handle, const float* values, int rows, int cols) {
  const size_t bytes = (size_t)rows * (size_t)cols * sizeof(float);
  ocblas_tensor_t matrix = {NULL, NULL, 0, OCBLAS_F32, 2, {rows, cols}, {cols, 1}};
  check(ocblas_malloc(handle, bytes, &matrix.data));
  check(ocblas_memcpy(handle, matrix.data, values, bytes));
  return matrix;
}

static void expect(ocblas_handle_t handle, const ocblas_tensor_t* matrix, const float* wanted) {
  for (int i = 0; i < matrix->shape[0] * matrix->shape[1]; ++i) {
    float value = 0;
    check(ocblas_memcpy(handle, &value, (const float*)matrix->data + i, sizeof value));
    if (value == wanted[i] || (isnan(value) && isnan(wanted[i]))) continue;
    fprintf(stderr, "element %d is %g, not %g\n", i, value, wanted[i]);
    exit(1);
  }
}

int main(void) {
  ocblas_handle_t handle = NULL;
  check(ocblas_create(&handle));
  const ocblas_tensor_t x = upload(handle, (const float[]){1, -2, 3, -4, 5, 6}, 2, 3);
  const ocblas_tensor_t w = upload(handle, (const float[]){1, 2, 3, 4, 5, -6}, 3, 2);
  const ocblas_tensor_t y = upload(handle, (const float[]){1, 2, NAN, 4}, 2, 2);

  check(ocblas_relu(handle, 6, x.data, x.data));
  expect(handle, &x, (const float[]){1, 0, 3, 0, 5, 6});

  ocblas_expr_t layer = NULL;
  const ocblas_arg_t args[] = {OCBLAS_TENSOR("x", &x), OCBLAS_TENSOR("w", &w),
                               OCBLAS_TENSOR("y", &y), OCBLAS_REAL("scale", 0.5)};
  check(ocblas_expr_create("y = max(x @ w * scale, y)", &layer));
  check(ocblas_expr_run(handle, layer, 4, args));
  expect(handle, &y, (const float[]){8, 2, NAN, 4});

  check(ocblas_expr_destroy(layer));
  check(ocblas_free(handle, x.data));
  check(ocblas_free(handle, w.data));
  check(ocblas_free(handle, y.data));
  check(ocblas_destroy(handle));
  return 0;
}
