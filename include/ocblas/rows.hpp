// This part of ocblas.hpp defines the row operations of a Handle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "ocblas/layout.hpp"
#include "ocblas/span.hpp"

namespace ocblas::detail {

/// This gives the element type of the first argument that is not nullptr.
template <class First, class... Others>
struct FirstElement {
  using type = Element<First>;
};
template <class... Others>
struct FirstElement<std::nullptr_t, Others...> : FirstElement<Others...> {};

/// y is a RowMajor of the shape of x, or a Buffer or Span for rows without gaps. w and b are
/// Buffers or Spans of one float type, or nullptr.
template <class Handle>
class RowMethods {
 public:
  template <class T, class Y>
  void softmax(const RowMajor<T>& x, Y&& y) const {
    const RowMajor out = checked("ocblas::Handle::softmax", x, y);
    check(ocblas_softmax(handle(), float_type<T>(), x.rows, x.cols, x.data(), x.ld, out.data(),
                         out.ld));
  }

  template <class T, class Y>
  void log_softmax(const RowMajor<T>& x, Y&& y) const {
    const RowMajor out = checked("ocblas::Handle::log_softmax", x, y);
    check(ocblas_log_softmax(handle(), float_type<T>(), x.rows, x.cols, x.data(), x.ld, out.data(),
                             out.ld));
  }

  template <class T, class W, class Y>
  void rms_norm(double eps, const RowMajor<T>& x, const W& w, Y&& y) const {
    constexpr const char* kName = "ocblas::Handle::rms_norm";
    using Weight = typename FirstElement<W, Span<T>>::type;
    const RowMajor out = checked(kName, x, y);
    check(ocblas_rms_norm(handle(), float_type<T>(), x.rows, x.cols, eps, x.data(), x.ld,
                          float_type<Weight>(), per_column<Weight>(kName, "w", w, x.cols),
                          out.data(), out.ld));
  }

  template <class T, class W, class B, class Y>
  void layer_norm(double eps, const RowMajor<T>& x, const W& w, const B& b, Y&& y) const {
    constexpr const char* kName = "ocblas::Handle::layer_norm";
    using Weight = typename FirstElement<W, B, Span<T>>::type;
    const RowMajor out = checked(kName, x, y);
    check(ocblas_layer_norm(handle(), float_type<T>(), x.rows, x.cols, eps, x.data(), x.ld,
                            float_type<Weight>(), per_column<Weight>(kName, "w", w, x.cols),
                            per_column<Weight>(kName, "b", b, x.cols), out.data(), out.ld));
  }

 private:
  friend Handle;
  RowMethods() = default;

  ocblas_handle_t handle() const { return static_cast<const Handle&>(*this).get(); }

  template <class T>
  static constexpr ocblas_dtype_t float_type() {
    constexpr ocblas_dtype_t kDType = DTypeOf<std::remove_const_t<T>>::value;
    static_assert(detail::kDTypeFacts[kDType].is_float, "the row operations take the float types");
    return kDType;
  }

  /// Checks x and y, and returns y.
  template <class T>
  static auto checked(const char* function, const RowMajor<T>& x,
                      const RowMajor<std::remove_const_t<T>>& y) {
    if (x.rows != y.rows || x.cols != y.cols) {
      const auto shape = [](const auto& a) {
        return std::to_string(a.rows) + " by " + std::to_string(a.cols);
      };
      throw Error(OCBLAS_STATUS_INVALID_VALUE,
                  std::string(function) + ": x is " + shape(x) + ", and y is " + shape(y));
    }
    require_inside(function, "x", x);
    require_inside(function, "y", y);
    return y;
  }
  template <class T>
  static auto checked(const char* function, const RowMajor<T>& x, Span<std::remove_const_t<T>> y) {
    return checked(function, x, RowMajor(y, x.rows, x.cols));
  }

  template <class Weight>
  static const void* per_column(const char* function, const char* name, Span<const Weight> array,
                                int64_t cols) {
    require_size(function, name, array, cols);
    return array.data();
  }
  template <class Weight>
  static const void* per_column(const char*, const char*, std::nullptr_t, int64_t) {
    return nullptr;
  }
};

}  // namespace ocblas::detail
