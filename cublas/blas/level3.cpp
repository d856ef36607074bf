// This file has level 3, but for gemm.

#include "cublas/blas/entry.hpp"
#include "cublas/core/formula.hpp"
#include "cublas/core/types.hpp"

namespace ocblas::cublas {
namespace {

template <auto kTrmm>
constexpr auto trmm_in_place = [](Call& call, Side side, Fill uplo, Operation op, Diagonal diag,
                                  int m, int n, auto alpha, auto* a, int lda, auto* b, int ldb) {
  return kTrmm(call, side, uplo, op, diag, m, n, alpha, a, lda, b, ldb, b, ldb);
};

/// In geam a null scalar on the host stands for 0, which cuSOLVER relies on.
template <class Number>
const Number* or_zero(const Call& call, const Number* scalar) {
  static constexpr Number kZero{};
  return scalar != nullptr || call.has_device_scalars() ? scalar : &kZero;
}

/// A matrix may be null if its scalar is 0, which the host cannot know of one on the device. So C
/// stands in for it, and turns to NaN if the scalar is not 0.
template <auto kGeam, ocblas_dtype_t kDType>
constexpr auto geam_of = [](Call& call, Operation opa, Operation opb, int64_t m, int64_t n,
                            auto* alpha, auto* a, int64_t lda, auto* beta, auto* b, int64_t ldb,
                            auto* c, int64_t ldc) {
  alpha = or_zero(call, alpha);
  beta = or_zero(call, beta);
  const bool lacks_a = a == nullptr && call.has_device_scalars();
  const bool lacks_b = b == nullptr && call.has_device_scalars();
  check(kGeam(call, lacks_a ? OCBLAS_OP_N : opa, lacks_b ? OCBLAS_OP_N : opb, m, n, alpha,
              lacks_a ? c : a, lacks_a ? ldc : lda, beta, lacks_b ? c : b, lacks_b ? ldc : ldb, c,
              ldc));
  for (const auto& [is_lacking, scalar] : {std::pair(lacks_a, alpha), std::pair(lacks_b, beta)}) {
    if (!is_lacking || m == 0 || n == 0) continue;
    Formula("C = where(scalar == 0, C, nan)")
        .bind_scalar(call, "scalar", scalar, kDType)
        .bind("C", tensor_of(c, kDType, {{n, ldc}, {m, 1}}))
        .run(call);
  }
};

template <auto kUpdate>
constexpr auto with_types = [](Call& call, Fill uplo, Operation op, int64_t n, int64_t k,
                               auto* alpha, const void* a, DataType atype, int64_t lda, auto* beta,
                               void* c, DataType ctype, int64_t ldc) {
  if (atype != DataType::cf32 || ctype != DataType::cf32)
    refuse_feature("A is ", name_of(atype), " and C is ", name_of(ctype), "; both must be cf32");
  return kUpdate(call, uplo, op, n, k, alpha, a, lda, beta, c, ldc);
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
// clang-format off
#define M_BY_N(P, F) OCBLAS_SIZE(P, F, m) OCBLAS_SIZE(P, F, n)
#define A_AND_B(P, F, T) OCBLAS_NUMBER(P, F, T, alpha) OCBLAS_INPUT(P, F, T, A, lda) OCBLAS_INPUT(P, F, T, B, ldb)
#define RANK_K(P, F) OCBLAS_FLAG(P, F, Fill, uplo) OCBLAS_FLAG(P, F, Operation, op) OCBLAS_SIZE(P, F, n) OCBLAS_SIZE(P, F, k)
#define TRIANGLE(P, F) OCBLAS_FLAG(P, F, Side, side) OCBLAS_FLAG(P, F, Fill, uplo) OCBLAS_FLAG(P, F, Operation, op) OCBLAS_FLAG(P, F, Diagonal, diag) M_BY_N(P, F)
#define UPDATE(P, F, T, SCALAR) RANK_K(P, F) SCALAR(P, F, T, alpha) OCBLAS_INPUT(P, F, T, A, lda) SCALAR(P, F, T, beta) OCBLAS_OUTPUT(P, F, T, C, ldc)
#define UPDATE_EX(P, F, T, SCALAR) \
  RANK_K(P, F) SCALAR(P, F, T, alpha) P(const void*, A) P(DataType, atype) P(F::Int, lda) SCALAR(P, F, T, beta) P(void*, C) P(DataType, ctype) P(F::Int, ldc)

#define SYMM(P, F, T) OCBLAS_FLAG(P, F, Side, side) OCBLAS_FLAG(P, F, Fill, uplo) M_BY_N(P, F) A_AND_B(P, F, T) OCBLAS_NUMBER(P, F, T, beta) OCBLAS_OUTPUT(P, F, T, C, ldc)
#define SYRK(P, F, T) UPDATE(P, F, T, OCBLAS_NUMBER)
#define HERK(P, F, T) UPDATE(P, F, T, OCBLAS_REAL_NUMBER)
#define SYRK_EX(P, F, T) UPDATE_EX(P, F, T, OCBLAS_NUMBER)
#define HERK_EX(P, F, T) UPDATE_EX(P, F, T, OCBLAS_REAL_NUMBER)
#define SYR2K(P, F, T) RANK_K(P, F) A_AND_B(P, F, T) OCBLAS_NUMBER(P, F, T, beta) OCBLAS_OUTPUT(P, F, T, C, ldc)
#define HER2K(P, F, T) RANK_K(P, F) A_AND_B(P, F, T) OCBLAS_REAL_NUMBER(P, F, T, beta) OCBLAS_OUTPUT(P, F, T, C, ldc)
#define TRMM(P, F, T) TRIANGLE(P, F) A_AND_B(P, F, T) OCBLAS_OUTPUT(P, F, T, C, ldc)
#define TRSM(P, F, T) TRIANGLE(P, F) OCBLAS_NUMBER(P, F, T, alpha) OCBLAS_INPUT(P, F, T, A, lda) OCBLAS_OUTPUT(P, F, T, B, ldb)
#define TRSM_BATCHED(P, F, T) TRIANGLE(P, F) OCBLAS_NUMBER(P, F, T, alpha) OCBLAS_INPUTS(P, F, T, A, lda) OCBLAS_OUTPUTS(P, F, T, B, ldb) OCBLAS_SIZE(P, F, batch)
#define GEAM(P, F, T) \
  P(Operation, opa) P(Operation, opb) M_BY_N(P, F) OCBLAS_NUMBER(P, F, T, alpha) OCBLAS_INPUT(P, F, T, A, lda) \
  OCBLAS_NUMBER(P, F, T, beta) OCBLAS_INPUT(P, F, T, B, ldb) OCBLAS_OUTPUT(P, F, T, C, ldc)
#define DGMM(P, F, T) P(Side, side) M_BY_N(P, F) OCBLAS_INPUT(P, F, T, A, lda) OCBLAS_INPUT(P, F, T, x, incx) OCBLAS_OUTPUT(P, F, T, C, ldc)

#define TRMM_FORMS(name, routine, LIST, T) OCBLAS_V2(name, routine, LIST, T) OCBLAS_LEGACY(name, trmm_in_place<routine>, TRSM, T)
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, symm, symm, SYMM)
OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, syrk, syrk, SYRK)
OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, syr2k, syr2k, SYR2K)
OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, trsm, trsm, TRSM)
OCBLAS_ALL_TYPES(TRMM_FORMS, trmm, trmm, TRMM)
OCBLAS_COMPLEX_TYPES(OCBLAS_ALL_FORMS, hemm, hemm, SYMM)
OCBLAS_COMPLEX_TYPES(OCBLAS_ALL_FORMS, herk, herk, HERK)
OCBLAS_COMPLEX_TYPES(OCBLAS_ALL_FORMS, her2k, her2k, HER2K)

OCBLAS_ALL_TYPES(OCBLAS_BOTH_WIDTHS, syrkx, syrkx, SYR2K)
OCBLAS_COMPLEX_TYPES(OCBLAS_BOTH_WIDTHS, herkx, herkx, HER2K)
OCBLAS_BOTH_WIDTHS(Sgeam, (geam_of<ocblas_sgeam, OCBLAS_F32>), GEAM, Single)
OCBLAS_BOTH_WIDTHS(Dgeam, (geam_of<ocblas_dgeam, OCBLAS_F64>), GEAM, Double)
OCBLAS_BOTH_WIDTHS(Cgeam, (geam_of<ocblas_cgeam, OCBLAS_CF32>), GEAM, SingleComplex)
OCBLAS_BOTH_WIDTHS(Zgeam, (geam_of<ocblas_zgeam, OCBLAS_CF64>), GEAM, DoubleComplex)
OCBLAS_ALL_TYPES(OCBLAS_BOTH_WIDTHS, dgmm, dgmm, DGMM)
OCBLAS_ALL_TYPES(OCBLAS_BOTH_WIDTHS, trsmBatched, trsm_batched, TRSM_BATCHED)

// Gauss's three multiplications would only be less accurate.
OCBLAS_BOTH_WIDTHS(CsyrkEx, with_types<ocblas_csyrk>, SYRK_EX, SingleComplex)
OCBLAS_BOTH_WIDTHS(Csyrk3mEx, with_types<ocblas_csyrk>, SYRK_EX, SingleComplex)
OCBLAS_BOTH_WIDTHS(CherkEx, with_types<ocblas_cherk>, HERK_EX, SingleComplex)
OCBLAS_BOTH_WIDTHS(Cherk3mEx, with_types<ocblas_cherk>, HERK_EX, SingleComplex)
// clang-format on

}  // namespace ocblas::cublas
