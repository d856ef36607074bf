// These test the functions of cublas.h, which take letters and numbers by value, and no handle.

#include <cublas.h>

#include "drop_in/support.hpp"

namespace ocblas::test::legacy_test {
namespace {

using DropInLegacy = DropIn;

TEST_F(DropInLegacy, TakesLettersAndNumbersByValue) {
  ASSERT_SERVED(cublasInit());
  const Matrix a = whole(kDoubleComplex, 4, 3);
  const Matrix b = whole(kDoubleComplex, 5, 4);
  const Matrix c = whole(kDoubleComplex, 3, 5);
  const OnDevice on_a(kDoubleComplex, a);
  const OnDevice on_b(kDoubleComplex, b);
  const OnDevice on_c(kDoubleComplex, c);
  cublasZgemm('c', 'T', 3, 5, 4, {1, 2}, on_a.data(), on_a.ld(), on_b.data(), on_b.ld(), {-1, 1},
              on_c.data(), on_c.ld());
  EXPECT_SERVED(cublasGetError());
  EXPECT_TRUE(is_equal(on_c.get(), Complex(1, 2) * (apply(OCBLAS_OP_C, a) * apply(OCBLAS_OP_T, b)) +
                                       Complex(-1, 1) * c));
  EXPECT_SERVED(cublasShutdown());
}

TEST_F(DropInLegacy, MultipliesByATriangleInPlace) {
  Matrix a = whole(kSingle, 3, 3);
  const Matrix b = whole(kSingle, 2, 3);
  const OnDevice on_a(kSingle, a);
  const OnDevice on_b(kSingle, b);
  cublasStrmm('R', 'U', 'N', 'U', 2, 3, 2, on_a.data(), on_a.ld(), on_b.data(), on_b.ld());
  for (int j = 0; j < 3; ++j) {
    for (int i = j; i < 3; ++i) a(i, j) = i == j ? 1 : 0;
  }
  EXPECT_TRUE(is_equal(on_b.get(), 2 * (b * a)));
}

TEST_F(DropInLegacy, ReturnsResults) {
  const std::array<cuComplex, 2> values{{{1, 2}, {0, -2}}};
  void* memory = nullptr;
  ASSERT_SERVED(cublasAlloc(2, sizeof(cuComplex), &memory));
  ASSERT_SERVED(cublasSetVector(2, sizeof(cuComplex), values.data(), 1, memory, 1));
  const Address x{memory};
  const cuComplex dot = cublasCdotu(2, x, 1, x, 1);
  EXPECT_EQ(Complex(dot.x, dot.y), Complex(-7, 4));
  EXPECT_EQ(cublasScnrm2(2, x, 1), 3);
  EXPECT_EQ(cublasIcamin(2, x, 1), 2);
  cublasCscal(2, {0, 1}, x, 1);
  EXPECT_EQ(cublasSdot(1, x, 1, x, 1), 4);
  EXPECT_SERVED(cublasFree(memory));

  cuDoubleComplex a{3, 0};
  cuDoubleComplex s{};
  double c = 0;
  cublasZrotg(&a, {0, 4}, &c, &s);
  EXPECT_DOUBLE_EQ(a.x, 5);
  EXPECT_DOUBLE_EQ(s.y, -0.8);
}

TEST_F(DropInLegacy, KeepsAFailureUntilItIsAskedFor) {
  const auto fail_and_go_on = [] {
    cublasSgemv('X', 0, 0, 1, nullptr, 1, nullptr, 1, 0, nullptr, 1);
    cublasSscal(0, 1, nullptr, 1);
    return cublasGetError();
  };
  EXPECT_SAYS(fail_and_go_on(), INVALID_VALUE, "cublasSgemv: 'X' is none of the letters NTC");
  EXPECT_SERVED(cublasGetError());
}

}  // namespace
}  // namespace ocblas::test::legacy_test
