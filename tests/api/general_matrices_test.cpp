// This file tests gemv, ger, geam and dgmm in the four types of the BLAS, against plain loops.

#include <gmock/gmock.h>

#include <functional>

#include "support/complex_array.hpp"
#include "support/refusal.hpp"

// Calls the routine of the fixture's type.
#define ONE_OF(s, d, c, z, ...)                            \
  (type_.dtype == OCBLAS_F32    ? s(h_.get(), __VA_ARGS__) \
   : type_.dtype == OCBLAS_F64  ? d(h_.get(), __VA_ARGS__) \
   : type_.dtype == OCBLAS_CF32 ? c(h_.get(), __VA_ARGS__) \
                                : z(h_.get(), __VA_ARGS__))
#define OF_ANY_TYPE(name, ...) \
  ONE_OF(ocblas_s##name, ocblas_d##name, ocblas_c##name, ocblas_z##name, __VA_ARGS__)

namespace ocblas::test::general_matrices_test {
namespace {

constexpr std::array kOperations{OCBLAS_OP_N, OCBLAS_OP_T, OCBLAS_OP_C};

/// These are matrices that lie as `op` says. They have `rows` and `columns` once it is applied.
struct Matrices {
  Complex at(int64_t row, int64_t column, int64_t which = 0) const {
    const int64_t within = op == OCBLAS_OP_N ? column * rows + row : row * columns + column;
    const Complex value = array[which * rows * columns + within];
    return op == OCBLAS_OP_C ? conj(value) : value;
  }

  ocblas_operation_t op;
  int64_t rows;
  int64_t columns;
  Lines lines;
  ComplexArray array;
};

class GeneralMatrices : public testing::TestWithParam<std::tuple<BlasType, ocblas_pointer_mode_t>> {
 protected:
  GeneralMatrices() { h_.set_pointer_mode(std::get<1>(GetParam())); }

  ComplexArray filled(Lines lines) {
    return {h_, type_, lines, small_integers(random_, type_, lines.size())};
  }
  ComplexArray filled(Lines lines, Complex value) {
    return {h_, type_, lines, Complexes(static_cast<size_t>(lines.size()), value)};
  }
  ComplexScalar scalar(Complex value) const { return {h_, type_, value}; }

  Matrices matrices(int64_t rows, int64_t columns, ocblas_operation_t op = OCBLAS_OP_N,
                    int64_t batch = 1) {
    const int64_t length = op == OCBLAS_OP_N ? rows : columns;
    const int64_t count = op == OCBLAS_OP_N ? columns : rows;
    const Lines lines{count, length + 4, length, batch, count * (length + 4) + 8};
    return {op, rows, columns, lines, filled(lines)};
  }

  void expect_gemv(ocblas_operation_t op, int64_t rows, int64_t columns, int64_t incx, int64_t incy,
                   int64_t batch) {
    SCOPED_TRACE(testing::Message() << "op " << op << ", " << rows << " by " << columns);
    Matrices a = matrices(rows, columns, op, batch);
    // One x serves the whole batch if its elements are adjacent.
    const int64_t sx = incx == 1 ? 0 : 3 * columns;
    const int64_t sy = 3 * rows + 1;
    ComplexArray x = filled({columns, incx, 1, sx == 0 ? 1 : batch, sx});
    ComplexArray y = filled({rows, incy, 1, batch, sy});
    Complexes expected;
    for (int64_t i = 0; i < batch * rows; ++i) {
      Complex sum;
      for (int64_t j = 0; j < columns; ++j)
        sum += a.at(i % rows, j, i / rows) * x[sx == 0 ? j : i / rows * columns + j];
      expected.push_back(alpha_ * sum + beta_ * y[i]);
    }
    const int64_t m = a.lines.length;
    const int64_t n = a.lines.count;
    ComplexScalar alpha = scalar(alpha_);
    ComplexScalar beta = scalar(beta_);
    ASSERT_OK(batch == 1 ? OF_ANY_TYPE(gemv, op, m, n, alpha.data(), a.array.data(), a.lines.step,
                                       x.data(), incx, beta.data(), y.data(), incy)
                         : OF_ANY_TYPE(gemv_strided_batched, op, m, n, alpha.data(), a.array.data(),
                                       a.lines.step, a.lines.stride, x.data(), incx, sx,
                                       beta.data(), y.data(), incy, sy, batch));
    EXPECT_EQ(y.read(), expected);
  }

  ocblas_status_t geam(Complex alpha, Matrices& a, Complex beta, Matrices& b, Matrices& c) {
    return OF_ANY_TYPE(geam, a.op, b.op, c.rows, c.columns, scalar(alpha).data(), a.array.data(),
                       a.lines.step, scalar(beta).data(), b.array.data(), b.lines.step,
                       c.array.data(), c.lines.step);
  }

  static Complexes each_of(const Matrices& c,
                           const std::function<Complex(int64_t, int64_t)>& element) {
    Complexes all;
    for (int64_t i = 0; i < c.rows * c.columns; ++i) all.push_back(element(i % c.rows, i / c.rows));
    return all;
  }

  Handle h_;
  BlasType type_ = std::get<0>(GetParam());
  Complex alpha_ = type_.held({2, -1});
  Complex beta_ = type_.held({-3, 2});
  std::mt19937 random_{23};
};

TEST_P(GeneralMatrices, Gemv) {
  for (const ocblas_operation_t op : kOperations) {
    expect_gemv(op, 8, 300, 1, 1, 1);
    expect_gemv(op, 13, 5, -2, 3, 1);
    expect_gemv(op, 6, 8, 1, 1, 3);
    expect_gemv(op, 5, 7, -2, -1, 4);
    expect_gemv(op, 1, 3, 2, 1, 2);
    expect_gemv(op, 3, 1, 2, 1, 2);
  }
}

TEST_P(GeneralMatrices, GemvLeavesOutWhatItsScalarsDo) {
  ComplexArray ones = filled({4, 1}, 1);
  ComplexArray unread = filled({4, 1}, kNotANumber);
  const auto gemv = [&](Complex alpha, ComplexArray& a, Complex beta, Complex old) {
    ComplexArray y = filled({2, 1}, old);
    EXPECT_OK(ocblas_gemv_ex(h_.get(), OCBLAS_OP_C, 2, 2, scalar(alpha).data(), a.data(),
                             type_.dtype, 2, a.data(), type_.dtype, 1, scalar(beta).data(),
                             y.data(), type_.dtype, 1));
    return y.read()[1];
  };
  EXPECT_EQ(gemv(alpha_, ones, 0, kNotANumber), 2.0L * alpha_);
  EXPECT_EQ(gemv(0, unread, beta_, 5), 5.0L * beta_);
  EXPECT_EQ(gemv(0, unread, 0, kNotANumber), Complex());
  EXPECT_EQ(gemv(1, ones, 1, kInf), Complex(kInf));
}

TEST_P(GeneralMatrices, Ger) {
  for (const auto& [m, incx, incy] : {std::tuple(16, 1, 1), {7, -2, 3}}) {
    ComplexArray x = filled({m, incx});
    ComplexArray y = filled({9, incy});
    Matrices a = matrices(m, 9);
    EXPECT_OK(ONE_OF(ocblas_sger, ocblas_dger, ocblas_cgeru, ocblas_zgeru, m, 9,
                     scalar(alpha_).data(), x.data(), incx, y.data(), incy, a.array.data(),
                     a.lines.step));
    EXPECT_OK(ONE_OF(ocblas_sger, ocblas_dger, ocblas_cgerc, ocblas_zgerc, m, 9,
                     scalar(beta_).data(), x.data(), incx, y.data(), incy, a.array.data(),
                     a.lines.step));
    Complexes expected = a.array.given();
    for (int64_t i = 0; Complex & value : expected) {
      value += x[i % m] * (alpha_ * y[i / m] + beta_ * conj(y[i / m]));
      ++i;
    }
    EXPECT_EQ(a.array.read(), expected);
  }
}

TEST_P(GeneralMatrices, Geam) {
  for (size_t pair = 0; pair < 9; ++pair) {
    const int64_t m = pair % 2 == 0 ? 36 : 11;
    Matrices a = matrices(m, 40, kOperations[pair / 3]);
    Matrices b = matrices(m, 40, kOperations[pair % 3]);
    Matrices c = matrices(m, 40);
    ASSERT_OK(geam(alpha_, a, beta_, b, c));
    const Complexes expected =
        each_of(c, [&](int64_t i, int64_t j) { return alpha_ * a.at(i, j) + beta_ * b.at(i, j); });
    EXPECT_EQ(c.array.read(), expected) << a.op << b.op;
    if (a.op != OCBLAS_OP_N) continue;
    ASSERT_OK(geam(alpha_, a, beta_, b, a));
    EXPECT_EQ(a.array.read(), expected) << "in place";
  }
}

TEST_P(GeneralMatrices, GeamLeavesOutAMatrixWhoseScalarIsZero) {
  Matrices given = matrices(3, 2, OCBLAS_OP_C);
  Matrices unread = matrices(3, 2);
  unread.array = filled(unread.lines, kNotANumber);
  Matrices c = matrices(3, 2);
  ASSERT_OK(geam(alpha_, given, 0, unread, c));
  EXPECT_EQ(c.array.read(),
            each_of(c, [&](int64_t i, int64_t j) { return alpha_ * given.at(i, j); }));
  ASSERT_OK(geam(0, unread, beta_, given, c));
  EXPECT_EQ(c.array.read(),
            each_of(c, [&](int64_t i, int64_t j) { return beta_ * given.at(i, j); }));
  ASSERT_OK(geam(0, unread, 0, unread, c));
  EXPECT_EQ(c.array.read(), Complexes(6));
  given.array = filled(given.lines, kInf);
  ASSERT_OK(geam(1, given, 0, unread, c));
  EXPECT_EQ(c.array.read(), Complexes(6, kInf));
  // Only the host can tell that a matrix is not needed.
  EXPECT_EQ(OF_ANY_TYPE(geam, OCBLAS_OP_N, OCBLAS_OP_N, 3, 2, scalar(0).data(), nullptr, 3,
                        scalar(0).data(), nullptr, 3, c.array.data(), c.lines.step),
            h_.pointer_mode() == OCBLAS_POINTER_MODE_HOST ? OCBLAS_STATUS_SUCCESS
                                                          : OCBLAS_STATUS_INVALID_POINTER);
}

TEST_P(GeneralMatrices, Dgmm) {
  for (const ocblas_side_mode_t side : {OCBLAS_SIDE_LEFT, OCBLAS_SIDE_RIGHT}) {
    for (const int64_t incx : {1, -2, 0}) {
      const bool is_left = side == OCBLAS_SIDE_LEFT;
      Matrices a = matrices(12, 5);
      Matrices apart = matrices(12, 5);
      Matrices& c = incx < 0 ? a : apart;
      ComplexArray x = filled({incx == 0 ? 1 : is_left ? 12 : 5, incx});
      ASSERT_OK(OF_ANY_TYPE(dgmm, side, 12, 5, a.array.data(), a.lines.step, x.data(), incx,
                            c.array.data(), c.lines.step));
      EXPECT_EQ(c.array.read(), each_of(c,
                                        [&](int64_t i, int64_t j) {
                                          return a.at(i, j) * x[incx == 0 ? 0 : is_left ? i : j];
                                        }))
          << "side " << side << ", incx " << incx;
    }
  }
}

TEST_P(GeneralMatrices, BadArgumentsAreRefused) {
  ComplexArray input = filled({24, 1});
  ComplexArray output = filled({24, 1});
  ComplexScalar number = scalar(2);
  const AnyPointer a = input.data();
  const AnyPointer c = output.data();
  const AnyPointer two = number.data();
  constexpr ocblas_operation_t kN = OCBLAS_OP_N;
  constexpr ocblas_operation_t kT = OCBLAS_OP_T;
  EXPECT_REFUSED(OF_ANY_TYPE(geam, kN, kT, 2, 3, two, a, 2, two, a, 2, c, 2), INVALID_VALUE,
                 "ldb is 2", "3 rows");
  EXPECT_REFUSED(OF_ANY_TYPE(geam, ocblas_operation_t{3}, kN, 2, 2, two, a, 2, two, a, 2, c, 2),
                 INVALID_VALUE, "opa is 3");
  EXPECT_REFUSED(OF_ANY_TYPE(geam, kN, kN, 2, -1, two, a, 2, two, a, 2, c, 2), INVALID_VALUE,
                 "n is -1");
  EXPECT_REFUSED(OF_ANY_TYPE(geam, kT, kN, 2, 2, two, c, 2, two, a, 2, c, 2), OVERLAP, "C (",
                 "A (");
  EXPECT_REFUSED(OF_ANY_TYPE(geam, kN, kN, 2, 2, two, a, 2, two, c, 3, c, 2), OVERLAP, "C (",
                 "B (");
  EXPECT_REFUSED(OF_ANY_TYPE(dgmm, ocblas_side_mode_t{2}, 2, 2, a, 2, a, 1, c, 2), INVALID_VALUE,
                 "side is 2");
  EXPECT_REFUSED(OF_ANY_TYPE(dgmm, OCBLAS_SIDE_LEFT, 2, 2, a, 2, a, 1, c, 1), INVALID_VALUE,
                 "ldc is 1");
  EXPECT_REFUSED(OF_ANY_TYPE(dgmm, OCBLAS_SIDE_LEFT, 2, 2, a, 2, c, 1, c, 2), OVERLAP, "C (",
                 "x (");
  EXPECT_REFUSED(
      OF_ANY_TYPE(gemv_strided_batched, kN, 2, 2, two, a, 2, 4, a, 1, 2, two, c, 1, 1, 3), OVERLAP,
      "sy is 1");
  EXPECT_REFUSED(
      OF_ANY_TYPE(gemv_strided_batched, kN, 2, 2, two, a, 2, 4, a, 1, 2, two, c, 1, 2, -1),
      INVALID_VALUE, "batch is -1");
  EXPECT_REFUSED(
      OF_ANY_TYPE(gemv_strided_batched, kN, 2, 2, two, a, 2, 4000, a, 1, 2, two, c, 1, 2, 3),
      BUFFER_TOO_SMALL, "A holds");
  EXPECT_EQ(output.read(), output.given());
}

INSTANTIATE_TEST_SUITE_P(Types, GeneralMatrices,
                         testing::Combine(testing::ValuesIn(kBlasTypes),
                                          testing::Values(OCBLAS_POINTER_MODE_HOST,
                                                          OCBLAS_POINTER_MODE_DEVICE)),
                         name_of_type_and_mode);

}  // namespace
}  // namespace ocblas::test::general_matrices_test
