#include "routines/matrix.hpp"

#include "ocblas/ocblas.h"

namespace ocblas::test {

Matrix identity(int64_t order) {
  Matrix result(order, order);
  for (int64_t i = 0; i < order; ++i) result(i, i) = 1;
  return result;
}

Matrix apply(int64_t op, const Matrix& a) {
  if (op == OCBLAS_OP_N) return a;
  Matrix result(a.columns, a.rows);
  for (int64_t j = 0; j < a.columns; ++j) {
    for (int64_t i = 0; i < a.rows; ++i) result(j, i) = op == OCBLAS_OP_C ? conj(a(i, j)) : a(i, j);
  }
  return result;
}

Matrix sizes_of(Matrix a) {
  for (Complex& element : a.elements) element = size_of(element);
  return a;
}

double largest_size(const Matrix& a) {
  double largest = 0;
  for (const Complex element : a.elements) largest = std::max(largest, size_of(element));
  return largest;
}

Matrix operator+(Matrix a, const Matrix& b) {
  for (size_t i = 0; i < a.elements.size(); ++i) a.elements[i] += b.elements.at(i);
  return a;
}

Matrix operator*(Complex scale, Matrix a) {
  for (Complex& element : a.elements) element *= scale;
  return a;
}

Matrix operator*(const Matrix& a, const Matrix& b) {
  if (a.columns != b.rows) throw std::invalid_argument("the factors' sizes do not match");
  Matrix result(a.rows, b.columns);
  for (int64_t j = 0; j < b.columns; ++j) {
    // The loop is over plain doubles so that it is quick in an unoptimised build too.
    auto* sums = reinterpret_cast<double*>(result.elements.data() + j * a.rows);
    for (int64_t k = 0; k < a.columns; ++k) {
      const auto* column = reinterpret_cast<const double*>(a.elements.data() + k * a.rows);
      const double re = b(k, j).real();
      const double im = b(k, j).imag();
      if (re == 0 && im == 0) continue;
      for (int64_t i = 0; i < 2 * a.rows; i += 2) {
        if (column[i] == 0 && column[i + 1] == 0) continue;
        sums[i] += column[i] * re - column[i + 1] * im;
        sums[i + 1] += column[i] * im + column[i + 1] * re;
      }
    }
  }
  return result;
}

testing::AssertionResult is_within(const Matrix& got, const Matrix& expected,
                                   const Matrix& tolerances) {
  if (got.rows != expected.rows || got.columns != expected.columns) {
    return testing::AssertionFailure() << "the sizes differ";
  }
  int64_t wrong = 0;
  testing::AssertionResult failure = testing::AssertionFailure();
  for (int64_t j = 0; j < got.columns; ++j) {
    for (int64_t i = 0; i < got.rows; ++i) {
      const double tolerance = tolerances(i, j).real();
      if (is_finite(got(i, j)) == is_finite(expected(i, j)) &&
          (!is_finite(got(i, j)) || size_of(got(i, j) - expected(i, j)) <= tolerance)) {
        continue;
      }
      if (++wrong > 3) continue;
      failure << "row " << i << " of column " << j << " is " << got(i, j) << " and not within "
              << tolerance << " of " << expected(i, j) << "; ";
    }
  }
  if (wrong == 0) return testing::AssertionSuccess();
  return failure << wrong << " of " << got.elements.size() << " are wrong";
}

testing::AssertionResult is_within(const Matrix& got, const Matrix& expected, double tolerance) {
  return is_within(got, expected, Matrix(got.rows, got.columns, tolerance));
}

}  // namespace ocblas::test
