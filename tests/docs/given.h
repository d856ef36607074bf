/* This declares what the manual's C examples take as given. */
#pragma once

#include <ocblas/dlpack.h>
#include <ocblas/ocblas.h>
#include <stdio.h>

extern ocblas_handle_t h, handle;
extern ocblas_stream_t stream;
extern ocblas_expr_t e;
extern ocblas_operation_t op, opa, opb;
extern ocblas_dtype_t dtype, from, to, atype, btype, ctype, wtype, xtype, ytype;
extern int64_t m, n, k, rows, cols, batch, incx, incy, lda, ldb, ldc, ldx, ldy, sa, sb, sc;
extern float alpha, beta, eps;
extern float *in, *out, *a, *b, *w, *x, *y, *A, *B, *C;
extern void *x_data, *y_data, *bias_data;
extern DLManagedTensor* managed;
extern struct DLManagedTensorVersioned* versioned;
