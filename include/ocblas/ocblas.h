/* ocblas: BLAS-style operations on NVIDIA GPUs, from kernels that it writes itself.
 * C99; no CUDA header is needed.
 *
 * Every call is checked before anything is launched, and a refused call has written nothing.
 * Work is asynchronous on the handle's stream. Any thread may use any handle. */
#ifndef OCBLAS_OCBLAS_H
#define OCBLAS_OCBLAS_H

/* NOLINTBEGIN(modernize-*): this header is C */
#include <stddef.h>
#include <stdint.h>

#define OCBLAS_VERSION_MAJOR 0
#define OCBLAS_VERSION_MINOR 1
#define OCBLAS_VERSION_PATCH 0

#if defined(__GNUC__)
#define OCBLAS_API __attribute__((visibility("default")))
#else
#define OCBLAS_API
#endif

/* In C++ too, an enum may then hold any int, so an unknown value can be refused. */
#ifdef __cplusplus
#define OCBLAS_ENUM enum : int
extern "C" {
#else
#define OCBLAS_ENUM enum
#endif

/* clang-format off */
typedef OCBLAS_ENUM {
  OCBLAS_STATUS_SUCCESS,
  OCBLAS_STATUS_INVALID_VALUE,
  OCBLAS_STATUS_BUFFER_TOO_SMALL,
  OCBLAS_STATUS_INVALID_POINTER,
  OCBLAS_STATUS_OVERLAP,
  OCBLAS_STATUS_NO_DEVICE,
  OCBLAS_STATUS_NOT_SUPPORTED,
  OCBLAS_STATUS_LIMIT_EXCEEDED,
  OCBLAS_STATUS_ALLOC_FAILED,
  OCBLAS_STATUS_COMPILE_FAILED,
  OCBLAS_STATUS_EXECUTION_FAILED,
  OCBLAS_STATUS_INTERNAL_ERROR
} ocblas_status_t;

typedef OCBLAS_ENUM {
  OCBLAS_F32, OCBLAS_F64, OCBLAS_F16, OCBLAS_BF16,
  OCBLAS_I32, OCBLAS_I64, OCBLAS_I8, OCBLAS_U8, OCBLAS_BOOL
} ocblas_dtype_t;

typedef OCBLAS_ENUM {
  OCBLAS_COUNTER_LAUNCHES,         /* kernels launched or captured; replays do not count */
  OCBLAS_COUNTER_KERNELS_GENERATED
} ocblas_counter_t;

/* Each is 0 or 1, and 1 by default. */
typedef OCBLAS_ENUM {
  OCBLAS_OPTION_POINTER_CHECKS,    /* ask the driver how far each buffer reaches */
  OCBLAS_OPTION_DEPENDENT_LAUNCH   /* on sm_90 and up, overlap a launch with the kernel before */
} ocblas_option_t;

typedef struct ocblas_handle* ocblas_handle_t;
typedef struct ocblas_graph* ocblas_graph_t;
typedef struct CUstream_st* ocblas_stream_t; /* a cudaStream_t passes as it is */

/* ---- Version and errors ---- */

/* 10000 major + 100 minor + patch */
OCBLAS_API int ocblas_version(void);
OCBLAS_API const char* ocblas_status_name(ocblas_status_t status);
/* This thread's last failure, as a sentence. It stands until the thread's next one. */
OCBLAS_API const char* ocblas_last_error(void);
/* In elements, if that failure was BUFFER_TOO_SMALL; INVALID_VALUE otherwise. */
OCBLAS_API ocblas_status_t ocblas_last_error_sizes(int64_t* expected, int64_t* actual);

/* ---- Handles ---- */

/* On the current context, or else on device 0's primary one. */
OCBLAS_API ocblas_status_t ocblas_create(ocblas_handle_t* handle);
/* On that device's primary context. */
OCBLAS_API ocblas_status_t ocblas_create_on(ocblas_handle_t* handle, int device);
/* A null handle is ignored. The handle must not be used again. */
OCBLAS_API ocblas_status_t ocblas_destroy(ocblas_handle_t handle);
OCBLAS_API ocblas_status_t ocblas_get_device(ocblas_handle_t handle, int* device);
OCBLAS_API ocblas_status_t ocblas_set_option(ocblas_handle_t handle, ocblas_option_t which, int64_t value);
OCBLAS_API ocblas_status_t ocblas_get_option(ocblas_handle_t handle, ocblas_option_t which, int64_t* value);
OCBLAS_API ocblas_status_t ocblas_get_counter(ocblas_handle_t handle, ocblas_counter_t which, int64_t* value);

/* ---- Memory. These are a convenience: any CUDA allocator's memory works. ---- */

/* 0 bytes give a null pointer. */
OCBLAS_API ocblas_status_t ocblas_malloc(ocblas_handle_t handle, size_t bytes, void** pointer);
OCBLAS_API ocblas_status_t ocblas_free(ocblas_handle_t handle, void* pointer);
/* In any direction and in stream order. It returns when the copy is done. */
OCBLAS_API ocblas_status_t ocblas_memcpy(ocblas_handle_t handle, void* dst, const void* src, size_t bytes);
OCBLAS_API ocblas_status_t ocblas_memcpy_async(ocblas_handle_t handle, void* dst, const void* src, size_t bytes);

/* ---- Streams and graphs ---- */

OCBLAS_API ocblas_status_t ocblas_set_stream(ocblas_handle_t handle, ocblas_stream_t stream);
OCBLAS_API ocblas_status_t ocblas_get_stream(ocblas_handle_t handle, ocblas_stream_t* stream);
OCBLAS_API ocblas_status_t ocblas_synchronize(ocblas_handle_t handle);
/* The new stream does not wait for the default stream. */
OCBLAS_API ocblas_status_t ocblas_stream_create(ocblas_handle_t handle, ocblas_stream_t* stream);
/* If it is this handle's stream, the handle goes back to the default stream. */
OCBLAS_API ocblas_status_t ocblas_stream_destroy(ocblas_handle_t handle, ocblas_stream_t stream);
/* Captures the handle's stream, which must not be the default one. */
OCBLAS_API ocblas_status_t ocblas_capture_begin(ocblas_handle_t handle);
OCBLAS_API ocblas_status_t ocblas_capture_end(ocblas_handle_t handle, ocblas_graph_t* graph);
OCBLAS_API ocblas_status_t ocblas_graph_launch(ocblas_handle_t handle, ocblas_graph_t graph);
OCBLAS_API ocblas_status_t ocblas_graph_destroy(ocblas_handle_t handle, ocblas_graph_t graph);

/* ---- Elementwise operations ----
 * The plain form is for f32, and the _ex form takes the type. `out` may be one of the inputs, but
 * may not overlap one in any other way. */

/* max(in, 0) */
OCBLAS_API ocblas_status_t ocblas_relu(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_relu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* GELU, the tanh form */
OCBLAS_API ocblas_status_t ocblas_gelu(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_gelu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* 1 / (1 + exp(-in)) */
OCBLAS_API ocblas_status_t ocblas_sigmoid(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_sigmoid_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* in * sigmoid(in) */
OCBLAS_API ocblas_status_t ocblas_silu(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_silu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* hyperbolic tangent */
OCBLAS_API ocblas_status_t ocblas_tanh(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_tanh_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* alpha * in */
OCBLAS_API ocblas_status_t ocblas_scale(ocblas_handle_t handle, int64_t n, float alpha, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_scale_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double alpha, const void* in, void* out);
/* a + b */
OCBLAS_API ocblas_status_t ocblas_add(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_add_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* a - b */
OCBLAS_API ocblas_status_t ocblas_sub(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_sub_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* a * b */
OCBLAS_API ocblas_status_t ocblas_mul(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_mul_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* a / b */
OCBLAS_API ocblas_status_t ocblas_div(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_div_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* clang-format on */

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
