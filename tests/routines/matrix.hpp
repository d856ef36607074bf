// This file has the host's matrices. Those of every type are held as complex doubles.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <cstdint>
#include <vector>

namespace ocblas::test {

using Complex = std::complex<double>;

/// Returns |re| + |im|, which the standard takes for a complex number's size.
inline double size_of(Complex z) { return std::abs(z.real()) + std::abs(z.imag()); }
inline bool is_finite(Complex z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

struct Matrix {
  Matrix(int64_t row_count, int64_t column_count, Complex value = 0)
      : rows(row_count),
        columns(column_count),
        elements(static_cast<size_t>(rows * columns), value) {}

  Complex& operator()(int64_t i, int64_t j) { return elements[static_cast<size_t>(j * rows + i)]; }
  const Complex& operator()(int64_t i, int64_t j) const {
    return elements[static_cast<size_t>(j * rows + i)];
  }

  int64_t rows;
  int64_t columns;
  std::vector<Complex> elements;
};

using Matrices = std::vector<Matrix>;

Matrix identity(int64_t order);
/// Applies an ocblas_operation_t.
Matrix apply(int64_t op, const Matrix& a);
/// Returns each element's size.
Matrix sizes_of(Matrix a);
double largest_size(const Matrix& a);

Matrix operator+(Matrix a, const Matrix& b);
Matrix operator*(Complex scale, Matrix a);
/// A term with a factor of 0 is left out, as those outside a triangle or a band are.
Matrix operator*(const Matrix& a, const Matrix& b);

/// Checks each element against its own tolerance. Where `expected` is not finite, `got` must not
/// be.
testing::AssertionResult is_within(const Matrix& got, const Matrix& expected,
                                   const Matrix& tolerances);
testing::AssertionResult is_within(const Matrix& got, const Matrix& expected, double tolerance);

}  // namespace ocblas::test
