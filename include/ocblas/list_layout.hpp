// This part of ocblas.hpp describes batches that are given as lists of pointers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>

#include "ocblas/layout.hpp"
#include "ocblas/span.hpp"

namespace ocblas {

/// This is a view of `size` pointers in device memory. Calls cannot read them, and so check against
/// `entry_size`, the number of elements that each is said to lead to.
template <class T>
class PointerSpan {
 public:
  PointerSpan(T* const* data, int64_t size, int64_t entry_size)
      : pointers_(data, size), entry_(nullptr, entry_size) {}
  template <class U, std::enable_if_t<std::is_same_v<const U, T>, int> = 0>
  PointerSpan(PointerSpan<U> other) : PointerSpan(other.data(), other.size(), other.entry_size()) {}

  T* const* data() const { return pointers_.data(); }
  int64_t size() const { return pointers_.size(); }
  int64_t entry_size() const { return entry_.size(); }

 private:
  Span<T* const> pointers_;
  Span<T> entry_;
};

/// This has a ColumnMajor at each pointer of a list.
template <class T>
struct MatrixList {
  MatrixList(PointerSpan<T> its_list, int64_t its_rows, int64_t its_cols, int64_t its_ld)
      : list(its_list), rows(its_rows), cols(its_cols), ld(its_ld) {}
  MatrixList(PointerSpan<T> its_list, int64_t its_rows, int64_t its_cols)
      : MatrixList(its_list, its_rows, its_cols, std::max<int64_t>(its_rows, 1)) {}

  PointerSpan<T> list;
  int64_t rows;
  int64_t cols;
  int64_t ld;
};

/// This has a Strided at each pointer of a list.
template <class T>
struct VectorList {
  VectorList(PointerSpan<T> its_list, int64_t its_n, int64_t its_increment = 1)
      : list(its_list), n(its_n), increment(its_increment) {}

  PointerSpan<T> list;
  int64_t n;
  int64_t increment;
};

template <class List, class... Sizes>
MatrixList(List&&, int64_t, Sizes...) -> MatrixList<std::remove_pointer_t<detail::Element<List>>>;
template <class List, class... Sizes>
VectorList(List&&, int64_t, Sizes...) -> VectorList<std::remove_pointer_t<detail::Element<List>>>;

namespace detail {

template <class T>
void require_inside(const char* function, const char* name, const MatrixList<T>& a) {
  if (a.list.size() == 0) return;
  require_inside(function, name,
                 ColumnMajor<T>({nullptr, a.list.entry_size()}, a.rows, a.cols, a.ld));
}

/// Checks that the vectors have n elements, and that they stay inside their entries.
template <class T>
void require_vectors(const char* function, const char* name, const VectorList<T>& x, int64_t n) {
  require_count(function, name, x.n, n);
  if (x.list.size() == 0) return;
  require_inside(function, name, Strided<T>({nullptr, x.list.entry_size()}, n, x.increment));
}

/// This checks a list's length, and passes for whichever type of list a C function takes.
class ListArgument {
 public:
  template <class T>
  ListArgument(const char* function, const char* name, PointerSpan<T> list, int64_t batch)
      : pointers_(list.data()) {
    if (list.size() == batch) return;
    throw Error(OCBLAS_STATUS_INVALID_VALUE,
                std::string(function) + ": " + name + " lists " + std::to_string(list.size()) +
                    " pointers, and the batch is " + std::to_string(batch));
  }

  template <class T>
  operator T* const*() const {
    return static_cast<T* const*>(pointers_);
  }

 private:
  const void* pointers_;
};

}  // namespace detail

}  // namespace ocblas
