#pragma once

#include <dlfcn.h>

#include <array>
#include <stdexcept>
#include <string>

#include "ocblas/ocblas.h"

namespace ocblas::bench {

/// Returns CUDA's number for a float type.
constexpr int cuda_type_of(ocblas_dtype_t dtype) {
  return std::array{0, 1, 2, 14}[static_cast<size_t>(dtype)];
}

/// This calls cuBLASLt's D = gelu(A B + bias), for dense column-major matrices. Like cuBLAS, it is
/// not linked.
class CublasLtGelu {
 public:
  static constexpr size_t kWorkspaceBytes = 32 << 20;

  static void* library() {
    static void* const opened = [] {
      void* newest = dlopen("libcublasLt.so.13", RTLD_NOW);
      return newest != nullptr ? newest : dlopen("libcublasLt.so.12", RTLD_NOW);
    }();
    return opened;
  }

  CublasLtGelu(ocblas_dtype_t dtype, int64_t m, int64_t n, int64_t k, const void* bias) {
    constexpr int kComputeF32 = 68;
    constexpr int kEpilogue = 7;
    constexpr int kBiasPointer = 8;
    constexpr uint32_t kGeluOfBiased = 36;
    call("Create", &handle_);
    call("MatmulDescCreate", &product_, kComputeF32, cuda_type_of(OCBLAS_F32));
    call("MatmulDescSetAttribute", product_, kEpilogue, &kGeluOfBiased, sizeof(kGeluOfBiased));
    call("MatmulDescSetAttribute", product_, kBiasPointer, &bias, sizeof(bias));
    call("MatrixLayoutCreate", &a_, cuda_type_of(dtype), m, k, m);
    call("MatrixLayoutCreate", &b_, cuda_type_of(dtype), k, n, k);
    call("MatrixLayoutCreate", &d_, cuda_type_of(dtype), m, n, m);
  }
  CublasLtGelu(const CublasLtGelu&) = delete;
  CublasLtGelu& operator=(const CublasLtGelu&) = delete;
  ~CublasLtGelu() {
    for (void* layout : {a_, b_, d_}) status_of("MatrixLayoutDestroy", layout);
    status_of("MatmulDescDestroy", product_);
    status_of("Destroy", handle_);
  }

  /// Runs the algorithm that cuBLASLt's own heuristic picks.
  void run(const void* a, const void* b, void* d, void* workspace, ocblas_stream_t stream) const {
    const float one = 1;
    const float zero = 0;
    call("Matmul", handle_, product_, &one, a, a_, b, b_, &zero, d, d_, d, d_,
         static_cast<void*>(nullptr), workspace, kWorkspaceBytes, stream);
  }

 private:
  template <class... Arguments>
  static int status_of(const std::string& function, Arguments... arguments) {
    void* address = dlsym(library(), ("cublasLt" + function).c_str());
    return address == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

  template <class... Arguments>
  static void call(const std::string& function, Arguments... arguments) {
    const int status = status_of(function, arguments...);
    if (status != 0)
      throw std::runtime_error("cublasLt" + function + " gave " + std::to_string(status));
  }

  void* handle_ = nullptr;
  void* product_ = nullptr;
  void* a_ = nullptr;
  void* b_ = nullptr;
  void* d_ = nullptr;
};

}  // namespace ocblas::bench
