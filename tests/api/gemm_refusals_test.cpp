#include <gmock/gmock.h>

#include <optional>

#include "ocblas/ocblas.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::gemm_refusals_test {
namespace {

using testing::Each;
using testing::ElementsAre;

/// This holds the arguments of a call that passes, with each array ending at its last element.
struct GemmRefusals : testing::Test {
  struct Arguments {
    ocblas_operation_t opa = OCBLAS_OP_N;
    ocblas_operation_t opb = OCBLAS_OP_N;
    int64_t m = 2;
    int64_t n = 1;
    int64_t k = 3;
    int64_t lda = 2;
    int64_t ldb = 3;
    int64_t ldc = 2;
    int64_t sa = 6;
    int64_t sb = 3;
    int64_t sc = 3;
    int64_t batch = 2;
    std::optional<const float*> alpha = {};
    std::optional<const float*> a = {};
    std::optional<float*> c = {};
    std::array<ocblas_dtype_t, 3> types{OCBLAS_F32, OCBLAS_F32, OCBLAS_F32};
  };

  ocblas_status_t gemm(const Arguments& g) {
    const float one = 1;
    return ocblas_gemm_strided_batched_ex(
        handle.get(), g.opa, g.opb, g.m, g.n, g.k, g.alpha.value_or(&one), g.a.value_or(a.data()),
        g.types[0], g.lda, g.sa, b.data(), g.types[1], g.ldb, g.sb, &one, g.c.value_or(c.data()),
        g.types[2], g.ldc, g.sc, g.batch);
  }

  void TearDown() override {
    EXPECT_EQ(handle.counter(OCBLAS_COUNTER_LAUNCHES), 0);
    EXPECT_THAT(c.to_host(), Each(1));
    EXPECT_OK(gemm({}));
    EXPECT_THAT(c.to_host(), ElementsAre(4, 4, 1, 4, 4));
  }

  Handle handle;
  Buffer<float> a{handle, std::vector<float>(12, 1)};
  Buffer<float> b{handle, std::vector<float>(6, 1)};
  Buffer<float> c{handle, std::vector<float>(5, 1)};
};

TEST_F(GemmRefusals, OfValues) {
  constexpr auto kUnknown = static_cast<ocblas_operation_t>(3);
  EXPECT_REFUSED(gemm({.opa = kUnknown}), INVALID_VALUE, "opa is 3");
  EXPECT_REFUSED(gemm({.opb = kUnknown}), INVALID_VALUE, "opb is 3");
  EXPECT_REFUSED(gemm({.m = -1}), INVALID_VALUE, "m is -1");
  EXPECT_REFUSED(gemm({.n = -1}), INVALID_VALUE, "n is -1");
  EXPECT_REFUSED(gemm({.k = -1}), INVALID_VALUE, "k is -1");
  EXPECT_REFUSED(gemm({.batch = -1}), INVALID_VALUE, "batch is -1");
}

TEST_F(GemmRefusals, OfShortLeadingDimensionsEvenIfNothingIsToBeDone) {
  for (const int64_t batch : {2, 0}) {
    EXPECT_REFUSED(gemm({.lda = 1, .batch = batch}), INVALID_VALUE, "lda is 1", "2 rows");
    EXPECT_REFUSED(gemm({.opa = OCBLAS_OP_T, .batch = batch}), INVALID_VALUE, "lda is 2", "3 rows");
    EXPECT_REFUSED(gemm({.ldb = 2, .batch = batch}), INVALID_VALUE, "ldb is 2", "3 rows");
    EXPECT_REFUSED(gemm({.opb = OCBLAS_OP_T, .n = 4, .batch = batch}), INVALID_VALUE, "ldb is 3",
                   "4 rows");
    EXPECT_REFUSED(gemm({.ldc = 1, .batch = batch}), INVALID_VALUE, "ldc is 1", "2 rows");
  }
  EXPECT_REFUSED(gemm({.k = 0, .ldb = 0}), INVALID_VALUE, "ldb is 0");
}

TEST_F(GemmRefusals, OfTypes) {
  EXPECT_REFUSED(gemm({.types = {OCBLAS_F32, OCBLAS_F32, static_cast<ocblas_dtype_t>(15)}}),
                 INVALID_VALUE, "ctype is 15");
  EXPECT_REFUSED(gemm({.types = {OCBLAS_I8, OCBLAS_I8, OCBLAS_I32}}), NOT_SUPPORTED, "atype is i8");
  EXPECT_REFUSED(gemm({.types = {OCBLAS_F16, OCBLAS_BF16, OCBLAS_F32}}), NOT_SUPPORTED,
                 "btype is bf16", "A and B must share");
  EXPECT_REFUSED(gemm({.types = {OCBLAS_F16, OCBLAS_F16, OCBLAS_BF16}}), NOT_SUPPORTED,
                 "ctype is bf16");
  EXPECT_REFUSED(gemm({.types = {OCBLAS_F64, OCBLAS_F64, OCBLAS_F32}}), NOT_SUPPORTED,
                 "ctype is f32");
}

TEST_F(GemmRefusals, OfMemory) {
  EXPECT_REFUSED(gemm({.sa = 7}), BUFFER_TOO_SMALL, "ocblas_gemm_strided_batched_ex: A holds 12",
                 "13 are needed");
  EXPECT_REFUSED(gemm({.lda = 3}), BUFFER_TOO_SMALL, "A holds 12", "14 are needed");
  EXPECT_REFUSED(gemm({.opb = OCBLAS_OP_T, .sb = 0}), BUFFER_TOO_SMALL, "B holds 6",
                 "7 are needed");
  EXPECT_REFUSED(gemm({.c = c.data() + 1}), BUFFER_TOO_SMALL, "C holds 4", "5 are needed");
  EXPECT_REFUSED(gemm({.sc = -3}), BUFFER_TOO_SMALL, "C holds 5", "3 before");
  EXPECT_REFUSED(gemm({.sc = INT64_MAX}), INVALID_VALUE, "C's shape", "address space");
  EXPECT_REFUSED(gemm({.a = nullptr}), INVALID_POINTER, "A is null");
  EXPECT_REFUSED(gemm({.c = nullptr}), INVALID_POINTER, "C is null");
  EXPECT_REFUSED(gemm({.alpha = nullptr}), INVALID_POINTER, "alpha is null");
}

TEST_F(GemmRefusals, OfAnOutputOnAFactor) {
  EXPECT_REFUSED(gemm({.c = a.data()}), OVERLAP, "C and A");
  EXPECT_REFUSED(gemm({.c = b.data()}), OVERLAP, "C and B");
  EXPECT_REFUSED(gemm({.c = a.data() + 7}), OVERLAP, "C (", "A (");
  EXPECT_REFUSED(gemm({.batch = 1, .c = b.data() + 2}), OVERLAP, "C (", "B (");
}

TEST_F(GemmRefusals, OfOutputsOnEachOther) {
  EXPECT_REFUSED(gemm({.sc = 0}), OVERLAP, "sc is 0", "2 matrices of C", "2 by 1");
  EXPECT_REFUSED(gemm({.sc = 1}), OVERLAP, "sc is 1");
}

TEST_F(GemmRefusals, OfAnUnknownMathMode) {
  EXPECT_REFUSED(ocblas_set_math_mode(handle.get(), static_cast<ocblas_math_t>(3)), INVALID_VALUE,
                 "mode is 3");
  EXPECT_REFUSED(ocblas_set_math_mode(nullptr, OCBLAS_MATH_TF32), INVALID_VALUE, "handle");
  EXPECT_REFUSED(ocblas_get_math_mode(handle.get(), nullptr), INVALID_VALUE, "mode");
  EXPECT_EQ(handle.math_mode(), OCBLAS_MATH_DEFAULT);
}

}  // namespace
}  // namespace ocblas::test::gemm_refusals_test
