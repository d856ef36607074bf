// These test the functions of cuBLAS that are more than a call of ocblas's routine.

#include "drop_in/support.hpp"

namespace ocblas::test::blas_test {
namespace {

Matrix column_of(std::initializer_list<Complex> values) {
  Matrix column(std::ssize(values), 1);
  column.elements = values;
  return column;
}

/// The parameter says whether scalars are on the device.
class DropInBlas : public DropIn, public testing::WithParamInterface<bool> {
 protected:
  DropInBlas() { set_scalars_on_device(GetParam()); }

  static Address at(Scalar& scalar) { return scalar.at(GetParam()); }
  static Complex value_of(const Scalar& scalar) { return scalar.get(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(, DropInBlas, testing::Bool(),
                         [](const auto& mode) { return mode.param ? "device" : "host"; });

TEST_P(DropInBlas, HalfProductsTakeHalfScalars) {
  const Matrices a = whole(kHalf, 5, 4, 2);
  const Matrices b = whole(kHalf, 4, 3, 2);
  const Matrices c = whole(kHalf, 5, 3, 2);
  const OnDevice on_a(kHalf, a);
  const OnDevice on_b(kHalf, b);
  Scalar alpha(kHalf, -1.5);
  Scalar beta(kHalf, 0.25);
  const auto check = [&](size_t batch,
                         const std::function<cublasStatus_t(const OnDevice&)>& multiply) {
    const OnDevice on_c(kHalf, c);
    ASSERT_SERVED(multiply(on_c));
    for (size_t i = 0; i < batch; ++i)
      EXPECT_TRUE(is_equal(on_c.all()[i], -1.5 * (a[i] * b[i]) + 0.25 * c[i]));
  };
  check(1, [&](const OnDevice& on_c) {
    return cublasHgemm(handle_, CUBLAS_OP_N, CUBLAS_OP_N, 5, 3, 4, at(alpha), on_a.data(),
                       on_a.ld(), on_b.data(), on_b.ld(), at(beta), on_c.data(), on_c.ld());
  });
  check(2, [&](const OnDevice& on_c) {
    return cublasHgemmStridedBatched_64(
        handle_, CUBLAS_OP_N, CUBLAS_OP_N, 5, 3, 4, at(alpha), on_a.data(), on_a.ld(), on_a.stride,
        on_b.data(), on_b.ld(), on_b.stride, at(beta), on_c.data(), on_c.ld(), on_c.stride, 2);
  });
  check(2, [&](const OnDevice& on_c) {
    return cublasHgemmBatched(handle_, CUBLAS_OP_N, CUBLAS_OP_N, 5, 3, 4, at(alpha),
                              address_of(on_a.list()), on_a.ld(), address_of(on_b.list()),
                              on_b.ld(), at(beta), address_of(on_c.list()), on_c.ld(), 2);
  });
}

TEST_P(DropInBlas, ProductsOfMixedTypesTakeSingleScalars) {
  const Matrices a = whole(kBrain, 5, 4, 2);
  const Matrices x = whole(kBrain, 4, 1, 2);
  const OnDevice on_a(kBrain, a);
  const OnDevice on_x(kBrain, x);
  const OnDevice y(kSingle, Matrices(2, Matrix(5, 1)));
  Scalar one(kSingle, 1);
  ASSERT_SERVED(cublasTSSgemvStridedBatched(handle_, CUBLAS_OP_N, 5, 4, at(one), on_a.data(),
                                            on_a.ld(), on_a.stride, on_x.data(), 1, on_x.stride,
                                            at(one), y.data(), 1, y.stride, 2));
  ASSERT_SERVED(cublasTSSgemvBatched(handle_, CUBLAS_OP_N, 5, 4, at(one), address_of(on_a.list()),
                                     on_a.ld(), address_of(on_x.list()), 1, at(one),
                                     address_of(y.list()), 1, 2));
  ASSERT_SERVED(cublasSgemmEx(handle_, CUBLAS_OP_N, CUBLAS_OP_N, 5, 1, 4, at(one), on_a.data(),
                              CUDA_R_16BF, on_a.ld(), on_x.data(), CUDA_R_16BF, 4, at(one),
                              y.data(), CUDA_R_32F, 5));
  EXPECT_TRUE(is_equal(y.all()[0], 3 * (a[0] * x[0])));
  EXPECT_TRUE(is_equal(y.all()[1], 2 * (a[1] * x[1])));
}

TEST_P(DropInBlas, AMatrixWhoseScalarIsZeroMayBeNull) {
  const Matrix a = whole(kSingleComplex, 4, 3);
  const OnDevice on_a(kSingleComplex, a);
  const OnDevice c(kSingleComplex, Matrix(3, 4, NAN));
  Scalar two(kSingleComplex, 2);
  Scalar zero(kSingleComplex, 0);
  const auto add = [&](Scalar& beta) {
    return cublasCgeam(handle_, CUBLAS_OP_C, CUBLAS_OP_N, 3, 4, at(two), on_a.data(), on_a.ld(),
                       at(beta), nullptr, 3, c.data(), c.ld());
  };
  ASSERT_SERVED(add(zero));
  EXPECT_TRUE(is_equal(c.get(), 2 * apply(OCBLAS_OP_C, a)));
  if (GetParam()) {
    ASSERT_SERVED(add(two));
    EXPECT_TRUE(is_equal(c.get(), Matrix(3, 4, NAN)));
  } else {
    EXPECT_SAYS(add(two), INVALID_VALUE, "B is null");
  }
}

TEST_P(DropInBlas, ANullScalarOfGeamIsZeroOnTheHost) {
  const Matrix a = whole(kSingleComplex, 4, 3);
  const OnDevice on_a(kSingleComplex, a);
  Scalar two(kSingleComplex, 2);
  const OnDevice first(kSingleComplex, Matrix(3, 4, NAN));
  const auto transpose = [&] {
    return cublasCgeam(handle_, CUBLAS_OP_C, CUBLAS_OP_C, 3, 4, at(two), on_a.data(), on_a.ld(),
                       nullptr, nullptr, 4, first.data(), first.ld());
  };
  if (GetParam()) {
    EXPECT_SAYS(transpose(), INVALID_VALUE, "beta is null");
    return;
  }
  ASSERT_SERVED(transpose());
  EXPECT_TRUE(is_equal(first.get(), 2 * apply(OCBLAS_OP_C, a)));
  const OnDevice second(kSingleComplex, Matrix(3, 4, NAN));
  ASSERT_SERVED(cublasCgeam(handle_, CUBLAS_OP_N, CUBLAS_OP_T, 3, 4, nullptr, second.data(),
                            second.ld(), at(two), on_a.data(), on_a.ld(), second.data(),
                            second.ld()));
  EXPECT_TRUE(is_equal(second.get(), 2 * apply(OCBLAS_OP_T, a)));
}

TEST_P(DropInBlas, AnIndexHas32Bits) {
  const OnDevice x(kDouble, column_of({1, -7, 3}));
  Scalar index({kI32}, 0);
  ASSERT_SERVED(cublasIdamax_v2(handle_, 3, x.data(), 1, at(index)));
  EXPECT_EQ(value_of(index), Complex(2));
  ASSERT_SERVED(cublasIaminEx(handle_, 3, x.data(), CUDA_R_64F, 1, at(index)));
  EXPECT_EQ(value_of(index), Complex(1));
  Scalar wide({kI64}, -1);
  ASSERT_SERVED(cublasIdamax_v2_64(handle_, 3, x.data(), 1, at(wide)));
  EXPECT_EQ(value_of(wide), Complex(2));
}

TEST_P(DropInBlas, ANormIsZeroWithoutAPositiveIncrement) {
  const OnDevice x(kSingle, column_of({3, 4}));
  for (const int increment : {0, -1, 1}) {
    Scalar norm(kSingle, 9);
    ASSERT_SERVED(cublasSnrm2_v2(handle_, 2, x.data(), increment, at(norm)));
    EXPECT_EQ(value_of(norm), Complex(increment > 0 ? 5 : 0));
  }
}

TEST_P(DropInBlas, ReductionsTakeEveryType) {
  for (const Type type : {kHalf, kBrain, kSingle, kDoubleComplex}) {
    SCOPED_TRACE(ocblas_dtype_name(type.dtype()));
    const cudaDataType t = cuda_type(type);
    const cudaDataType real = cuda_type(type.real());
    const cudaDataType execution = cuda_type(type.computed());
    const OnDevice x(type, column_of({2, -6, 3}));
    const OnDevice y(type, column_of({{1, 1}, 0, 4}));
    Scalar dot(type, 0);
    ASSERT_SERVED(cublasDotEx(handle_, 3, y.data(), t, -1, x.data(), t, 1, at(dot), t, execution));
    EXPECT_EQ(value_of(dot), type.rounded({11, 3}));
    ASSERT_SERVED(
        cublasDotcEx_64(handle_, 3, y.data(), t, -1, x.data(), t, 1, at(dot), t, execution));
    EXPECT_EQ(value_of(dot), type.rounded({11, -3}));
    ASSERT_SERVED(cublasDotEx(handle_, 0, nullptr, t, 1, nullptr, t, 1, at(dot), t, execution));
    EXPECT_EQ(value_of(dot), Complex(0));

    Scalar size(type.real(), 0);
    ASSERT_SERVED(cublasNrm2Ex(handle_, 3, x.data(), t, 1, at(size), real,
                               cuda_type(type.computed().real())));
    EXPECT_EQ(value_of(size), Complex(7));
    ASSERT_SERVED(cublasAsumEx(handle_, 2, x.data(), t, 2, at(size), real, execution));
    EXPECT_EQ(value_of(size), Complex(5));
    Scalar index({kI32}, 0);
    ASSERT_SERVED(cublasIamaxEx(handle_, 3, x.data(), t, 1, at(index)));
    EXPECT_EQ(value_of(index), Complex(2));
  }
}

TEST_P(DropInBlas, ANormOfHugeBf16DoesNotOverflow) {
  const OnDevice x(kBrain, column_of({0x3p100, 0x4p100}));
  Scalar norm(kBrain, 0);
  ASSERT_SERVED(
      cublasNrm2Ex(handle_, 2, x.data(), CUDA_R_16BF, 1, at(norm), CUDA_R_16BF, CUDA_R_32F));
  EXPECT_EQ(value_of(norm), Complex(0x5p100));
}

TEST_P(DropInBlas, UpdatesTakeEveryType) {
  for (const Type type : {kHalf, kBrain, kDouble, kSingleComplex}) {
    SCOPED_TRACE(ocblas_dtype_name(type.dtype()));
    const cudaDataType t = cuda_type(type);
    const cudaDataType wide = cuda_type(type.computed());
    const OnDevice x(type, column_of({1, 2, 3}));
    const OnDevice y(type, column_of({10, 20, 30}));
    Scalar two(type.computed(), 2);
    ASSERT_SERVED(cublasAxpyEx(handle_, 3, at(two), wide, x.data(), t, -1, y.data(), t, 1, wide));
    EXPECT_TRUE(is_equal(y.get(), column_of({16, 24, 32})));
    ASSERT_SERVED(cublasScalEx(handle_, 2, at(two), wide, x.data(), t, 2, wide));
    ASSERT_SERVED(cublasSwapEx(handle_, 2, x.data(), t, 1, y.data(), t, 2));
    EXPECT_TRUE(is_equal(x.get(), column_of({16, 32, 6})));
    EXPECT_TRUE(is_equal(y.get(), column_of({2, 24, 2})));

    Scalar c(type, 0.5);
    Scalar s(type, 2);
    ASSERT_SERVED(cublasRotEx(handle_, 3, x.data(), t, 1, y.data(), t, 1, at(c), at(s), t, wide));
    EXPECT_TRUE(is_equal(x.get(), column_of({12, 64, 7})));
    EXPECT_TRUE(is_equal(y.get(), column_of({-31, -52, -11})));
    ASSERT_SERVED(cublasCopyEx(handle_, 3, x.data(), t, 1, y.data(), t, -1));
    EXPECT_TRUE(is_equal(y.get(), column_of({7, 64, 12})));
  }
}

TEST_P(DropInBlas, SmallMatricesAreInvertedAndKept) {
  Matrices a = whole(kDoubleComplex, 4, 4, 5);
  for (Matrix& each : a) each = each + 9 * identity(4);
  for (int i = 0; i < 4; ++i) a[3](i, 1) = 0;
  const OnDevice on_a(kDoubleComplex, a);
  const OnDevice inverses(kDoubleComplex, a);
  const OnDevice info({kI32}, Matrix(5, 1, 7));
  ASSERT_SERVED(cublasZmatinvBatched(handle_, 4, address_of(on_a.list()), on_a.ld(),
                                     address_of(inverses.list()), inverses.ld(), info.data(), 5));
  EXPECT_TRUE(is_equal(info.get(), column_of({0, 0, 0, 2, 0})));
  for (const size_t i : {0U, 1U, 2U, 4U}) {
    EXPECT_TRUE(is_equal(on_a.all()[i], a[i]));
    EXPECT_TRUE(is_within(inverses.all()[i] * a[i], identity(4), 1e-14));
  }
}

using DropInExtensions = DropIn;

TEST_F(DropInExtensions, GroupsHaveTheirOwnSizesAndScalars) {
  const Matrices a = whole(kSingle, 4, 4, 3);
  const Matrices c = whole(kSingle, 4, 4, 3);
  const OnDevice on_a(kSingle, a);
  const OnDevice on_c(kSingle, c);
  const std::array opa{CUBLAS_OP_T, CUBLAS_OP_N, CUBLAS_OP_N};
  const std::array opb{CUBLAS_OP_N, CUBLAS_OP_N, CUBLAS_OP_T};
  const std::array n{4, 1, 4};
  const std::array<float, 3> alpha{2, 5, -1};
  const std::array<float, 3> beta{0, 5, 1};
  const std::array ld{on_a.ld(), on_a.ld(), on_a.ld()};
  const auto multiply = [&](std::array<int, 3> k, std::array<int, 3> sizes) {
    return cublasSgemmGroupedBatched(handle_, opa.data(), opb.data(), n.data(), n.data(), k.data(),
                                     alpha.data(), address_of(on_a.list()), ld.data(),
                                     address_of(on_a.list()), ld.data(), beta.data(),
                                     address_of(on_c.list()), ld.data(), 3, sizes.data());
  };
  EXPECT_SAYS(multiply({-1, 1, 4}, {2, 0, 1}), INVALID_VALUE, "in group 0, k is -1");
  EXPECT_SAYS(multiply(n, {2, 0, 2}), INVALID_VALUE, "C holds 3 elements, 4 are needed");
  EXPECT_TRUE(is_equal(on_c.all()[2], c[2]));
  ASSERT_SERVED(multiply(n, {2, 0, 1}));
  EXPECT_TRUE(is_equal(on_c.all()[1], 2 * (apply(OCBLAS_OP_T, a[1]) * a[1])));
  EXPECT_TRUE(is_equal(on_c.all()[2], -1 * (a[2] * apply(OCBLAS_OP_T, a[2])) + c[2]));
}

TEST_F(DropInExtensions, ComplexExFormsAreThePlainOnes) {
  const Matrix a = whole(kSingleComplex, 1, 6);
  const OnDevice on_a(kSingleComplex, a);
  Scalar c(kSingleComplex, 0);
  const cuComplex one{1, 0};
  ASSERT_SERVED(cublasCherk3mEx(handle_, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, 1, 6, &one.x,
                                on_a.data(), CUDA_C_32F, on_a.ld(), &one.x, c.at(true), CUDA_C_32F,
                                1));
  ASSERT_SERVED(cublasCsyrkEx(handle_, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, 1, 6, &one, on_a.data(),
                              CUDA_C_32F, on_a.ld(), &one, c.at(true), CUDA_C_32F, 1));
  ASSERT_SERVED(cublasCgemmEx(handle_, CUBLAS_OP_N, CUBLAS_OP_T, 1, 1, 6, &one, on_a.data(),
                              CUDA_C_32F, on_a.ld(), on_a.data(), CUDA_C_32F, on_a.ld(), &one,
                              c.at(true), CUDA_C_32F, 1));
  EXPECT_TRUE(is_equal(Matrix(1, 1, c.get(true)),
                       a * apply(OCBLAS_OP_C, a) + 2 * (a * apply(OCBLAS_OP_T, a))));
}

TEST_F(DropInExtensions, TypesThatAreMissingAreNamed) {
  const auto multiply = [&](cudaDataType factors, cudaDataType output,
                            cublasComputeType_t compute) {
    return cublasGemmEx(handle_, CUBLAS_OP_N, CUBLAS_OP_N, 0, 0, 0, nullptr, nullptr, factors, 1,
                        nullptr, factors, 1, nullptr, nullptr, output, 1, compute,
                        CUBLAS_GEMM_DEFAULT);
  };
  EXPECT_SERVED(multiply(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F));
  EXPECT_SAYS(multiply(CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I), NOT_SUPPORTED, "i32");
  EXPECT_SAYS(multiply(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_64F), NOT_SUPPORTED,
              "compute type 64F");
  EXPECT_SAYS(multiply(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_16F), NOT_SUPPORTED, "bf16");
}

TEST_F(DropInExtensions, InfoOnTheHostGetsABadArgumentsPosition) {
  int info = 0;
  EXPECT_SAYS(
      cublasSgetrsBatched(handle_, CUBLAS_OP_N, 4, 1, nullptr, 3, nullptr, nullptr, 4, &info, 1),
      INVALID_VALUE, "lda");
  EXPECT_EQ(info, -5);
  EXPECT_SAYS(cublasZgeqrfBatched(handle_, -1, 4, nullptr, 4, nullptr, &info, 1), INVALID_VALUE,
              "m is -1");
  EXPECT_EQ(info, -1);
}

TEST_F(DropInExtensions, TrianglesArePackedAndUnpacked) {
  Matrix a(3, 3);
  a.elements = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const OnDevice full(kDouble, a);
  const OnDevice packed(kDouble, Matrix(6, 1));
  ASSERT_SERVED(
      cublasDtrttp(handle_, CUBLAS_FILL_MODE_LOWER, 3, full.data(), full.ld(), packed.data()));
  EXPECT_TRUE(is_equal(packed.get(), column_of({1, 2, 3, 5, 6, 9})));
  EXPECT_SAYS(
      cublasDtpttr(handle_, CUBLAS_FILL_MODE_UPPER, 3, packed.data(), full.data(), full.ld() + 1),
      INVALID_VALUE, "cublasDtpttr: A holds 15 elements, 17 are needed");
  EXPECT_TRUE(is_equal(full.get(), a));
  ASSERT_SERVED(
      cublasDtpttr(handle_, CUBLAS_FILL_MODE_UPPER, 3, packed.data(), full.data(), full.ld()));
  a.elements = {1, 2, 3, 2, 3, 6, 5, 6, 9};
  EXPECT_TRUE(is_equal(full.get(), a));
}

TEST_F(DropInExtensions, VectorsAndMatricesAreCopiedWithTheirStrides) {
  const std::array<float, 8> host{1, 2, 3, 4, 5, 6, 7, 8};
  const OnDevice a(kSingle, Matrix(2, 3));
  ASSERT_SERVED(cublasSetMatrix(2, 3, 4, host.data(), 3, a.data(), a.ld()));
  EXPECT_THAT(a.get().elements, testing::ElementsAre(1., 2., 4., 5., 7., 8.));
  ASSERT_SERVED(cublasSetVectorAsync_64(2, 4, host.data() + 5, 1, a.data(), a.ld(), nullptr));
  std::array<float, 5> row{};
  ASSERT_SERVED(cublasGetVector(3, 4, a.data(), a.ld(), row.data(), 2));
  EXPECT_THAT(row, testing::ElementsAre(6, 0, 7, 0, 7));
  EXPECT_SAYS(cublasSetMatrix(3, 3, 4, host.data(), 3, a.data(), 2), INVALID_VALUE, "ldb is 2");
  EXPECT_SAYS(cublasSetVector(4, 4, host.data(), 1, a.data(), a.ld()), INVALID_VALUE, "are needed");
  EXPECT_SAYS(cublasGetVector(1, 4, a.data(), 0, row.data(), 1), INVALID_VALUE, "incx is 0");
}

}  // namespace
}  // namespace ocblas::test::blas_test
