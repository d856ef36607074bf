// The C entry points of the named operations: one line each, by the shape of its arguments.

#include "blas/elementwise.hpp"

#define OCBLAS_LIST(...) __VA_ARGS__

#define OCBLAS_FORM(function, name, type, parameters, scalars, inputs)        \
  ocblas_status_t function(ocblas_handle_t handle, OCBLAS_LIST parameters) {  \
    static const auto& operation = *ocblas::templates::find_operation(#name); \
    return ocblas::blas::run_elementwise(                                     \
        #function, handle, operation,                                         \
        {type, n, {OCBLAS_LIST scalars}, {OCBLAS_LIST inputs}, out});         \
  }

// `shape(S, T)` gives the parameters between n and out, for scalars of S and arrays of T.
#define OCBLAS_ENTRY(name, shape, scalars, inputs)                                           \
  OCBLAS_FORM(ocblas_##name, name, OCBLAS_F32, (int64_t n, shape(float, float), float* out), \
              scalars, inputs)                                                               \
  OCBLAS_FORM(ocblas_##name##_ex, name, dtype,                                               \
              (ocblas_dtype_t dtype, int64_t n, shape(double, void), void* out), scalars, inputs)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define OCBLAS_X(S, T) const T* x
#define OCBLAS_SX(S, T) S s, const T *x
#define OCBLAS_XY(S, T) const T *x, const T *y
// NOLINTEND(bugprone-macro-parentheses)

#define OCBLAS_UNARY(name) OCBLAS_ENTRY(name, OCBLAS_X, (), (x))
#define OCBLAS_UNARY_WITH_SCALAR(name) OCBLAS_ENTRY(name, OCBLAS_SX, (s), (x))
#define OCBLAS_BINARY(name) OCBLAS_ENTRY(name, OCBLAS_XY, (), (x, y))

OCBLAS_UNARY(relu)
OCBLAS_UNARY(gelu)
OCBLAS_UNARY(sigmoid)
OCBLAS_UNARY(silu)
OCBLAS_UNARY(tanh)
OCBLAS_UNARY_WITH_SCALAR(scale)
OCBLAS_BINARY(add)
OCBLAS_BINARY(sub)
OCBLAS_BINARY(mul)
OCBLAS_BINARY(div)
