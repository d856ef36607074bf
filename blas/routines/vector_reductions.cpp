// This file has the BLAS routines that reduce vectors to one number. Each runs an expression.

#include <cstring>

#include "blas/routines/built_in.hpp"
#include "blas/runtime/host_result.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;

/// This is on the host or the device, as the pointer mode says.
struct Result {
  Array parts() const { return parts_at("result", dtype, data, driver::Access::write); }
  Operand at(const void* address) const { return device_scalar("result", dtype, address); }

  DType dtype;
  void* data;
};

struct Vector {
  Operand operand(const Call& call) const {
    return vector_operand(call, "x", dtype, n, data, increment);
  }

  DType dtype;
  int64_t n;
  const void* data;
  int64_t increment;
};

template <class... Operands>
void reduce(const Call& call, SharedExpression& expression, int64_t n, Result result,
            const Operands&... vectors) {
  if (call.scalars_on_device) return run(call, expression, vectors..., result.at(result.data));
  const Array parts = result.parts();
  check_host_array(call, parts);
  HostResult pinned(call);
  run(call, expression, vectors..., result.at(pinned.on_device()));
  // One element takes an elementwise kernel, which may repeat a store.
  if (n > 1) pinned.watch(parts.bytes);
  pinned.wait_and_copy_to(result.data, parts.bytes);
}

void give_zero(const Call& call, Result result) {
  static SharedExpression& expression = parsed("result = 0");
  if (call.scalars_on_device) return run(call, expression, result.at(result.data));
  const Array parts = result.parts();
  check_host_array(call, parts);
  check_not_capturing(call, "give a result to the host");
  std::memset(result.data, 0, parts.bytes);
}

void dot(const Call& call, const Pair& pair, bool conjugates, void* data) {
  static SharedExpression& plain = parsed("result = sum(x * y)");
  static SharedExpression& conjugated = parsed("result = sum(conj(x) * y)");
  const Result result{pair.dtype, data};
  if (pair.n <= 0) return give_zero(call, result);
  reduce(call, conjugates ? conjugated : plain, pair.n, result, pair.x(call), pair.y(call));
}

/// Returns the text of a term of x, for which `{0}` stands, or the sum of the terms of its parts.
std::string over_parts(bool is_complex, const char* term) {
  const auto of = [&](std::string_view part) {
    return format_erased(term, fmt::make_format_args(part));
  };
  return is_complex ? of("real(x)") + " + " + of("imag(x)") : of("x");
}

/// This holds an expression for real vectors and one for complex vectors.
class ByKind {
 public:
  template <class Text>
  explicit ByKind(const Text& text)
      : real_(parsed(text(false).c_str())), complex_(parsed(text(true).c_str())) {}

  SharedExpression& operator[](DType dtype) const { return is_complex(dtype) ? complex_ : real_; }

 private:
  SharedExpression& real_;
  SharedExpression& complex_;
};

/// The squares are summed at three scales, and the plain sum tells which one stayed in range. No
/// f64 is used, since most cards are slow at it.
std::string norm_of_floats(bool is_complex) {
  return format_text(
      "middle = sum({}); large = sum({}); small = sum({})\n"
      "is_large = middle > 2.0**126; is_small = middle < 2.0**-60\n"
      "root = sqrt(where(is_large, large, where(is_small, small, middle)))\n"
      "result = where(is_large, root * 2.0**80, where(is_small, root * 2.0**-86, root))",
      over_parts(is_complex, "{0}**2"), over_parts(is_complex, "({0} * 2.0**-80)**2"),
      over_parts(is_complex, "({0} * 2.0**86)**2"));
}

/// In Blue's method, large and small elements are scaled before they are squared, and summed apart.
/// A NaN is neither, and reaches the result from the middle sum.
std::string norm_of_doubles(bool is_complex) {
  return format_text(
      "large = sum({}); small = sum({}); middle = sum({})\n"
      "root = sqrt(where(large > 0, large + middle * 2.0**-538 * 2.0**-538,\n"
      "                  where(middle == 0, small, middle + small * 2.0**-537 * 2.0**-537)))\n"
      "result = where(large > 0, root * 2.0**538, where(middle == 0, root * 2.0**-537, root))",
      over_parts(is_complex, "where(abs({0}) > 2.0**486, {0} * 2.0**-538, 0)**2"),
      over_parts(is_complex, "where(abs({0}) < 2.0**-511, {0} * 2.0**537, 0)**2"),
      over_parts(is_complex, "where(abs({0}) > 2.0**486 or abs({0}) < 2.0**-511, 0, {0})**2"));
}

void nrm2(const Call& call, const Vector& x, void* data) {
  static const ByKind of_floats(norm_of_floats);
  static const ByKind of_doubles(norm_of_doubles);
  const Result result{real_dtype(x.dtype), data};
  if (x.n <= 0) return give_zero(call, result);
  reduce(call, (result.dtype == DType::f32 ? of_floats : of_doubles)[x.dtype], x.n, result,
         x.operand(call));
}

/// `{}` in the text stands for an element's size, which for a complex one is |re| + |im|.
ByKind over_sizes(const char* text) {
  return ByKind([&](bool is_complex) {
    const std::string size = over_parts(is_complex, "abs({0})");
    return format_erased(text, fmt::make_format_args(size));
  });
}

/// asum, iamax and iamin treat a vector as empty unless its increment is positive.
void reduce_forwards(const Call& call, const ByKind& expressions, const Vector& x, Result result) {
  if (x.n <= 0 || x.increment <= 0) return give_zero(call, result);
  reduce(call, expressions[x.dtype], x.n, result, x.operand(call));
}

void asum(const Call& call, const Vector& x, void* result) {
  static const ByKind expressions = over_sizes("result = sum({})");
  reduce_forwards(call, expressions, x, {real_dtype(x.dtype), result});
}

void iamax(const Call& call, const Vector& x, void* result) {
  static const ByKind expressions = over_sizes("result = argmax({}) + 1");
  reduce_forwards(call, expressions, x, {DType::i64, result});
}

void iamin(const Call& call, const Vector& x, void* result) {
  static const ByKind expressions = over_sizes("result = argmin({}) + 1");
  reduce_forwards(call, expressions, x, {DType::i64, result});
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;
using ocblas::graph::DType;

// NOLINTBEGIN(bugprone-macro-parentheses): T and Result are types
// clang-format off
#define OCBLAS_DOT(name, T, dtype, conjugates) \
  ocblas_status_t ocblas_##name(ocblas_handle_t handle, int64_t n, const T* x, int64_t incx, const T* y, int64_t incy, T* result) { \
    return guarded(__func__, [&] { dot(Call(handle), {DType::dtype, n, x, incx, y, incy}, conjugates, result); }); \
  }
#define OCBLAS_OF_VECTOR(name, routine, T, dtype, Result) \
  ocblas_status_t ocblas_##name(ocblas_handle_t handle, int64_t n, const T* x, int64_t incx, Result* result) { \
    return guarded(__func__, [&] { routine(Call(handle), {DType::dtype, n, x, incx}, result); }); \
  }
#define OCBLAS_SIZES(p, norm_p, T, dtype, Real) \
  OCBLAS_OF_VECTOR(norm_p##nrm2, nrm2, T, dtype, Real) \
  OCBLAS_OF_VECTOR(norm_p##asum, asum, T, dtype, Real) \
  OCBLAS_OF_VECTOR(i##p##amax, iamax, T, dtype, int64_t) \
  OCBLAS_OF_VECTOR(i##p##amin, iamin, T, dtype, int64_t)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_DOT(sdot, float, f32, false)
OCBLAS_DOT(ddot, double, f64, false)
OCBLAS_DOT(cdotu, void, cf32, false)
OCBLAS_DOT(zdotu, void, cf64, false)
OCBLAS_DOT(cdotc, void, cf32, true)
OCBLAS_DOT(zdotc, void, cf64, true)
OCBLAS_SIZES(s, s, float, f32, float)
OCBLAS_SIZES(d, d, double, f64, double)
OCBLAS_SIZES(c, sc, void, cf32, float)
OCBLAS_SIZES(z, dz, void, cf64, double)
