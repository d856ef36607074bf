// This factors a symmetric positive definite matrix as L L^T on the device, and solves with it.
// Only the lower triangle is read or written, and the host never waits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ocblas/ocblas.hpp>

using Matrix = ocblas::ColumnMajor<double>;

/// Returns the part of a matrix that starts at (row, col). It must not be empty.
inline Matrix block_of(const Matrix& a, int64_t row, int64_t col, int64_t rows, int64_t cols) {
  const int64_t first = row + col * a.ld;
  return {a.array.subspan(first, a.array.size() - first), rows, cols, a.ld};
}

/// Replaces A's lower triangle with L, in panels of `width` columns. Each diagonal block is
/// factored in the same way with narrower panels, down to one element. If A is not positive
/// definite, L gets a NaN or a zero on its diagonal.
inline void factor(const ocblas::Handle& handle, const Matrix& a, int64_t width = 256) {
  if (a.rows == 1) {
    const ocblas::Span<double> pivot = a.array.subspan(0, 1);
    handle.sqrt(pivot, pivot);
    return;
  }
  for (int64_t done = 0; done < a.rows; done += width) {
    const int64_t size = std::min(width, a.rows - done);
    const Matrix diagonal = block_of(a, done, done, size, size);
    factor(handle, diagonal, std::max<int64_t>(width / 16, 1));

    const int64_t next = done + size;
    const int64_t rest = a.rows - next;
    if (rest == 0) break;
    const Matrix below = block_of(a, next, done, rest, size);
    handle.trsm(OCBLAS_SIDE_RIGHT, OCBLAS_FILL_MODE_LOWER, OCBLAS_OP_T, OCBLAS_DIAG_NON_UNIT, 1,
                diagonal, below);
    handle.syrk(OCBLAS_FILL_MODE_LOWER, OCBLAS_OP_N, -1, below, 1,
                block_of(a, next, next, rest, rest));
  }
}

/// Replaces B with the X for which L L^T X = B.
inline void solve(const ocblas::Handle& handle, const Matrix& l, const Matrix& b) {
  for (const ocblas_operation_t op : {OCBLAS_OP_N, OCBLAS_OP_T})
    handle.trsm(OCBLAS_SIDE_LEFT, OCBLAS_FILL_MODE_LOWER, op, OCBLAS_DIAG_NON_UNIT, 1, l, b);
}
