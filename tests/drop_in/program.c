/* This is a program for cuBLAS and Lt. It takes memory from ocblas only because the CUDA runtime
 * cannot allocate on the simulator. */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <stdio.h>
#include <stdlib.h>

#include "ocblas/ocblas.h"

static void require(int holds, int line) {
  if (holds) return;
  printf("line %d has failed\n", line);
  exit(1);
}
#define OK(call) require((int)(call) == 0, __LINE__)

static float* upload(ocblas_handle_t memory, const float* values, int n) {
  void* array = NULL;
  OK(ocblas_malloc(memory, (size_t)n * sizeof(float), &array));
  OK(cublasSetVector(n, sizeof(float), values, 1, array, 1));
  return array;
}

static void expect(const float* array, const float* values, int line) {
  float got[6];
  OK(cublasGetMatrix(3, 2, sizeof(float), array, 3, got, 3));
  for (int i = 0; i < 6; ++i) require(got[i] == values[i], line);
}

/* Computes y = relu(w^T x + bias), as a framework's linear layer does. */
static void linear(cublasLtHandle_t lt, const float* w, const float* x, const float* bias,
                   float* y) {
  const cublasOperation_t transposed = CUBLAS_OP_T;
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
  const float one = 1;
  const float zero = 0;
  cublasLtMatmulDescOpaque_t product;
  cublasLtMatrixLayoutOpaque_t of_w;
  cublasLtMatrixLayoutOpaque_t of_x;
  cublasLtMatrixLayoutOpaque_t of_y;
  cublasLtMatmulPreferenceOpaque_t preference;
  cublasLtMatmulHeuristicResult_t found;
  int count = 0;
  OK(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  OK(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                    sizeof transposed));
  OK(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                    sizeof epilogue));
  OK(cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, (const void*)&bias,
                                    sizeof(void*)));
  OK(cublasLtMatrixLayoutInit(&of_w, CUDA_R_32F, 2, 3, 2));
  OK(cublasLtMatrixLayoutInit(&of_x, CUDA_R_32F, 2, 2, 2));
  OK(cublasLtMatrixLayoutInit(&of_y, CUDA_R_32F, 3, 2, 3));
  OK(cublasLtMatmulPreferenceInit(&preference));
  OK(cublasLtMatmulAlgoGetHeuristic(lt, &product, &of_w, &of_x, &of_y, &of_y, &preference, 1,
                                    &found, &count));
  require(count == 1, __LINE__);
  OK(cublasLtMatmul(lt, &product, &one, w, &of_w, x, &of_x, &zero, y, &of_y, y, &of_y, &found.algo,
                    NULL, 0, NULL));
}

int main(void) {
  ocblas_handle_t memory = NULL;
  cublasHandle_t handle = NULL;
  OK(ocblas_create(&memory));
  OK(cublasCreate(&handle));
  float* w = upload(memory, (float[]){1, 2, 3, 4, 5, 6}, 6);
  float* x = upload(memory, (float[]){1, -1, 2, 1}, 4);
  float* bias = upload(memory, (float[]){0, 3, -20}, 3);
  float* y = upload(memory, (float[]){1, 1, 1, 1, 1, 1}, 6);

  const float two = 2;
  const float one = 1;
  OK(cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, 3, 2, 2, &two, w, 2, x, 2, &one, y, 3));
  expect(y, (float[]){-1, -1, -1, 9, 21, 33}, __LINE__);
  int largest = 0;
  OK(cublasIsamax(handle, 6, y, 1, &largest));
  require(largest == 6, __LINE__);

  linear((cublasLtHandle_t)handle, w, x, bias, y);
  expect(y, (float[]){0, 2, 0, 4, 13, 0}, __LINE__);
  OK(cublasDestroy(handle));
  puts("all right");
  return 0;
}
