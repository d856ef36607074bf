// The C entry points of the named operations: one line each, by the shape of its arguments.

#include "blas/routines/elementwise.hpp"

#define OCBLAS_LIST(...) __VA_ARGS__

#define OCBLAS_FORM(function, name, type, parameters, scalars, inputs)        \
  ocblas_status_t function(ocblas_handle_t handle, OCBLAS_LIST parameters) {  \
    static const auto& operation = *ocblas::templates::find_operation(#name); \
    return ocblas::blas::run_elementwise(                                     \
        #function, handle, operation,                                         \
        {type, type, n, {OCBLAS_LIST scalars}, {OCBLAS_LIST inputs}, out});   \
  }

// `shape(S, T)` gives the parameters between n and out, for scalars of S and arrays of T.
#define OCBLAS_ENTRY(name, shape, scalars, inputs)                                           \
  OCBLAS_FORM(ocblas_##name, name, OCBLAS_F32, (int64_t n, shape(float, float), float* out), \
              scalars, inputs)                                                               \
  OCBLAS_FORM(ocblas_##name##_ex, name, dtype,                                               \
              (ocblas_dtype_t dtype, int64_t n, shape(double, void), void* out), scalars, inputs)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define OCBLAS_S(S, T) S s
#define OCBLAS_X(S, T) const T* x
#define OCBLAS_KX(S, T) int s, const T *x
#define OCBLAS_SX(S, T) S s, const T *x
#define OCBLAS_STX(S, T) S s, S t, const T *x
#define OCBLAS_XY(S, T) const T *x, const T *y
#define OCBLAS_SXY(S, T) S s, const T *x, const T *y
#define OCBLAS_STXY(S, T) S s, S t, const T *x, const T *y
#define OCBLAS_XYZ(S, T) const T *x, const T *y, const T *z
// NOLINTEND(bugprone-macro-parentheses)

#define OCBLAS_UNARY(name) OCBLAS_ENTRY(name, OCBLAS_X, (), (x))
#define OCBLAS_UNARY_WITH_SCALAR(name) OCBLAS_ENTRY(name, OCBLAS_SX, (s), (x))
#define OCBLAS_BINARY(name) OCBLAS_ENTRY(name, OCBLAS_XY, (), (x, y))
#define OCBLAS_BINARY_WITH_SCALAR(name) OCBLAS_ENTRY(name, OCBLAS_SXY, (s), (x, y))
#define OCBLAS_TERNARY(name) OCBLAS_ENTRY(name, OCBLAS_XYZ, (), (x, y, z))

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
OCBLAS_ENTRY(fill, OCBLAS_S, (s), ())
OCBLAS_UNARY(neg)
OCBLAS_UNARY(abs)
OCBLAS_UNARY(sign)
OCBLAS_UNARY(square)
OCBLAS_UNARY(reciprocal)
OCBLAS_UNARY(sqrt)
OCBLAS_UNARY(rsqrt)
OCBLAS_UNARY(exp)
OCBLAS_UNARY(exp2)
OCBLAS_UNARY(expm1)
OCBLAS_UNARY(log)
OCBLAS_UNARY(log2)
OCBLAS_UNARY(log1p)
OCBLAS_UNARY(sin)
OCBLAS_UNARY(cos)
OCBLAS_UNARY(tan)
OCBLAS_UNARY(erf)
OCBLAS_UNARY(erfc)
OCBLAS_UNARY(floor)
OCBLAS_UNARY(ceil)
OCBLAS_UNARY(round)
OCBLAS_UNARY(trunc)
OCBLAS_UNARY_WITH_SCALAR(add_scalar)
OCBLAS_UNARY_WITH_SCALAR(pow_scalar)
OCBLAS_ENTRY(powi, OCBLAS_KX, (s), (x))
OCBLAS_ENTRY(clamp, OCBLAS_STX, (s, t), (x))
OCBLAS_UNARY(gelu_erf)
OCBLAS_UNARY_WITH_SCALAR(leaky_relu)
OCBLAS_UNARY_WITH_SCALAR(elu)
OCBLAS_UNARY(softplus)
OCBLAS_UNARY(mish)
OCBLAS_UNARY(hard_sigmoid)
OCBLAS_UNARY(hard_swish)
OCBLAS_BINARY(pow)
OCBLAS_BINARY(max)
OCBLAS_BINARY(min)
OCBLAS_BINARY(fmax)
OCBLAS_BINARY(fmin)
OCBLAS_ENTRY(axpby, OCBLAS_STXY, (s, t), (x, y))
OCBLAS_BINARY(swiglu)
OCBLAS_BINARY(geglu)
OCBLAS_BINARY(greater)
OCBLAS_BINARY(less)
OCBLAS_BINARY(greater_equal)
OCBLAS_BINARY(less_equal)
OCBLAS_BINARY(equal)
OCBLAS_BINARY(not_equal)
OCBLAS_BINARY_WITH_SCALAR(close)
OCBLAS_TERNARY(fma)
OCBLAS_TERNARY(where)
OCBLAS_BINARY_WITH_SCALAR(safe_div)
OCBLAS_UNARY_WITH_SCALAR(safe_log)
OCBLAS_UNARY(safe_sqrt)
OCBLAS_BINARY(relu_backward)
OCBLAS_BINARY_WITH_SCALAR(leaky_relu_backward)
OCBLAS_BINARY(gelu_backward)
OCBLAS_BINARY(gelu_erf_backward)
OCBLAS_BINARY(silu_backward)
OCBLAS_BINARY(sigmoid_backward)
OCBLAS_BINARY(tanh_backward)

#define OCBLAS_EXACT(name, shape, scalars, inputs)                                                 \
  OCBLAS_FORM(ocblas_##name##_exact, name, dtype,                                                  \
              (ocblas_dtype_t dtype, int64_t n, shape(ocblas_scalar_t, void), void* out), scalars, \
              inputs)

OCBLAS_EXACT(fill, OCBLAS_S, (s), ())
OCBLAS_EXACT(scale, OCBLAS_SX, (s), (x))
OCBLAS_EXACT(add_scalar, OCBLAS_SX, (s), (x))
OCBLAS_EXACT(clamp, OCBLAS_STX, (s, t), (x))

ocblas_status_t ocblas_cast(ocblas_handle_t handle, ocblas_dtype_t from, ocblas_dtype_t to,
                            int64_t n, const void* in, void* out) {
  static const auto& operation = *ocblas::templates::find_operation("cast");
  return ocblas::blas::run_elementwise(__func__, handle, operation, {from, to, n, {}, {in}, out});
}
