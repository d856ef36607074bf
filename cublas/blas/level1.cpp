#include "cublas/blas/entry.hpp"
#include "cublas/blas/vector_results.hpp"

namespace ocblas::cublas {
namespace {

/// cublas.h passes b by value, and ocblas takes an address that it could write.
template <auto kRotg>
constexpr auto rotg_by_value =
    [](Call& call, void* a, auto b, auto* c, void* s) { return kRotg(call, a, &b.value, c, s); };

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
// clang-format off
#define ONE_VECTOR(P, F, T) OCBLAS_SIZE(P, F, n) OCBLAS_INPUT(P, F, T, x, incx)
#define TWO_VECTORS(P, F, T) ONE_VECTOR(P, F, T) OCBLAS_INPUT(P, F, T, y, incy)
#define COPY(P, F, T) ONE_VECTOR(P, F, T) OCBLAS_OUTPUT(P, F, T, y, incy)
#define SWAP(P, F, T) OCBLAS_SIZE(P, F, n) OCBLAS_OUTPUT(P, F, T, x, incx) OCBLAS_OUTPUT(P, F, T, y, incy)
#define AXPY(P, F, T) OCBLAS_SIZE(P, F, n) OCBLAS_NUMBER(P, F, T, alpha) OCBLAS_INPUT(P, F, T, x, incx) OCBLAS_OUTPUT(P, F, T, y, incy)
#define SCAL(P, F, T) OCBLAS_SIZE(P, F, n) OCBLAS_NUMBER(P, F, T, alpha) OCBLAS_OUTPUT(P, F, T, x, incx)
#define REAL_SCAL(P, F, T) OCBLAS_SIZE(P, F, n) OCBLAS_REAL_NUMBER(P, F, T, alpha) OCBLAS_OUTPUT(P, F, T, x, incx)
#define ROT(P, F, T) SWAP(P, F, T) OCBLAS_REAL_NUMBER(P, F, T, c) OCBLAS_NUMBER(P, F, T, s)
#define REAL_ROT(P, F, T) SWAP(P, F, T) OCBLAS_REAL_NUMBER(P, F, T, c) OCBLAS_REAL_NUMBER(P, F, T, s)
#define ROTM(P, F, T) SWAP(P, F, T) P(const T::Real*, param)
#define ROTG(P, F, T) P(T::Element*, a) P(T::Element*, b) P(T::Real*, c) P(T::Element*, s)
#define ROTG_BY_VALUE(P, F, T) P(T::Element*, a) OCBLAS_NUMBER(P, F, T, b) P(T::Real*, c) P(T::Element*, s)
#define ROTMG(P, F, T) P(T::Real*, d1) P(T::Real*, d2) P(T::Real*, x1) P(const T::Real*, y1) P(T::Real*, param)
#define DOT(P, F, T) TWO_VECTORS(P, F, T) P(T::Number*, result)
#define MEASURE(P, F, T) ONE_VECTOR(P, F, T) P(T::Real*, result)
#define SEARCH(P, F, T) ONE_VECTOR(P, F, T) P(F::Int*, result)

#define RETURNING(Result, name, routine, LIST, T) \
  OCBLAS_CUBLAS_EXPORT Result cublas##name(OCBLAS_DECLARE_ALL(LIST, Legacy, T)) { \
    Result result{}; \
    serve_legacy(__func__, LIST(OCBLAS_NAME, Legacy, T) "result ", routine LIST(OCBLAS_PASS, Legacy, T), &result); \
    return result; \
  }
#define DOT_FORMS(name, routine, LIST, T) OCBLAS_V2(name, routine, LIST, T) RETURNING(T::Number, name, routine, TWO_VECTORS, T)
#define MEASURE_FORMS(name, routine, T) OCBLAS_V2(name, routine, MEASURE, T) RETURNING(T::Real, name, routine, ONE_VECTOR, T)
#define SEARCH_FORMS(name, routine, T) OCBLAS_V2(name, routine, SEARCH, T) RETURNING(int, name, routine, ONE_VECTOR, T)
#define UNSIZED_FORMS(name, routine, LIST, T) OCBLAS_NARROW(name##_v2, routine, LIST, T) OCBLAS_LEGACY(name, routine, LIST, T)

/// `Prefix` and `prefix` also name the result's type, and `type` does not.
#define REDUCTIONS(Prefix, prefix, type, T) \
  MEASURE_FORMS(Prefix##nrm2, norm_by<ocblas_##prefix##nrm2>, T) \
  MEASURE_FORMS(Prefix##asum, ocblas_##prefix##asum, T) \
  SEARCH_FORMS(I##type##amax, index_by<ocblas_i##type##amax>, T) \
  SEARCH_FORMS(I##type##amin, index_by<ocblas_i##type##amin>, T)
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, copy, copy, COPY)
OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, swap, swap, SWAP)
OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, axpy, axpy, AXPY)
OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, scal, scal, SCAL)
OCBLAS_ALL_FORMS(Csscal, ocblas_csscal, REAL_SCAL, SingleComplex)
OCBLAS_ALL_FORMS(Zdscal, ocblas_zdscal, REAL_SCAL, DoubleComplex)

OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, rot, rot, ROT)
OCBLAS_ALL_FORMS(Csrot, ocblas_csrot, REAL_ROT, SingleComplex)
OCBLAS_ALL_FORMS(Zdrot, ocblas_zdrot, REAL_ROT, DoubleComplex)
OCBLAS_REAL_TYPES(OCBLAS_ALL_FORMS, rotm, rotm, ROTM)
OCBLAS_REAL_TYPES(UNSIZED_FORMS, rotmg, rotmg, ROTMG)
OCBLAS_REAL_TYPES(UNSIZED_FORMS, rotg, rotg, ROTG)
OCBLAS_COMPLEX_TYPES(OCBLAS_NARROW, rotg_v2, rotg, ROTG)
OCBLAS_LEGACY(Crotg, rotg_by_value<ocblas_crotg>, ROTG_BY_VALUE, SingleComplex)
OCBLAS_LEGACY(Zrotg, rotg_by_value<ocblas_zrotg>, ROTG_BY_VALUE, DoubleComplex)

OCBLAS_REAL_TYPES(DOT_FORMS, dot, dot, DOT)
OCBLAS_COMPLEX_TYPES(DOT_FORMS, dotu, dotu, DOT)
OCBLAS_COMPLEX_TYPES(DOT_FORMS, dotc, dotc, DOT)
REDUCTIONS(S, s, s, Single)
REDUCTIONS(D, d, d, Double)
REDUCTIONS(Sc, sc, c, SingleComplex)
REDUCTIONS(Dz, dz, z, DoubleComplex)
// clang-format on

}  // namespace ocblas::cublas
