/* This is the smallest C program that uses ocblas. */

#include <ocblas/ocblas.h>
#include <stdio.h>

int main(void) {
  float values[4] = {-1, 2, -3, 4};
  ocblas_handle_t handle = NULL;
  void* x = NULL;

  const int failed = ocblas_create(&handle) || ocblas_malloc(handle, sizeof values, &x) ||
                     ocblas_memcpy(handle, x, values, sizeof values) ||
                     ocblas_relu(handle, 4, x, x) ||
                     ocblas_memcpy(handle, values, x, sizeof values);
  if (failed) {
    fprintf(stderr, "%s\n", ocblas_last_error());
  } else {
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
  }

  ocblas_free(handle, x);
  ocblas_destroy(handle);
  return failed;
}
