// This part of ocblas.hpp describes how a vector or a matrix lies in a Buffer or Span.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

#include "ocblas/span.hpp"

namespace ocblas {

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

/// This is a matrix for gemv, ger and gemm. Column j starts at j * ld.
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

template <class T>
void require_inside(const char* function, const char* name, const Strided<T>& x) {
  if (x.n < 0) {
    throw Error(OCBLAS_STATUS_INVALID_VALUE,
                std::string(function) + ": " + name + "'s n is " + std::to_string(x.n));
  }
  const auto step = static_cast<uint64_t>(x.increment);
  require_size(function, name, x.array, reach(x.n, x.increment < 0 ? 0 - step : step, 1));
}

// A leading dimension that is too small is left for the C function to refuse.

/// The matrix is the first of `batch` matrices, `stride` apart.
template <class T>
void require_inside(const char* function, const char* name, const ColumnMajor<T>& a,
                    int64_t stride = 0, int64_t batch = 1) {
  if (a.ld < a.rows) return;
  const int64_t one = reach(a.cols, static_cast<uint64_t>(a.ld), a.rows);
  if (stride < 0 && batch > 1 && one > 0) {
    throw Error(OCBLAS_STATUS_INVALID_VALUE,
                std::string(function) + ": " + name + "'s stride is " + std::to_string(stride) +
                    ", so its second matrix would start before its array");
  }
  require_size(function, name, a.array, reach(batch, static_cast<uint64_t>(stride), one));
}

template <class T>
void require_inside(const char* function, const char* name, const RowMajor<T>& a) {
  require_inside(function, name, ColumnMajor<T>(a.array, a.cols, a.rows, a.ld));
}

}  // namespace detail

}  // namespace ocblas
