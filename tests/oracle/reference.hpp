#pragma once

#include <cstdint>

#include "oracle/wide.hpp"

/// This says what each operation means, written from its definition and sharing nothing with the
/// kernels.
namespace ocblas::test {

// clang-format off
enum class Op : uint8_t {
  relu, gelu, sigmoid, silu, tanh, scale, add, sub, mul, div, fill, cast, neg, abs, sign, square,
  reciprocal, sqrt, rsqrt, exp, exp2, expm1, log, log2, log1p, sin, cos, tan, erf, erfc, floor,
  ceil, round, trunc, add_scalar, pow_scalar, powi, clamp, gelu_erf, leaky_relu, elu, softplus,
  mish, hard_sigmoid, hard_swish, pow, max, min, fmax, fmin, axpby, swiglu, geglu, greater, less,
  greater_equal, less_equal, equal, not_equal, close, fma, where, safe_div, safe_log, safe_sqrt,
  relu_backward, leaky_relu_backward, gelu_backward, gelu_erf_backward, silu_backward,
  sigmoid_backward, tanh_backward,
};
// clang-format on

/// These are the array elements a, b and c, and the scalars s and t.
template <class Number>
struct Operands {
  Number a, b, c, s, t;
};

/// These are a function of a, rounded to the compute type, and then times b.
OCBLAS_ANYWHERE inline bool is_composite(Op op) {
  return op == Op::swiglu || op == Op::geglu || op >= Op::gelu_backward;
}

/// Returns where a derivative crosses zero, or else NaN.
OCBLAS_ANYWHERE inline double zero_crossing(Op op) {
  if (op == Op::gelu_backward) return -0.752461422;
  if (op == Op::gelu_erf_backward) return -0.751791525;
  return op == Op::silu_backward ? -1.278464543 : NAN;
}

namespace reference {

template <class Real>
OCBLAS_ANYWHERE Real larger(Real a, Real b) {
  return a != a || a > b || (a == b && is_negative(b)) ? a : b;
}

template <class Real>
OCBLAS_ANYWHERE Real smaller(Real a, Real b) {
  return -larger(-a, -b);
}

/// Infinities become numbers at which the activations have reached their limits.
template <class Real>
OCBLAS_ANYWHERE Real finite(Real x) {
  return smaller(larger(x, Real{-1e5}), Real{1e5});
}

template <class Real>
OCBLAS_ANYWHERE Real logistic(Real z) {
  return z < 0 ? exp(z) / (1 + exp(z)) : 1 / (1 + exp(-z));
}

/// Returns x * gate, with its limit at -infinity.
template <class Real>
OCBLAS_ANYWHERE Real gated(Real x, Real gate) {
  return (x < 0 && gate == 0 ? finite(x) : x) * gate;
}

template <class Real>
OCBLAS_ANYWHERE Real root_two_over_pi() {
  return sqrt(2 / (4 * atan(Real{1})));
}

/// Returns 2 u, where gelu is x (1 + tanh u) / 2. That is x logistic(2 u), which does not cancel.
template <class Real>
OCBLAS_ANYWHERE Real gelu_argument(Real x, int cubic_factor = 1) {
  return 2 * root_two_over_pi<Real>() * (x + cubic_factor * Real{44715} / 1000000 * x * x * x);
}

/// Returns the derivative of x logistic(z), given x dz/dx.
template <class Real>
OCBLAS_ANYWHERE Real gated_slope(Real z, Real x_times_dz) {
  return logistic(z) * (1 + x_times_dz * logistic(-z));
}

template <class Real>
OCBLAS_ANYWHERE Real normal_cdf(Real x) {
  return erfc(-x / sqrt(Real{2})) / 2;
}

template <class Real>
OCBLAS_ANYWHERE Real gelu_erf_slope(Real x) {
  const Real slope = normal_cdf(x) + x * root_two_over_pi<Real>() / 2 * exp(-x * x / 2);
  // An underflow keeps its sign.
  return x < -1 ? -fabs(slope) : slope;
}

template <class Real>
OCBLAS_ANYWHERE Real softplus(Real x) {
  return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
}

template <class Real>
OCBLAS_ANYWHERE Real hard_sigmoid(Real x) {
  return smaller(larger((x + 3) / 6, Real{0}), Real{1});
}

/// Returns a + b, nudged toward what its rounding lost, so that it cannot pass for a tie.
template <class Real>
OCBLAS_ANYWHERE Real sticky_sum(Real a, Real b) {
  const Real sum = a + b;
  const Real lost = fabs(a) > fabs(b) ? (a - sum) + b : (b - sum) + a;
  const Real nudge = fabs(sum) * (sizeof(Real) == 8 ? 0x1p-52 : 0x1p-112);
  return is_infinite(sum) || lost == 0 ? sum : lost > 0 ? sum + nudge : sum - nudge;
}

}  // namespace reference

// NOLINTBEGIN(readability-function-cognitive-complexity): flat tables of one-line definitions

/// Returns the result for floats, or for a composite that of its first step. `in_f64` gives the
/// type of any step's rounding.
template <class Real>
OCBLAS_ANYWHERE Real real_result(Op op, Operands<Real> operands, bool in_f64) {
  using namespace reference;
  const auto [a, b, c, s, t] = operands;
  const auto step = [in_f64](Real x) -> Real {
    return in_f64 ? static_cast<double>(x) : static_cast<float>(x);
  };
  switch (op) {
    case Op::relu: return a <= 0 ? 0 : a;
    case Op::geglu:
    case Op::gelu: return gated(a, logistic(gelu_argument(a)));
    case Op::sigmoid: return logistic(a);
    case Op::swiglu:
    case Op::silu: return gated(a, logistic(a));
    case Op::scale: return s * a;
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::div: return a / b;
    case Op::fill: return s;
    case Op::cast: return a;
    case Op::neg: return -a;
    case Op::abs: return fabs(a);
    case Op::sign: return a > 0 ? 1 : a < 0 ? -1 : a;
    case Op::square: return a * a;
    case Op::reciprocal: return 1 / a;
    case Op::rsqrt: return 1 / sqrt(a);
    case Op::exp2: return pow(Real{2}, a);
    case Op::round: return rint(a);
    case Op::sqrt: return sqrt(a);
    case Op::exp: return exp(a);
    case Op::expm1: return expm1(a);
    case Op::log: return log(a);
    case Op::log2: return log2(a);
    case Op::log1p: return log1p(a);
    case Op::sin: return sin(a);
    case Op::cos: return cos(a);
    case Op::tan: return tan(a);
    case Op::tanh: return tanh(a);
    case Op::erf: return erf(a);
    case Op::erfc: return erfc(a);
    case Op::floor: return floor(a);
    case Op::ceil: return ceil(a);
    case Op::trunc: return trunc(a);
    case Op::add_scalar: return a + s;
    case Op::pow_scalar:
    case Op::powi: return pow(a, s);
    case Op::pow: return pow(a, b);
    case Op::clamp: return smaller(larger(a, s), t);
    case Op::gelu_erf: return gated(a, normal_cdf(a));
    case Op::leaky_relu: return a > 0 ? a : gated(a, s);
    case Op::elu: return a > 0 ? a : s * expm1(a);
    case Op::softplus: return softplus(a);
    case Op::mish: return gated(a, tanh(softplus(a)));
    case Op::hard_sigmoid: return hard_sigmoid(a);
    case Op::hard_swish: return gated(a, hard_sigmoid(a));
    case Op::max: return larger(a, b);
    case Op::min: return smaller(a, b);
    case Op::fmax: return a != a ? b : b != b ? a : larger(a, b);
    case Op::fmin: return a != a ? b : b != b ? a : smaller(a, b);
    case Op::axpby:
      if (s == 0) return t == 0 ? 0 : t * b;
      return t == 0 ? s * a : sticky_sum(s * a, step(t * b));
    case Op::greater: return a > b ? 1 : 0;
    case Op::less: return a < b ? 1 : 0;
    case Op::greater_equal: return a >= b ? 1 : 0;
    case Op::less_equal: return a <= b ? 1 : 0;
    case Op::equal: return a == b ? 1 : 0;
    case Op::not_equal: return a != b ? 1 : 0;
    case Op::close: return a == b || fabs(step(a - b)) <= s ? 1 : 0;
    case Op::fma: return sticky_sum(a * b, c);
    case Op::where: return a != 0 ? b : c;
    case Op::safe_div: return fabs(b) > s ? a / b : 0;
    case Op::safe_log: return a > s ? log(a) : -Real{kInfinity};
    case Op::safe_sqrt: return a >= 0 ? sqrt(a) : 0;
    case Op::relu_backward: return (a != a ? a : a > 0 ? 1 : 0) * b;
    case Op::leaky_relu_backward: return (a != a ? a : a > 0 ? 1 : s) * b;
    case Op::gelu_backward:
      return gated_slope(gelu_argument(finite(a)), gelu_argument(finite(a), 3));
    case Op::gelu_erf_backward: return gelu_erf_slope(finite(a));
    case Op::silu_backward: return gated_slope(finite(a), finite(a));
    case Op::sigmoid_backward: return logistic(a) * logistic(-a);
    case Op::tanh_backward: return 4 * logistic(2 * a) * logistic(-2 * a);
  }
  return NAN;
}

/// Returns the result for integers, modulo 2^64.
OCBLAS_ANYWHERE inline uint64_t integer_result(Op op, Operands<int64_t> operands) {
  const auto [a, b, c, s, t] = operands;
  const auto bits = [](int64_t x) { return static_cast<uint64_t>(x); };
  switch (op) {
    case Op::relu: return bits(a < 0 ? 0 : a);
    case Op::scale: return bits(s) * bits(a);
    case Op::add: return bits(a) + bits(b);
    case Op::sub: return bits(a) - bits(b);
    case Op::mul: return bits(a) * bits(b);
    case Op::div: return b == 0 ? 0 : b == -1 ? -bits(a) : bits(a / b);
    case Op::fill: return bits(s);
    case Op::neg: return -bits(a);
    case Op::abs: return a < 0 ? -bits(a) : bits(a);
    case Op::sign: return bits(a > 0 ? 1 : a < 0 ? -1 : 0);
    case Op::square: return bits(a) * bits(a);
    case Op::add_scalar: return bits(a) + bits(s);
    case Op::clamp: return bits(a < s ? s : a > t ? t : a);
    case Op::max: return bits(a > b ? a : b);
    case Op::min: return bits(a < b ? a : b);
    case Op::greater: return a > b ? 1 : 0;
    case Op::less: return a < b ? 1 : 0;
    case Op::greater_equal: return a >= b ? 1 : 0;
    case Op::less_equal: return a <= b ? 1 : 0;
    case Op::equal: return a == b ? 1 : 0;
    case Op::not_equal: return a != b ? 1 : 0;
    case Op::where: return bits(a != 0 ? b : c);
    default: return bits(a);
  }
}

// NOLINTEND(readability-function-cognitive-complexity)

}  // namespace ocblas::test
