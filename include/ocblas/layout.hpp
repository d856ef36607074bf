// This part of ocblas.hpp describes how a vector or a matrix lies in a Buffer or Span.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

#include "ocblas/span.hpp"

namespace ocblas {

namespace detail {

/// Returns kl + ku + 1, or the largest int64_t if that overflows. A negative count is taken as 0.
inline int64_t band_height(int64_t kl, int64_t ku) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  const int64_t below = std::clamp<int64_t>(kl, 0, kMost - 1);
  return below + std::clamp<int64_t>(ku, 0, kMost - 1 - below) + 1;
}

}  // namespace detail

// These own nothing. The call that takes one checks that it stays inside its array.

/// This is a vector of n elements, `increment` apart. With a negative increment, its last element
/// is the array's first.
template <class T>
struct Strided {
  Strided(Span<T> its_array, int64_t its_n, int64_t its_increment)
      : array(its_array), n(its_n), increment(its_increment) {}
  T* data() const { return array.data(); }

  Span<T> array;
  int64_t n;
  int64_t increment;
};

/// This is a matrix for the BLAS routines. Column j starts at j * ld.
template <class T>
struct ColumnMajor {
  ColumnMajor(Span<T> its_array, int64_t its_rows, int64_t its_cols, int64_t its_ld)
      : array(its_array), rows(its_rows), cols(its_cols), ld(its_ld) {}
  ColumnMajor(Span<T> its_array, int64_t its_rows, int64_t its_cols)
      : ColumnMajor(its_array, its_rows, its_cols, std::max<int64_t>(its_rows, 1)) {}
  T* data() const { return array.data(); }

  Span<T> array;
  int64_t rows;
  int64_t cols;
  int64_t ld;
};

/// This is a band of kl diagonals below the main one and ku above it. Element (i, j) is at
/// ku + i - j + j * ld.
template <class T>
struct Banded {
  Banded(Span<T> its_array, int64_t its_rows, int64_t its_cols, int64_t its_kl, int64_t its_ku,
         int64_t its_ld)
      : array(its_array), rows(its_rows), cols(its_cols), kl(its_kl), ku(its_ku), ld(its_ld) {}
  Banded(Span<T> its_array, int64_t its_rows, int64_t its_cols, int64_t its_kl, int64_t its_ku)
      : Banded(its_array, its_rows, its_cols, its_kl, its_ku, detail::band_height(its_kl, its_ku)) {
  }
  T* data() const { return array.data(); }

  Span<T> array;
  int64_t rows;
  int64_t cols;
  int64_t kl;
  int64_t ku;
  int64_t ld;
};

/// This is a square Banded with k diagonals on one side of the main one. The call says which side.
template <class T>
struct BandedTriangle {
  BandedTriangle(Span<T> its_array, int64_t its_n, int64_t its_k, int64_t its_ld)
      : array(its_array), n(its_n), k(its_k), ld(its_ld) {}
  BandedTriangle(Span<T> its_array, int64_t its_n, int64_t its_k)
      : BandedTriangle(its_array, its_n, its_k, detail::band_height(its_k, 0)) {}
  T* data() const { return array.data(); }

  Span<T> array;
  int64_t n;
  int64_t k;
  int64_t ld;
};

/// This is a triangle of order n whose columns follow one another without gaps.
template <class T>
struct PackedTriangle {
  PackedTriangle(Span<T> its_array, int64_t its_n) : array(its_array), n(its_n) {}
  T* data() const { return array.data(); }

  Span<T> array;
  int64_t n;
};

/// This is a matrix for the row operations. Row i starts at i * ld.
template <class T>
struct RowMajor {
  RowMajor(Span<T> its_array, int64_t its_rows, int64_t its_cols, int64_t its_ld)
      : array(its_array), rows(its_rows), cols(its_cols), ld(its_ld) {}
  RowMajor(Span<T> its_array, int64_t its_rows, int64_t its_cols)
      : RowMajor(its_array, its_rows, its_cols, its_cols) {}
  T* data() const { return array.data(); }

  Span<T> array;
  int64_t rows;
  int64_t cols;
  int64_t ld;
};

template <class Array, class... Sizes>
Strided(Array&&, int64_t, Sizes...) -> Strided<detail::Pointee<Array>>;
template <class Array, class... Sizes>
ColumnMajor(Array&&, int64_t, Sizes...) -> ColumnMajor<detail::Pointee<Array>>;
template <class Array, class... Sizes>
Banded(Array&&, int64_t, Sizes...) -> Banded<detail::Pointee<Array>>;
template <class Array, class... Sizes>
BandedTriangle(Array&&, int64_t, Sizes...) -> BandedTriangle<detail::Pointee<Array>>;
template <class Array>
PackedTriangle(Array&&, int64_t) -> PackedTriangle<detail::Pointee<Array>>;
template <class Array, class... Sizes>
RowMajor(Array&&, int64_t, Sizes...) -> RowMajor<detail::Pointee<Array>>;

namespace detail {

/// Returns how many elements are spanned by `count` lines of `length` that start `step` apart, or
/// the largest int64_t if that overflows.
inline int64_t reach(int64_t count, uint64_t step, int64_t length) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  if (count <= 0 || length <= 0) return 0;
  const auto steps = static_cast<uint64_t>(count - 1);
  if (step > 1 && steps > static_cast<uint64_t>(kMost - length) / step) return kMost;
  return static_cast<int64_t>(
      std::min<uint64_t>(steps * step + static_cast<uint64_t>(length), kMost));
}

inline void require_count(const char* function, const char* name, int64_t given, int64_t n) {
  if (given == n) return;
  throw Error(OCBLAS_STATUS_INVALID_VALUE, std::string(function) + ": " + name + "'s n is " +
                                               std::to_string(given) + ", and must be " +
                                               std::to_string(n));
}

/// Returns the reach of `batch` vectors or matrices, `stride` apart, that each reach `one`.
inline int64_t batch_reach(const char* function, const char* name, const char* kind, int64_t one,
                           int64_t stride, int64_t batch) {
  if (stride < 0 && batch > 1 && one > 0) {
    throw Error(OCBLAS_STATUS_INVALID_VALUE, std::string(function) + ": " + name + "'s stride is " +
                                                 std::to_string(stride) + ", so its second " +
                                                 kind + " would start before its array");
  }
  return reach(batch, static_cast<uint64_t>(stride), one);
}

/// The vector is the first of `batch` vectors, `stride` apart.
template <class T>
void require_inside(const char* function, const char* name, const Strided<T>& x, int64_t stride = 0,
                    int64_t batch = 1) {
  if (x.n < 0) {
    throw Error(OCBLAS_STATUS_INVALID_VALUE,
                std::string(function) + ": " + name + "'s n is " + std::to_string(x.n));
  }
  const auto step = static_cast<uint64_t>(x.increment);
  const int64_t one = reach(x.n, x.increment < 0 ? 0 - step : step, 1);
  require_size(function, name, x.array, batch_reach(function, name, "vector", one, stride, batch));
}

// A leading dimension that is too small is left for the C function to refuse.

/// The matrix is the first of `batch` matrices, `stride` apart.
template <class T>
void require_inside(const char* function, const char* name, const ColumnMajor<T>& a,
                    int64_t stride = 0, int64_t batch = 1) {
  if (a.ld < a.rows) return;
  const int64_t one = reach(a.cols, static_cast<uint64_t>(a.ld), a.rows);
  require_size(function, name, a.array, batch_reach(function, name, "matrix", one, stride, batch));
}

/// The array may end at the last element of the band.
template <class T>
void require_inside(const char* function, const char* name, const Banded<T>& a) {
  if (a.rows <= 0 || a.cols <= 0 || a.kl < 0 || a.ku < 0 || a.ld <= a.kl || a.ld - a.kl <= a.ku)
    return;
  const int64_t cols = a.cols - a.rows > a.ku ? a.rows + a.ku : a.cols;
  const int64_t last_height = a.ku + std::min(a.kl, a.rows - cols) + 1;
  require_size(function, name, a.array, reach(cols, static_cast<uint64_t>(a.ld), last_height));
}

template <class T>
void require_inside(const char* function, const char* name, const BandedTriangle<T>& a,
                    ocblas_fill_mode_t uplo) {
  const int64_t ku = uplo == OCBLAS_FILL_MODE_UPPER ? a.k : 0;
  require_inside(function, name, Banded<T>(a.array, a.n, a.n, a.k - ku, ku, a.ld));
}

template <class T>
void require_inside(const char* function, const char* name, const PackedTriangle<T>& a) {
  if (a.n <= 0) return;
  // These are the factors of n (n + 1) / 2, with the even one halved.
  const int64_t half = a.n / 2 + a.n % 2;
  const int64_t odd = a.n % 2 == 0 ? a.n + 1 : a.n;
  require_size(function, name, a.array, reach(half, static_cast<uint64_t>(odd), odd));
}

template <class T>
void require_inside(const char* function, const char* name, const RowMajor<T>& a) {
  require_inside(function, name, ColumnMajor<T>(a.array, a.cols, a.rows, a.ld));
}

}  // namespace detail

}  // namespace ocblas
