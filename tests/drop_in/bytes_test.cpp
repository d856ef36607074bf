// These test the products of FP8 and int8.

#include "drop_in/lt_support.hpp"

namespace ocblas::test::bytes_test {
namespace {

constexpr Type kInt8{kI8};
constexpr Type kInt32{kI32};
constexpr Type kFp8{kE4m3};
constexpr Type kWideFp8{kE5m2};

Matrix mapped(Matrix matrix, const std::function<double(double, int64_t, int64_t)>& function) {
  for (int64_t j = 0; j < matrix.columns; ++j) {
    for (int64_t i = 0; i < matrix.rows; ++i) matrix(i, j) = function(matrix(i, j).real(), i, j);
  }
  return matrix;
}

class DropInBytes : public DropInLt {
 protected:
  Matrix drawn(int64_t rows, int64_t columns, int least, int most) {
    std::uniform_int_distribution number(least, most);
    return mapped(Matrix(rows, columns), [&](double, int64_t, int64_t) { return number(random_); });
  }

  const Matrix a_ = drawn(20, 48, -3, 3);
  const Matrix b_ = drawn(48, 12, -3, 3);
  const OnDevice on_a_{kFp8, a_};
  const OnDevice on_b_{kWideFp8, b_};
};

TEST_F(DropInBytes, GemmExMultipliesInt8Exactly) {
  for (int trial = 0; trial < 8; ++trial) {
    SCOPED_TRACE(trial);
    const int opa = trial % 2;
    const int opb = trial / 2 % 2;
    const bool is_on_device = trial % 3 == 0;
    const Type sums = trial < 4 ? kInt32 : kSingle;
    const Matrices a{drawn(9, 70, -128, 127), drawn(9, 70, -128, 127)};
    const Matrices b{drawn(70, 5, -128, 127), drawn(70, 5, -128, 127)};
    const Matrices c{drawn(9, 5, -999, 999), drawn(9, 5, -999, 999)};
    const OnDevice on_a(kInt8, a, opa == 1);
    const OnDevice on_b(kInt8, b, opb == 1);
    const OnDevice on_c(sums, c);
    Scalar alpha(sums, 3);
    Scalar beta(sums, trial % 3 - 1);
    ASSERT_SERVED(cublasSetPointerMode_v2(handle_, static_cast<cublasPointerMode_t>(is_on_device)));
    const auto multiply = [&](int m, int ldc) {
      return cublasGemmStridedBatchedEx(
          handle_, static_cast<cublasOperation_t>(opa), static_cast<cublasOperation_t>(opb), m, 5,
          70, alpha.at(is_on_device), on_a.data(), CUDA_R_8I, on_a.ld(), on_a.stride, on_b.data(),
          CUDA_R_8I, on_b.ld(), on_b.stride, beta.at(is_on_device), on_c.data(), cuda_type(sums),
          ldc, on_c.stride, 2, trial < 4 ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F,
          CUBLAS_GEMM_DEFAULT);
    };
    EXPECT_SAYS(multiply(9, 8), INVALID_VALUE, "ldc is 8");
    EXPECT_SAYS(multiply(-1, 9), INVALID_VALUE, "m is -1");
    ASSERT_SERVED(multiply(9, on_c.ld()));
    for (size_t i = 0; i < 2; ++i)
      EXPECT_TRUE(is_equal(on_c.all()[i], 3 * (a[i] * b[i]) + beta.get(false) * c[i]));
  }
}

TEST_F(DropInBytes, LtGivesInt32OrRoundsAndSaturatesToInt8) {
  const Matrix a = drawn(20, 48, -128, 127);
  const OnDevice on_a(kInt8, a);
  const OnDevice on_b(kInt8, b_);
  const OnDevice sums(kInt32, Matrix(20, 12));
  const std::array<int32_t, 2> whole_numbers{1, 0};
  Descriptor exact(kInt32, CUBLAS_COMPUTE_32I);
  ASSERT_SERVED(matmul(exact, whole_numbers.data(), on_a, on_b, &whole_numbers[1], nullptr, sums));
  EXPECT_TRUE(is_equal(sums.get(), a * b_));

  const OnDevice bytes(kInt8, Matrix(20, 12));
  const float alpha = 0.125;
  Descriptor rounded(kSingle, CUBLAS_COMPUTE_32I);
  ASSERT_SERVED(matmul(rounded, &alpha, on_a, on_b, &zero_, nullptr, bytes));
  EXPECT_TRUE(is_equal(bytes.get(), mapped(a * b_, [](double x, int64_t, int64_t) {
                         return std::clamp(std::nearbyint(x / 8), -128.0, 127.0) + 0.0;
                       })));
}

TEST_F(DropInBytes, Fp8TakesAScaleForEachRowAndColumn) {
  const Matrix row_scales = drawn(20, 1, 1, 9);
  const Matrix column_scales = drawn(12, 1, 1, 9);
  const Matrix bias = drawn(20, 1, -9, 9);
  const OnDevice on_rows(kSingle, row_scales);
  const OnDevice on_columns(kSingle, column_scales);
  const OnDevice on_bias(kBrain, bias);
  Descriptor descriptor;
  descriptor.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, on_rows.data().value)
      .set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, on_columns.data().value)
      .set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F)
      .set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F)
      .set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS)
      .set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, on_bias.data().value);
  for (const bool is_row_major : {false, true}) {
    const OnDevice d(kSingle, {Matrix(20, 12)}, is_row_major);
    ASSERT_SERVED(matmul(descriptor, &one_, on_a_, on_b_, &zero_, nullptr, d));
    EXPECT_TRUE(is_equal(d.get(), mapped(a_ * b_, [&](double x, int64_t i, int64_t j) {
                           return (x * row_scales(i, 0) * column_scales(j, 0) + bias(i, 0)).real();
                         })));
  }
  descriptor.set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0);
  EXPECT_SAYS(matmul(descriptor, &one_, on_a_, on_b_, &zero_, nullptr, OnDevice(kSingle, a_ * b_)),
              NOT_SUPPORTED, "scale mode 2");
}

TEST_F(DropInBytes, AnFp8OutputIsScaledAfterItsLargestValueIsTaken) {
  const Matrix c = drawn(20, 12, -9, 9);
  const OnDevice on_c(kHalf, c);
  const OnDevice d(kFp8, Matrix(20, 12));
  const auto scalar = [](double value) { return Matrix(1, 1, value); };
  const OnDevice a_scale(kSingle, scalar(2));
  const OnDevice b_scale(kSingle, scalar(3));
  const OnDevice d_scale(kSingle, scalar(0.125));
  const OnDevice largest(kSingle, scalar(-1));
  Descriptor descriptor;
  descriptor.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, a_scale.data().value)
      .set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, b_scale.data().value)
      .set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, d_scale.data().value)
      .set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, largest.data().value)
      .set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU);
  ASSERT_SERVED(matmul(descriptor, &one_, on_a_, on_b_, &one_, &on_c, d));
  double most = 0;
  EXPECT_TRUE(is_equal(d.get(), mapped(6 * (a_ * b_) + c, [&](double x, int64_t, int64_t) {
                         most = std::max(most, x);
                         return kFp8.rounded(std::max(x, 0.0) / 8).real();
                       })));
  EXPECT_TRUE(is_equal(largest.get(), scalar(most)));
}

}  // namespace
}  // namespace ocblas::test::bytes_test
