// These test Lt's attributes, its heuristic and its one algorithm.

#include "drop_in/lt_support.hpp"
#include "support/environment.hpp"

namespace ocblas::test::lt_descriptors_test {
namespace {

/// Gives each attribute bytes of its own, and then reads them all back. Returns their sizes.
template <class Object, class Attribute>
#ifdef __clang__
// The drop-in has its own names for NVIDIA's types, and this check compares the names.
[[clang::no_sanitize("function")]]
#endif
std::string
sizes_after_round_trip(Object* object,
                       cublasStatus_t (*set)(Object*, Attribute, const void*, size_t),
                       cublasStatus_t (*get)(Object*, Attribute, void*, size_t, size_t*),
                       std::initializer_list<int> numbers) {
  std::string sizes;
  for (const bool is_reading : {false, true}) {
    for (const int number : numbers) {
      const auto attribute = static_cast<Attribute>(number);
      size_t size = 0;
      EXPECT_SERVED(get(object, attribute, nullptr, 0, &size));
      const Bytes own(size, static_cast<uint8_t>(number + 100));
      Bytes read(size);
      EXPECT_SERVED(is_reading ? get(object, attribute, read.data(), size, nullptr)
                               : set(object, attribute, own.data(), size));
      if (!is_reading) continue;
      EXPECT_EQ(read, own) << number;
      sizes += std::to_string(size);
    }
  }
  return sizes;
}

TEST_F(DropInLt, EveryAttributeIsKeptInItsOwnSize) {
  cublasLtMatmulDesc_t product = nullptr;
  ASSERT_SERVED(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  EXPECT_EQ(sizes_after_round_trip(
                product, cublasLtMatmulDescSetAttribute, cublasLtMatmulDescGetAttribute,
                {0,  1,  2,  3,  4,  5,  6,  7,  8,  10, 11, 12, 13, 14, 15, 17,
                 18, 19, 20, 21, 22, 23, 24, 25, 26, 31, 32, 33, 34, 35, 36, 37}),
            "44444444888888488888488144444484");
  EXPECT_SERVED(cublasLtMatmulDescDestroy(product));

  cublasLtMatrixLayout_t layout = nullptr;
  ASSERT_SERVED(cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 1, 1, 1));
  EXPECT_EQ(sizes_after_round_trip(layout, cublasLtMatrixLayoutSetAttribute,
                                   cublasLtMatrixLayoutGetAttribute, {0, 1, 2, 3, 4, 5, 6, 7, 8}),
            "448884884");
  EXPECT_SERVED(cublasLtMatrixLayoutDestroy(layout));

  cublasLtMatmulPreference_t preference = nullptr;
  ASSERT_SERVED(cublasLtMatmulPreferenceCreate(&preference));
  EXPECT_EQ(
      sizes_after_round_trip(preference, cublasLtMatmulPreferenceSetAttribute,
                             cublasLtMatmulPreferenceGetAttribute, {0, 1, 3, 5, 6, 7, 8, 9, 12}),
      "484444448");
  EXPECT_SERVED(cublasLtMatmulPreferenceDestroy(preference));
}

TEST_F(DropInLt, AWrongAttributeOrSizeIsRefused) {
  const int64_t wide = 1;
  EXPECT_SAYS(cublasLtMatmulDescSetAttribute(Descriptor(), CUBLASLT_MATMUL_DESC_TRANSA, &wide, 8),
              INVALID_VALUE, "has 4 bytes");
  EXPECT_SAYS(cublasLtMatmulDescSetAttribute(
                  Descriptor(), static_cast<cublasLtMatmulDescAttributes_t>(9), &wide, 8),
              INVALID_VALUE, "attribute 9 is unknown");
  EXPECT_SAYS(cublasLtMatmulDescSetAttribute(nullptr, CUBLASLT_MATMUL_DESC_TRANSA, &wide, 4),
              INVALID_VALUE, "null");
}

class DropInHeuristic : public DropInLt {
 protected:
  DropInHeuristic() { EXPECT_SERVED(cublasLtMatmulPreferenceInit(&preference_)); }

  cublasStatus_t ask(Descriptor descriptor, LtLayout a = {CUDA_R_32F, 64, 64, 64}) {
    LtLayout square(CUDA_R_32F, 64, 64, 64);
    return cublasLtMatmulAlgoGetHeuristic(lt_, descriptor, a, square, square, square, &preference_,
                                          2, results_.data(), &count_);
  }

  cublasLtMatmulPreferenceOpaque_t preference_{};
  std::array<cublasLtMatmulHeuristicResult_t, 2> results_{};
  int count_ = -1;
};

TEST_F(DropInHeuristic, GivesOneAlgorithmThatNeedsNoWorkspace) {
  // XLA has no memory yet when it asks.
  ASSERT_SERVED(ask(Descriptor()
                        .set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_GELU_AUX_BIAS)
                        .set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, uint64_t{256})));
  EXPECT_EQ(std::tuple(count_, results_[0].state, results_[0].workspaceSize),
            std::tuple(1, CUBLAS_STATUS_SUCCESS, size_t{0}));
  EXPECT_NE(results_[1].state, CUBLAS_STATUS_SUCCESS);

  cublasLtMatmulAlgo_t& algorithm = results_[0].algo;
  int splits = 4;
  EXPECT_SERVED(cublasLtMatmulAlgoConfigSetAttribute(&algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM,
                                                     &splits, 4));
  LtLayout square(CUDA_R_32F, 64, 64, 64);
  EXPECT_SERVED(cublasLtMatmulAlgoCheck(lt_, Descriptor(), square, square, square, square,
                                        &algorithm, results_.data()));
  splits = 0;
  EXPECT_SERVED(cublasLtMatmulAlgoConfigGetAttribute(&algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM,
                                                     &splits, 4, nullptr));
  EXPECT_EQ(splits, 4);
  size_t bytes = 9;
  EXPECT_SERVED(cublasLtMatmulAlgoCapGetAttribute(&algorithm, CUBLASLT_ALGO_CAP_TILE_IDS, nullptr,
                                                  0, &bytes));
  EXPECT_EQ(bytes, 0);
}

TEST_F(DropInHeuristic, RefusesWhatCannotBeHonoured) {
  EXPECT_SAYS(ask(Descriptor().set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, uint64_t{256})),
              NOT_SUPPORTED, "scale");
  EXPECT_EQ(count_, 0);
  EXPECT_SAYS(ask(Descriptor().set(CUBLASLT_MATMUL_DESC_FILL_MODE, CUBLAS_FILL_MODE_LOWER)),
              NOT_SUPPORTED, "fill mode");
  EXPECT_SAYS(ask(Descriptor().set(CUBLASLT_MATMUL_DESC_TRANSC, CUBLAS_OP_T)), NOT_SUPPORTED,
              "transposed C");
  EXPECT_SAYS(ask(Descriptor().set(CUBLASLT_MATMUL_DESC_EPILOGUE, 3)), INVALID_VALUE, "epilogue 3");
  EXPECT_SAYS(ask(Descriptor(kDouble)), NOT_SUPPORTED, "scale type");
  const LtLayout plain(CUDA_R_32F, 64, 64, 64);
  EXPECT_SAYS(
      ask(Descriptor(), LtLayout(plain).set(CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_COL32)),
      NOT_SUPPORTED, "order 2");
  EXPECT_SAYS(
      ask(Descriptor(), LtLayout(plain).set(CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, int64_t{64})),
      NOT_SUPPORTED, "planar");
  EXPECT_SAYS(ask(Descriptor(), LtLayout(plain).set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2)),
              INVALID_VALUE, "batch of 2");
  EXPECT_SAYS(ask(Descriptor(), {CUDA_R_8F_E4M3, 64, 64, 64}), NOT_SUPPORTED, "e4m3 and f32");
  EXPECT_SAYS(ask(Descriptor(), {CUDA_R_32F, 63, 64, 64}), INVALID_VALUE, "op(A) is 63 by 64");
  EXPECT_SAYS(ask(Descriptor(), {CUDA_R_32F, 64, 64, 63}), INVALID_VALUE,
              "leading dimension is 63");
}

TEST_F(DropInHeuristic, APreferenceCanRuleOutTf32) {
  if (on_gpu()) GTEST_SKIP() << "a GPU may find f32 faster for so small a product";
  Descriptor fast(kSingle, CUBLAS_COMPUTE_32F_FAST_TF32);
  const OnDevice a(kSingle, {Matrix(64, 64, 1 + 0x1p-12)}, false, 0);
  const OnDevice b(kSingle, {Matrix(64, 64, 1)}, false, 0);
  const OnDevice d(kSingle, {Matrix(64, 64)}, false, 0);
  for (const uint64_t shunned : {0ULL, CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32,
                                 CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK}) {
    const uint64_t mask = ~shunned;
    ASSERT_SERVED(cublasLtMatmulPreferenceSetAttribute(&preference_, CUBLASLT_MATMUL_PREF_IMPL_MASK,
                                                       &mask, 8));
    ASSERT_SERVED(ask(fast));
    ASSERT_SERVED(matmul(fast, &one_, a, b, &zero_, nullptr, d, &results_[0].algo));
    EXPECT_EQ(d.get()(1, 2).real(), shunned == 0 ? 64 : 64 + 0x1p-6);
    uint64_t methods = 0;
    ASSERT_SERVED(cublasLtMatmulAlgoCapGetAttribute(
        &results_[0].algo, CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS, &methods, 8, nullptr));
    EXPECT_EQ(methods & shunned, 0);
  }
}

}  // namespace
}  // namespace ocblas::test::lt_descriptors_test
