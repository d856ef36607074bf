// This file has gemm in all its forms, and the batches of gemv.

#include <algorithm>

#include "cublas/blas/entry.hpp"
#include "cublas/blas/integer_products.hpp"
#include "cublas/core/formula.hpp"
#include "cublas/core/types.hpp"

namespace ocblas::cublas {
namespace {

/// This is the precision of functions whose types are fixed by name, or given as arguments.
struct Untyped {
  using Number = void;
  using Element = void;
};

/// This is for the 16-bit batches of gemv.
struct UntypedBySingle {
  using Number = float;
  using Element = void;
};

/// The call's compute type overrules the handle's math mode, unless that is pedantic.
ProductTypes enter(Call& call, ComputeType compute, DataType a, DataType b, DataType c) {
  const ProductTypes types = product_types(compute, a, b, c);
  if (call.math_mode() != OCBLAS_MATH_FMA) call.set_math_mode(types.math_mode);
  return types;
}

void gemm_strided_ex(Call& call, Operation opa, Operation opb, int64_t m, int64_t n, int64_t k,
                     const void* alpha, const void* a, DataType atype, int64_t lda, int64_t sa,
                     const void* b, DataType btype, int64_t ldb, int64_t sb, const void* beta,
                     void* c, DataType ctype, int64_t ldc, int64_t sc, int64_t batch,
                     ComputeType compute, int /*algorithm*/) {
  const ProductTypes types = enter(call, compute, atype, btype, ctype);
  if (types.factors == OCBLAS_I8 && types.output == types.scalars) {
    return multiply_integers(call, types.output, {m, n, k, batch}, alpha, {a, opa, lda, sa},
                             {b, opb, ldb, sb}, beta, {c, OCBLAS_OP_N, ldc, sc});
  }
  const ProductScalars scalars(call, types.scalars, alpha, beta);
  check(ocblas_gemm_strided_batched_ex(call, opa, opb, m, n, k, scalars.alpha, a, types.factors,
                                       lda, sa, b, types.factors, ldb, sb, scalars.beta, c,
                                       types.output, ldc, sc, batch));
}

void gemm_listed_ex(Call& call, Operation opa, Operation opb, int64_t m, int64_t n, int64_t k,
                    const void* alpha, const void* const* a, DataType atype, int64_t lda,
                    const void* const* b, DataType btype, int64_t ldb, const void* beta,
                    void* const* c, DataType ctype, int64_t ldc, int64_t batch, ComputeType compute,
                    int /*algorithm*/) {
  const ProductTypes types = enter(call, compute, atype, btype, ctype);
  const ProductScalars scalars(call, types.scalars, alpha, beta);
  check(ocblas_gemm_batched_ex(call, opa, opb, m, n, k, scalars.alpha, a, types.factors, lda, b,
                               types.factors, ldb, scalars.beta, c, types.output, ldc, batch));
}

void gemm_ex(Call& call, Operation opa, Operation opb, int64_t m, int64_t n, int64_t k,
             const void* alpha, const void* a, DataType atype, int64_t lda, const void* b,
             DataType btype, int64_t ldb, const void* beta, void* c, DataType ctype, int64_t ldc,
             ComputeType compute, int algorithm) {
  gemm_strided_ex(call, opa, opb, m, n, k, alpha, a, atype, lda, 0, b, btype, ldb, 0, beta, c,
                  ctype, ldc, 0, 1, compute, algorithm);
}

/// The functions of single precision take their compute type from the math mode.
ComputeType single_compute_type(const Call& call) {
  return call.math_mode() == OCBLAS_MATH_TF32 ? ComputeType::f32_by_tf32 : ComputeType::f32;
}

template <bool kIsComplex>
void gemm_in_single(Call& call, Operation opa, Operation opb, int64_t m, int64_t n, int64_t k,
                    const void* alpha, const void* a, DataType atype, int64_t lda, const void* b,
                    DataType btype, int64_t ldb, const void* beta, void* c, DataType ctype,
                    int64_t ldc) {
  if ((ctype == DataType::cf32) != kIsComplex)
    refuse_feature("C is ", name_of(ctype), ", which this function does not take");
  gemm_ex(call, opa, opb, m, n, k, alpha, a, atype, lda, b, btype, ldb, beta, c, ctype, ldc,
          single_compute_type(call), 0);
}

void hgemm_strided(Call& call, Operation opa, Operation opb, int64_t m, int64_t n, int64_t k,
                   const void* alpha, const void* a, int64_t lda, int64_t sa, const void* b,
                   int64_t ldb, int64_t sb, const void* beta, void* c, int64_t ldc, int64_t sc,
                   int64_t batch) {
  gemm_strided_ex(call, opa, opb, m, n, k, alpha, a, DataType::f16, lda, sa, b, DataType::f16, ldb,
                  sb, beta, c, DataType::f16, ldc, sc, batch, ComputeType::f16, 0);
}

void hgemm(Call& call, Operation opa, Operation opb, int64_t m, int64_t n, int64_t k,
           const void* alpha, const void* a, int64_t lda, const void* b, int64_t ldb,
           const void* beta, void* c, int64_t ldc) {
  hgemm_strided(call, opa, opb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);
}

void hgemm_listed(Call& call, Operation opa, Operation opb, int64_t m, int64_t n, int64_t k,
                  const void* alpha, const void* const* a, int64_t lda, const void* const* b,
                  int64_t ldb, const void* beta, void* const* c, int64_t ldc, int64_t batch) {
  gemm_listed_ex(call, opa, opb, m, n, k, alpha, a, DataType::f16, lda, b, DataType::f16, ldb, beta,
                 c, DataType::f16, ldc, batch, ComputeType::f16, 0);
}

template <class Int>
void gemm_grouped_ex(Call& call, const Operation* opa, const Operation* opb, const Int* m,
                     const Int* n, const Int* k, const void* alpha, const void* const* a,
                     DataType atype, const Int* lda, const void* const* b, DataType btype,
                     const Int* ldb, const void* beta, void* const* c, DataType ctype,
                     const Int* ldc, Int groups, const Int* sizes, ComputeType compute) {
  if (groups < 0) refuse_value("groups is ", groups, "; it must not be negative");
  if (groups == 0) return;
  for (const void* array :
       std::array<const void*, 11>{opa, opb, m, n, k, alpha, lda, ldb, beta, ldc, sizes}) {
    if (array == nullptr) refuse_value("one of the arrays that describe the groups is null");
  }
  const size_t scalar_bytes = bytes_of(product_types(compute, atype, btype, ctype).scalars);
  const auto multiply = [&](Int i, int64_t first, int64_t batch) {
    const auto own = [&](const void* scalars) {
      return static_cast<const char*>(scalars) + static_cast<size_t>(i) * scalar_bytes;
    };
    try {
      gemm_listed_ex(call, opa[i], opb[i], m[i], n[i], k[i], own(alpha), a + first, atype, lda[i],
                     b + first, btype, ldb[i], own(beta), c + first, ctype, ldc[i], batch, compute,
                     0);
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.status, join("in group ", i, ", ", refusal.what()));
    }
  };
  // An empty batch checks a group's sizes, before anything is written.
  int64_t total = 0;
  for (Int i = 0; i < groups; ++i) {
    multiply(i, 0, std::min<int64_t>(sizes[i], 0));
    if (__builtin_add_overflow(total, sizes[i], &total)) total = INT64_MAX;
  }
  call.check_length("C", c, total, sizeof(void*));
  call.check_length("A", a, total, sizeof(void*));
  call.check_length("B", b, total, sizeof(void*));
  int64_t first = 0;
  for (Int i = 0; i < groups; first += sizes[i++]) multiply(i, first, sizes[i]);
}

template <DataType kType>
constexpr auto gemm_grouped = [](Call& call, auto* opa, auto* opb, auto* m, auto* n, auto* k,
                                 auto* alpha, auto* a, auto* lda, auto* b, auto* ldb, auto* beta,
                                 auto* c, auto* ldc, auto groups, auto* sizes) {
  gemm_grouped_ex(call, opa, opb, m, n, k, alpha, reinterpret_cast<const void* const*>(a), kType,
                  lda, reinterpret_cast<const void* const*>(b), kType, ldb, beta,
                  reinterpret_cast<void* const*>(c), kType, ldc, groups, sizes,
                  kType == DataType::f64 ? ComputeType::f64 : single_compute_type(call));
};

template <ocblas_dtype_t kInput, ocblas_dtype_t kOutput>
ocblas_status_t gemv_listed(Call& call, Operation op, int64_t m, int64_t n, const float* alpha,
                            const void* const* a, int64_t lda, const void* const* x, int64_t incx,
                            const float* beta, void* const* y, int64_t incy, int64_t batch) {
  return ocblas_gemv_batched_ex(call, op, m, n, alpha, a, kInput, lda, x, kInput, incx, beta, y,
                                kOutput, incy, batch);
}

template <ocblas_dtype_t kInput, ocblas_dtype_t kOutput>
ocblas_status_t gemv_strided(Call& call, Operation op, int64_t m, int64_t n, const float* alpha,
                             const void* a, int64_t lda, int64_t sa, const void* x, int64_t incx,
                             int64_t sx, const float* beta, void* y, int64_t incy, int64_t sy,
                             int64_t batch) {
  return ocblas_gemv_strided_batched_ex(call, op, m, n, alpha, a, kInput, lda, sa, x, kInput, incx,
                                        sx, beta, y, kOutput, incy, sy, batch);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
// clang-format off
#define STRIDED_INPUT(P, F, T, name, step) OCBLAS_INPUT(P, F, T, name, step) P(int64_t, stride##name)
#define STRIDED_OUTPUT(P, F, T, name, step) OCBLAS_OUTPUT(P, F, T, name, step) P(int64_t, stride##name)
#define TYPED(P, F, Pointer, name, type, step) P(Pointer, name) P(DataType, type) P(F::Int, step)
#define SIZES(P, F, T) OCBLAS_FLAG(P, F, Operation, opa) OCBLAS_FLAG(P, F, Operation, opb) OCBLAS_SIZE(P, F, m) OCBLAS_SIZE(P, F, n) OCBLAS_SIZE(P, F, k) OCBLAS_NUMBER(P, F, T, alpha)
#define METHOD(P) P(ComputeType, compute) P(int, algorithm)

#define PRODUCT(P, F, T, IN, OUT) SIZES(P, F, T) IN(P, F, T, A, lda) IN(P, F, T, B, ldb) OCBLAS_NUMBER(P, F, T, beta) OUT(P, F, T, C, ldc)
#define GEMM(P, F, T) PRODUCT(P, F, T, OCBLAS_INPUT, OCBLAS_OUTPUT)
#define GEMM_LISTED(P, F, T) PRODUCT(P, F, T, OCBLAS_INPUTS, OCBLAS_OUTPUTS) OCBLAS_SIZE(P, F, batch)
#define GEMM_STRIDED(P, F, T) PRODUCT(P, F, T, STRIDED_INPUT, STRIDED_OUTPUT) OCBLAS_SIZE(P, F, batch)

#define GEMM_TYPED(P, F, T) \
  SIZES(P, F, T) TYPED(P, F, const void*, A, atype, lda) TYPED(P, F, const void*, B, btype, ldb) OCBLAS_NUMBER(P, F, T, beta) TYPED(P, F, void*, C, ctype, ldc)
#define GEMM_EX(P, F, T) GEMM_TYPED(P, F, T) METHOD(P)
#define GEMM_LISTED_EX(P, F, T) \
  SIZES(P, F, T) TYPED(P, F, const void* const*, A, atype, lda) TYPED(P, F, const void* const*, B, btype, ldb) OCBLAS_NUMBER(P, F, T, beta) \
  TYPED(P, F, void* const*, C, ctype, ldc) OCBLAS_SIZE(P, F, batch) METHOD(P)
#define GEMM_STRIDED_EX(P, F, T) \
  SIZES(P, F, T) TYPED(P, F, const void*, A, atype, lda) P(int64_t, strideA) TYPED(P, F, const void*, B, btype, ldb) P(int64_t, strideB) \
  OCBLAS_NUMBER(P, F, T, beta) TYPED(P, F, void*, C, ctype, ldc) P(int64_t, strideC) OCBLAS_SIZE(P, F, batch) METHOD(P)

#define GROUP_SIZES(P, F, T) P(const Operation*, opa) P(const Operation*, opb) P(const F::Int*, m) P(const F::Int*, n) P(const F::Int*, k) OCBLAS_NUMBER(P, F, T, alpha)
#define GEMM_GROUPED(P, F, T) \
  GROUP_SIZES(P, F, T) P(const T::Element* const*, A) P(const F::Int*, lda) P(const T::Element* const*, B) P(const F::Int*, ldb) \
  OCBLAS_NUMBER(P, F, T, beta) P(T::Element* const*, C) P(const F::Int*, ldc) P(F::Int, groups) P(const F::Int*, sizes)
#define GEMM_GROUPED_EX(P, F, T) \
  GROUP_SIZES(P, F, T) P(const void* const*, A) P(DataType, atype) P(const F::Int*, lda) P(const void* const*, B) P(DataType, btype) P(const F::Int*, ldb) \
  OCBLAS_NUMBER(P, F, T, beta) P(void* const*, C) P(DataType, ctype) P(const F::Int*, ldc) P(F::Int, groups) P(const F::Int*, sizes) P(ComputeType, compute)

#define GEMV_BATCH(P, F, T, IN, OUT) \
  P(Operation, op) OCBLAS_SIZE(P, F, m) OCBLAS_SIZE(P, F, n) OCBLAS_NUMBER(P, F, T, alpha) IN(P, F, T, A, lda) IN(P, F, T, x, incx) \
  OCBLAS_NUMBER(P, F, T, beta) OUT(P, F, T, y, incy) OCBLAS_SIZE(P, F, batch)
#define GEMV_LISTED(P, F, T) GEMV_BATCH(P, F, T, OCBLAS_INPUTS, OCBLAS_OUTPUTS)
#define GEMV_STRIDED(P, F, T) GEMV_BATCH(P, F, T, STRIDED_INPUT, STRIDED_OUTPUT)
#define GEMV_IN_16_BITS(prefix, input, output) \
  OCBLAS_BOTH_WIDTHS(prefix##gemvBatched, (gemv_listed<input, output>), GEMV_LISTED, UntypedBySingle) \
  OCBLAS_BOTH_WIDTHS(prefix##gemvStridedBatched, (gemv_strided<input, output>), GEMV_STRIDED, UntypedBySingle)
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_ALL_TYPES(OCBLAS_ALL_FORMS, gemm, gemm, GEMM)
OCBLAS_ALL_TYPES(OCBLAS_BOTH_WIDTHS, gemmBatched, gemm_batched, GEMM_LISTED)
OCBLAS_ALL_TYPES(OCBLAS_BOTH_WIDTHS, gemmStridedBatched, gemm_strided_batched, GEMM_STRIDED)
OCBLAS_BOTH_WIDTHS(Hgemm, hgemm, GEMM, Untyped)
OCBLAS_BOTH_WIDTHS(HgemmBatched, hgemm_listed, GEMM_LISTED, Untyped)
OCBLAS_BOTH_WIDTHS(HgemmStridedBatched, hgemm_strided, GEMM_STRIDED, Untyped)

// Gauss's three multiplications would only be less accurate.
OCBLAS_COMPLEX_TYPES(OCBLAS_BOTH_WIDTHS, gemm3m, gemm, GEMM)
OCBLAS_BOTH_WIDTHS(Cgemm3mBatched, ocblas_cgemm_batched, GEMM_LISTED, SingleComplex)
OCBLAS_BOTH_WIDTHS(Cgemm3mStridedBatched, ocblas_cgemm_strided_batched, GEMM_STRIDED, SingleComplex)
OCBLAS_BOTH_WIDTHS(Cgemm3mEx, gemm_in_single<true>, GEMM_TYPED, SingleComplex)

OCBLAS_BOTH_WIDTHS(SgemmEx, gemm_in_single<false>, GEMM_TYPED, Single)
OCBLAS_BOTH_WIDTHS(CgemmEx, gemm_in_single<true>, GEMM_TYPED, SingleComplex)
OCBLAS_BOTH_WIDTHS(GemmEx, gemm_ex, GEMM_EX, Untyped)
OCBLAS_BOTH_WIDTHS(GemmBatchedEx, gemm_listed_ex, GEMM_LISTED_EX, Untyped)
OCBLAS_BOTH_WIDTHS(GemmStridedBatchedEx, gemm_strided_ex, GEMM_STRIDED_EX, Untyped)

OCBLAS_BOTH_WIDTHS(SgemmGroupedBatched, gemm_grouped<DataType::f32>, GEMM_GROUPED, Single)
OCBLAS_BOTH_WIDTHS(DgemmGroupedBatched, gemm_grouped<DataType::f64>, GEMM_GROUPED, Double)
OCBLAS_ENTRY(GemmGroupedBatchedEx, gemm_grouped_ex<int>, GEMM_GROUPED_EX, Narrow, Untyped)
OCBLAS_ENTRY(GemmGroupedBatchedEx_64, gemm_grouped_ex<int64_t>, GEMM_GROUPED_EX, Wide, Untyped)

OCBLAS_ALL_TYPES(OCBLAS_BOTH_WIDTHS, gemvBatched, gemv_batched, GEMV_LISTED)
OCBLAS_ALL_TYPES(OCBLAS_BOTH_WIDTHS, gemvStridedBatched, gemv_strided_batched, GEMV_STRIDED)
GEMV_IN_16_BITS(HSH, OCBLAS_F16, OCBLAS_F16)
GEMV_IN_16_BITS(HSS, OCBLAS_F16, OCBLAS_F32)
GEMV_IN_16_BITS(TST, OCBLAS_BF16, OCBLAS_BF16)
GEMV_IN_16_BITS(TSS, OCBLAS_BF16, OCBLAS_F32)
// clang-format on

}  // namespace ocblas::cublas
