// This file makes Lt's descriptors for the tests.
#pragma once

#include "drop_in/support.hpp"

namespace ocblas::test {

class LtLayout {
 public:
  LtLayout(cudaDataType type, int64_t rows, int64_t columns, int64_t leading) {
    EXPECT_SERVED(cublasLtMatrixLayoutInit(&layout_, type, static_cast<uint64_t>(rows),
                                           static_cast<uint64_t>(columns), leading));
  }
  explicit LtLayout(const OnDevice& matrices)
      : LtLayout(cuda_type(matrices.type), matrices.rows, matrices.columns, matrices.leading) {
    set(CUBLASLT_MATRIX_LAYOUT_ORDER,
        matrices.is_row_major ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL);
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, matrices.batch);
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrices.stride);
  }

  template <class T>
  LtLayout& set(cublasLtMatrixLayoutAttribute_t attribute, T value) {
    EXPECT_SERVED(cublasLtMatrixLayoutSetAttribute(&layout_, attribute, &value, sizeof value));
    return *this;
  }
  operator cublasLtMatrixLayout_t() { return &layout_; }

 private:
  cublasLtMatrixLayoutOpaque_t layout_;
};

class Descriptor {
 public:
  explicit Descriptor(Type scalars = kSingle, cublasComputeType_t compute = CUBLAS_COMPUTE_32F) {
    EXPECT_SERVED(cublasLtMatmulDescInit(&descriptor_, compute, cuda_type(scalars)));
  }

  template <class T>
  Descriptor& set(cublasLtMatmulDescAttributes_t attribute, T value) {
    EXPECT_SERVED(cublasLtMatmulDescSetAttribute(&descriptor_, attribute, &value, sizeof value));
    return *this;
  }
  operator cublasLtMatmulDesc_t() { return &descriptor_; }

 private:
  cublasLtMatmulDescOpaque_t descriptor_;
};

class DropInLt : public DropIn {
 protected:
  DropInLt() { EXPECT_SERVED(cublasLtCreate(&lt_)); }
  ~DropInLt() override { EXPECT_SERVED(cublasLtDestroy(lt_)); }

  cublasStatus_t matmul(Descriptor& descriptor, const void* alpha, const OnDevice& a,
                        const OnDevice& b, const void* beta, const OnDevice* c, const OnDevice& d,
                        const cublasLtMatmulAlgo_t* algorithm = nullptr) {
    return cublasLtMatmul(lt_, descriptor, alpha, a.data(), LtLayout(a), b.data(), LtLayout(b),
                          beta, c != nullptr ? c->data().value : nullptr,
                          LtLayout(c != nullptr ? *c : d), d.data(), LtLayout(d), algorithm,
                          nullptr, 0, nullptr);
  }

  cublasLtHandle_t lt_ = nullptr;
  const float one_ = 1;
  const float zero_ = 0;
};

}  // namespace ocblas::test
