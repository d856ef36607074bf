#include "templates/source/formulas.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

namespace ocblas::templates::source {
namespace {

using P = Primitive;
using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

Term operator-(Term x) { return apply(P::neg, {x}); }
Term abs(Term x) { return apply(P::abs, {x}); }
Term exp(Term x) { return apply(P::exp, {x}); }
Term pow(Term x, Term y) { return apply(P::pow, {x, y}); }
/// Past this every activation has reached its limit, in f64 too. Stopping there avoids 0 *
/// infinity.
constexpr double kFar = 2000;

Term not_far_below(Term x) { return max(x, -kFar); }
Term not_far(Term x) { return min(not_far_below(x), kFar); }

/// Returns factor / (1 + exp(-z)). The exponential is applied in two halves, since it underflows
/// sooner than the product does.
Term times_sigmoid(Term factor, Term z) {
  const Term half = exp(abs(z) * -0.5);
  return select(z < 0, factor * half * half, factor) / (1 + half * half);
}

Term sigmoid(Term z) {
  const Term small = exp(-abs(z));
  return select(z < 0, small, 1) / (1 + small);
}

Term sigmoid_slope(Term z) {
  const Term small = exp(-abs(z));
  return small / ((1 + small) * (1 + small));
}

/// Returns the slope of x sigmoid(z).
Term gated_slope(Term z, Term x_times_dz) { return times_sigmoid(1 + x_times_dz * sigmoid(-z), z); }

/// Returns the z for which gelu is x sigmoid(z). With the cube counted three times it is x dz/dx.
Term gelu_argument(Term x, int cubes = 1) {
  constexpr double kScale = 2 * sqrt2 * inv_sqrtpi;
  const Term held = not_far(x);
  return held * (kScale + held * held * (cubes * 0.044715 * kScale));
}

Term twice_normal_cdf(Term x) { return apply(P::erfc, {x * (-1 / sqrt2)}); }

Term gelu_erf_slope(Term x) {
  const Term held = not_far(x);
  const Term slope =
      twice_normal_cdf(x) * 0.5 + held * (inv_sqrtpi / sqrt2) * exp(held * held * -0.5);
  // An underflow keeps its sign.
  return select(x < -1, -abs(slope), slope);
}

// With e = exp(x), tanh(softplus(x)) is e (e + 2) / (e (e + 2) + 2).
Term mish(Term x) {
  constexpr double kGateIsOne = 20;
  const Term held = min(not_far_below(x), kGateIsOne);
  const Term half = exp(held * 0.5);
  const Term e = half * half;
  return select(x > kGateIsOne, x, held * (half * (e + 2) / (e * (e + 2) + 2)) * half);
}

/// No target promises an exact power, so products take its place where none of them rounds. Past
/// these exponents, only a power of two has a power that the type can hold.
Term exact_pow(Term x, Term y) {
  const int highest_bit = x.dtype() == DType::f64 ? 32 : 8;
  if (const std::optional<Number> known = y.constant()) {
    const double k = known->real();
    if (k < 1 || k >= 2 * highest_bit || k != std::trunc(k)) return pow(x, y);
  }
  Term left = y;
  const auto factor_for = [&](int bit) {
    const Term is_set = left >= bit;
    left = select(is_set, left - bit, left);
    return select(is_set, x, 1);
  };
  Term product = factor_for(highest_bit);
  Term is_exact = y > 0;
  const auto multiply_by = [&](Term factor) {
    const Term rounded = product * factor;
    is_exact = both(is_exact, apply(P::fma, {product, factor, -rounded}) == 0);
    product = rounded;
  };
  for (int bit = highest_bit / 2; bit > 0; bit /= 2) {
    multiply_by(product);
    multiply_by(factor_for(bit));
  }
  return select(both(is_exact, left == 0), product, pow(x, y));
}

// A float cannot hold every k. It holds a multiple of `step` wherever that power is neither 0 nor
// infinity, and what is left over gives the sign.
Term powi(Term x, Term k) {
  const bool is_f64 = x.dtype() == DType::f64;
  const std::optional<Number> known = k.constant();
  const bool is_short = known && known->whole() >= -(1 << 24) && known->whole() <= 1 << 24;
  if (is_short || (is_f64 && k.dtype() == DType::i32)) return exact_pow(x, cast(k, x.dtype()));
  const int step = is_f64 ? 2048 : 256;
  const Term most = k / step * step;
  return pow(x, cast(most, x.dtype())) * exact_pow(x, cast(k - most, x.dtype()));
}

/// The constant term comes first.
Term polynomial(Term x, std::initializer_list<double> coefficients) {
  TermOrNumber sum = *std::rbegin(coefficients);
  for (auto next = std::rbegin(coefficients) + 1; next + 1 != std::rend(coefficients); ++next) {
    sum = sum * x + *next;
  }
  return sum * x + *coefficients.begin();
}

/// Taylor series serve inside this, where the plain formulas would cancel.
constexpr double kNearZero = 0.5;

Term by_size(Term x, Term near_zero, Term elsewhere) {
  return select(abs(x) < kNearZero, near_zero, elsewhere);
}

Term expm1(Term x) {
  const Term series =
      polynomial(x, {1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320});
  return by_size(x, x * series, exp(x) - 1);
}

// log(1 + x) is 2 atanh(s / 2).
Term log1p(Term x) {
  const Term s = x / (1 + x * 0.5);
  const Term series =
      polynomial(s * s * 0.25, {1, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13});
  return by_size(x, s * series, apply(P::log, {1 + x}));
}

Term tanh(Term x) {
  const Term below_zero = expm1(min(abs(x), kFar) * -2);
  const Term size = -below_zero / (below_zero + 2);
  return select(has_sign_bit(x), -size, size);
}

Term erf_near_zero(Term x) {
  const Term series =
      polynomial(x * x, {1, -1.0 / 3, 1.0 / 10, -1.0 / 42, 1.0 / 216, -1.0 / 1320, 1.0 / 9360});
  return x * (series * (2 * inv_sqrtpi));
}

/// Returns erfc(|x|), away from zero. The polynomial interpolates erfc(x) exp(x^2) / t at the nine
/// Chebyshev points of 0.16 <= t <= 0.8, which reaches to where f32 underflows.
Term erfc_of_size(Term x) {
  const Term size = min(abs(x), kFar);
  const Term t = 2 / (2 + size);
  const Term scaled =
      polynomial(t - 0.5, {0.510791355, 0.687160765, 0.558943218, 0.145759566, -0.172012251,
                           -0.103375797, 0.0970299895, 0.0503662007, -0.065508938});
  return t * scaled * exp(-(size * size));
}

Term erf(Term x) {
  const Term size = 1 - erfc_of_size(x);
  return by_size(x, erf_near_zero(x), select(x < 0, -size, size));
}

Term erfc(Term x) {
  const Term tail = erfc_of_size(x);
  return by_size(x, 1 - erf_near_zero(x), select(x < 0, 2 - tail, tail));
}

Term is_whole(Term x) { return apply(P::trunc, {x}) == x; }

Term pow_of_any_base(Term x, Term y) {
  const Term size = abs(x);
  const Term of_zero = select(y > 0, size, 1 / size);
  const Term power = select(size == 0, select(y == y, of_zero, y), pow(size, y));
  const Term is_odd = both(is_whole(y), apply(P::logical_not, {is_whole(y * 0.5)}));
  const Term plain = select(apply(P::logical_or, {y == 0, size == 1}), 1, power);
  const Term with_sign = select(both(is_odd, has_sign_bit(x)), -plain, plain);
  const Term needs_whole = both(x<0, x> - HUGE_VAL);
  return select(needs_whole, select(is_whole(y), with_sign, std::nan("")), with_sign);
}

}  // namespace

Term has_sign_bit(Term x) {
  return x.graph->apply(P::reinterpret, x.dtype() == DType::f64 ? DType::i64 : DType::i32, {x}) < 0;
}

std::optional<Term> over_c_functions(Primitive primitive, std::span<const Term> x) {
  const Term a = x[0];
  switch (primitive) {
    case P::pow: return exact_pow(a, x[1]);
    case P::powi: return powi(a, x[1]);
    case P::sigmoid: return sigmoid(a);
    case P::silu: return times_sigmoid(not_far_below(a), a);
    case P::gelu: return times_sigmoid(not_far_below(a), gelu_argument(a));
    case P::gelu_erf: return not_far_below(a) * 0.5 * twice_normal_cdf(a);
    case P::softplus: return max(a, 0) + apply(P::log1p, {exp(-abs(a))});
    case P::mish: return mish(a);
    case P::sigmoid_slope: return sigmoid_slope(a);
    case P::tanh_slope: return sigmoid_slope(not_far(a) * 2) * 4;
    case P::silu_slope: return gated_slope(not_far(a), not_far(a));
    case P::gelu_slope: return gated_slope(gelu_argument(a), gelu_argument(a, 3));
    case P::gelu_erf_slope: return gelu_erf_slope(a);
    default: return std::nullopt;
  }
}

Term over_shader_functions(Primitive primitive, std::span<const Term> x) {
  switch (primitive) {
    case P::expm1: return expm1(x[0]);
    case P::log1p: return log1p(x[0]);
    case P::erf: return erf(x[0]);
    case P::erfc: return erfc(x[0]);
    case P::tanh: return tanh(x[0]);
    case P::pow: return pow_of_any_base(x[0], x[1]);
    default: throw std::logic_error("a language lacks a function that has no formula");
  }
}

}  // namespace ocblas::templates::source
