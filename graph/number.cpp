#include "graph/number.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ocblas::graph {
namespace {

using P = Primitive;
/// It holds every int64, and a function's result rounds from it to the nearest f64 almost always.
using Wide = long double;

Number truth(bool holds) { return Number::from_whole(holds ? 1 : 0); }

double round_to_narrow(Wide x, DType narrow) {
  if (std::isinf(x) && !info_of(narrow).has_infinity) return NAN;
  if (x == 0 || !std::isfinite(x)) return static_cast<double>(x);
  const int fraction_bits = info_of(narrow).fraction_bits;
  const int highest_exponent = (1 << (info_of(narrow).exponent_bits() - 1)) - 1;
  const int last_place = std::max(std::ilogb(x), 1 - highest_exponent) - fraction_bits;
  const Wide rounded = std::ldexp(std::nearbyint(std::ldexp(x, -last_place)), last_place);
  if (std::abs(rounded) <= greatest_of(narrow)) return static_cast<double>(rounded);
  return std::copysign(kFp8Types.has(narrow) ? greatest_of(narrow) : HUGE_VAL, x < 0 ? -1 : 1);
}

int64_t saturate(Wide x, DType integer) {
  if (std::isnan(x)) return 0;
  const auto [lowest, highest] = range_of(integer);
  return static_cast<int64_t>(std::clamp(x, static_cast<Wide>(lowest), static_cast<Wide>(highest)));
}

int64_t wrap(int64_t x, DType integer) {
  const int spare = 64 - info_of(integer).bits;
  const uint64_t high = static_cast<uint64_t>(x) << spare;
  const bool is_signed = info_of(integer).kind == DTypeKind::signed_integer;
  return is_signed ? static_cast<int64_t>(high) >> spare : static_cast<int64_t>(high >> spare);
}

template <class T>
bool compare(Primitive primitive, T a, T b) {
  if (primitive == P::less) return a < b;
  if (primitive == P::less_equal) return a <= b;
  return (a == b) == (primitive == P::equal);
}

// The result is unsigned, so that it wraps.
uint64_t whole_result(Primitive primitive, Number a, Number b) {
  switch (primitive) {
    case P::add: return a.bits + b.bits;
    case P::sub: return a.bits - b.bits;
    case P::mul: return a.bits * b.bits;
    case P::div:
      if (b.whole() == 0 || b.whole() == -1) return a.bits * b.bits;
      return static_cast<uint64_t>(a.whole() / b.whole());
    case P::shift_left: return b.bits < 64 ? a.bits << b.bits : 0;
    case P::shift_right: return static_cast<uint64_t>(a.whole() >> std::min<uint64_t>(b.bits, 63));
    case P::bit_and: return a.bits & b.bits;
    case P::bit_or: return a.bits | b.bits;
    case P::bit_xor: return a.bits ^ b.bits;
    case P::neg: return 0 - a.bits;
    case P::abs: return a.whole() < 0 ? 0 - a.bits : a.bits;
    case P::min: return a.whole() < b.whole() ? a.bits : b.bits;
    default: return a.whole() > b.whole() ? a.bits : b.bits;
  }
}

/// A NaN loses, and -0 is below +0.
double smaller(double a, double b) {
  return a == b && std::signbit(b) ? b : a <= b ? a : std::fmin(a, b);
}

Wide sigmoid(Wide z) { return 1 / (1 + std::exp(-z)); }

Wide softplus(Wide x) { return std::max<Wide>(x, 0) + std::log1p(std::exp(-std::abs(x))); }

Wide activation_result(Primitive primitive, Wide x) {
  constexpr Wide kRootHalf = std::numbers::sqrt2_v<Wide> / 2;
  constexpr Wide kDensity = std::numbers::inv_sqrtpi_v<Wide> * kRootHalf;
  // Each function has reached its limit by here, and stopping avoids 0 times infinity.
  constexpr Wide kFar = 2000;
  const Wide factor = std::max(x, -kFar);
  const Wide held = std::min(factor, kFar);
  const Wide cube = 0.044715L * held * held * held;
  const Wide gelu_argument = 4 * kDensity * (held + cube);
  switch (primitive) {
    case P::sigmoid: return sigmoid(x);
    case P::silu: return factor * sigmoid(x);
    case P::gelu: return factor * sigmoid(gelu_argument);
    case P::gelu_erf: return factor * std::erfc(-x * kRootHalf) / 2;
    case P::softplus: return softplus(x);
    case P::mish: return factor * std::tanh(softplus(x));
    case P::sigmoid_slope: return sigmoid(x) * sigmoid(-x);
    case P::tanh_slope: return 4 * sigmoid(2 * x) * sigmoid(-2 * x);
    case P::silu_slope: return sigmoid(held) * (1 + held * sigmoid(-held));
    case P::gelu_slope:
      return sigmoid(gelu_argument) *
             (1 + 4 * kDensity * (held + 3 * cube) * sigmoid(-gelu_argument));
    default: {
      const Wide slope = std::erfc(-x * kRootHalf) / 2 + held * kDensity * std::exp(-x * x / 2);
      return x < -1 ? -std::abs(slope) : slope;  // An underflow keeps its sign.
    }
  }
}

Wide function_result(Primitive primitive, Wide x) {
  switch (primitive) {
    case P::rsqrt: return 1 / std::sqrt(x);
    case P::exp: return std::exp(x);
    case P::exp2: return std::exp2(x);
    case P::expm1: return std::expm1(x);
    case P::log: return std::log(x);
    case P::log2: return std::log2(x);
    case P::log1p: return std::log1p(x);
    case P::sin: return std::sin(x);
    case P::cos: return std::cos(x);
    case P::tan: return std::tan(x);
    case P::tanh: return std::tanh(x);
    case P::erf: return std::erf(x);
    case P::erfc: return std::erfc(x);
    default: return activation_result(primitive, x);
  }
}

double real_result(Primitive primitive, std::span<const Number> x) {
  const double a = x.front().real();
  const double b = x.back().real();
  switch (primitive) {
    case P::add: return a + b;
    case P::sub: return a - b;
    case P::mul: return a * b;
    case P::div: return a / b;
    case P::fma: return std::fma(a, x[1].real(), b);
    case P::neg: return -a;
    case P::abs: return std::abs(a);
    case P::min: return std::isunordered(a, b) ? a + b : smaller(a, b);
    case P::max: return std::isunordered(a, b) ? a + b : -smaller(-a, -b);
    case P::fmin: return smaller(a, b);
    case P::fmax: return -smaller(-a, -b);
    case P::fmod: return std::fmod(a, b);
    case P::floor: return std::floor(a);
    case P::ceil: return std::ceil(a);
    case P::round: return std::nearbyint(a);
    case P::trunc: return std::trunc(a);
    case P::sqrt: return std::sqrt(a);
    case P::pow: return static_cast<double>(std::pow(Wide{a}, Wide{b}));
    case P::powi: return static_cast<double>(std::pow(Wide{a}, static_cast<Wide>(x[1].whole())));
    default: return static_cast<double>(function_result(primitive, a));
  }
}

}  // namespace

Number cast(Number x, DType from, DType to) {
  if (is_complex(from) || is_complex(to)) return cast(x, real_dtype(from), real_dtype(to));
  const bool is_real = kFloatTypes.has(from);
  const Wide exact = is_real ? Wide{x.real()} : static_cast<Wide>(x.whole());
  if (to == DType::boolean) return truth(exact != 0);
  if (to == DType::f64) return Number::from_real(static_cast<double>(exact));
  if (to == DType::f32) return Number::from_real(static_cast<float>(exact));
  if (kFloatTypes.has(to)) return Number::from_real(round_to_narrow(exact, to));
  return Number::from_whole(is_real ? saturate(exact, to) : wrap(x.whole(), to));
}

uint64_t carried_bits(Number x, DType dtype) {
  if (carried_type(dtype) != ptxgen::Type::f32) return x.bits;
  return std::bit_cast<uint32_t>(static_cast<float>(x.real()));
}

bool can_evaluate(Primitive primitive, DType operand) {
  const PrimitiveClass kind = class_of(primitive);
  if (kind == PrimitiveClass::arithmetic) return operand == DType::f64 || operand == DType::i64;
  return kind == PrimitiveClass::cast || kind == PrimitiveClass::logic;
}

Number evaluate(Primitive primitive, DType result, DType operand, std::span<const Number> x) {
  const bool is_real = kFloatTypes.has(operand);
  switch (primitive) {
    case P::cast: return cast(x[0], operand, result);
    case P::select: return x[2].bits != 0 ? x[0] : x[1];
    case P::logical_and: return {x[0].bits & x[1].bits};
    case P::logical_or: return {x[0].bits | x[1].bits};
    case P::logical_not: return {x[0].bits ^ 1};
    case P::less:
    case P::less_equal:
    case P::equal:
    case P::not_equal:
      return truth(is_real ? compare(primitive, x[0].real(), x[1].real())
                           : compare(primitive, x[0].whole(), x[1].whole()));
    default:
      return is_real ? Number::from_real(real_result(primitive, x))
                     : Number{whole_result(primitive, x.front(), x.back())};
  }
}

}  // namespace ocblas::graph
