// This file makes the C functions of the named operations from the rows of graph/operations.def.

#include "blas/routines/elementwise.hpp"
#include "graph/for_each.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names
#define OCBLAS_PASS(name) name,
#define OCBLAS_FLOAT(name) float name,
#define OCBLAS_DOUBLE(name) double name,
#define OCBLAS_INT(name) int name,
#define OCBLAS_EXACT_SCALAR(name) ocblas_scalar_t name,
#define OCBLAS_FLOATS(name) const float *name,
#define OCBLAS_ELEMENTS(name) const void *name,

// The row's scalar rule picks one of these, since only an exponent has a C type of its own.
#define OCBLAS_SCALAR_any(usual) usual
#define OCBLAS_SCALAR_ordered(usual) usual
#define OCBLAS_SCALAR_stored(usual) usual
#define OCBLAS_SCALAR_i32(usual) OCBLAS_INT

// clang-format off
#define OCBLAS_BODY(name, type, scalars, arrays) {                           \
    static const auto& operation = *ocblas::graph::find_operation(#name);    \
    return ocblas::blas::run_elementwise(__func__, handle, operation,        \
        {type, type, n, {OCBLAS_FOR_EACH(OCBLAS_PASS, scalars)},             \
         {OCBLAS_FOR_EACH(OCBLAS_PASS, arrays)}, out});                      \
  }

#define OCBLAS_TYPED_FORM(function, name, declare_scalar, scalars, arrays)          \
  ocblas_status_t function(ocblas_handle_t handle, ocblas_dtype_t dtype, int64_t n, \
                           OCBLAS_FOR_EACH(declare_scalar, scalars)                 \
                           OCBLAS_FOR_EACH(OCBLAS_ELEMENTS, arrays) void* out)      \
      OCBLAS_BODY(name, dtype, scalars, arrays)

#define OCBLAS_OPERATION(name, scalars, arrays, dtypes, rule, ...)                           \
  ocblas_status_t ocblas_##name(ocblas_handle_t handle, int64_t n,                           \
                                OCBLAS_FOR_EACH(OCBLAS_SCALAR_##rule(OCBLAS_FLOAT), scalars) \
                                OCBLAS_FOR_EACH(OCBLAS_FLOATS, arrays) float* out)           \
      OCBLAS_BODY(name, OCBLAS_F32, scalars, arrays)                                         \
  OCBLAS_TYPED_FORM(ocblas_##name##_ex, name, OCBLAS_SCALAR_##rule(OCBLAS_DOUBLE), scalars, arrays)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

// A cast takes two types, so its function is written out below.
#define OCBLAS_CAST(...)

#include "graph/operations.def"

OCBLAS_TYPED_FORM(ocblas_fill_exact, fill, OCBLAS_EXACT_SCALAR, (value), ())
OCBLAS_TYPED_FORM(ocblas_scale_exact, scale, OCBLAS_EXACT_SCALAR, (alpha), (in))
OCBLAS_TYPED_FORM(ocblas_add_scalar_exact, add_scalar, OCBLAS_EXACT_SCALAR, (alpha), (in))
OCBLAS_TYPED_FORM(ocblas_clamp_exact, clamp, OCBLAS_EXACT_SCALAR, (lo, hi), (in))

ocblas_status_t ocblas_cast(ocblas_handle_t handle, ocblas_dtype_t from, ocblas_dtype_t to,
                            int64_t n, const void* in, void* out) {
  static const auto& operation = *ocblas::graph::find_operation("cast");
  return ocblas::blas::run_elementwise(__func__, handle, operation, {from, to, n, {}, {in}, out});
}
