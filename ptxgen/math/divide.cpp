// This file divides floats and integers. div.rn brings in a subroutine that takes the driver as
// long to compile as a whole kernel, so only f64 uses it. 16-bit results need less still. The
// quotient of two 16-bit floats is either a tie, which f32 holds exactly, or at least 2 ULP of f32
// from one, so a corrected estimate rounds the same way.

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

/// Takes one step of Markstein's method. The remainder is exact, and says how far off the estimate
/// is.
Value corrected_quotient(Value a, Value b, Value inverse) {
  const Value estimate = a * inverse;
  return fma(fma(-b, estimate, a), inverse, estimate);
}

/// This is the usual path of ptxas itself, on every target. It is correctly rounded unless a step
/// leaves the normal range, and then gives NaN or a tiny number. `rough` is the hardware's 1 / b.
Value usual_quotient(Value a, Value b, Value rough) {
  return corrected_quotient(a, b, fma(rough, fma(-b, rough, 1), rough));
}

constexpr int32_t kOctave = 1 << 23;

/// Returns half of the exponent field, in that field's place.
Value half_exponent(Value x) { return (top_word(x) & 0x7F000000) >> 1; }

/// Divides any operands. With their exponents halved, their quotient leaves the normal range only
/// where the result is 0 or infinity.
Value scaled_quotient(Value a, Value b) {
  const Value a_half = half_exponent(a);
  const Value b_half = half_exponent(b);
  const Value n = a * bitcast(Type::f32, 190 * kOctave - a_half);
  const Value d = b * bitcast(Type::f32, 190 * kOctave - b_half);
  const Value rough = rcp_approx(d);
  const Value quotient = usual_quotient(n, d, rough);

  const Value octaves = a_half - b_half;
  const Value scale = bitcast(Type::f32, 127 * kOctave + octaves);
  const Value unscale = bitcast(Type::f32, 127 * kOctave - octaves);
  // A subnormal result is rounded twice. If the first time made a tie, the remainder breaks it.
  const Value half_step = bitcast(Type::f32, (127 - 150) * kOctave - octaves);
  const Value lost = abs(fma(-(quotient * scale), unscale, quotient));
  const Value remainder = fma(-d, quotient, n);
  const Value untied = select((lost == half_step) & (remainder != 0),
                              quotient + copysign(lost, remainder * rough), quotient);
  // For zeros and infinities the estimate is right, and the correction is not.
  const Value estimate = n * rough;
  return copysign(select(quotient == quotient, untied, estimate) * scale, estimate);
}

Value divide_f32(Value a, Value b) {
  const Value rough = rcp_approx(b);
  // Zeros are common in real data. The correction would lose their sign.
  const Value is_zero = (a == 0) & (abs(b) > 0x1p-100);
  const Value quotient = select(is_zero, a * rough, usual_quotient(a, b, rough));
  const Value is_usual = is_zero | ((abs(a) > 0x1p-100) & (abs(quotient) > 0x1p-100));
  return a.builder().replace_if(~is_usual, {&quotient, 1},
                                [&] { return std::vector{scaled_quotient(a, b)}; })[0];
}

}  // namespace

Value divide(Value a, Value b, Accuracy accuracy) {
  if (accuracy == Accuracy::full) return a.type() == Type::f32 ? divide_f32(a, b) : a / b;
  // The operands are scaled so that neither the reciprocal nor the remainder leaves the normal
  // range.
  const Value one = a.builder().real(Type::f32, 1);
  const Value a_is_tiny = abs(a) < 0x1p-60;
  const Value b_scale = select(abs(b) > 0x1p64, 0x1p-64, select(abs(b) < 0x1p-60, 0x1p64, one));
  const Value n = select(a_is_tiny, a * 0x1p64, a);
  const Value d = b * b_scale;

  const Value inverse = rcp_approx(d);
  const Value corrected = corrected_quotient(n, d, inverse);
  // For zeros and infinities the estimate is right, and the correction is not.
  return select(abs(corrected) > 0, corrected, n * inverse) *
         select(a_is_tiny, b_scale * 0x1p-64, b_scale);
}

Value divide_integers(Value a, Value b) {
  const Value is_safe = (b != 0) & (b != -1);
  return select(is_safe, a / select(is_safe, b, 1), a * b);
}

// This is exact in f32, since the small bias outweighs the estimate's error and is less than 1 /
// 255.
Value divide_bytes(Value a, Value b) {
  const Value estimate = convert(Type::f32, a) * (1 + 0x1p-12) * rcp_approx(convert(Type::f32, b));
  return select(b == 0, 0, convert_toward_zero(Type::s32, estimate));
}

}  // namespace ocblas::ptxgen::math
