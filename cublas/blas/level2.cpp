#include "cublas/blas/entry.hpp"

namespace ocblas::cublas {

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
// clang-format off
#define DENSE(P, F, T) OCBLAS_INPUT(P, F, T, A, lda)
#define PACKED(P, F, T) P(const T::Element*, AP)
#define TIMES_X(P, F, T, MATRIX) \
  OCBLAS_NUMBER(P, F, T, alpha) MATRIX(P, F, T) OCBLAS_INPUT(P, F, T, x, incx) OCBLAS_NUMBER(P, F, T, beta) OCBLAS_OUTPUT(P, F, T, y, incy)
#define GENERAL(P, F) OCBLAS_FLAG(P, F, Operation, op) OCBLAS_SIZE(P, F, m) OCBLAS_SIZE(P, F, n)
#define SYMMETRIC(P, F) OCBLAS_FLAG(P, F, Fill, uplo) OCBLAS_SIZE(P, F, n)
#define TRIANGULAR(P, F) OCBLAS_FLAG(P, F, Fill, uplo) OCBLAS_FLAG(P, F, Operation, op) OCBLAS_FLAG(P, F, Diagonal, diag) OCBLAS_SIZE(P, F, n)

#define GEMV(P, F, T) GENERAL(P, F) TIMES_X(P, F, T, DENSE)
#define GBMV(P, F, T) GENERAL(P, F) OCBLAS_SIZE(P, F, kl) OCBLAS_SIZE(P, F, ku) TIMES_X(P, F, T, DENSE)
#define SYMV(P, F, T) SYMMETRIC(P, F) TIMES_X(P, F, T, DENSE)
#define SBMV(P, F, T) SYMMETRIC(P, F) OCBLAS_SIZE(P, F, k) TIMES_X(P, F, T, DENSE)
#define SPMV(P, F, T) SYMMETRIC(P, F) TIMES_X(P, F, T, PACKED)
#define TRMV(P, F, T) TRIANGULAR(P, F) DENSE(P, F, T) OCBLAS_OUTPUT(P, F, T, x, incx)
#define TBMV(P, F, T) TRIANGULAR(P, F) OCBLAS_SIZE(P, F, k) DENSE(P, F, T) OCBLAS_OUTPUT(P, F, T, x, incx)
#define TPMV(P, F, T) TRIANGULAR(P, F) PACKED(P, F, T) OCBLAS_OUTPUT(P, F, T, x, incx)

#define X_AND_Y(P, F, T) OCBLAS_NUMBER(P, F, T, alpha) OCBLAS_INPUT(P, F, T, x, incx) OCBLAS_INPUT(P, F, T, y, incy)
#define GER(P, F, T) OCBLAS_SIZE(P, F, m) OCBLAS_SIZE(P, F, n) X_AND_Y(P, F, T) OCBLAS_OUTPUT(P, F, T, A, lda)
#define SYR(P, F, T) SYMMETRIC(P, F) OCBLAS_NUMBER(P, F, T, alpha) OCBLAS_INPUT(P, F, T, x, incx) OCBLAS_OUTPUT(P, F, T, A, lda)
#define HER(P, F, T) SYMMETRIC(P, F) OCBLAS_REAL_NUMBER(P, F, T, alpha) OCBLAS_INPUT(P, F, T, x, incx) OCBLAS_OUTPUT(P, F, T, A, lda)
#define SPR(P, F, T) SYMMETRIC(P, F) OCBLAS_REAL_NUMBER(P, F, T, alpha) OCBLAS_INPUT(P, F, T, x, incx) P(T::Element*, AP)
#define SYR2(P, F, T) SYMMETRIC(P, F) X_AND_Y(P, F, T) OCBLAS_OUTPUT(P, F, T, A, lda)
#define SPR2(P, F, T) SYMMETRIC(P, F) X_AND_Y(P, F, T) P(T::Element*, AP)

#define GENERAL_ROUTINE(name, LIST) OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, name, name, LIST)
#define REAL_ROUTINE(name, LIST) OCBLAS_REAL_TYPES(OCBLAS_ALL_FORMS, name, name, LIST)
#define COMPLEX_ROUTINE(name, LIST) OCBLAS_COMPLEX_TYPES(OCBLAS_ALL_FORMS, name, name, LIST)
// NOLINTEND(bugprone-macro-parentheses)

GENERAL_ROUTINE(gemv, GEMV) GENERAL_ROUTINE(gbmv, GBMV)
GENERAL_ROUTINE(trmv, TRMV) GENERAL_ROUTINE(tbmv, TBMV) GENERAL_ROUTINE(tpmv, TPMV)
GENERAL_ROUTINE(trsv, TRMV) GENERAL_ROUTINE(tbsv, TBMV) GENERAL_ROUTINE(tpsv, TPMV)

REAL_ROUTINE(symv, SYMV) REAL_ROUTINE(sbmv, SBMV) REAL_ROUTINE(spmv, SPMV)
REAL_ROUTINE(ger, GER) REAL_ROUTINE(syr, SYR) REAL_ROUTINE(spr, SPR) REAL_ROUTINE(syr2, SYR2) REAL_ROUTINE(spr2, SPR2)

COMPLEX_ROUTINE(hemv, SYMV) COMPLEX_ROUTINE(hbmv, SBMV) COMPLEX_ROUTINE(hpmv, SPMV)
COMPLEX_ROUTINE(geru, GER) COMPLEX_ROUTINE(gerc, GER)
COMPLEX_ROUTINE(her, HER) COMPLEX_ROUTINE(hpr, SPR) COMPLEX_ROUTINE(her2, SYR2) COMPLEX_ROUTINE(hpr2, SPR2)

OCBLAS_COMPLEX_TYPES(OCBLAS_V2, symv, symv, SYMV)
OCBLAS_COMPLEX_TYPES(OCBLAS_V2, syr, syr, SYR)
OCBLAS_COMPLEX_TYPES(OCBLAS_V2, syr2, syr2, SYR2)
// clang-format on

}  // namespace ocblas::cublas
