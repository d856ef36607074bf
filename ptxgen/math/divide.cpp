// div.rn brings in a subroutine that takes the driver as long to compile as a whole kernel, so only
// f64 uses it. 16-bit results need less still. The quotient of two 16-bit floats is either a tie,
// which f32 holds exactly, or at least 2 ULP of f32 from one, so a corrected estimate rounds the
// same way.

#include "ptxgen/builder.hpp"
#include "ptxgen/math/math.hpp"

namespace ocblas::ptxgen::math {
namespace {

/// One step of Markstein's: the remainder is exact, and says how far off the estimate is.
Value corrected_quotient(Value a, Value b, Value inverse) {
  const Value estimate = a * inverse;
  return fma(fma(-b, estimate, a), inverse, estimate);
}

/// Every f32 is far from the ends of f64's range, and no quotient is within 2^-49 of a tie that it
/// does not hit.
Value divide_through_f64(Value narrow_a, Value narrow_b) {
  const Value a = convert(Type::f64, narrow_a);
  const Value b = convert(Type::f64, narrow_b);
  const Value rough = rcp_approx(b);
  const Value error = fma(-b, rough, 1);
  const Value quotient = corrected_quotient(a, b, fma(rough, error, rough));
  return convert(Type::f32, select(abs(quotient) > 0, quotient, a * rough));
}

/// The usual path is the one that ptxas itself takes on every target. It gives NaN or a tiny number
/// wherever a step has left the normal range.
Value divide_f32(Value a, Value b) {
  const Value rough = rcp_approx(b);
  const Value quotient = corrected_quotient(a, b, fma(rough, fma(-b, rough, 1), rough));
  const Value is_usual = (abs(a) > 0x1p-100) & (abs(quotient) > 0x1p-100);
  return a.builder().replace_if(~is_usual, {&quotient, 1},
                                [&] { return std::vector{divide_through_f64(a, b)}; })[0];
}

}  // namespace

Value divide(Value a, Value b, Accuracy accuracy) {
  if (accuracy == Accuracy::full) return a.type() == Type::f32 ? divide_f32(a, b) : a / b;
  // Scaled so that neither the reciprocal nor the remainder leaves the normal range.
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

// Exact in f32: the small bias outweighs the estimate's error, and is less than 1 / 255.
Value divide_bytes(Value a, Value b) {
  const Value estimate = convert(Type::f32, a) * (1 + 0x1p-12) * rcp_approx(convert(Type::f32, b));
  return select(b == 0, 0, convert_toward_zero(Type::s32, estimate));
}

}  // namespace ocblas::ptxgen::math
