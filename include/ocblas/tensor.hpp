// This part of ocblas.hpp defines strided views of device memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ocblas/buffer.hpp"
#include "ocblas/error.hpp"
#include "ocblas/span.hpp"

namespace ocblas {

namespace detail {

[[noreturn]] inline void refuse_tensor(const char* method, const std::string& fault) {
  throw Error(OCBLAS_STATUS_INVALID_VALUE, std::string("ocblas::Tensor") + method + ": " + fault);
}

/// This holds a number for each axis, from braces or a vector.
struct PerAxis {
  PerAxis(std::initializer_list<int64_t> list) : PerAxis(list.begin(), list.size()) {}
  PerAxis(const std::vector<int64_t>& list) : PerAxis(list.data(), list.size()) {}

  template <class Count>
  PerAxis(const int64_t* first, Count count) : rank(static_cast<int>(count)) {
    if (static_cast<size_t>(count) > OCBLAS_MAX_RANK) {
      refuse_tensor("", "the rank is " + std::to_string(count) + "; it must be 0 to " +
                            std::to_string(OCBLAS_MAX_RANK));
    }
    std::copy_n(first, rank, values.begin());
  }

  int64_t* begin() { return values.data(); }
  int64_t* end() { return begin() + rank; }
  int64_t& operator[](int axis) { return values[static_cast<size_t>(axis)]; }
  int64_t operator[](int axis) const { return values[static_cast<size_t>(axis)]; }

  /// Returns text such as "(2, 3)".
  std::string text() const {
    std::string joined = "(";
    for (int axis = 0; axis < rank; ++axis) {
      joined.append(axis == 0 ? "" : ", ").append(std::to_string((*this)[axis]));
    }
    return joined + ")";
  }

  int rank;
  std::array<int64_t, OCBLAS_MAX_RANK> values{};
};

/// Returns the number of elements in a shape. Even if one size is 0, the product of the others must
/// not overflow.
inline int64_t element_count(const char* method, PerAxis shape) {
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0) refuse_tensor(method, "shape " + shape.text() + " has a negative size");
    if (size > std::numeric_limits<int64_t>::max() / count) {
      refuse_tensor(method, "shape " + shape.text() + " has too many elements to count");
    }
    count *= std::max<int64_t>(size, 1);
  }
  return std::find(shape.begin(), shape.end(), 0) == shape.end() ? count : 0;
}

inline PerAxis row_major_strides(PerAxis shape) {
  element_count("", shape);
  int64_t stride = 1;
  for (int axis = shape.rank - 1; axis >= 0; --axis) stride *= std::exchange(shape[axis], stride);
  return shape;
}

}  // namespace detail

/// A Tensor is a view of device memory with a shape and strides. It owns nothing, and its methods
/// give further views of the same elements. A negative axis counts from the last.
///
/// The call that takes a view checks it against the Buffer or Span that it came from. A view of a
/// const Buffer or of a Span of const elements is read-only, and is refused as an output.
class Tensor {
 public:
  Tensor(const ocblas_tensor_t& tensor) : tensor_(tensor) { check_fields(); }

  /// Views the elements along one axis.
  template <class T>
  Tensor(Span<T> span) : Tensor(span, {detail::elements_in(span)}) {}
  template <class T>
  Tensor(Buffer<T>& buffer) : Tensor(buffer.span()) {}
  template <class T>
  Tensor(const Buffer<T>& buffer) : Tensor(buffer.span()) {}

  /// Views the elements in row-major order. `{}` is the shape of a scalar.
  template <class T>
  Tensor(Span<T> span, const detail::PerAxis& shape)
      : Tensor(span, shape, detail::row_major_strides(shape)) {}
  template <class T>
  Tensor(Buffer<T>& buffer, const detail::PerAxis& shape) : Tensor(buffer.span(), shape) {}
  template <class T>
  Tensor(const Buffer<T>& buffer, const detail::PerAxis& shape) : Tensor(buffer.span(), shape) {}

  /// Strides count elements, from the first of the array.
  template <class T>
  Tensor(Span<T> span, const detail::PerAxis& shape, const detail::PerAxis& strides)
      : is_read_only_(std::is_const_v<T>) {
    using Element = std::remove_const_t<T>;
    if (strides.rank != shape.rank) {
      detail::refuse_tensor(
          "", "shape " + shape.text() + " and strides " + strides.text() + " differ in rank");
    }
    tensor_.data = const_cast<Element*>(span.data());
    tensor_.base = span.data();
    tensor_.capacity = std::min(static_cast<size_t>(span.size()), SIZE_MAX / sizeof(T)) * sizeof(T);
    tensor_.dtype = DTypeOf<Element>::value;
    set_axes(shape, strides);
    check_fields();
  }
  template <class T>
  Tensor(Buffer<T>& buffer, const detail::PerAxis& shape, const detail::PerAxis& strides)
      : Tensor(buffer.span(), shape, strides) {}
  template <class T>
  Tensor(const Buffer<T>& buffer, const detail::PerAxis& shape, const detail::PerAxis& strides)
      : Tensor(buffer.span(), shape, strides) {}

  /// This is deleted because the view would outlive the memory.
  template <class T>
  Tensor(const Buffer<T>&&) = delete;
  template <class T>
  Tensor(const Buffer<T>&&, const detail::PerAxis&) = delete;
  template <class T>
  Tensor(const Buffer<T>&&, const detail::PerAxis&, const detail::PerAxis&) = delete;

  /// The C struct has no read-only mark; bind it with OCBLAS_CONST_TENSOR to keep one.
  const ocblas_tensor_t& get() const { return tensor_; }
  bool is_read_only() const { return is_read_only_; }
  int rank() const { return tensor_.rank; }
  int64_t shape(int axis) const { return tensor_.shape[checked_axis("::shape", axis)]; }

  [[nodiscard]] Tensor read_only() const {
    Tensor view = *this;
    view.is_read_only_ = true;
    return view;
  }

  /// Selects the indices start, start + step, ... up to but without stop. None counts from the end,
  /// so slice(axis, n - 1, -1, -1) reverses an axis of size n.
  [[nodiscard]] Tensor slice(int axis, int64_t start, int64_t stop, int64_t step = 1) const {
    axis = checked_axis("::slice", axis);
    const int64_t size = tensor_.shape[axis];
    const bool ascends = step > 0 && 0 <= start && start <= stop && stop <= size;
    const bool descends = step < 0 && size > start && start >= stop && stop >= -1;
    if (!ascends && !descends) {
      detail::refuse_tensor("::slice", "axis " + std::to_string(axis) + " of shape " +
                                           sizes().text() + " has no slice from " +
                                           std::to_string(start) + " to " + std::to_string(stop) +
                                           " in steps of " + std::to_string(step));
    }
    Tensor view = *this;
    const int64_t count = start == stop ? 0 : (stop - start - (ascends ? 1 : -1)) / step + 1;
    view.tensor_.shape[axis] = count;
    // Such strides are never used, and so have no bound.
    if (view.is_empty()) return view;
    if (count > 1) view.tensor_.strides[axis] *= step;
    view.advance(start * tensor_.strides[axis]);
    return view;
  }

  /// Swaps two axes: the last two, unless others are named.
  [[nodiscard]] Tensor transpose() const { return transpose(-2, -1); }
  [[nodiscard]] Tensor transpose(int a, int b) const {
    a = checked_axis("::transpose", a);
    b = checked_axis("::transpose", b);
    Tensor view = *this;
    std::swap(view.tensor_.shape[a], view.tensor_.shape[b]);
    std::swap(view.tensor_.strides[a], view.tensor_.strides[b]);
    return view;
  }

  /// Axis i of the result is axis axes[i] of this.
  [[nodiscard]] Tensor permute(const detail::PerAxis& axes) const {
    Tensor view = *this;
    unsigned taken = 0;
    for (int to = 0; to < axes.rank; ++to) {
      const int from = checked_axis("::permute", axes[to]);
      taken |= 1U << from;
      view.tensor_.shape[to] = tensor_.shape[from];
      view.tensor_.strides[to] = tensor_.strides[from];
    }
    if (axes.rank != rank() || taken != (1U << rank()) - 1) {
      detail::refuse_tensor(
          "::permute", axes.text() + " must name each axis of shape " + sizes().text() + " once");
    }
    return view;
  }

  /// Views the same elements in row-major order. One size may be -1, for what the others leave. It
  /// never copies, and throws if no strides give that order.
  [[nodiscard]] Tensor reshape(const detail::PerAxis& shape) const {
    const detail::PerAxis full = completed(shape);
    Tensor view = *this;
    view.set_axes(full, is_empty() ? detail::row_major_strides(full) : strides_for(full));
    return view;
  }

 private:
  detail::PerAxis sizes() const { return {tensor_.shape, tensor_.rank}; }
  detail::PerAxis strides() const { return {tensor_.strides, tensor_.rank}; }
  bool is_empty() const { return std::count(tensor_.shape, tensor_.shape + rank(), 0) > 0; }

  int64_t element_bytes() const {
    return detail::kDTypeFacts[static_cast<size_t>(tensor_.dtype)].bytes;
  }

  void set_axes(const detail::PerAxis& shape, const detail::PerAxis& strides) {
    tensor_.rank = shape.rank;
    std::copy(shape.values.begin(), shape.values.end(), tensor_.shape);
    std::copy(strides.values.begin(), strides.values.end(), tensor_.strides);
  }

  /// A null pointer stays null, for the call to refuse.
  void advance(int64_t elements) {
    if (tensor_.data == nullptr) return;
    const int each = detail::kDTypeFacts[static_cast<size_t>(tensor_.dtype)].elements;
    if (elements % each != 0) {
      detail::refuse_tensor(
          "::slice", "the slice would start in the high half of a byte; make it in the expression");
    }
    const uintptr_t address = reinterpret_cast<uintptr_t>(tensor_.data) +
                              static_cast<uintptr_t>(elements / each * element_bytes());
    tensor_.data = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  /// Bounds how far the view reaches, so that no view of it can overflow.
  void check_fields() const {
    if (static_cast<size_t>(tensor_.dtype) >= detail::kDTypeFacts.size()) {
      detail::refuse_tensor("", std::to_string(tensor_.dtype) + " is not an ocblas_dtype_t");
    }
    if (detail::element_count("", sizes()) == 0) return;
    int64_t room = std::numeric_limits<int64_t>::max() / 2 / element_bytes();
    for (int axis = 0; axis < rank(); ++axis) {
      const int64_t last = tensor_.shape[axis] - 1;
      const int64_t stride = last == 0 ? 0 : tensor_.strides[axis];
      if (stride != 0 && (stride > room / last || stride < -(room / last))) {
        detail::refuse_tensor("", "shape " + sizes().text() + " and strides " + strides().text() +
                                      " run past the end of the address space");
      }
      room -= std::max(stride, -stride) * last;
    }
  }

  int checked_axis(const char* method, int64_t axis) const {
    if (axis < -rank() || axis >= rank()) {
      detail::refuse_tensor(method,
                            "shape " + sizes().text() + " has no axis " + std::to_string(axis));
    }
    return static_cast<int>(axis < 0 ? axis + rank() : axis);
  }

  /// Returns the shape with its -1 worked out.
  detail::PerAxis completed(const detail::PerAxis& asked) const {
    detail::PerAxis shape = asked;
    int64_t* const unknown = std::find(shape.begin(), shape.end(), -1);
    const bool has_unknown = unknown != shape.end();
    if (has_unknown) *unknown = 1;
    if (std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < 0; })) {
      detail::refuse_tensor(
          "::reshape", "shape " + asked.text() + " may have one -1, and no other negative size");
    }
    const int64_t count = detail::element_count("::reshape", sizes());
    const int64_t known = detail::element_count("::reshape", shape);
    if (has_unknown ? known == 0 || count % known != 0 : known != count) {
      detail::refuse_tensor("::reshape", "the " + std::to_string(count) + " elements of shape " +
                                             sizes().text() + " do not make shape " + asked.text());
    }
    if (has_unknown) *unknown = count / known;
    return shape;
  }

  /// Starting from the last axis, joins old axes into an evenly spaced range, and cuts new axes off
  /// it.
  detail::PerAxis strides_for(const detail::PerAxis& shape) const {
    detail::PerAxis result = shape;
    int from = rank();
    int64_t run = 1;
    int64_t stride = 1;
    for (int to = shape.rank - 1; to >= 0; --to) {
      while (run % shape[to] != 0) {
        if (tensor_.shape[--from] == 1) continue;
        if (run == 1) stride = tensor_.strides[from];
        if (run > 1 && tensor_.strides[from] != stride * run) {
          detail::refuse_tensor("::reshape", "shape " + sizes().text() + " with strides " +
                                                 strides().text() + " has no view of shape " +
                                                 shape.text() + "; copy it first, with 'y = x'");
        }
        run *= tensor_.shape[from];
      }
      result[to] = stride;
      run /= shape[to];
      stride *= shape[to];
    }
    return result;
  }

  ocblas_tensor_t tensor_{};
  bool is_read_only_ = false;
};

}  // namespace ocblas
