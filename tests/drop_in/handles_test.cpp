// These test the handle's settings, and what a refused call does.

#include <thread>

#include "drop_in/support.hpp"
#include "support/environment.hpp"

namespace ocblas::test::handles_test {
namespace {

class DropInHandles : public DropIn {
 protected:
  /// Returns kExact, unless the product rounds its factors to 10 bits.
  double product(const std::function<cublasStatus_t(Address, int, Address, Address)>& multiply) {
    const OnDevice a(kSingle, {Matrix(64, 32, 1 + 0x1p-12)}, false, 0);
    const OnDevice b(kSingle, {Matrix(32, 64, 1)}, false, 0);
    const OnDevice c(kSingle, {Matrix(64, 64)}, false, 0);
    EXPECT_SERVED(multiply(a.data(), 64, b.data(), c.data()));
    return c.get()(5, 7).real();
  }

  double sgemm() {
    return product([&](Address a, int n, Address b, Address c) {
      return cublasSgemm_v2(handle_, CUBLAS_OP_N, CUBLAS_OP_N, n, n, 32, &one_, a, n, b, 32, &zero_,
                            c, n);
    });
  }

  double gemm_ex(cublasComputeType_t compute) {
    return product([&](Address a, int n, Address b, Address c) {
      return cublasGemmEx(handle_, CUBLAS_OP_N, CUBLAS_OP_N, n, n, 32, &one_, a, CUDA_R_32F, n, b,
                          CUDA_R_32F, 32, &zero_, c, CUDA_R_32F, n, compute,
                          CUBLAS_GEMM_DEFAULT_TENSOR_OP);
    });
  }

  static constexpr double kExact = 32 + 0x1p-7;
  const float one_ = 1;
  const float zero_ = 0;
};

TEST_F(DropInHandles, SettingsComeBackAsTheyWereSet) {
  const auto mode = static_cast<cublasMath_t>(int{CUBLAS_TF32_TENSOR_OP_MATH} |
                                              CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  EXPECT_SERVED(cublasSetMathMode(handle_, mode));
  EXPECT_SERVED(cublasSetAtomicsMode(handle_, CUBLAS_ATOMICS_ALLOWED));
  EXPECT_SERVED(cublasSetSmCountTarget(handle_, 7));
  EXPECT_SERVED(cublasSetStream_v2(handle_, cudaStreamPerThread));
  set_scalars_on_device(true);
  EXPECT_SAYS(cublasSetSmCountTarget(handle_, -1), INVALID_VALUE,
              "cublasSetSmCountTarget: the value is -1");

  cublasMath_t math{};
  cublasAtomicsMode_t atomics{};
  cublasPointerMode_t pointers{};
  int multiprocessors = 0;
  cudaStream_t stream = nullptr;
  EXPECT_SERVED(cublasGetMathMode(handle_, &math));
  EXPECT_SERVED(cublasGetAtomicsMode(handle_, &atomics));
  EXPECT_SERVED(cublasGetPointerMode_v2(handle_, &pointers));
  EXPECT_SERVED(cublasGetSmCountTarget(handle_, &multiprocessors));
  EXPECT_SERVED(cublasGetStream_v2(handle_, &stream));
  EXPECT_EQ(
      std::tuple(math, atomics, pointers, multiprocessors, stream),
      std::tuple(mode, CUBLAS_ATOMICS_ALLOWED, CUBLAS_POINTER_MODE_DEVICE, 7, cudaStreamPerThread));
}

TEST_F(DropInHandles, OnlyAModeOrComputeTypeThatAsksForTf32GetsIt) {
  if (on_gpu()) GTEST_SKIP() << "a GPU may find f32 faster for so small a product";
  EXPECT_EQ(gemm_ex(CUBLAS_COMPUTE_32F_FAST_TF32), 32);
  EXPECT_EQ(sgemm(), kExact);
  ASSERT_SERVED(cublasSetMathMode(handle_, CUBLAS_TF32_TENSOR_OP_MATH));
  EXPECT_EQ(gemm_ex(CUBLAS_COMPUTE_32F_PEDANTIC), kExact);
  EXPECT_EQ(sgemm(), 32);
  ASSERT_SERVED(cublasSetMathMode(handle_, CUBLAS_PEDANTIC_MATH));
  EXPECT_EQ(gemm_ex(CUBLAS_COMPUTE_32F_FAST_TF32), kExact);
}

TEST_F(DropInHandles, TheEnvironmentCanForbidTf32) {
  const ScopedVariable forbidden("NVIDIA_TF32_OVERRIDE", "0");
  expect_in_new_process([&] {
    ASSERT_SERVED(cublasSetMathMode(handle_, CUBLAS_TF32_TENSOR_OP_MATH));
    EXPECT_EQ(sgemm(), kExact);
    EXPECT_EQ(gemm_ex(CUBLAS_COMPUTE_32F_FAST_TF32), kExact);
  });
}

TEST_F(DropInHandles, AShortBufferIsRefusedWithItsName) {
  const Matrix before = whole(kSingle, 4, 4);
  const OnDevice a(kSingle, before);
  const OnDevice c(kSingle, before);
  EXPECT_SAYS(cublasSgemm_v2(handle_, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one_, a.data(), a.ld(),
                             a.data(), a.ld(), &zero_, c.data(), c.ld() + 1),
              INVALID_VALUE, "ocblas: cublasSgemm_v2: C ");
  EXPECT_TRUE(is_equal(c.get(), before));
}

TEST_F(DropInHandles, ADeadHandleIsRefused) {
  cublasHandle_t dead = nullptr;
  cublasHandle_t next = nullptr;
  ASSERT_SERVED(cublasCreate_v2(&dead));
  ASSERT_SERVED(cublasDestroy_v2(dead));
  ASSERT_SERVED(cublasCreate_v2(&next));
  EXPECT_SAYS(cublasSscal_v2(dead, 0, &one_, nullptr, 1), NOT_INITIALIZED, "destroyed");
  EXPECT_SAYS(cublasDestroy_v2(dead), NOT_INITIALIZED, "destroyed");
  EXPECT_SAYS(cublasSetStream_v2(nullptr, nullptr), NOT_INITIALIZED, "handle is null");
  EXPECT_SERVED(cublasDestroy_v2(next));
}

TEST_F(DropInHandles, WhatIsMissingIsSaidOnce) {
  EXPECT_SERVED(cublasLoggerConfigure(0, 0, 0, nullptr));
  EXPECT_SAYS(cublasLoggerConfigure(1, 1, 0, nullptr), NOT_SUPPORTED, "cublasLoggerConfigure");
  testing::internal::CaptureStderr();
  EXPECT_EQ(cublasLoggerConfigure(1, 1, 0, nullptr), CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_STREQ(cublasGetStatusName(CUBLAS_STATUS_NOT_SUPPORTED), "CUBLAS_STATUS_NOT_SUPPORTED");
}

TEST_F(DropInHandles, ACaptureUsesTheWorkspaceAndOutlivesItsHandle) {
  constexpr int kN = 1 << 17;
  const Bytes garbage(1 << 20, 0xEE);
  const DeviceBytes workspace(garbage.data(), std::ssize(garbage));
  const OnDevice x(kSingle, Matrix(kN, 1, 1));
  Scalar sum(kSingle, 0);
  ocblas_handle_t owner = nullptr;
  ocblas_stream_t stream = nullptr;
  require(ocblas_create(&owner));
  require(ocblas_stream_create(owner, &stream));
  require(ocblas_set_stream(owner, stream));
  const auto is_used = [&](bool is_forgotten) {
    cublasHandle_t handle = nullptr;
    ocblas_graph_t graph = nullptr;
    EXPECT_SERVED(cublasCreate_v2(&handle));
    EXPECT_SERVED(cublasSetPointerMode_v2(handle, CUBLAS_POINTER_MODE_DEVICE));
    EXPECT_SERVED(cublasSetStream_v2(handle, stream));
    EXPECT_SERVED(cublasSetWorkspace_v2(handle, workspace.data(), garbage.size()));
    if (is_forgotten) cublasSetStream_v2(handle, stream);
    require(ocblas_capture_begin(owner));
    EXPECT_SERVED(cublasSasum_v2(handle, is_forgotten ? kN - 1 : kN, x.data(), 1, sum.at(true)));
    require(ocblas_capture_end(owner, &graph));
    EXPECT_SERVED(cublasDestroy_v2(handle));
    require(ocblas_graph_launch(owner, graph));
    EXPECT_EQ(sum.get(true).real(), is_forgotten ? kN - 1 : kN);
    require(ocblas_graph_destroy(owner, graph));
    return download(workspace.data(), std::ssize(garbage)) != garbage;
  };
  EXPECT_FALSE(is_used(true));
  EXPECT_TRUE(is_used(false));
  require(ocblas_stream_destroy(owner, stream));
  require(ocblas_destroy(owner));
}

TEST_F(DropInHandles, ThreadsKeepTheirOwnModes) {
  std::vector<std::jthread> threads;
  for (const bool is_on_device : {false, true, false, true}) {
    threads.emplace_back([is_on_device] {
      cublasHandle_t handle = nullptr;
      ASSERT_SERVED(cublasCreate_v2(&handle));
      ASSERT_SERVED(
          cublasSetPointerMode_v2(handle, static_cast<cublasPointerMode_t>(is_on_device)));
      Scalar two(kDouble, 2);
      const OnDevice x(kDouble, Matrix(9, 1, 1));
      for (int i = 0; i < 20; ++i)
        EXPECT_SERVED(cublasDscal_v2(handle, 9, two.at(is_on_device), x.data(), 1));
      EXPECT_TRUE(is_equal(x.get(), Matrix(9, 1, 1 << 20)));
      EXPECT_SERVED(cublasDestroy_v2(handle));
    });
  }
}

#if CUBLAS_VER_MAJOR >= 13 && CUBLAS_VER_MINOR >= 1
TEST_F(DropInHandles, AProgramThatAsksIsToldThatNothingWasEmulated) {
  Scalar bits({kI32}, 5);
  Scalar one(kDouble, 1);
  const OnDevice a(kDouble, identity(2));
  const OnDevice c(kDouble, identity(2));
  ASSERT_SERVED(cublasSetEmulationStrategy(handle_, CUBLAS_EMULATION_STRATEGY_EAGER));
  ASSERT_SERVED(cublasSetFixedPointEmulationMantissaBitCountPointer(handle_, bits.at(true)));
  ASSERT_SERVED(cublasDgemm_v2(handle_, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, one.at(false), a.data(),
                               a.ld(), a.data(), a.ld(), one.at(false), c.data(), c.ld()));
  EXPECT_EQ(bits.get(true), Complex(-1));
}
#endif

}  // namespace
}  // namespace ocblas::test::handles_test
