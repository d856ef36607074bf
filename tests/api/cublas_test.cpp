// A port is a rename: the same arguments must give cuBLAS's results, up to rounding.

#include "peers/cublas.hpp"

#include <gmock/gmock.h>

#include <random>

#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::cublas_test {
namespace {

constexpr int64_t kN = 1000;
constexpr int64_t kOne = 1;
constexpr int64_t kBack = -3;
/// This allows some ULP of the largest sum, which is about 550.
constexpr double kOfSums = 1e-12;

/// Runs both libraries on copies of some random numbers in device memory. `call` takes the function
/// to call and those numbers.
template <class Ours, class Call>
void expect_same(const Cublas& cublas, const std::string& theirs, Ours ours, const Call& call,
                 double tolerance = 1e-14) {
  const Handle handle;
  check(ocblas_set_pointer_mode(handle.get(), OCBLAS_POINTER_MODE_DEVICE));
  std::mt19937 random(1);
  std::vector<double> start(10 * kN);
  for (double& value : start) value = std::uniform_real_distribution(0.1, 1.0)(random);
  // This is rotm's flag.
  start[4] = -1;
  Buffer<double> a(handle, start);
  Buffer<double> b(handle, start);
  call([&](auto... arguments) { EXPECT_OK(ours(handle.get(), arguments...)); }, a.data());
  call([&](auto... arguments) { cublas(theirs, arguments...); }, b.data());
  EXPECT_NE(a.to_host(), start) << theirs;
  EXPECT_THAT(a.to_host(), testing::Pointwise(testing::DoubleNear(tolerance), b.to_host()))
      << theirs;
}

TEST(BesideCublas, TheSameArgumentsGiveTheSameResults) {
  SKIP_WITHOUT_GPU();
  if (Cublas::library() == nullptr) GTEST_SKIP() << "needs cuBLAS";
  const Cublas cublas;
  cublas("cublasSetPointerMode_v2", 1);
  expect_same(cublas, "cublasDaxpy_v2_64", ocblas_daxpy,
              [](auto f, double* p) { f(kN, p, p + kN, kOne, p + 2 * kN, kBack); });
  expect_same(cublas, "cublasDscal_v2_64", ocblas_dscal,
              [](auto f, double* p) { f(kN, p, p + kN, -kBack); });
  const auto of_pair = [](auto f, double* p) { f(kN, p + 2 * kN, kBack, p + kN, kOne); };
  expect_same(cublas, "cublasDcopy_v2_64", ocblas_dcopy, of_pair);
  expect_same(cublas, "cublasDswap_v2_64", ocblas_dswap, of_pair);
  expect_same(cublas, "cublasDrot_v2_64", ocblas_drot,
              [](auto f, double* p) { f(kN, p + kN, kOne, p + 2 * kN, kBack, p, p + 1); });
  expect_same(cublas, "cublasDrotm_v2_64", ocblas_drotm,
              [](auto f, double* p) { f(kN, p + kN, kOne, p + 2 * kN, kBack, p + 4); });
  expect_same(cublas, "cublasDrotg_v2", ocblas_drotg,
              [](auto f, double* p) { f(p, p + 1, p + 2, p + 3); });
  expect_same(cublas, "cublasDrotmg_v2", ocblas_drotmg,
              [](auto f, double* p) { f(p, p + 1, p + 2, p + 3, p + 4); });
  expect_same(cublas, "cublasDger_v2_64", ocblas_dger, [](auto f, double* p) {
    f(kN / 20, kN / 10, p, p + 10, kBack, p + kN, kOne, p + 2 * kN, kN / 20 + 3);
  });

  expect_same(
      cublas, "cublasDdot_v2_64", ocblas_ddot,
      [](auto f, double* p) { f(kN, p + kN, kOne, p + 2 * kN, kBack, p); }, kOfSums);
  const auto of_one = [](auto f, double* p) { f(kN, p + kN, -kBack, p); };
  expect_same(cublas, "cublasDnrm2_v2_64", ocblas_dnrm2, of_one, kOfSums);
  expect_same(cublas, "cublasDasum_v2_64", ocblas_dasum, of_one, kOfSums);
  // An index's bits are a subnormal, which must match exactly.
  const auto index = [](auto f, double* p) {
    f(kN, p + kN, -kBack, reinterpret_cast<int64_t*>(p));
  };
  expect_same(cublas, "cublasIdamax_v2_64", ocblas_idamax, index, 0);
  expect_same(cublas, "cublasIdamin_v2_64", ocblas_idamin, index, 0);
  for (const ocblas_operation_t op : {OCBLAS_OP_N, OCBLAS_OP_T, OCBLAS_OP_C}) {
    expect_same(
        cublas, "cublasDgemv_v2_64", ocblas_dgemv,
        [&](auto f, double* p) {
          f(op, kN / 20, kN / 10, p, p + 2 * kN, kN / 20 + 3, p + 10, kBack, p + 1, p + kN, -kBack);
        },
        kOfSums);
  }
}

TEST(BesideCublas, GemmTakesTheSameArguments) {
  SKIP_WITHOUT_GPU();
  if (Cublas::library() == nullptr) GTEST_SKIP() << "needs cuBLAS";
  const Cublas cublas;
  cublas("cublasSetPointerMode_v2", 1);
  constexpr int64_t kRows = 21;
  constexpr int64_t kColumns = 13;
  constexpr int64_t kInner = 30;
  constexpr int64_t kLeading = 31;
  constexpr int64_t kBatch = 3;
  for (const ocblas_operation_t opa : {OCBLAS_OP_N, OCBLAS_OP_T}) {
    for (const ocblas_operation_t opb : {OCBLAS_OP_N, OCBLAS_OP_C}) {
      expect_same(
          cublas, "cublasDgemm_v2_64", ocblas_dgemm,
          [&](auto f, double* p) {
            f(opa, opb, kRows, kColumns, kInner, p, p + kN, kLeading, p + 2 * kN, kLeading + 1,
              p + 1, p + 3 * kN, kRows + 2);
          },
          kOfSums);
      expect_same(
          cublas, "cublasDgemmStridedBatched_64", ocblas_dgemm_strided_batched,
          [&](auto f, double* p) {
            f(opa, opb, kRows, kColumns, kInner, p, p + kN, kLeading, kN, p + 4 * kN, kLeading + 1,
              kN / 2, p + 1, p + 7 * kN, kRows + 2, kN - 1, kBatch);
          },
          kOfSums);
    }
  }
}

}  // namespace
}  // namespace ocblas::test::cublas_test
