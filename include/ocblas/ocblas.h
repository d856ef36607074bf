/* ocblas runs BLAS-style operations on NVIDIA GPUs, with kernels that it writes itself.
 * This header is C99, and needs no CUDA header.
 *
 * Every call is checked before anything is launched, and a refused call has written nothing.
 * Work is asynchronous on the handle's stream. Any thread may use any handle. */
#ifndef OCBLAS_OCBLAS_H
#define OCBLAS_OCBLAS_H

/* NOLINTBEGIN(modernize-*): this header is C */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define OCBLAS_VERSION_MAJOR 0
#define OCBLAS_VERSION_MINOR 3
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
  OCBLAS_I32, OCBLAS_I64, OCBLAS_I8, OCBLAS_U8, OCBLAS_BOOL,
  OCBLAS_CF32, OCBLAS_CF64,
  /* These are PyTorch's float8_e4m3fn and float8_e5m2. */
  OCBLAS_E4M3, OCBLAS_E5M2,
  /* These are only read. An address is that of the byte whose low half is the first element, and
   * strides count halves of bytes. */
  OCBLAS_I4, OCBLAS_U4
} ocblas_dtype_t;

typedef OCBLAS_ENUM {
  /* This counts the kernels launched or captured. Replays do not count. */
  OCBLAS_COUNTER_LAUNCHES,
  OCBLAS_COUNTER_KERNELS_GENERATED
} ocblas_counter_t;

/* Each option is 0 or 1, and 1 by default. */
typedef OCBLAS_ENUM {
  /* Calls ask the driver how far each buffer reaches. */
  OCBLAS_OPTION_POINTER_CHECKS,
  /* On sm_90 and up, a launch may overlap the kernel before it. */
  OCBLAS_OPTION_DEPENDENT_LAUNCH
} ocblas_option_t;

/* The pointer mode says where the BLAS routines' scalars and results are. */
typedef OCBLAS_ENUM {
  /* Scalars are read during the call. This is the default. */
  OCBLAS_POINTER_MODE_HOST,
  /* Scalars are read when the kernel runs. */
  OCBLAS_POINTER_MODE_DEVICE
} ocblas_pointer_mode_t;

/* The math mode says how the s and c routines and '@' multiply f32. */
typedef OCBLAS_ENUM {
  /* The error is within the bound of an f32 loop. Tensor cores may be used to get there. */
  OCBLAS_MATH_DEFAULT,
  /* Tensor cores are used where that is faster, with 10 bits of fraction, in gemm and '@' alone. */
  OCBLAS_MATH_TF32,
  /* Only f32 instructions are used. */
  OCBLAS_MATH_FMA
} ocblas_math_t;

/* This selects a matrix as it is stored, its transpose, or its conjugate transpose. */
typedef OCBLAS_ENUM { OCBLAS_OP_N, OCBLAS_OP_T, OCBLAS_OP_C } ocblas_operation_t;
/* This selects the triangle that is stored. */
typedef OCBLAS_ENUM { OCBLAS_FILL_MODE_LOWER, OCBLAS_FILL_MODE_UPPER } ocblas_fill_mode_t;
/* This says on which side of a product the structured matrix stands. */
typedef OCBLAS_ENUM { OCBLAS_SIDE_LEFT, OCBLAS_SIDE_RIGHT } ocblas_side_mode_t;
/* A unit diagonal is taken to be ones, and is not read. */
typedef OCBLAS_ENUM { OCBLAS_DIAG_NON_UNIT, OCBLAS_DIAG_UNIT } ocblas_diag_type_t;

typedef struct ocblas_handle* ocblas_handle_t;
typedef struct ocblas_graph* ocblas_graph_t;
/* A cudaStream_t can be passed as it is. */
typedef struct CUstream_st* ocblas_stream_t;

/* ---- Version and errors ---- */

/* Returns 10000 major + 100 minor + patch. */
OCBLAS_API int ocblas_version(void);
OCBLAS_API const char* ocblas_status_name(ocblas_status_t status);
/* Returns this thread's last failure, as a sentence. It stands until the thread's next one. */
OCBLAS_API const char* ocblas_last_error(void);
/* Gives the sizes, in elements, if that failure was BUFFER_TOO_SMALL. Otherwise it returns
 * INVALID_VALUE. */
OCBLAS_API ocblas_status_t ocblas_last_error_sizes(int64_t* expected, int64_t* actual);

/* ---- Tables, from which a binding makes its own types and functions ---- */

typedef OCBLAS_ENUM {
  OCBLAS_FUNCTION_ELEMENTWISE,
  /* It takes axis= and keepdims=. */
  OCBLAS_FUNCTION_REDUCTION,
  /* It keeps its operand's shape, and works along axis=, or else the last axis. */
  OCBLAS_FUNCTION_ALONG_AXIS,
  /* It keeps its operand's shape, and works along the last axis. */
  OCBLAS_FUNCTION_ALONG_ROWS
} ocblas_function_kind_t;

/* This describes a function of the expression language. `max` and `min` each have two. */
typedef struct {
  const char* name;
  /* These are names, as in "in, lo, hi". */
  const char* parameters;
  const char* summary;
  ocblas_function_kind_t kind;
} ocblas_function_t;

/* Returns the name of the type's cast, such as "bf16", or null past the last type. */
OCBLAS_API const char* ocblas_dtype_name(ocblas_dtype_t dtype);
/* Returns null past the last function. The casts are not listed. */
OCBLAS_API const ocblas_function_t* ocblas_function_at(int index);

/* ---- Handles ---- */

/* Creates a handle on the current context, or else on device 0's primary one. */
OCBLAS_API ocblas_status_t ocblas_create(ocblas_handle_t* handle);
/* Creates a handle on that device's primary context. */
OCBLAS_API ocblas_status_t ocblas_create_on(ocblas_handle_t* handle, int device);
/* A null handle is ignored. Any later use of the handle is INVALID_VALUE. */
OCBLAS_API ocblas_status_t ocblas_destroy(ocblas_handle_t handle);
OCBLAS_API ocblas_status_t ocblas_get_device(ocblas_handle_t handle, int* device);
/* Gives 1 if the handle can stand for one that ocblas_create would make now, and else 0. The
 * handle's context may have been destroyed. */
OCBLAS_API ocblas_status_t ocblas_is_current(ocblas_handle_t handle, int* is_current);
OCBLAS_API ocblas_status_t ocblas_set_option(ocblas_handle_t handle, ocblas_option_t which, int64_t value);
OCBLAS_API ocblas_status_t ocblas_get_option(ocblas_handle_t handle, ocblas_option_t which, int64_t* value);
OCBLAS_API ocblas_status_t ocblas_set_pointer_mode(ocblas_handle_t handle, ocblas_pointer_mode_t mode);
OCBLAS_API ocblas_status_t ocblas_get_pointer_mode(ocblas_handle_t handle, ocblas_pointer_mode_t* mode);
OCBLAS_API ocblas_status_t ocblas_set_math_mode(ocblas_handle_t handle, ocblas_math_t mode);
OCBLAS_API ocblas_status_t ocblas_get_math_mode(ocblas_handle_t handle, ocblas_math_t* mode);
/* Gives the handle optional device memory, of any alignment and contents, for calls on the
 * handle's stream to use as scratch while it is large enough. ocblas_set_stream forgets it, and
 * so do 0 bytes. Captured calls and the per-thread stream do not use it. */
OCBLAS_API ocblas_status_t ocblas_set_workspace(ocblas_handle_t handle, void* workspace, size_t bytes);
OCBLAS_API ocblas_status_t ocblas_get_workspace(ocblas_handle_t handle, void** workspace, size_t* bytes);
/* This returns device memory for one call's launches on the handle's stream, or null if it has
 * none. ocblas never frees it: the caller does, in stream order, once that call has returned. */
typedef void* (*ocblas_allocator_t)(void* context, size_t bytes);
/* A call that needs scratch and has no workspace to use asks the allocator once, on the calling
 * thread, during a capture too. A null allocator restores the library's own scratch. */
OCBLAS_API ocblas_status_t ocblas_set_scratch_allocator(ocblas_handle_t handle, ocblas_allocator_t allocator, void* context);
OCBLAS_API ocblas_status_t ocblas_get_counter(ocblas_handle_t handle, ocblas_counter_t which, int64_t* value);
/* These are for wrappers, which must not change a handle that threads share. Until its pop, the
 * mode overrules every handle's in this thread's calls. Pairs nest, up to 16 deep. */
OCBLAS_API ocblas_status_t ocblas_push_thread_pointer_mode(ocblas_pointer_mode_t mode);
OCBLAS_API ocblas_status_t ocblas_pop_thread_pointer_mode(void);

typedef struct {
  ocblas_stream_t stream;
  /* It is used in a capture and on the per-thread stream too, and is checked only when used. */
  void* workspace;
  size_t workspace_bytes;
  ocblas_pointer_mode_t pointer_mode;
  ocblas_math_t math_mode;
} ocblas_settings_t;

/* This thread's calls take a copy of these settings in place of their handle's, until it passes
 * null. A pushed pointer mode still overrules them. */
OCBLAS_API ocblas_status_t ocblas_set_thread_settings(const ocblas_settings_t* settings);

/* ---- Memory. These are a convenience: any CUDA allocator's memory works. ---- */

/* A size of 0 gives a null pointer. */
OCBLAS_API ocblas_status_t ocblas_malloc(ocblas_handle_t handle, size_t bytes, void** pointer);
OCBLAS_API ocblas_status_t ocblas_free(ocblas_handle_t handle, void* pointer);
/* These work in stream order and wait for nothing. What a capture allocates, it must free. */
OCBLAS_API ocblas_status_t ocblas_malloc_async(ocblas_handle_t handle, size_t bytes, void** pointer);
OCBLAS_API ocblas_status_t ocblas_free_async(ocblas_handle_t handle, void* pointer);
/* Copies in any direction and in stream order. It returns when the copy is done. */
OCBLAS_API ocblas_status_t ocblas_memcpy(ocblas_handle_t handle, void* dst, const void* src, size_t bytes);
OCBLAS_API ocblas_status_t ocblas_memcpy_async(ocblas_handle_t handle, void* dst, const void* src, size_t bytes);
/* Copies `rows` runs of `row_bytes`. On each side they start a pitch of bytes apart. */
OCBLAS_API ocblas_status_t ocblas_memcpy_2d_async(ocblas_handle_t handle, void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t row_bytes, size_t rows);

/* ---- Streams and graphs ---- */

OCBLAS_API ocblas_status_t ocblas_set_stream(ocblas_handle_t handle, ocblas_stream_t stream);
OCBLAS_API ocblas_status_t ocblas_get_stream(ocblas_handle_t handle, ocblas_stream_t* stream);
OCBLAS_API ocblas_status_t ocblas_synchronize(ocblas_handle_t handle);
/* Waits for every stream of the handle's context. None of them may be in a capture. */
OCBLAS_API ocblas_status_t ocblas_synchronize_device(ocblas_handle_t handle);
/* Returns INVALID_VALUE once if a kernel of this handle has met an index out of range, as the two
 * calls above do. It does not wait. */
OCBLAS_API ocblas_status_t ocblas_check_indices(ocblas_handle_t handle);
/* Later work on `waiter` waits for what `stream` has been given so far. The host does not wait.
 * Neither stream may be in a capture. */
OCBLAS_API ocblas_status_t ocblas_stream_wait(ocblas_handle_t handle, ocblas_stream_t waiter, ocblas_stream_t stream);
/* Gives 1 if anyone is capturing the handle's stream, and else 0. */
OCBLAS_API ocblas_status_t ocblas_is_capturing(ocblas_handle_t handle, int* is_capturing);
/* The new stream does not wait for the default stream. */
OCBLAS_API ocblas_status_t ocblas_stream_create(ocblas_handle_t handle, ocblas_stream_t* stream);
/* If it is this handle's stream, the handle goes back to the default stream. */
OCBLAS_API ocblas_status_t ocblas_stream_destroy(ocblas_handle_t handle, ocblas_stream_t stream);
/* Captures the handle's stream, which must not be the default one. */
OCBLAS_API ocblas_status_t ocblas_capture_begin(ocblas_handle_t handle);
OCBLAS_API ocblas_status_t ocblas_capture_end(ocblas_handle_t handle, ocblas_graph_t* graph);
OCBLAS_API ocblas_status_t ocblas_graph_launch(ocblas_handle_t handle, ocblas_graph_t graph);
OCBLAS_API ocblas_status_t ocblas_graph_destroy(ocblas_handle_t handle, ocblas_graph_t graph);

/* ---- Tensors and expressions ---- */

#define OCBLAS_MAX_RANK 8

typedef struct {
  /* This points to the element at index 0, ..., 0. */
  void* data;
  /* The view must stay inside this buffer. If it is null, the driver is asked. */
  const void* base;
  /* This is that buffer's size in bytes. */
  size_t capacity;
  /* This is an ocblas_dtype_t. */
  int32_t dtype;
  /* The rank is 0 to 8. Rank 0 is a scalar in device memory. */
  int32_t rank;
  int64_t shape[OCBLAS_MAX_RANK];
  /* Strides count elements, and may be zero or negative. */
  int64_t strides[OCBLAS_MAX_RANK];
} ocblas_tensor_t;

enum {
  OCBLAS_ARG_INVALID, OCBLAS_ARG_TENSOR, OCBLAS_ARG_REAL, OCBLAS_ARG_INTEGER,
  /* `real` is the real part, and `integer` has the bits of the imaginary part, a double. */
  OCBLAS_ARG_COMPLEX,
  /* This is read-only, and is refused for an assigned name. */
  OCBLAS_ARG_CONST_TENSOR = OCBLAS_ARG_TENSOR | 16
};

/* Binds a name in an expression. `kind` says which of the last three fields counts. */
typedef struct {
  const char* name;
  int32_t kind;
  const ocblas_tensor_t* tensor;
  double real;
  int64_t integer;
} ocblas_arg_t;

static inline int64_t ocblas_detail_bits_of(double value) {
  int64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

/* Each of these macros makes an ocblas_arg_t, for an array's initialiser or an assignment. */
#ifdef __cplusplus
#define OCBLAS_DETAIL_ARG(name, kind, tensor, real, integer) \
  (ocblas_arg_t{name, kind, tensor, static_cast<double>(real), static_cast<int64_t>(integer)})
#else
#define OCBLAS_DETAIL_ARG(name, kind, tensor, real, integer) \
  ((ocblas_arg_t){name, kind, tensor, (double)(real), (int64_t)(integer)})
#endif
#define OCBLAS_TENSOR(name, tensor) OCBLAS_DETAIL_ARG(name, OCBLAS_ARG_TENSOR, tensor, 0, 0)
#define OCBLAS_CONST_TENSOR(name, tensor) OCBLAS_DETAIL_ARG(name, OCBLAS_ARG_CONST_TENSOR, tensor, 0, 0)
#define OCBLAS_REAL(name, value) OCBLAS_DETAIL_ARG(name, OCBLAS_ARG_REAL, NULL, value, 0)
#define OCBLAS_INTEGER(name, value) OCBLAS_DETAIL_ARG(name, OCBLAS_ARG_INTEGER, NULL, 0, value)
#define OCBLAS_COMPLEX(name, re, im) OCBLAS_DETAIL_ARG(name, OCBLAS_ARG_COMPLEX, NULL, re, ocblas_detail_bits_of(im))

typedef struct ocblas_expr* ocblas_expr_t;

/* Parses text such as "y = gelu(x + bias) * scale". It needs no device, and the expression may then
 * be run on any handle, by any number of threads at once. */
OCBLAS_API ocblas_status_t ocblas_expr_create(const char* source, ocblas_expr_t* expr);
/* The source may also call the __device__ functions in `cuda_functions`. This needs NVRTC. */
OCBLAS_API ocblas_status_t ocblas_expr_create_with_cuda(const char* source, const char* cuda_functions, ocblas_expr_t* expr);
/* The last statement may also be a bare value, such as "x + 1", which is assigned to `name`. That
 * need not be a name that the source could spell. `cuda_functions` may be null. */
OCBLAS_API ocblas_status_t ocblas_expr_create_returning(const char* source, const char* cuda_functions, const char* name, ocblas_expr_t* expr);

typedef struct {
  /* This lives as long as the expression. */
  const char* name;
  /* This is 1 if the name is read before it is assigned, and so must be bound. */
  int32_t is_input;
  /* So many statements assign to it. */
  int32_t assignments;
} ocblas_variable_t;

/* Gives the expression's names, in order of appearance. They live as long as it does. */
OCBLAS_API ocblas_status_t ocblas_expr_get_variables(ocblas_expr_t expr, int* count, const ocblas_variable_t** variables);
/* Gives 1 if the text has a view, a subscript, concat, arange, .shape or a product after a softmax.
 * Its shapes may then depend on the values of sizes and scalars, and its kernels may report indices. */
OCBLAS_API ocblas_status_t ocblas_expr_has_views(ocblas_expr_t expr, int* has_views);
/* Fills in the dtype, rank and shape of the value last assigned to `name`, with row-major strides,
 * and leaves the other fields alone. Of the tensors it reads only those three fields, and it needs
 * no device. Axes that a reduction left at size 1 are left out, unless it says keepdims=True. */
OCBLAS_API ocblas_status_t ocblas_expr_infer(ocblas_expr_t expr, int count, const ocblas_arg_t* inputs, const char* name, ocblas_tensor_t* result);
OCBLAS_API ocblas_status_t ocblas_expr_run(ocblas_handle_t handle, ocblas_expr_t expr, int count, const ocblas_arg_t* args);
/* Checks the arguments and loads the kernels that they need, but launches nothing. */
OCBLAS_API ocblas_status_t ocblas_expr_prepare(ocblas_handle_t handle, ocblas_expr_t expr, int count, const ocblas_arg_t* args);

/* This describes one launch. Its texts last until the visitor returns. */
typedef struct {
  /* This is the name of the kernel's function, as a profiler shows it. */
  const char* kernel;
  /* This says how the kernel works, for people to read. */
  const char* summary;
  /* This is the PTX that the driver gets, or the CUDA that NVRTC gets if it calls your functions. */
  const char* text;
  int64_t blocks;
  int32_t block_threads;
} ocblas_launch_t;

typedef void (*ocblas_launch_visitor_t)(void* context, const ocblas_launch_t* launch);
/* Prepares the call, and then shows `visit` each launch that a run would make, in order. `visit`
 * may be null. */
OCBLAS_API ocblas_status_t ocblas_expr_explain(ocblas_handle_t handle, ocblas_expr_t expr, int count, const ocblas_arg_t* args, ocblas_launch_visitor_t visit, void* context, size_t* scratch_bytes);
/* A null expression is ignored. Work that was launched or captured stays valid. */
OCBLAS_API ocblas_status_t ocblas_expr_destroy(ocblas_expr_t expr);

/* ---- BLAS ----
 * The arguments are those of cuBLAS's _64 functions, and matrices are column-major. With a negative
 * increment the pointer is still the lowest address. The complex arrays and scalars of the c and z
 * routines are pairs of float or of double, with the real part first. */

/* -- Level 1 -- */

/* Computes y += alpha * x. */
OCBLAS_API ocblas_status_t ocblas_saxpy(ocblas_handle_t handle, int64_t n, const float* alpha, const float* x, int64_t incx, float* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_daxpy(ocblas_handle_t handle, int64_t n, const double* alpha, const double* x, int64_t incx, double* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_caxpy(ocblas_handle_t handle, int64_t n, const void* alpha, const void* x, int64_t incx, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_zaxpy(ocblas_handle_t handle, int64_t n, const void* alpha, const void* x, int64_t incx, void* y, int64_t incy);
/* Computes x *= alpha. */
OCBLAS_API ocblas_status_t ocblas_sscal(ocblas_handle_t handle, int64_t n, const float* alpha, float* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_dscal(ocblas_handle_t handle, int64_t n, const double* alpha, double* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_cscal(ocblas_handle_t handle, int64_t n, const void* alpha, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_zscal(ocblas_handle_t handle, int64_t n, const void* alpha, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_csscal(ocblas_handle_t handle, int64_t n, const float* alpha, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_zdscal(ocblas_handle_t handle, int64_t n, const double* alpha, void* x, int64_t incx);
/* Copies x to y. */
OCBLAS_API ocblas_status_t ocblas_scopy(ocblas_handle_t handle, int64_t n, const float* x, int64_t incx, float* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_dcopy(ocblas_handle_t handle, int64_t n, const double* x, int64_t incx, double* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_ccopy(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_zcopy(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, void* y, int64_t incy);
/* Swaps x and y. */
OCBLAS_API ocblas_status_t ocblas_sswap(ocblas_handle_t handle, int64_t n, float* x, int64_t incx, float* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_dswap(ocblas_handle_t handle, int64_t n, double* x, int64_t incx, double* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_cswap(ocblas_handle_t handle, int64_t n, void* x, int64_t incx, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_zswap(ocblas_handle_t handle, int64_t n, void* x, int64_t incx, void* y, int64_t incy);
/* Computes x, y = c x + s y, c y - conj(s) x. */
OCBLAS_API ocblas_status_t ocblas_srot(ocblas_handle_t handle, int64_t n, float* x, int64_t incx, float* y, int64_t incy, const float* c, const float* s);
OCBLAS_API ocblas_status_t ocblas_drot(ocblas_handle_t handle, int64_t n, double* x, int64_t incx, double* y, int64_t incy, const double* c, const double* s);
OCBLAS_API ocblas_status_t ocblas_crot(ocblas_handle_t handle, int64_t n, void* x, int64_t incx, void* y, int64_t incy, const float* c, const void* s);
OCBLAS_API ocblas_status_t ocblas_zrot(ocblas_handle_t handle, int64_t n, void* x, int64_t incx, void* y, int64_t incy, const double* c, const void* s);
OCBLAS_API ocblas_status_t ocblas_csrot(ocblas_handle_t handle, int64_t n, void* x, int64_t incx, void* y, int64_t incy, const float* c, const float* s);
OCBLAS_API ocblas_status_t ocblas_zdrot(ocblas_handle_t handle, int64_t n, void* x, int64_t incx, void* y, int64_t incy, const double* c, const double* s);
/* Computes the rotation that takes (a, b) to (r, 0). a becomes r, and a real b becomes a code for c
 * and s. */
OCBLAS_API ocblas_status_t ocblas_srotg(ocblas_handle_t handle, float* a, float* b, float* c, float* s);
OCBLAS_API ocblas_status_t ocblas_drotg(ocblas_handle_t handle, double* a, double* b, double* c, double* s);
OCBLAS_API ocblas_status_t ocblas_crotg(ocblas_handle_t handle, void* a, void* b, float* c, void* s);
OCBLAS_API ocblas_status_t ocblas_zrotg(ocblas_handle_t handle, void* a, void* b, double* c, void* s);
/* Computes x, y = h11 x + h12 y, h21 x + h22 y, where param is {flag, h11, h21, h12, h22}. */
OCBLAS_API ocblas_status_t ocblas_srotm(ocblas_handle_t handle, int64_t n, float* x, int64_t incx, float* y, int64_t incy, const float* param);
OCBLAS_API ocblas_status_t ocblas_drotm(ocblas_handle_t handle, int64_t n, double* x, int64_t incx, double* y, int64_t incy, const double* param);
/* Computes the modified rotation that takes (sqrt(d1) x1, sqrt(d2) y1) onto the first axis. */
OCBLAS_API ocblas_status_t ocblas_srotmg(ocblas_handle_t handle, float* d1, float* d2, float* x1, const float* y1, float* param);
OCBLAS_API ocblas_status_t ocblas_drotmg(ocblas_handle_t handle, double* d1, double* d2, double* x1, const double* y1, double* param);
/* Computes the sum of x * y, or in dotc that of conj(x) * y. */
OCBLAS_API ocblas_status_t ocblas_sdot(ocblas_handle_t handle, int64_t n, const float* x, int64_t incx, const float* y, int64_t incy, float* result);
OCBLAS_API ocblas_status_t ocblas_ddot(ocblas_handle_t handle, int64_t n, const double* x, int64_t incx, const double* y, int64_t incy, double* result);
OCBLAS_API ocblas_status_t ocblas_cdotu(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, const void* y, int64_t incy, void* result);
OCBLAS_API ocblas_status_t ocblas_zdotu(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, const void* y, int64_t incy, void* result);
OCBLAS_API ocblas_status_t ocblas_cdotc(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, const void* y, int64_t incy, void* result);
OCBLAS_API ocblas_status_t ocblas_zdotc(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, const void* y, int64_t incy, void* result);
/* Computes the Euclidean norm, without overflow or underflow on the way. */
OCBLAS_API ocblas_status_t ocblas_snrm2(ocblas_handle_t handle, int64_t n, const float* x, int64_t incx, float* result);
OCBLAS_API ocblas_status_t ocblas_dnrm2(ocblas_handle_t handle, int64_t n, const double* x, int64_t incx, double* result);
OCBLAS_API ocblas_status_t ocblas_scnrm2(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, float* result);
OCBLAS_API ocblas_status_t ocblas_dznrm2(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, double* result);
/* Computes the sum of abs(x). Here and in the next two, the abs of a complex number is |re| +
 * |im|. */
OCBLAS_API ocblas_status_t ocblas_sasum(ocblas_handle_t handle, int64_t n, const float* x, int64_t incx, float* result);
OCBLAS_API ocblas_status_t ocblas_dasum(ocblas_handle_t handle, int64_t n, const double* x, int64_t incx, double* result);
OCBLAS_API ocblas_status_t ocblas_scasum(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, float* result);
OCBLAS_API ocblas_status_t ocblas_dzasum(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, double* result);
/* Finds the index, from 1, of the first largest abs(x), or of the first NaN. */
OCBLAS_API ocblas_status_t ocblas_isamax(ocblas_handle_t handle, int64_t n, const float* x, int64_t incx, int64_t* result);
OCBLAS_API ocblas_status_t ocblas_idamax(ocblas_handle_t handle, int64_t n, const double* x, int64_t incx, int64_t* result);
OCBLAS_API ocblas_status_t ocblas_icamax(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, int64_t* result);
OCBLAS_API ocblas_status_t ocblas_izamax(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, int64_t* result);
/* Finds the index, from 1, of the first smallest abs(x), or of the first NaN. */
OCBLAS_API ocblas_status_t ocblas_isamin(ocblas_handle_t handle, int64_t n, const float* x, int64_t incx, int64_t* result);
OCBLAS_API ocblas_status_t ocblas_idamin(ocblas_handle_t handle, int64_t n, const double* x, int64_t incx, int64_t* result);
OCBLAS_API ocblas_status_t ocblas_icamin(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, int64_t* result);
OCBLAS_API ocblas_status_t ocblas_izamin(ocblas_handle_t handle, int64_t n, const void* x, int64_t incx, int64_t* result);

/* -- Level 2 -- */

/* Computes y = alpha * op(A) * x + beta * y, for A of m rows and n columns. */
OCBLAS_API ocblas_status_t ocblas_sgemv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const float* alpha, const float* A, int64_t lda, const float* x, int64_t incx, const float* beta, float* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_dgemv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const double* alpha, const double* A, int64_t lda, const double* x, int64_t incx, const double* beta, double* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_cgemv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_zgemv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
/* A and x share a float or complex type; y has it too, or f32 beside a 16-bit one. The scalars have
 * that type, or are float beside a 16-bit one. */
OCBLAS_API ocblas_status_t ocblas_gemv_ex(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda, const void* x, ocblas_dtype_t xtype, int64_t incx, const void* beta, void* y, ocblas_dtype_t ytype, int64_t incy);
/* Does the same for a band with kl diagonals below the main one and ku above it. */
OCBLAS_API ocblas_status_t ocblas_sgbmv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, int64_t kl, int64_t ku, const float* alpha, const float* A, int64_t lda, const float* x, int64_t incx, const float* beta, float* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_dgbmv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, int64_t kl, int64_t ku, const double* alpha, const double* A, int64_t lda, const double* x, int64_t incx, const double* beta, double* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_cgbmv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, int64_t kl, int64_t ku, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_zgbmv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, int64_t kl, int64_t ku, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
/* Computes y = alpha * A * x + beta * y, for a symmetric or Hermitian A of which one triangle is
 * stored. */
OCBLAS_API ocblas_status_t ocblas_ssymv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const float* alpha, const float* A, int64_t lda, const float* x, int64_t incx, const float* beta, float* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_dsymv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const double* alpha, const double* A, int64_t lda, const double* x, int64_t incx, const double* beta, double* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_csymv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_zsymv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_chemv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_zhemv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
/* Does the same for a band with k diagonals on each side of the main one. */
OCBLAS_API ocblas_status_t ocblas_ssbmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, int64_t k, const float* alpha, const float* A, int64_t lda, const float* x, int64_t incx, const float* beta, float* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_dsbmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, int64_t k, const double* alpha, const double* A, int64_t lda, const double* x, int64_t incx, const double* beta, double* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_chbmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_zhbmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
/* Does the same for a packed triangle. */
OCBLAS_API ocblas_status_t ocblas_sspmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const float* alpha, const float* AP, const float* x, int64_t incx, const float* beta, float* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_dspmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const double* alpha, const double* AP, const double* x, int64_t incx, const double* beta, double* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_chpmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* AP, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
OCBLAS_API ocblas_status_t ocblas_zhpmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* AP, const void* x, int64_t incx, const void* beta, void* y, int64_t incy);
/* Computes x = op(A) * x, for a triangular A that is dense, banded or packed. */
OCBLAS_API ocblas_status_t ocblas_strmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const float* A, int64_t lda, float* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_dtrmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const double* A, int64_t lda, double* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ctrmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const void* A, int64_t lda, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ztrmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const void* A, int64_t lda, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_stbmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, int64_t k, const float* A, int64_t lda, float* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_dtbmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, int64_t k, const double* A, int64_t lda, double* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ctbmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, int64_t k, const void* A, int64_t lda, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ztbmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, int64_t k, const void* A, int64_t lda, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_stpmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const float* AP, float* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_dtpmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const double* AP, double* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ctpmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const void* AP, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ztpmv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const void* AP, void* x, int64_t incx);
/* Solves op(A) * x = b by substitution. x holds b at the start. */
OCBLAS_API ocblas_status_t ocblas_strsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const float* A, int64_t lda, float* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_dtrsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const double* A, int64_t lda, double* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ctrsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const void* A, int64_t lda, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ztrsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const void* A, int64_t lda, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_stbsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, int64_t k, const float* A, int64_t lda, float* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_dtbsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, int64_t k, const double* A, int64_t lda, double* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ctbsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, int64_t k, const void* A, int64_t lda, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ztbsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, int64_t k, const void* A, int64_t lda, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_stpsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const float* AP, float* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_dtpsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const double* AP, double* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ctpsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const void* AP, void* x, int64_t incx);
OCBLAS_API ocblas_status_t ocblas_ztpsv(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t n, const void* AP, void* x, int64_t incx);
/* Computes A += alpha * x * y^T, or in gerc alpha * x * y^H, for A of m rows and n columns. */
OCBLAS_API ocblas_status_t ocblas_sger(ocblas_handle_t handle, int64_t m, int64_t n, const float* alpha, const float* x, int64_t incx, const float* y, int64_t incy, float* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_dger(ocblas_handle_t handle, int64_t m, int64_t n, const double* alpha, const double* x, int64_t incx, const double* y, int64_t incy, double* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_cgeru(ocblas_handle_t handle, int64_t m, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_zgeru(ocblas_handle_t handle, int64_t m, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_cgerc(ocblas_handle_t handle, int64_t m, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_zgerc(ocblas_handle_t handle, int64_t m, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* A, int64_t lda);
/* Adds alpha * x * x^T to one triangle, or in her and hpr alpha * x * x^H. */
OCBLAS_API ocblas_status_t ocblas_ssyr(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const float* alpha, const float* x, int64_t incx, float* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_dsyr(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const double* alpha, const double* x, int64_t incx, double* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_csyr(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* x, int64_t incx, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_zsyr(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* x, int64_t incx, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_cher(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const float* alpha, const void* x, int64_t incx, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_zher(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const double* alpha, const void* x, int64_t incx, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_sspr(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const float* alpha, const float* x, int64_t incx, float* AP);
OCBLAS_API ocblas_status_t ocblas_dspr(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const double* alpha, const double* x, int64_t incx, double* AP);
OCBLAS_API ocblas_status_t ocblas_chpr(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const float* alpha, const void* x, int64_t incx, void* AP);
OCBLAS_API ocblas_status_t ocblas_zhpr(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const double* alpha, const void* x, int64_t incx, void* AP);
/* Adds alpha * x * y^T and its transpose to one triangle, or in her2 and hpr2 alpha * x * y^H and
 * its conjugate transpose. */
OCBLAS_API ocblas_status_t ocblas_ssyr2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const float* alpha, const float* x, int64_t incx, const float* y, int64_t incy, float* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_dsyr2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const double* alpha, const double* x, int64_t incx, const double* y, int64_t incy, double* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_csyr2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_zsyr2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_cher2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_zher2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* A, int64_t lda);
OCBLAS_API ocblas_status_t ocblas_sspr2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const float* alpha, const float* x, int64_t incx, const float* y, int64_t incy, float* AP);
OCBLAS_API ocblas_status_t ocblas_dspr2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const double* alpha, const double* x, int64_t incx, const double* y, int64_t incy, double* AP);
OCBLAS_API ocblas_status_t ocblas_chpr2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* AP);
OCBLAS_API ocblas_status_t ocblas_zhpr2(ocblas_handle_t handle, ocblas_fill_mode_t uplo, int64_t n, const void* alpha, const void* x, int64_t incx, const void* y, int64_t incy, void* AP);

/* -- Level 3 -- */

/* Computes C = alpha * op(A) * op(B) + beta * C, for C of m rows and n columns, and op(A) of k
 * columns. */
OCBLAS_API ocblas_status_t ocblas_sgemm(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const float* alpha, const float* A, int64_t lda, const float* B, int64_t ldb, const float* beta, float* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_dgemm(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const double* alpha, const double* A, int64_t lda, const double* B, int64_t ldb, const double* beta, double* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_cgemm(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zgemm(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
/* A and B share a float or complex type; C has it too, or f32 beside a 16-bit one. The scalars have
 * that type, or are float beside a 16-bit one. */
OCBLAS_API ocblas_status_t ocblas_gemm_ex(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda, const void* B, ocblas_dtype_t btype, int64_t ldb, const void* beta, void* C, ocblas_dtype_t ctype, int64_t ldc);
/* Computes C = alpha * A * B + beta * C, for a symmetric or Hermitian A on that side of B. */
OCBLAS_API ocblas_status_t ocblas_ssymm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, int64_t m, int64_t n, const float* alpha, const float* A, int64_t lda, const float* B, int64_t ldb, const float* beta, float* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_dsymm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, int64_t m, int64_t n, const double* alpha, const double* A, int64_t lda, const double* B, int64_t ldb, const double* beta, double* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_csymm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zsymm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_chemm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zhemm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
/* Computes one triangle of C = alpha * op(A) * op(A)^T + beta * C, for op(A) of n rows and k
 * columns. herk takes the conjugate transpose. */
OCBLAS_API ocblas_status_t ocblas_ssyrk(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const float* alpha, const float* A, int64_t lda, const float* beta, float* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_dsyrk(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const double* alpha, const double* A, int64_t lda, const double* beta, double* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_csyrk(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zsyrk(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_cherk(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const float* alpha, const void* A, int64_t lda, const float* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zherk(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const double* alpha, const void* A, int64_t lda, const double* beta, void* C, int64_t ldc);
/* Does the same with op(B) as the second factor. */
OCBLAS_API ocblas_status_t ocblas_ssyrkx(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const float* alpha, const float* A, int64_t lda, const float* B, int64_t ldb, const float* beta, float* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_dsyrkx(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const double* alpha, const double* A, int64_t lda, const double* B, int64_t ldb, const double* beta, double* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_csyrkx(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zsyrkx(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_cherkx(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const float* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zherkx(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const double* beta, void* C, int64_t ldc);
/* Does as syrkx or herkx, and also adds the transpose or the conjugate transpose of the scaled
 * product. */
OCBLAS_API ocblas_status_t ocblas_ssyr2k(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const float* alpha, const float* A, int64_t lda, const float* B, int64_t ldb, const float* beta, float* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_dsyr2k(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const double* alpha, const double* A, int64_t lda, const double* B, int64_t ldb, const double* beta, double* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_csyr2k(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zsyr2k(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const void* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_cher2k(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const float* beta, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zher2k(ocblas_handle_t handle, ocblas_fill_mode_t uplo, ocblas_operation_t op, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, const double* beta, void* C, int64_t ldc);
/* Computes C = alpha * op(A) * B, for a triangular A on that side of B. C may be B. */
OCBLAS_API ocblas_status_t ocblas_strmm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const float* alpha, const float* A, int64_t lda, const float* B, int64_t ldb, float* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_dtrmm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const double* alpha, const double* A, int64_t lda, const double* B, int64_t ldb, double* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_ctrmm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_ztrmm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* B, int64_t ldb, void* C, int64_t ldc);
/* Solves op(A) * X = alpha * B by substitution, for a triangular A on that side of X. X replaces
 * B. */
OCBLAS_API ocblas_status_t ocblas_strsm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const float* alpha, const float* A, int64_t lda, float* B, int64_t ldb);
OCBLAS_API ocblas_status_t ocblas_dtrsm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const double* alpha, const double* A, int64_t lda, double* B, int64_t ldb);
OCBLAS_API ocblas_status_t ocblas_ctrsm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, void* B, int64_t ldb);
OCBLAS_API ocblas_status_t ocblas_ztrsm(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, void* B, int64_t ldb);
/* Computes C = alpha * op(A) + beta * op(B). C may be A or B, if that is not transposed. */
OCBLAS_API ocblas_status_t ocblas_sgeam(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, const float* alpha, const float* A, int64_t lda, const float* beta, const float* B, int64_t ldb, float* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_dgeam(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, const double* alpha, const double* A, int64_t lda, const double* beta, const double* B, int64_t ldb, double* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_cgeam(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* beta, const void* B, int64_t ldb, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zgeam(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, const void* beta, const void* B, int64_t ldb, void* C, int64_t ldc);
/* Computes C = diag(x) * A, with the diagonal matrix on that side. C may be A. */
OCBLAS_API ocblas_status_t ocblas_sdgmm(ocblas_handle_t handle, ocblas_side_mode_t side, int64_t m, int64_t n, const float* A, int64_t lda, const float* x, int64_t incx, float* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_ddgmm(ocblas_handle_t handle, ocblas_side_mode_t side, int64_t m, int64_t n, const double* A, int64_t lda, const double* x, int64_t incx, double* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_cdgmm(ocblas_handle_t handle, ocblas_side_mode_t side, int64_t m, int64_t n, const void* A, int64_t lda, const void* x, int64_t incx, void* C, int64_t ldc);
OCBLAS_API ocblas_status_t ocblas_zdgmm(ocblas_handle_t handle, ocblas_side_mode_t side, int64_t m, int64_t n, const void* A, int64_t lda, const void* x, int64_t incx, void* C, int64_t ldc);

/* -- Batches -- */

/* These take `batch` operands of each name, which start sa, sx and so on elements apart. An input's
 * stride may be 0. */
OCBLAS_API ocblas_status_t ocblas_sgemv_strided_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const float* alpha, const float* A, int64_t lda, int64_t sa, const float* x, int64_t incx, int64_t sx, const float* beta, float* y, int64_t incy, int64_t sy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dgemv_strided_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const double* alpha, const double* A, int64_t lda, int64_t sa, const double* x, int64_t incx, int64_t sx, const double* beta, double* y, int64_t incy, int64_t sy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_cgemv_strided_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, int64_t sa, const void* x, int64_t incx, int64_t sx, const void* beta, void* y, int64_t incy, int64_t sy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_zgemv_strided_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* A, int64_t lda, int64_t sa, const void* x, int64_t incx, int64_t sx, const void* beta, void* y, int64_t incy, int64_t sy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_gemv_strided_batched_ex(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda, int64_t sa, const void* x, ocblas_dtype_t xtype, int64_t incx, int64_t sx, const void* beta, void* y, ocblas_dtype_t ytype, int64_t incy, int64_t sy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_sgemm_strided_batched(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const float* alpha, const float* A, int64_t lda, int64_t sa, const float* B, int64_t ldb, int64_t sb, const float* beta, float* C, int64_t ldc, int64_t sc, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dgemm_strided_batched(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const double* alpha, const double* A, int64_t lda, int64_t sa, const double* B, int64_t ldb, int64_t sb, const double* beta, double* C, int64_t ldc, int64_t sc, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_cgemm_strided_batched(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, int64_t sa, const void* B, int64_t ldb, int64_t sb, const void* beta, void* C, int64_t ldc, int64_t sc, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_zgemm_strided_batched(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* A, int64_t lda, int64_t sa, const void* B, int64_t ldb, int64_t sb, const void* beta, void* C, int64_t ldc, int64_t sc, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_gemm_strided_batched_ex(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda, int64_t sa, const void* B, ocblas_dtype_t btype, int64_t ldb, int64_t sb, const void* beta, void* C, ocblas_dtype_t ctype, int64_t ldc, int64_t sc, int64_t batch);
/* The rest take lists of pointers in device memory. A list is checked, but its entries cannot
 * be. */
OCBLAS_API ocblas_status_t ocblas_sgemv_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const float* alpha, const float* const* A, int64_t lda, const float* const* x, int64_t incx, const float* beta, float* const* y, int64_t incy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dgemv_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const double* alpha, const double* const* A, int64_t lda, const double* const* x, int64_t incx, const double* beta, double* const* y, int64_t incy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_cgemv_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* const* A, int64_t lda, const void* const* x, int64_t incx, const void* beta, void* const* y, int64_t incy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_zgemv_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* const* A, int64_t lda, const void* const* x, int64_t incx, const void* beta, void* const* y, int64_t incy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_gemv_batched_ex(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* const* A, ocblas_dtype_t atype, int64_t lda, const void* const* x, ocblas_dtype_t xtype, int64_t incx, const void* beta, void* const* y, ocblas_dtype_t ytype, int64_t incy, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_sgemm_batched(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const float* alpha, const float* const* A, int64_t lda, const float* const* B, int64_t ldb, const float* beta, float* const* C, int64_t ldc, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dgemm_batched(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const double* alpha, const double* const* A, int64_t lda, const double* const* B, int64_t ldb, const double* beta, double* const* C, int64_t ldc, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_cgemm_batched(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* const* A, int64_t lda, const void* const* B, int64_t ldb, const void* beta, void* const* C, int64_t ldc, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_zgemm_batched(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* const* A, int64_t lda, const void* const* B, int64_t ldb, const void* beta, void* const* C, int64_t ldc, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_gemm_batched_ex(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* const* A, ocblas_dtype_t atype, int64_t lda, const void* const* B, ocblas_dtype_t btype, int64_t ldb, const void* beta, void* const* C, ocblas_dtype_t ctype, int64_t ldc, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_strsm_batched(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const float* alpha, const float* const* A, int64_t lda, float* const* B, int64_t ldb, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dtrsm_batched(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const double* alpha, const double* const* A, int64_t lda, double* const* B, int64_t ldb, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_ctrsm_batched(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const void* alpha, const void* const* A, int64_t lda, void* const* B, int64_t ldb, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_ztrsm_batched(ocblas_handle_t handle, ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const void* alpha, const void* const* A, int64_t lda, void* const* B, int64_t ldb, int64_t batch);
/* Factors each A as P L U, in place. pivots gets n row numbers from 1 for each matrix; if it is
 * null, no rows are swapped. info gets the number of each U's first zero pivot, or 0. Both are in
 * device memory. */
OCBLAS_API ocblas_status_t ocblas_sgetrf_batched(ocblas_handle_t handle, int64_t n, float* const* A, int64_t lda, int* pivots, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dgetrf_batched(ocblas_handle_t handle, int64_t n, double* const* A, int64_t lda, int* pivots, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_cgetrf_batched(ocblas_handle_t handle, int64_t n, void* const* A, int64_t lda, int* pivots, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_zgetrf_batched(ocblas_handle_t handle, int64_t n, void* const* A, int64_t lda, int* pivots, int* info, int64_t batch);
/* Solves op(A) * X = B from those factors, in place. info is on the host, and gets 0. */
OCBLAS_API ocblas_status_t ocblas_sgetrs_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t n, int64_t nrhs, const float* const* A, int64_t lda, const int* pivots, float* const* B, int64_t ldb, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dgetrs_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t n, int64_t nrhs, const double* const* A, int64_t lda, const int* pivots, double* const* B, int64_t ldb, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_cgetrs_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t n, int64_t nrhs, const void* const* A, int64_t lda, const int* pivots, void* const* B, int64_t ldb, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_zgetrs_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t n, int64_t nrhs, const void* const* A, int64_t lda, const int* pivots, void* const* B, int64_t ldb, int* info, int64_t batch);
/* Inverts each A from its factors, into C. info is as in getrf. */
OCBLAS_API ocblas_status_t ocblas_sgetri_batched(ocblas_handle_t handle, int64_t n, const float* const* A, int64_t lda, const int* pivots, float* const* C, int64_t ldc, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dgetri_batched(ocblas_handle_t handle, int64_t n, const double* const* A, int64_t lda, const int* pivots, double* const* C, int64_t ldc, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_cgetri_batched(ocblas_handle_t handle, int64_t n, const void* const* A, int64_t lda, const int* pivots, void* const* C, int64_t ldc, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_zgetri_batched(ocblas_handle_t handle, int64_t n, const void* const* A, int64_t lda, const int* pivots, void* const* C, int64_t ldc, int* info, int64_t batch);
/* Factors each A as Q R, in place and in LAPACK's form. Each tau has min(m, n) elements. info is on
 * the host, and gets 0. */
OCBLAS_API ocblas_status_t ocblas_sgeqrf_batched(ocblas_handle_t handle, int64_t m, int64_t n, float* const* A, int64_t lda, float* const* tau, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dgeqrf_batched(ocblas_handle_t handle, int64_t m, int64_t n, double* const* A, int64_t lda, double* const* tau, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_cgeqrf_batched(ocblas_handle_t handle, int64_t m, int64_t n, void* const* A, int64_t lda, void* const* tau, int* info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_zgeqrf_batched(ocblas_handle_t handle, int64_t m, int64_t n, void* const* A, int64_t lda, void* const* tau, int* info, int64_t batch);
/* Finds the X that minimises the norm of A * X - C, for m >= n and OCBLAS_OP_N. X replaces the
 * first n rows of C, and A is left as by geqrf. info is as in geqrf. device_info may be null, or
 * gets the number of each R's first zero diagonal element, or 0. */
OCBLAS_API ocblas_status_t ocblas_sgels_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, int64_t nrhs, float* const* A, int64_t lda, float* const* C, int64_t ldc, int* info, int* device_info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_dgels_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, int64_t nrhs, double* const* A, int64_t lda, double* const* C, int64_t ldc, int* info, int* device_info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_cgels_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, int64_t nrhs, void* const* A, int64_t lda, void* const* C, int64_t ldc, int* info, int* device_info, int64_t batch);
OCBLAS_API ocblas_status_t ocblas_zgels_batched(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n, int64_t nrhs, void* const* A, int64_t lda, void* const* C, int64_t ldc, int* info, int* device_info, int64_t batch);

/* ---- Row operations ----
 * Row i starts at element i * ld, and y may be x. w and b have `cols` elements of wtype, and either
 * may be null. All take f32, f64, f16 and bf16. */

/* Computes exp(x) / sum(exp(x)). */
OCBLAS_API ocblas_status_t ocblas_softmax(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t rows, int64_t cols, const void* x, int64_t ldx, void* y, int64_t ldy);
/* Computes x - log(sum(exp(x))). */
OCBLAS_API ocblas_status_t ocblas_log_softmax(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t rows, int64_t cols, const void* x, int64_t ldx, void* y, int64_t ldy);
/* Computes x / sqrt(mean(x * x) + eps) * w. */
OCBLAS_API ocblas_status_t ocblas_rms_norm(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t rows, int64_t cols, double eps, const void* x, int64_t ldx, ocblas_dtype_t wtype, const void* w, void* y, int64_t ldy);
/* Computes (x - mean(x)) / sqrt(var(x) + eps) * w + b. */
OCBLAS_API ocblas_status_t ocblas_layer_norm(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t rows, int64_t cols, double eps, const void* x, int64_t ldx, ocblas_dtype_t wtype, const void* w, const void* b, void* y, int64_t ldy);

/* ---- Elementwise operations ----
 * The plain form is for f32, and the _ex form takes the type. `out` may be one of the inputs, but
 * may not overlap one in any other way. All take f32, f64, f16 and bf16. Integers wrap; their
 * division truncates, and x / 0 is 0. An integer type must be able to hold the scalars, except that
 * a bound of clamp beyond its own end of the type's range is no bound. For i64, any other double of
 * magnitude 2^53 or more is refused, since it may have been rounded. With f32, f16 and bf16 a scalar
 * is first rounded to f32, except that fill rounds its value just once. */

/* Computes max(in, 0), also for integers. */
OCBLAS_API ocblas_status_t ocblas_relu(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_relu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes GELU in its tanh form. */
OCBLAS_API ocblas_status_t ocblas_gelu(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_gelu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes 1 / (1 + exp(-in)). */
OCBLAS_API ocblas_status_t ocblas_sigmoid(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_sigmoid_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes in * sigmoid(in). */
OCBLAS_API ocblas_status_t ocblas_silu(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_silu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes the hyperbolic tangent. */
OCBLAS_API ocblas_status_t ocblas_tanh(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_tanh_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes alpha * in, also for integers. */
OCBLAS_API ocblas_status_t ocblas_scale(ocblas_handle_t handle, int64_t n, float alpha, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_scale_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double alpha, const void* in, void* out);
/* Computes a + b, also for integers. */
OCBLAS_API ocblas_status_t ocblas_add(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_add_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a - b, also for integers. */
OCBLAS_API ocblas_status_t ocblas_sub(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_sub_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a * b, also for integers. */
OCBLAS_API ocblas_status_t ocblas_mul(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_mul_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a / b, also for integers. */
OCBLAS_API ocblas_status_t ocblas_div(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_div_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Fills `out` with the value, also for integers. */
OCBLAS_API ocblas_status_t ocblas_fill(ocblas_handle_t handle, int64_t n, float value, float* out);
OCBLAS_API ocblas_status_t ocblas_fill_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double value, void* out);
/* Computes -in, also for integers. */
OCBLAS_API ocblas_status_t ocblas_neg(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_neg_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes the absolute value, also for integers. */
OCBLAS_API ocblas_status_t ocblas_abs(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_abs_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Gives the sign as 1 or -1, also for integers. A zero or NaN stays as it is. */
OCBLAS_API ocblas_status_t ocblas_sign(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_sign_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes in * in, also for integers. */
OCBLAS_API ocblas_status_t ocblas_square(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_square_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes 1 / in. */
OCBLAS_API ocblas_status_t ocblas_reciprocal(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_reciprocal_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes the square root. */
OCBLAS_API ocblas_status_t ocblas_sqrt(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_sqrt_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes 1 / sqrt(in). */
OCBLAS_API ocblas_status_t ocblas_rsqrt(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_rsqrt_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes e to the power in. */
OCBLAS_API ocblas_status_t ocblas_exp(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_exp_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes 2 to the power in. */
OCBLAS_API ocblas_status_t ocblas_exp2(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_exp2_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes exp(in) - 1. */
OCBLAS_API ocblas_status_t ocblas_expm1(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_expm1_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes the natural logarithm. */
OCBLAS_API ocblas_status_t ocblas_log(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_log_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes the logarithm to base 2. */
OCBLAS_API ocblas_status_t ocblas_log2(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_log2_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes log(1 + in). */
OCBLAS_API ocblas_status_t ocblas_log1p(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_log1p_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes the sine. */
OCBLAS_API ocblas_status_t ocblas_sin(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_sin_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes the cosine. */
OCBLAS_API ocblas_status_t ocblas_cos(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_cos_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes the tangent. */
OCBLAS_API ocblas_status_t ocblas_tan(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_tan_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes the error function. */
OCBLAS_API ocblas_status_t ocblas_erf(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_erf_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes 1 - erf(in). */
OCBLAS_API ocblas_status_t ocblas_erfc(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_erfc_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Rounds down. */
OCBLAS_API ocblas_status_t ocblas_floor(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_floor_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Rounds up. */
OCBLAS_API ocblas_status_t ocblas_ceil(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_ceil_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Rounds to nearest, with ties to even. */
OCBLAS_API ocblas_status_t ocblas_round(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_round_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Rounds toward zero. */
OCBLAS_API ocblas_status_t ocblas_trunc(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_trunc_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes in + alpha, also for integers. */
OCBLAS_API ocblas_status_t ocblas_add_scalar(ocblas_handle_t handle, int64_t n, float alpha, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_add_scalar_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double alpha, const void* in, void* out);
/* Computes in to the power p. */
OCBLAS_API ocblas_status_t ocblas_pow_scalar(ocblas_handle_t handle, int64_t n, float p, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_pow_scalar_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double p, const void* in, void* out);
/* Computes in to the whole power k. */
OCBLAS_API ocblas_status_t ocblas_powi(ocblas_handle_t handle, int64_t n, int k, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_powi_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, int k, const void* in, void* out);
/* Computes min(max(in, lo), hi), also for integers. */
OCBLAS_API ocblas_status_t ocblas_clamp(ocblas_handle_t handle, int64_t n, float lo, float hi, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_clamp_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double lo, double hi, const void* in, void* out);
/* Computes GELU in its exact form. */
OCBLAS_API ocblas_status_t ocblas_gelu_erf(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_gelu_erf_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes in > 0 ? in : slope * in. */
OCBLAS_API ocblas_status_t ocblas_leaky_relu(ocblas_handle_t handle, int64_t n, float slope, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_leaky_relu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double slope, const void* in, void* out);
/* Computes in > 0 ? in : alpha * expm1(in). */
OCBLAS_API ocblas_status_t ocblas_elu(ocblas_handle_t handle, int64_t n, float alpha, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_elu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double alpha, const void* in, void* out);
/* Computes log(1 + exp(in)). */
OCBLAS_API ocblas_status_t ocblas_softplus(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_softplus_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes in * tanh(softplus(in)). */
OCBLAS_API ocblas_status_t ocblas_mish(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_mish_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes clamp(in / 6 + 1 / 2, 0, 1). */
OCBLAS_API ocblas_status_t ocblas_hard_sigmoid(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_hard_sigmoid_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes in * hard_sigmoid(in). */
OCBLAS_API ocblas_status_t ocblas_hard_swish(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_hard_swish_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes a to the power b. */
OCBLAS_API ocblas_status_t ocblas_pow(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_pow_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Gives the larger, also for integers. A NaN wins. */
OCBLAS_API ocblas_status_t ocblas_max(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_max_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Gives the smaller, also for integers. A NaN wins. */
OCBLAS_API ocblas_status_t ocblas_min(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_min_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Gives the larger. A NaN loses. */
OCBLAS_API ocblas_status_t ocblas_fmax(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_fmax_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Gives the smaller. A NaN loses. */
OCBLAS_API ocblas_status_t ocblas_fmin(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_fmin_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes fma(alpha, a, beta * b). A coefficient of 0 leaves its array out. */
OCBLAS_API ocblas_status_t ocblas_axpby(ocblas_handle_t handle, int64_t n, float alpha, float beta, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_axpby_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double alpha, double beta, const void* a, const void* b, void* out);
/* Computes silu(a) * b. */
OCBLAS_API ocblas_status_t ocblas_swiglu(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_swiglu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes gelu(a) * b. */
OCBLAS_API ocblas_status_t ocblas_geglu(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_geglu_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a > b, as 1 or 0, also for integers. */
OCBLAS_API ocblas_status_t ocblas_greater(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_greater_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a < b, as 1 or 0, also for integers. */
OCBLAS_API ocblas_status_t ocblas_less(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_less_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a >= b, as 1 or 0, also for integers. */
OCBLAS_API ocblas_status_t ocblas_greater_equal(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_greater_equal_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a <= b, as 1 or 0, also for integers. */
OCBLAS_API ocblas_status_t ocblas_less_equal(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_less_equal_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a == b, as 1 or 0, also for integers. */
OCBLAS_API ocblas_status_t ocblas_equal(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_equal_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a != b, as 1 or 0, also for integers. */
OCBLAS_API ocblas_status_t ocblas_not_equal(ocblas_handle_t handle, int64_t n, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_not_equal_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, void* out);
/* Computes a == b or abs(a - b) <= tol, as 1 or 0. */
OCBLAS_API ocblas_status_t ocblas_close(ocblas_handle_t handle, int64_t n, float tol, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_close_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double tol, const void* a, const void* b, void* out);
/* Computes a * b + c, fused. */
OCBLAS_API ocblas_status_t ocblas_fma(ocblas_handle_t handle, int64_t n, const float* a, const float* b, const float* c, float* out);
OCBLAS_API ocblas_status_t ocblas_fma_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, const void* c, void* out);
/* Computes a != 0 ? b : c, also for integers. */
OCBLAS_API ocblas_status_t ocblas_where(ocblas_handle_t handle, int64_t n, const float* a, const float* b, const float* c, float* out);
OCBLAS_API ocblas_status_t ocblas_where_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* a, const void* b, const void* c, void* out);
/* Computes abs(b) > eps ? a / b : 0. */
OCBLAS_API ocblas_status_t ocblas_safe_div(ocblas_handle_t handle, int64_t n, float eps, const float* a, const float* b, float* out);
OCBLAS_API ocblas_status_t ocblas_safe_div_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double eps, const void* a, const void* b, void* out);
/* Computes in > eps ? log(in) : -inf. */
OCBLAS_API ocblas_status_t ocblas_safe_log(ocblas_handle_t handle, int64_t n, float eps, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_safe_log_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double eps, const void* in, void* out);
/* Computes in >= 0 ? sqrt(in) : 0. */
OCBLAS_API ocblas_status_t ocblas_safe_sqrt(ocblas_handle_t handle, int64_t n, const float* in, float* out);
OCBLAS_API ocblas_status_t ocblas_safe_sqrt_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* in, void* out);
/* Computes (x > 0 ? 1 : 0) * dy. */
OCBLAS_API ocblas_status_t ocblas_relu_backward(ocblas_handle_t handle, int64_t n, const float* x, const float* dy, float* out);
OCBLAS_API ocblas_status_t ocblas_relu_backward_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* x, const void* dy, void* out);
/* Computes (x > 0 ? 1 : slope) * dy. */
OCBLAS_API ocblas_status_t ocblas_leaky_relu_backward(ocblas_handle_t handle, int64_t n, float slope, const float* x, const float* dy, float* out);
OCBLAS_API ocblas_status_t ocblas_leaky_relu_backward_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, double slope, const void* x, const void* dy, void* out);
/* Computes gelu'(x) * dy. */
OCBLAS_API ocblas_status_t ocblas_gelu_backward(ocblas_handle_t handle, int64_t n, const float* x, const float* dy, float* out);
OCBLAS_API ocblas_status_t ocblas_gelu_backward_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* x, const void* dy, void* out);
/* Computes gelu_erf'(x) * dy. */
OCBLAS_API ocblas_status_t ocblas_gelu_erf_backward(ocblas_handle_t handle, int64_t n, const float* x, const float* dy, float* out);
OCBLAS_API ocblas_status_t ocblas_gelu_erf_backward_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* x, const void* dy, void* out);
/* Computes silu'(x) * dy. */
OCBLAS_API ocblas_status_t ocblas_silu_backward(ocblas_handle_t handle, int64_t n, const float* x, const float* dy, float* out);
OCBLAS_API ocblas_status_t ocblas_silu_backward_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* x, const void* dy, void* out);
/* Computes sigmoid'(x) * dy. */
OCBLAS_API ocblas_status_t ocblas_sigmoid_backward(ocblas_handle_t handle, int64_t n, const float* x, const float* dy, float* out);
OCBLAS_API ocblas_status_t ocblas_sigmoid_backward_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* x, const void* dy, void* out);
/* Computes tanh'(x) * dy. */
OCBLAS_API ocblas_status_t ocblas_tanh_backward(ocblas_handle_t handle, int64_t n, const float* x, const float* dy, float* out);
OCBLAS_API ocblas_status_t ocblas_tanh_backward_ex(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, const void* x, const void* dy, void* out);

/* This holds a double or an int64_t. `kind` is OCBLAS_ARG_REAL or OCBLAS_ARG_INTEGER, and says
 * which counts. */
typedef struct {
  int32_t kind;
  double real;
  int64_t integer;
} ocblas_scalar_t;

/* These are the _ex forms again, for integer scalars that a double cannot hold. */
OCBLAS_API ocblas_status_t ocblas_fill_exact(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, ocblas_scalar_t value, void* out);
OCBLAS_API ocblas_status_t ocblas_scale_exact(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, ocblas_scalar_t alpha, const void* in, void* out);
OCBLAS_API ocblas_status_t ocblas_add_scalar_exact(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, ocblas_scalar_t alpha, const void* in, void* out);
OCBLAS_API ocblas_status_t ocblas_clamp_exact(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, ocblas_scalar_t lo, ocblas_scalar_t hi, const void* in, void* out);

/* Converts between any two types, rounding once. A float truncates and saturates to an integer,
 * with 0 for NaN; an integer wraps to a narrower one; anything but zero is true. */
OCBLAS_API ocblas_status_t ocblas_cast(ocblas_handle_t handle, ocblas_dtype_t from, ocblas_dtype_t to, int64_t n, const void* in, void* out);
/* clang-format on */

#undef OCBLAS_ENUM
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
