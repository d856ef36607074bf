// These test the results of Lt's products and transforms.

#include <numbers>

#include "drop_in/lt_support.hpp"

namespace ocblas::test::lt_test {
namespace {

using Elementwise = std::function<Complex(int64_t, int64_t)>;

Matrix tabulate(int64_t rows, int64_t columns, const Elementwise& element) {
  Matrix matrix(rows, columns);
  for (int64_t n = 0; n < rows * columns; ++n)
    matrix(n % rows, n / rows) = element(n % rows, n / rows);
  return matrix;
}

double gelu(double x) {
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

Matrix row_sums(const Matrix& a) { return a * Matrix(a.columns, 1, 1); }

TEST_F(DropInLt, MultipliesInAnyOrdersTypesAndBatches) {
  const std::array<std::pair<Type, Type>, 6> types{{{kHalf, kHalf},
                                                    {kBrain, kSingle},
                                                    {kSingle, kSingle},
                                                    {kDouble, kDouble},
                                                    {kSingleComplex, kSingleComplex},
                                                    {kDoubleComplex, kDoubleComplex}}};
  for (size_t trial = 0; trial < 36; ++trial) {
    SCOPED_TRACE(trial);
    const auto [input, output] = types[trial % 6];
    const auto draw = [&](int choices) {
      return static_cast<int>(random_() % static_cast<unsigned>(choices));
    };
    const int m = 1 + draw(3) * 5;
    const int n = 1 + draw(3) * 4;
    const int k = draw(3) * 3;
    const size_t batch = 1 + trial / 6 % 2;
    const int opa = draw(3);
    const int opb = draw(3);
    const bool is_on_device = draw(2) == 1;
    const Matrices a = opa == 0 ? whole(input, m, k, batch) : whole(input, k, m, batch);
    const Matrices b = opb == 0 ? whole(input, k, n, batch) : whole(input, n, k, batch);
    const Matrices c = whole(output, m, n, batch);
    const OnDevice on_a(input, a, draw(2) == 1);
    const OnDevice on_b(input, b, draw(2) == 1);
    const OnDevice on_c(output, c, draw(2) == 1);
    const OnDevice apart(output, c, draw(2) == 1, 5);
    const OnDevice& d = draw(2) == 1 ? on_c : apart;
    Scalar alpha(output.computed(), {0.5, 1});
    Scalar beta(output.computed(), {-2, 1});
    Descriptor descriptor(output.computed(),
                          input.part.bytes == 8 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F);
    descriptor.set(CUBLASLT_MATMUL_DESC_TRANSA, opa).set(CUBLASLT_MATMUL_DESC_TRANSB, opb);
    descriptor.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, int{is_on_device});
    ASSERT_SERVED(
        matmul(descriptor, alpha.at(is_on_device), on_a, on_b, beta.at(is_on_device), &on_c, d));
    for (size_t i = 0; i < batch; ++i) {
      EXPECT_TRUE(is_equal(d.all()[i], alpha.get(false) * (apply(opa, a[i]) * apply(opb, b[i])) +
                                           beta.get(false) * c[i]));
    }
  }
}

TEST_F(DropInLt, WhatAZeroScalarCutsOffIsNeverLookedAt) {
  const Matrix a = whole(kHalf, 3, 3);
  const OnDevice on_a(kHalf, a);
  const OnDevice unread(kHalf, Matrix(3, 3, NAN));
  Scalar one(kHalf, 1);
  Scalar zero(kHalf, 0);
  for (const bool is_on_device : {false, true}) {
    Descriptor descriptor(kHalf, CUBLAS_COMPUTE_16F);
    descriptor.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, int{is_on_device});
    for (const OnDevice* c : std::array<const OnDevice*, 2>{nullptr, &unread}) {
      const OnDevice d(kHalf, Matrix(3, 3, NAN));
      ASSERT_SERVED(
          matmul(descriptor, one.at(is_on_device), on_a, on_a, zero.at(is_on_device), c, d));
      EXPECT_TRUE(is_equal(d.get(), a * a));
      ASSERT_SERVED(matmul(descriptor, zero.at(is_on_device), unread, unread, one.at(is_on_device),
                           &on_a, d));
      EXPECT_TRUE(is_equal(d.get(), a));
    }
  }
  // PyTorch casts its handle, and describes D as a C of another type.
  const OnDevice d(kHalf, a);
  EXPECT_SERVED(cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(handle_), Descriptor(), &one_,
                               on_a.data(), LtLayout(on_a), on_a.data(), LtLayout(on_a), &zero_,
                               d.data(), LtLayout(CUDA_R_8F_E4M3, 3, 3, 3), d.data(), LtLayout(d),
                               nullptr, nullptr, 0, nullptr));
  EXPECT_SAYS(matmul(Descriptor().set(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 2), &one_, on_a, on_a,
                     &one_, nullptr, d),
              INVALID_VALUE, "C");
  EXPECT_TRUE(is_equal(d.get(), a * a));
}

TEST_F(DropInLt, CMayRepeatOneLineOrHaveNoLayout) {
  const Matrix a = whole(kSingle, 3, 3);
  const Matrix line = whole(kSingle, 3, 1);
  const OnDevice on_a(kSingle, a);
  const OnDevice on_line(kSingle, line);
  const OnDevice d(kSingle, a);
  const auto add_to = [&](const void* c, cublasLtMatrixLayout_t layout) {
    EXPECT_SERVED(cublasLtMatmul(lt_, Descriptor(), &one_, on_a.data(), LtLayout(on_a), on_a.data(),
                                 LtLayout(on_a), &one_, c, layout, d.data(), LtLayout(d), nullptr,
                                 nullptr, 0, nullptr));
    return d.get() + -1 * (a * a);
  };
  const Matrix columns = line * Matrix(1, 3, 1);
  LtLayout repeated(CUDA_R_32F, 3, 3, 0);
  EXPECT_TRUE(is_equal(add_to(on_line.data(), repeated), columns));
  repeated.set(CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
  EXPECT_TRUE(is_equal(add_to(on_line.data(), repeated), apply(OCBLAS_OP_T, columns)));
  EXPECT_TRUE(is_equal(add_to(on_a.data(), nullptr), a));
  EXPECT_SAYS(matmul(Descriptor().set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N), &one_, d, on_a,
                     &zero_, nullptr, d),
              INVALID_VALUE, "cublasLtMatmul: A is a factor of the product");
}

TEST_F(DropInLt, ScalarsMayDifferByRow) {
  const Matrices a = whole(kSingle, 3, 3, 2);
  const Matrices alphas = whole(kSingle, 3, 1, 2);
  const OnDevice on_a(kSingle, a);
  const OnDevice on_alphas(kSingle, alphas);
  for (const auto mode :
       {CUBLASLT_POINTER_MODE_DEVICE_VECTOR, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO,
        CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST}) {
    const bool is_beta_on_host = mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
    const bool has_betas = mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR;
    Descriptor descriptor;
    descriptor.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, mode);
    descriptor.set(CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE,
                   is_beta_on_host ? on_alphas.stride : 0);
    const OnDevice d(kSingle, a);
    const void* beta = has_betas ? on_alphas.data(1).value : nullptr;
    ASSERT_SERVED(
        matmul(descriptor, on_alphas.data(), on_a, on_a, is_beta_on_host ? &one_ : beta, &d, d));
    const Matrix product = a[1] * a[1];
    EXPECT_TRUE(is_equal(
        d.all()[1], tabulate(3, 3, [&](int64_t i, int64_t j) {
          const Complex own_beta = has_betas ? alphas[1](i, 0) : Complex(is_beta_on_host ? 1 : 0);
          return alphas[is_beta_on_host ? 1 : 0](i, 0) * product(i, j) + own_beta * a[1](i, j);
        })));
  }
}

TEST_F(DropInLt, MultipliesArraysOfPointers) {
  for (int orders = 0; orders < 4; ++orders) {
    const Matrices a = whole(kSingle, 4, 5, 2);
    const Matrices b = whole(kSingle, 4, 3, 2);
    const Matrices c = whole(kSingle, 5, 3, 2);
    const OnDevice on_a(kSingle, a, orders % 2 == 1);
    const OnDevice on_b(kSingle, b);
    const OnDevice d(kSingle, c, orders / 2 == 1);
    const auto listed = [](const OnDevice& matrices) {
      return LtLayout(LtLayout(matrices).set(CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, 1));
    };
    const DeviceBytes list = d.list();
    ASSERT_SERVED(cublasLtMatmul(lt_, Descriptor().set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T),
                                 &one_, on_a.list().data(), listed(on_a), on_b.list().data(),
                                 listed(on_b), &one_, list.data(), listed(d), list.data(),
                                 listed(d), nullptr, nullptr, 0, nullptr));
    EXPECT_TRUE(is_equal(d.all()[1], apply(OCBLAS_OP_T, a[1]) * b[1] + c[1]));
  }
}

/// This is a batch of two layers. The parameter says whether their output is row-major.
class DropInEpilogues : public DropInLt, public testing::WithParamInterface<bool> {
 protected:
  static constexpr int64_t kM = 19;
  static constexpr int64_t kN = 6;
  static constexpr float kAlpha = 0.25;

  cublasStatus_t run(cublasLtEpilogue_t epilogue, const OnDevice& vector,
                     const OnDevice* aux = nullptr) {
    Descriptor descriptor;
    descriptor.set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue)
        .set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
    descriptor.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, vector.data())
        .set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, vector.stride);
    descriptor.set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, cuda_type(vector.type));
    if (aux != nullptr) {
      const int64_t unit = aux->type.bytes() == 1 ? 8 : 1;
      descriptor.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux->data());
      descriptor.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, unit * aux->leading);
      descriptor.set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, unit * aux->stride);
    }
    return matmul(descriptor, &kAlpha, on_a_, on_b_, &zero_, nullptr, d_);
  }

  /// Checks the second layer's output. `expected` gets its product, and the element's place.
  void expect_output(double tolerance,
                     const std::function<double(double, int64_t, int64_t)>& expected) {
    const Matrix product = kAlpha * (a_[1] * apply(OCBLAS_OP_T, b_[1]));
    EXPECT_TRUE(is_within(
        d_.all()[1],
        tabulate(kM, kN,
                 [&](int64_t i, int64_t j) { return expected(product(i, j).real(), i, j); }),
        tolerance));
  }
  double bias(int64_t i) const { return biases_[1](i, 0).real(); }

  Matrices a_ = whole(kHalf, kM, 5, 2);
  Matrices b_ = whole(kHalf, kN, 5, 2);
  Matrices biases_ = whole(kHalf, kM, 1, 2);
  OnDevice on_a_{kHalf, a_};
  OnDevice on_b_{kHalf, b_};
  OnDevice bias_{kHalf, biases_};
  OnDevice sums_{kSingle, Matrices(2, Matrix(kM, 1, NAN))};
  OnDevice d_{kHalf, Matrices(2, Matrix(kM, kN, 7)), GetParam()};
};

INSTANTIATE_TEST_SUITE_P(, DropInEpilogues, testing::Bool(),
                         [](const auto& order) { return order.param ? "rows" : "columns"; });

TEST_P(DropInEpilogues, AddABiasAndActivate) {
  ASSERT_SERVED(run(CUBLASLT_EPILOGUE_BIAS, bias_));
  expect_output(0, [&](double x, int64_t i, int64_t) { return x + bias(i); });
  ASSERT_SERVED(run(CUBLASLT_EPILOGUE_RELU, bias_));
  expect_output(0, [&](double x, int64_t, int64_t) { return std::max(x, 0.0); });
  ASSERT_SERVED(run(CUBLASLT_EPILOGUE_RELU_BIAS, bias_));
  expect_output(0, [&](double x, int64_t i, int64_t) { return std::max(x + bias(i), 0.0); });
  ASSERT_SERVED(run(CUBLASLT_EPILOGUE_GELU, bias_));
  expect_output(3e-3, [&](double x, int64_t, int64_t) { return gelu(x); });
  ASSERT_SERVED(run(CUBLASLT_EPILOGUE_GELU_BIAS, bias_));
  expect_output(3e-3, [&](double x, int64_t i, int64_t) { return gelu(x + bias(i)); });
}

TEST_P(DropInEpilogues, GeluKeepsItsInputForTheWayBack) {
  const OnDevice aux(kHalf, Matrices(2, Matrix(kM, kN)), false, 5);
  ASSERT_SERVED(run(CUBLASLT_EPILOGUE_GELU_AUX, bias_, &aux));
  EXPECT_TRUE(is_equal(aux.all()[1], kAlpha * (a_[1] * apply(OCBLAS_OP_T, b_[1]))));
  ASSERT_SERVED(run(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, bias_, &aux));
  expect_output(3e-3, [&](double x, int64_t i, int64_t) { return gelu(x + bias(i)); });
  for (const auto epilogue : {CUBLASLT_EPILOGUE_DGELU, CUBLASLT_EPILOGUE_DGELU_BGRAD}) {
    ASSERT_SERVED(run(epilogue, sums_, &aux));
    expect_output(3e-3, [&](double x, int64_t i, int64_t) {
      return x * (gelu(x + bias(i) + 1e-6) - gelu(x + bias(i) - 1e-6)) / 2e-6;
    });
  }
  EXPECT_TRUE(is_within(sums_.all()[1], row_sums(d_.all()[1]), 1e-2));
}

TEST_P(DropInEpilogues, ReluKeepsItsSignsAsBits) {
  const OnDevice mask({kU8}, Matrices(2, Matrix(3, kN)), false, 13);
  int zeros = 0;
  for (const double weight : {0, 1}) {
    ASSERT_SERVED(run(weight == 0 ? CUBLASLT_EPILOGUE_RELU_AUX : CUBLASLT_EPILOGUE_RELU_AUX_BIAS,
                      bias_, &mask));
    const Matrix bytes = mask.all()[1];
    expect_output(0, [&](double x, int64_t i, int64_t j) {
      const double input = x + weight * bias(i);
      EXPECT_EQ(static_cast<int>(bytes(i / 8, j).real()) >> i % 8 & 1, input >= 0 ? 1 : 0);
      zeros += input == 0 ? 1 : 0;
      return std::max(input, 0.0);
    });
  }
  EXPECT_GT(zeros, 0);
  for (const auto epilogue : {CUBLASLT_EPILOGUE_DRELU, CUBLASLT_EPILOGUE_DRELU_BGRAD}) {
    ASSERT_SERVED(run(epilogue, sums_, &mask));
    expect_output(0, [&](double x, int64_t i, int64_t) { return x + bias(i) >= 0 ? x : 0; });
  }
  EXPECT_TRUE(is_equal(sums_.all()[1], row_sums(d_.all()[1])));
}

TEST_P(DropInEpilogues, SumEitherFactorAlongK) {
  ASSERT_SERVED(run(CUBLASLT_EPILOGUE_BGRADA, sums_));
  EXPECT_TRUE(is_equal(sums_.all()[1], row_sums(a_[1])));
  const OnDevice of_b(kHalf, Matrices(2, Matrix(kN, 1)));
  ASSERT_SERVED(run(CUBLASLT_EPILOGUE_BGRADB, of_b));
  EXPECT_TRUE(is_equal(of_b.all()[1], row_sums(b_[1])));
  expect_output(0, [](double x, int64_t, int64_t) { return x; });
}

TEST_P(DropInEpilogues, AShortBufferIsRefusedBeforeAnyStepWrites) {
  const OnDevice short_vector(kHalf, Matrices(2, Matrix(kM - 1, 1)));
  const OnDevice short_mask({kU8}, Matrices(2, Matrix(2, kN)), false, 14);
  EXPECT_SAYS(run(CUBLASLT_EPILOGUE_BIAS, short_vector), INVALID_VALUE, "cublasLtMatmul: bias");
  EXPECT_SAYS(run(CUBLASLT_EPILOGUE_BGRADA, short_vector), INVALID_VALUE, "cublasLtMatmul: bias");
  EXPECT_SAYS(run(CUBLASLT_EPILOGUE_RELU_AUX, bias_, &short_mask), INVALID_VALUE,
              "cublasLtMatmul: aux");
  EXPECT_SAYS(run(CUBLASLT_EPILOGUE_GELU_AUX, bias_), INVALID_VALUE, "auxiliary leading dimension");
  EXPECT_SAYS(run(CUBLASLT_EPILOGUE_BGRADB, d_), INVALID_VALUE, "share");
  expect_output(0, [](double, int64_t, int64_t) { return 7; });
}

class DropInTransform : public DropInLt {
 protected:
  cublasStatus_t transform(float alpha, const OnDevice& a, float beta, const OnDevice* b,
                           const OnDevice& c) {
    cublasLtMatrixTransformDesc_t descriptor = nullptr;
    const cublasOperation_t transposed = CUBLAS_OP_T;
    EXPECT_SERVED(cublasLtMatrixTransformDescCreate(&descriptor, CUDA_R_32F));
    EXPECT_SERVED(cublasLtMatrixTransformDescSetAttribute(
        descriptor, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB, &transposed, 4));
    LtLayout of_b(b != nullptr ? *b : a);
    const cublasStatus_t status = cublasLtMatrixTransform(
        lt_, descriptor, &alpha, a.data(), LtLayout(a), &beta,
        b != nullptr ? b->data().value : nullptr,
        b != nullptr ? cublasLtMatrixLayout_t{of_b} : nullptr, c.data(), LtLayout(c), nullptr);
    EXPECT_SERVED(cublasLtMatrixTransformDescDestroy(descriptor));
    return status;
  }
};

TEST_F(DropInTransform, AddsTransposesAndConverts) {
  const Matrices a = whole(kHalf, 3, 5, 2);
  const Matrices b = whole(kSingle, 5, 3, 2);
  const OnDevice on_b(kSingle, b);
  for (const bool is_row_major : {false, true}) {
    const OnDevice c(kBrain, a, is_row_major);
    ASSERT_SERVED(transform(2, OnDevice(kHalf, a), -0.5, &on_b, c));
    EXPECT_TRUE(is_equal(c.all()[1], 2 * a[1] + -0.5 * apply(OCBLAS_OP_T, b[1])));
    ASSERT_SERVED(transform(0, c, 0, nullptr, c));
    EXPECT_TRUE(is_equal(c.all()[1], Matrix(3, 5)));
  }
}

TEST_F(DropInTransform, RoundsAndSaturatesIntegers) {
  Matrix a(4, 1);
  a.elements = {100, -100, 3, -1};
  const OnDevice on_a({kI8}, a);
  const OnDevice b({kI8}, apply(OCBLAS_OP_T, a));
  const OnDevice c({kI8}, a);
  ASSERT_SERVED(transform(1, on_a, 1, &b, c));
  EXPECT_THAT(c.get().elements, testing::ElementsAre(127., -128., 6., -2.));
  ASSERT_SERVED(transform(0.9F, on_a, 0, nullptr, c));
  EXPECT_THAT(c.get().elements, testing::ElementsAre(90., -90., 3., -1.));
}

}  // namespace
}  // namespace ocblas::test::lt_test
