// ocblas for C++17: header-only objects over the C API. Failures throw ocblas::Error.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "ocblas/ocblas.h"

namespace ocblas {

class Error : public std::runtime_error {
 public:
  Error(ocblas_status_t status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  ocblas_status_t status() const { return status_; }

 private:
  ocblas_status_t status_;
};

class BufferTooSmall : public Error {
 public:
  BufferTooSmall(const std::string& message, int64_t needed, int64_t held)
      : Error(OCBLAS_STATUS_BUFFER_TOO_SMALL, message), expected(needed), actual(held) {}

  int64_t expected;  ///< in elements
  int64_t actual;
};

/// Throws what a failed call of the C API stands for.
inline void check(ocblas_status_t status) {
  if (status == OCBLAS_STATUS_SUCCESS) return;
  if (status != OCBLAS_STATUS_BUFFER_TOO_SMALL) throw Error(status, ocblas_last_error());
  int64_t expected = 0;
  int64_t actual = 0;
  ocblas_last_error_sizes(&expected, &actual);
  throw BufferTooSmall(ocblas_last_error(), expected, actual);
}

// The bits of the 16-bit floats. To use your own types, such as __half, specialise DTypeOf.
struct f16 {
  uint16_t bits;
};
struct bf16 {
  uint16_t bits;
};

template <ocblas_dtype_t kDType>
using DTypeIs = std::integral_constant<ocblas_dtype_t, kDType>;

// clang-format off
template <class T> struct DTypeOf;
template <> struct DTypeOf<float> : DTypeIs<OCBLAS_F32> {};
template <> struct DTypeOf<double> : DTypeIs<OCBLAS_F64> {};
template <> struct DTypeOf<f16> : DTypeIs<OCBLAS_F16> {};
template <> struct DTypeOf<bf16> : DTypeIs<OCBLAS_BF16> {};
template <> struct DTypeOf<int32_t> : DTypeIs<OCBLAS_I32> {};
template <> struct DTypeOf<int64_t> : DTypeIs<OCBLAS_I64> {};
template <> struct DTypeOf<int8_t> : DTypeIs<OCBLAS_I8> {};
template <> struct DTypeOf<uint8_t> : DTypeIs<OCBLAS_U8> {};
template <> struct DTypeOf<bool> : DTypeIs<OCBLAS_BOOL> {};
// clang-format on

/// A view of elements in device memory. Calls hold it to its own size, even inside a larger
/// allocation.
template <class T>
class Span {
 public:
  Span() = default;
  Span(T* data, int64_t size) : data_(data), size_(size) {
    if (size < 0) {
      throw Error(OCBLAS_STATUS_INVALID_VALUE, "ocblas::Span: size is " + std::to_string(size));
    }
  }
  template <class U, std::enable_if_t<std::is_same_v<const U, T>, int> = 0>
  Span(Span<U> other) : data_(other.data()), size_(other.size()) {}

  T* data() const { return data_; }
  int64_t size() const { return size_; }

  Span subspan(int64_t offset, int64_t count) const {
    if (offset < 0 || count < 0 || count > size_ - offset) {
      throw Error(OCBLAS_STATUS_INVALID_VALUE, "ocblas::Span::subspan: " + std::to_string(count) +
                                                   " elements from " + std::to_string(offset) +
                                                   " do not lie within " + std::to_string(size_));
    }
    return {data_ + offset, count};
  }

 private:
  T* data_ = nullptr;
  int64_t size_ = 0;
};

class Handle;

namespace detail {

using SharedHandle = std::shared_ptr<ocblas_handle>;

/// Frees an object through the handle that made it, and keeps that handle alive until then.
template <class Object, ocblas_status_t (*kFree)(ocblas_handle_t, Object*)>
struct Release {
  SharedHandle handle;
  void operator()(Object* object) const { kFree(handle.get(), object); }
};

template <class Object, ocblas_status_t (*kFree)(ocblas_handle_t, Object*)>
using Owned = std::unique_ptr<Object, Release<Object, kFree>>;

template <class Array>
using Pointee = std::remove_pointer_t<decltype(std::declval<Array&>().data())>;

inline void require_size(const char* function, const char* name, ocblas_dtype_t dtype, int64_t held,
                         int64_t needed) {
  if (held >= needed) return;
  static const std::initializer_list<const char*> kNames{"f32", "f64", "f16", "bf16", "i32",
                                                         "i64", "i8",  "u8",  "bool"};
  throw BufferTooSmall(std::string(function) + ": " + name + " holds " + std::to_string(held) +
                           " elements of " + kNames.begin()[dtype] + ", " + std::to_string(needed) +
                           " are needed",
                       needed, held);
}

}  // namespace detail

/// Device memory of its own. It may outlive its Handle.
template <class T>
class Buffer {
 public:
  /// The elements are not initialised.
  Buffer(const Handle& handle, int64_t size);
  Buffer(const Handle& handle, const std::vector<T>& values)
      : Buffer(handle, static_cast<int64_t>(values.size())) {
    from_host(values);
  }
  Buffer(const Handle& handle, std::initializer_list<T> values)
      : Buffer(handle, std::vector<T>(values)) {}

  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  int64_t size() const { return memory_ ? size_ : 0; }

  Span<T> span() { return {data(), size()}; }
  Span<const T> span() const { return {data(), size()}; }
  operator Span<T>() { return span(); }
  operator Span<const T>() const { return span(); }
  Span<T> subspan(int64_t offset, int64_t count) { return span().subspan(offset, count); }
  Span<const T> subspan(int64_t offset, int64_t count) const {
    return span().subspan(offset, count);
  }

  /// Fills the first elements. Both copies follow the handle's stream, and block.
  void from_host(const std::vector<T>& values) {
    detail::require_size("ocblas::Buffer::from_host", "the buffer", DTypeOf<T>::value, size(),
                         static_cast<int64_t>(values.size()));
    if constexpr (std::is_same_v<T, bool>) {
      copy(data(), std::vector<uint8_t>(values.begin(), values.end()).data(), values.size());
    } else {
      copy(data(), values.data(), values.size());
    }
  }

  std::vector<T> to_host() const {
    // std::vector<bool> has no array of its own to copy into.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    std::vector<Stored> values(static_cast<size_t>(size()));
    copy(values.data(), data(), values.size());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

 private:
  void copy(void* to, const void* from, size_t count) const {
    if (count == 0) return;
    check(ocblas_memcpy(memory_.get_deleter().handle.get(), to, from, count * sizeof(T)));
  }

  detail::Owned<void, ocblas_free> memory_;
  int64_t size_;
};

/// A stream of its own. If it is its Handle's stream when it goes, that handle returns to the
/// default stream.
class Stream {
 public:
  explicit Stream(const Handle& handle);

  ocblas_stream_t get() const { return stream_.get(); }
  operator ocblas_stream_t() const { return get(); }

 private:
  detail::Owned<CUstream_st, ocblas_stream_destroy> stream_;
};

/// Captured calls, from Handle::capture.
class Graph {
 public:
  ocblas_graph_t get() const { return graph_.get(); }

 private:
  friend class Handle;
  Graph(ocblas_graph_t graph, detail::SharedHandle handle) : graph_(graph, {std::move(handle)}) {}

  detail::Owned<ocblas_graph, ocblas_graph_destroy> graph_;
};

class Handle {
  /// An input: a Buffer or Span of the output's element type.
  template <class Out>
  using In = Span<const detail::Pointee<Out>>;

 public:
  Handle() : Handle(created(ocblas_create)) {}
  explicit Handle(int device) : Handle(created(ocblas_create_on, device)) {}
  Handle(Handle&&) = default;
  Handle& operator=(Handle&&) = default;

  ocblas_handle_t get() const { return handle_.get(); }

  int device() const { return read<int>(ocblas_get_device); }
  int64_t counter(ocblas_counter_t which) const { return read<int64_t>(ocblas_get_counter, which); }
  int64_t option(ocblas_option_t which) const { return read<int64_t>(ocblas_get_option, which); }
  void set_option(ocblas_option_t which, int64_t value) {
    check(ocblas_set_option(get(), which, value));
  }

  ocblas_stream_t stream() const { return read<ocblas_stream_t>(ocblas_get_stream); }
  void set_stream(ocblas_stream_t stream) { check(ocblas_set_stream(get(), stream)); }
  void synchronize() const { check(ocblas_synchronize(get())); }

  /// Records what `calls()` puts on the handle's stream. If it throws, the capture is dropped.
  template <class Calls>
  Graph capture(Calls&& calls) const {
    check(ocblas_capture_begin(get()));
    try {
      std::forward<Calls>(calls)();
    } catch (...) {
      ocblas_graph_t dropped = nullptr;
      ocblas_capture_end(get(), &dropped);
      ocblas_graph_destroy(get(), dropped);
      throw;
    }
    return {read<ocblas_graph_t>(ocblas_capture_end), handle_};
  }
  void launch(const Graph& graph) const { check(ocblas_graph_launch(get(), graph.get())); }

  // Elementwise operations. The longest input gives the count; `out` may be longer still.
  // clang-format off
  template <class Out> void relu(In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_relu", "in"}, ocblas_relu_ex, out, {}, in); }
  template <class Out> void gelu(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_gelu", "in"}, ocblas_gelu_ex, out, {}, in); }
  template <class Out> void sigmoid(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_sigmoid", "in"}, ocblas_sigmoid_ex, out, {}, in); }
  template <class Out> void silu(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_silu", "in"}, ocblas_silu_ex, out, {}, in); }
  template <class Out> void tanh(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_tanh", "in"}, ocblas_tanh_ex, out, {}, in); }
  template <class Out> void scale(double alpha, In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_scale", "in"}, ocblas_scale_ex, out, std::tuple(alpha), in); }
  template <class Out> void add(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_add", "a", "b"}, ocblas_add_ex, out, {}, a, b); }
  template <class Out> void sub(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_sub", "a", "b"}, ocblas_sub_ex, out, {}, a, b); }
  template <class Out> void mul(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_mul", "a", "b"}, ocblas_mul_ex, out, {}, a, b); }
  template <class Out> void div(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_div", "a", "b"}, ocblas_div_ex, out, {}, a, b); }
  template <class Out> void fill(double value, Out&& out) const { run<kNumbers>({"ocblas_fill"}, ocblas_fill_ex, out, std::tuple(value)); }
  template <class Out> void neg(In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_neg", "in"}, ocblas_neg_ex, out, {}, in); }
  template <class Out> void abs(In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_abs", "in"}, ocblas_abs_ex, out, {}, in); }
  template <class Out> void sign(In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_sign", "in"}, ocblas_sign_ex, out, {}, in); }
  template <class Out> void square(In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_square", "in"}, ocblas_square_ex, out, {}, in); }
  template <class Out> void reciprocal(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_reciprocal", "in"}, ocblas_reciprocal_ex, out, {}, in); }
  template <class Out> void sqrt(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_sqrt", "in"}, ocblas_sqrt_ex, out, {}, in); }
  template <class Out> void rsqrt(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_rsqrt", "in"}, ocblas_rsqrt_ex, out, {}, in); }
  template <class Out> void exp(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_exp", "in"}, ocblas_exp_ex, out, {}, in); }
  template <class Out> void exp2(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_exp2", "in"}, ocblas_exp2_ex, out, {}, in); }
  template <class Out> void expm1(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_expm1", "in"}, ocblas_expm1_ex, out, {}, in); }
  template <class Out> void log(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_log", "in"}, ocblas_log_ex, out, {}, in); }
  template <class Out> void log2(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_log2", "in"}, ocblas_log2_ex, out, {}, in); }
  template <class Out> void log1p(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_log1p", "in"}, ocblas_log1p_ex, out, {}, in); }
  template <class Out> void sin(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_sin", "in"}, ocblas_sin_ex, out, {}, in); }
  template <class Out> void cos(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_cos", "in"}, ocblas_cos_ex, out, {}, in); }
  template <class Out> void tan(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_tan", "in"}, ocblas_tan_ex, out, {}, in); }
  template <class Out> void erf(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_erf", "in"}, ocblas_erf_ex, out, {}, in); }
  template <class Out> void erfc(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_erfc", "in"}, ocblas_erfc_ex, out, {}, in); }
  template <class Out> void floor(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_floor", "in"}, ocblas_floor_ex, out, {}, in); }
  template <class Out> void ceil(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_ceil", "in"}, ocblas_ceil_ex, out, {}, in); }
  template <class Out> void round(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_round", "in"}, ocblas_round_ex, out, {}, in); }
  template <class Out> void trunc(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_trunc", "in"}, ocblas_trunc_ex, out, {}, in); }
  template <class Out> void add_scalar(double alpha, In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_add_scalar", "in"}, ocblas_add_scalar_ex, out, std::tuple(alpha), in); }
  template <class Out> void pow_scalar(double p, In<Out> in, Out&& out) const { run<kFloats>({"ocblas_pow_scalar", "in"}, ocblas_pow_scalar_ex, out, std::tuple(p), in); }
  template <class Out> void powi(int k, In<Out> in, Out&& out) const { run<kFloats>({"ocblas_powi", "in"}, ocblas_powi_ex, out, std::tuple(k), in); }
  template <class Out> void clamp(double lo, double hi, In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_clamp", "in"}, ocblas_clamp_ex, out, std::tuple(lo, hi), in); }
  template <class Out> void gelu_erf(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_gelu_erf", "in"}, ocblas_gelu_erf_ex, out, {}, in); }
  template <class Out> void leaky_relu(double slope, In<Out> in, Out&& out) const { run<kFloats>({"ocblas_leaky_relu", "in"}, ocblas_leaky_relu_ex, out, std::tuple(slope), in); }
  template <class Out> void elu(double alpha, In<Out> in, Out&& out) const { run<kFloats>({"ocblas_elu", "in"}, ocblas_elu_ex, out, std::tuple(alpha), in); }
  template <class Out> void softplus(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_softplus", "in"}, ocblas_softplus_ex, out, {}, in); }
  template <class Out> void mish(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_mish", "in"}, ocblas_mish_ex, out, {}, in); }
  template <class Out> void hard_sigmoid(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_hard_sigmoid", "in"}, ocblas_hard_sigmoid_ex, out, {}, in); }
  template <class Out> void hard_swish(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_hard_swish", "in"}, ocblas_hard_swish_ex, out, {}, in); }
  template <class Out> void pow(In<Out> a, In<Out> b, Out&& out) const { run<kFloats>({"ocblas_pow", "a", "b"}, ocblas_pow_ex, out, {}, a, b); }
  template <class Out> void max(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_max", "a", "b"}, ocblas_max_ex, out, {}, a, b); }
  template <class Out> void min(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_min", "a", "b"}, ocblas_min_ex, out, {}, a, b); }
  template <class Out> void fmax(In<Out> a, In<Out> b, Out&& out) const { run<kFloats>({"ocblas_fmax", "a", "b"}, ocblas_fmax_ex, out, {}, a, b); }
  template <class Out> void fmin(In<Out> a, In<Out> b, Out&& out) const { run<kFloats>({"ocblas_fmin", "a", "b"}, ocblas_fmin_ex, out, {}, a, b); }
  template <class Out> void axpby(double alpha, double beta, In<Out> a, In<Out> b, Out&& out) const { run<kFloats>({"ocblas_axpby", "a", "b"}, ocblas_axpby_ex, out, std::tuple(alpha, beta), a, b); }
  template <class Out> void swiglu(In<Out> a, In<Out> b, Out&& out) const { run<kFloats>({"ocblas_swiglu", "a", "b"}, ocblas_swiglu_ex, out, {}, a, b); }
  template <class Out> void geglu(In<Out> a, In<Out> b, Out&& out) const { run<kFloats>({"ocblas_geglu", "a", "b"}, ocblas_geglu_ex, out, {}, a, b); }
  template <class Out> void greater(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_greater", "a", "b"}, ocblas_greater_ex, out, {}, a, b); }
  template <class Out> void less(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_less", "a", "b"}, ocblas_less_ex, out, {}, a, b); }
  template <class Out> void greater_equal(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_greater_equal", "a", "b"}, ocblas_greater_equal_ex, out, {}, a, b); }
  template <class Out> void less_equal(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_less_equal", "a", "b"}, ocblas_less_equal_ex, out, {}, a, b); }
  template <class Out> void equal(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_equal", "a", "b"}, ocblas_equal_ex, out, {}, a, b); }
  template <class Out> void not_equal(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_not_equal", "a", "b"}, ocblas_not_equal_ex, out, {}, a, b); }
  template <class Out> void close(double tol, In<Out> a, In<Out> b, Out&& out) const { run<kFloats>({"ocblas_close", "a", "b"}, ocblas_close_ex, out, std::tuple(tol), a, b); }
  template <class Out> void fma(In<Out> a, In<Out> b, In<Out> c, Out&& out) const { run<kFloats>({"ocblas_fma", "a", "b", "c"}, ocblas_fma_ex, out, {}, a, b, c); }
  template <class Out> void where(In<Out> a, In<Out> b, In<Out> c, Out&& out) const { run<kNumbers>({"ocblas_where", "a", "b", "c"}, ocblas_where_ex, out, {}, a, b, c); }
  template <class Out> void safe_div(double eps, In<Out> a, In<Out> b, Out&& out) const { run<kFloats>({"ocblas_safe_div", "a", "b"}, ocblas_safe_div_ex, out, std::tuple(eps), a, b); }
  template <class Out> void safe_log(double eps, In<Out> in, Out&& out) const { run<kFloats>({"ocblas_safe_log", "in"}, ocblas_safe_log_ex, out, std::tuple(eps), in); }
  template <class Out> void safe_sqrt(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_safe_sqrt", "in"}, ocblas_safe_sqrt_ex, out, {}, in); }
  template <class Out> void relu_backward(In<Out> x, In<Out> dy, Out&& out) const { run<kFloats>({"ocblas_relu_backward", "x", "dy"}, ocblas_relu_backward_ex, out, {}, x, dy); }
  template <class Out> void leaky_relu_backward(double slope, In<Out> x, In<Out> dy, Out&& out) const { run<kFloats>({"ocblas_leaky_relu_backward", "x", "dy"}, ocblas_leaky_relu_backward_ex, out, std::tuple(slope), x, dy); }
  template <class Out> void gelu_backward(In<Out> x, In<Out> dy, Out&& out) const { run<kFloats>({"ocblas_gelu_backward", "x", "dy"}, ocblas_gelu_backward_ex, out, {}, x, dy); }
  template <class Out> void gelu_erf_backward(In<Out> x, In<Out> dy, Out&& out) const { run<kFloats>({"ocblas_gelu_erf_backward", "x", "dy"}, ocblas_gelu_erf_backward_ex, out, {}, x, dy); }
  template <class Out> void silu_backward(In<Out> x, In<Out> dy, Out&& out) const { run<kFloats>({"ocblas_silu_backward", "x", "dy"}, ocblas_silu_backward_ex, out, {}, x, dy); }
  template <class Out> void sigmoid_backward(In<Out> x, In<Out> dy, Out&& out) const { run<kFloats>({"ocblas_sigmoid_backward", "x", "dy"}, ocblas_sigmoid_backward_ex, out, {}, x, dy); }
  template <class Out> void tanh_backward(In<Out> x, In<Out> dy, Out&& out) const { run<kFloats>({"ocblas_tanh_backward", "x", "dy"}, ocblas_tanh_backward_ex, out, {}, x, dy); }
  // clang-format on

  /// Converts to the element type of `out`.
  template <class From, class Out>
  void cast(const From& in, Out&& out) const {
    using Source = std::remove_const_t<detail::Pointee<const From>>;
    const Span<const Source> source = in;
    const Span<detail::Pointee<Out>> target = out;
    constexpr ocblas_dtype_t kTo = DTypeOf<detail::Pointee<Out>>::value;
    detail::require_size("ocblas_cast", "out", kTo, target.size(), source.size());
    check(ocblas_cast(get(), DTypeOf<Source>::value, kTo, source.size(), source.data(),
                      target.data()));
  }

 private:
  template <class T>
  friend class Buffer;
  friend class Stream;

  /// The last type, in the order of ocblas_dtype_t, that an operation takes.
  static constexpr ocblas_dtype_t kFloats = OCBLAS_BF16;
  static constexpr ocblas_dtype_t kNumbers = OCBLAS_U8;

  explicit Handle(detail::SharedHandle handle) : handle_(std::move(handle)) {}

  template <class Create, class... Arguments>
  static detail::SharedHandle created(Create create, Arguments... arguments) {
    ocblas_handle_t handle = nullptr;
    check(create(&handle, arguments...));
    return {handle, ocblas_destroy};
  }

  template <class T, class Getter, class... Arguments>
  T read(Getter getter, Arguments... arguments) const {
    T value{};
    check(getter(get(), arguments..., &value));
    return value;
  }

  /// `names` are the function's and then its inputs'.
  template <ocblas_dtype_t kLastType, class Function, class Out, class Scalars = std::tuple<>,
            class... Inputs>
  void run(std::initializer_list<const char*> names, Function function, Out& out, Scalars scalars,
           Inputs... inputs) const {
    using T = detail::Pointee<Out>;
    static_assert(!std::is_const_v<T>, "the output must be writable");
    static_assert(std::is_convertible_v<Out&, Span<T>>, "the output must be a Buffer or a Span");
    constexpr ocblas_dtype_t kDType = DTypeOf<T>::value;
    static_assert(kDType <= kLastType, "this operation does not take the element type");

    const int64_t n =
        sizeof...(inputs) == 0 ? out.size() : std::max({int64_t{0}, inputs.size()...});
    const char* name = *names.begin();
    [[maybe_unused]] const auto* input_name = names.begin() + 1;
    (detail::require_size(name, *input_name++, kDType, inputs.size(), n), ...);
    detail::require_size(name, "out", kDType, out.size(), n);
    const auto call = [&](auto... values) {
      return function(get(), kDType, n, values..., inputs.data()..., out.data());
    };
    check(std::apply(call, scalars));
  }

  detail::SharedHandle handle_;
};

template <class T>
Buffer<T>::Buffer(const Handle& handle, int64_t size)
    : memory_(nullptr, {handle.handle_}), size_(size) {
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max() / int64_t{sizeof(T)};
  if (size < 0 || size > kLargest) {
    throw Error(size < 0 ? OCBLAS_STATUS_INVALID_VALUE : OCBLAS_STATUS_ALLOC_FAILED,
                "ocblas::Buffer: cannot hold " + std::to_string(size) + " elements");
  }
  memory_.reset(handle.read<void*>(ocblas_malloc, static_cast<size_t>(size) * sizeof(T)));
}

inline Stream::Stream(const Handle& handle)
    : stream_(handle.read<ocblas_stream_t>(ocblas_stream_create), {handle.handle_}) {}

}  // namespace ocblas
