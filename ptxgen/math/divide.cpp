// A real division is a subroutine that takes the driver as long to compile as a whole kernel.
// 16-bit results can do without it. The quotient of two 16-bit floats is either a tie, which f32
// holds exactly, or at least 2 ULP of f32 from one, so a corrected estimate rounds the same way.

#include "ptxgen/builder.hpp"
#include "ptxgen/math/math.hpp"

namespace ocblas::ptxgen::math {

Value divide(Value a, Value b, Accuracy accuracy) {
  if (accuracy == Accuracy::full) return a / b;
  // Scaled so that neither the reciprocal nor the remainder leaves the normal range.
  const Value one = a.builder().real(Type::f32, 1);
  const Value a_is_tiny = abs(a) < 0x1p-60;
  const Value b_scale = select(abs(b) > 0x1p64, 0x1p-64, select(abs(b) < 0x1p-60, 0x1p64, one));
  const Value n = select(a_is_tiny, a * 0x1p64, a);
  const Value d = b * b_scale;

  const Value inverse = rcp_approx(d);
  const Value estimate = n * inverse;
  const Value corrected = fma(fma(-d, estimate, n), inverse, estimate);
  // For zeros and infinities the estimate is right, and the correction is not.
  return select(abs(corrected) > 0, corrected, estimate) *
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
