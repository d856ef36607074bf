// e^x = 2^n e^r, with n the integer nearest to x / ln 2 and a polynomial for e^r. The hardware's
// ex2 is only good to 2 ULP, and f64 has none. The constants come from exp.sollya.

#include "ptxgen/math/exp.hpp"

#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

constexpr TwoParts kLn2F32{0x1.62e43p-1, -0x1.05c61p-29};
constexpr TwoParts kLn2F64{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

// (e^r - 1 - r) / r^2. The relative errors in e^r are 2^-28.1 and 2^-57.7.
constexpr Coefficients kExpF32{0x1.fffffap-2, 0x1.555492p-3, 0x1.555a26p-5, 0x1.123988p-7,
                               0x1.694cd2p-10};
constexpr Coefficients kExpF64{0x1.000000000000ap-1,  0x1.55555555554fep-3,  0x1.55555555506acp-5,
                               0x1.1111111126b2ep-7,  0x1.6c16c1847c94ap-10, 0x1.a01a012ffa313p-13,
                               0x1.a019994c1319bp-16, 0x1.71df18b9a77afp-19, 0x1.28ae10fc92d74p-22,
                               0x1.ad9371fbf06c3p-26};

}  // namespace

ExpParts exp_parts(Value x, std::optional<Value> low) {
  const TwoParts ln2 = by_type(x, kLn2F32, kLn2F64);
  const NearestInteger n = nearest_integer(x, kLog2E);
  const Value r_high = fma(n.real, -ln2.high, x);  // exact
  const Value r_low = low ? fma(n.real, -ln2.low, *low) : n.real * -ln2.low;
  const Value r = r_high + r_low;
  const Value curve = polynomial(r, by_type(x, kExpF32, kExpF64));
  // The linear term is added in two parts, so the rounding of r reaches only the smaller terms.
  return {r_high + fma(r * r, curve, r_low), n.integer};
}

Value exp(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) {
    // Squaring reaches the subnormals, which ex2 would flush.
    const Value root = ex2_approx(x * (kLog2E / 2));
    return root * root;
  }
  const ExpParts e = exp_parts(clamp(x, by_type(x, -104.0, -746.0), by_type(x, 89.0, 710.0)));
  // In two steps, because 2^n alone may overflow or underflow where the result does not.
  const Value first = e.exponent >> 1;
  const Value scale = power_of_two(x.type(), first);
  return fma(e.fraction, scale, scale) * power_of_two(x.type(), e.exponent - first);
}

}  // namespace ocblas::ptxgen::math
