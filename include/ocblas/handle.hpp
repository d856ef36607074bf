// This part of ocblas.hpp defines handles with their operations, streams and graphs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ocblas/blas_batches.hpp"
#include "ocblas/blas_level1.hpp"
#include "ocblas/blas_level2.hpp"
#include "ocblas/blas_level3.hpp"
#include "ocblas/exact_scalar.hpp"
#include "ocblas/rows.hpp"
#include "ocblas/span.hpp"

namespace ocblas {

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

}  // namespace detail

/// A Stream owns a CUDA stream. If it is destroyed while it is its Handle's stream, that handle
/// returns to the default stream.
class Stream {
 public:
  explicit Stream(const Handle& handle);

  ocblas_stream_t get() const { return stream_.get(); }
  operator ocblas_stream_t() const { return get(); }

 private:
  detail::Owned<CUstream_st, ocblas_stream_destroy> stream_;
};

/// A Graph holds the calls that Handle::capture has captured.
class Graph {
 public:
  ocblas_graph_t get() const { return graph_.get(); }

 private:
  friend class Handle;
  Graph(ocblas_graph_t graph, detail::SharedHandle handle) : graph_(graph, {std::move(handle)}) {}

  detail::Owned<ocblas_graph, ocblas_graph_destroy> graph_;
};

class Handle : public detail::Level1Methods<Handle>,
               public detail::Level2Methods<Handle>,
               public detail::Level3Methods<Handle>,
               public detail::BatchMethods<Handle>,
               public detail::RowMethods<Handle> {
  /// An input is a Buffer or Span of the output's element type.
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

  /// The pointer mode applies to C calls on get(). The methods go by their arguments' types
  /// instead.
  ocblas_pointer_mode_t pointer_mode() const {
    return read<ocblas_pointer_mode_t>(ocblas_get_pointer_mode);
  }
  void set_pointer_mode(ocblas_pointer_mode_t mode) { check(ocblas_set_pointer_mode(get(), mode)); }

  ocblas_math_t math_mode() const { return read<ocblas_math_t>(ocblas_get_math_mode); }
  void set_math_mode(ocblas_math_t mode) { check(ocblas_set_math_mode(get(), mode)); }

  Span<uint8_t> workspace() const {
    void* data = nullptr;
    size_t bytes = 0;
    check(ocblas_get_workspace(get(), &data, &bytes));
    return {static_cast<uint8_t*>(data), static_cast<int64_t>(bytes)};
  }
  /// The handle does not own the workspace. `{}` means none.
  void set_workspace(Span<uint8_t> bytes) {
    check(ocblas_set_workspace(get(), bytes.data(), static_cast<size_t>(bytes.size())));
  }

  ocblas_stream_t stream() const { return read<ocblas_stream_t>(ocblas_get_stream); }
  void set_stream(ocblas_stream_t stream) { check(ocblas_set_stream(get(), stream)); }
  void synchronize() const { check(ocblas_synchronize(get())); }
  void check_indices() const { check(ocblas_check_indices(get())); }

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

  // These are the elementwise operations. The longest input gives the count; `out` may be longer
  // still.
  // clang-format off
  template <class Out> void relu(In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_relu", "in"}, ocblas_relu_ex, out, {}, in); }
  template <class Out> void gelu(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_gelu", "in"}, ocblas_gelu_ex, out, {}, in); }
  template <class Out> void sigmoid(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_sigmoid", "in"}, ocblas_sigmoid_ex, out, {}, in); }
  template <class Out> void silu(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_silu", "in"}, ocblas_silu_ex, out, {}, in); }
  template <class Out> void tanh(In<Out> in, Out&& out) const { run<kFloats>({"ocblas_tanh", "in"}, ocblas_tanh_ex, out, {}, in); }
  template <class Out> void scale(detail::ExactScalar alpha, In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_scale", "in"}, ocblas_scale_exact, out, std::tuple(alpha.get()), in); }
  template <class Out> void add(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_add", "a", "b"}, ocblas_add_ex, out, {}, a, b); }
  template <class Out> void sub(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_sub", "a", "b"}, ocblas_sub_ex, out, {}, a, b); }
  template <class Out> void mul(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_mul", "a", "b"}, ocblas_mul_ex, out, {}, a, b); }
  template <class Out> void div(In<Out> a, In<Out> b, Out&& out) const { run<kNumbers>({"ocblas_div", "a", "b"}, ocblas_div_ex, out, {}, a, b); }
  template <class Out> void fill(detail::ExactScalar value, Out&& out) const { run<kNumbers>({"ocblas_fill"}, ocblas_fill_exact, out, std::tuple(value.get())); }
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
  template <class Out> void add_scalar(detail::ExactScalar alpha, In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_add_scalar", "in"}, ocblas_add_scalar_exact, out, std::tuple(alpha.get()), in); }
  template <class Out> void pow_scalar(double p, In<Out> in, Out&& out) const { run<kFloats>({"ocblas_pow_scalar", "in"}, ocblas_pow_scalar_ex, out, std::tuple(p), in); }
  template <class Out> void powi(int k, In<Out> in, Out&& out) const { run<kFloats>({"ocblas_powi", "in"}, ocblas_powi_ex, out, std::tuple(k), in); }
  template <class Out> void clamp(detail::ExactScalar lo, detail::ExactScalar hi, In<Out> in, Out&& out) const { run<kNumbers>({"ocblas_clamp", "in"}, ocblas_clamp_exact, out, std::tuple(lo.get(), hi.get()), in); }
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
    using Source = detail::Element<const From>;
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

  enum Takes : uint8_t { kFloats, kNumbers };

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

  /// `names` holds the function's name and then those of its inputs.
  template <Takes kTakes, class Function, class Out, class Scalars = std::tuple<>, class... Inputs>
  void run(std::initializer_list<const char*> names, Function function, Out& out, Scalars scalars,
           Inputs... inputs) const {
    using T = detail::Pointee<Out>;
    static_assert(!std::is_const_v<T>, "the output must be writable");
    static_assert(std::is_convertible_v<Out&, Span<T>>, "the output must be a Buffer or a Span");
    constexpr ocblas_dtype_t kDType = DTypeOf<T>::value;
    constexpr detail::DTypeFacts kFacts = detail::kDTypeFacts[kDType];
    static_assert(kTakes == kFloats ? kFacts.is_float : kDType != OCBLAS_BOOL && !kFacts.is_complex,
                  "this operation does not take the element type");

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

inline Stream::Stream(const Handle& handle)
    : stream_(handle.read<ocblas_stream_t>(ocblas_stream_create), {handle.handle_}) {}

}  // namespace ocblas
