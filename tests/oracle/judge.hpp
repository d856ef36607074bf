#pragma once

#include "oracle/formats.hpp"
#include "oracle/reference.hpp"

/// Measures a result's error, the same way in the tests and in the proof.
namespace ocblas::test {

/// A Problem is an operation with its types and scalars.
struct Problem {
  Op op;
  Format from;
  Format to;
  double s;
  double t;
  /// The bound is in ULP, and 0.5 means correctly rounded, with ties to even.
  double bound;
};

/// Returns |value - exact|, or infinity for a wrong NaN, infinity or zero. An infinite value counts
/// as the next power of two, as it does in rounding.
template <class Real>
OCBLAS_ANYWHERE Real distance(const Format& format, Real value, Real exact, bool zeros_have_signs) {
  if (exact != exact || value != value) return exact != exact && value != value ? 0 : kInfinity;
  if (zeros_have_signs && value == 0 && is_negative(value) != is_negative(exact)) return kInfinity;
  if (exact == 0 || is_infinite(exact)) return value == exact ? 0 : kInfinity;
  if (!is_infinite(value)) return fabs(value - exact);
  if (is_negative(value) != is_negative(exact)) return kInfinity;
  const Real short_by = ldexp(Real{1}, format.bias() + 1) - fabs(exact);
  return short_by > 0 ? short_by : 0;
}

/// This is the right result for one element. Real must be wider than the problem's types.
template <class Real>
class Expected {
 public:
  OCBLAS_ANYWHERE Expected(const Problem& problem, uint64_t a, uint64_t b, uint64_t c)
      : problem_(problem) {
    const Format& from = problem.from;
    if (from.is_float()) {
      const bool rounds_scalars =
          from.bytes < 8 && problem.op != Op::fill && problem.op != Op::powi;
      const auto scalar = [&](double x) { return rounds_scalars ? static_cast<float>(x) : x; };
      operands_ = {from.decode(a), from.decode(b), from.decode(c), scalar(problem.s),
                   scalar(problem.t)};
      real_ = real_result(problem.op, operands_, from.bytes == 8);
      if (!problem.to.is_float()) integer_ = truncated(real_);
      return;
    }
    const int64_t first = from.decode_integer(a);
    real_ = static_cast<Real>(first);
    integer_ = integer_result(problem.op,
                              {first, from.decode_integer(b), from.decode_integer(c),
                               static_cast<int64_t>(problem.s), static_cast<int64_t>(problem.t)});
  }

  /// Returns the error in ULP, to compare with the problem's bound. A wrong integer's error is
  /// infinite.
  OCBLAS_ANYWHERE double error(uint64_t bits, bool zeros_have_signs = true) const {
    const Format& to = problem_.to;
    if (to.dtype == OCBLAS_BOOL) return bits == (real_ != 0 ? 1U : 0U) ? 0 : kInfinity;
    if (!to.is_float()) return bits == (integer_ & to.mask()) ? 0 : kInfinity;
    const Real value = to.decode(bits);
    if (is_composite(problem_.op)) return composite_error(value, zeros_have_signs);
    const Real ulps = distance(to, value, real_, zeros_have_signs) / to.ulp(real_);
    if (ulps > 0 && must_be_exact()) return kInfinity;
    const bool misrounded = problem_.bound == 0.5 && (ulps > 0.5 || (ulps == 0.5 && bits % 2 == 1));
    if (ulps > 0.25 && is_representable_power())
      return static_cast<double>(ulps < 1 ? 1 : ulps) + 1e-6;
    return static_cast<double>(ulps) + (misrounded ? 1e-6 : 0);
  }

 private:
  OCBLAS_ANYWHERE bool is_power() const {
    return problem_.op == Op::pow || problem_.op == Op::pow_scalar || problem_.op == Op::powi;
  }

  /// Missing a representable power counts as over 1 ULP, also in the closer steps below a power of
  /// two. The margin is for the reference's own error.
  OCBLAS_ANYWHERE bool is_representable_power() const {
    if (!is_power()) return false;
    const Real steps = real_ / problem_.to.ulp(real_);
    return fabs(steps - rint(steps)) < 0x1p-20;
  }

  /// Returns true for C99's special values and the limits, such as cos(0) and tanh(inf), where the
  /// type holds them.
  OCBLAS_ANYWHERE bool must_be_exact() const {
    const Real exponent = problem_.op == Op::pow ? operands_.b : operands_.s;
    const bool special = operands_.a == 0 || is_infinite(operands_.a) ||
                         (is_power() && (fabs(operands_.a) == 1 || exponent == 0));
    const Real steps = special ? real_ / problem_.to.ulp(real_) : 0.5;
    return steps == rint(steps);
  }

  OCBLAS_ANYWHERE uint64_t truncated(Real x) const {
    const Format& to = problem_.to;
    const uint64_t highest = to.is_unsigned() ? to.mask() : to.sign_bit() - 1;
    const uint64_t lowest = to.is_unsigned() ? 0 : -to.sign_bit();
    if (x >= static_cast<Real>(highest)) return highest;
    if (x <= static_cast<Real>(static_cast<int64_t>(lowest))) return lowest;
    return x != x ? 0 : static_cast<uint64_t>(static_cast<int64_t>(x));
  }

  /// The bound is on the first step. In f32 and f64 this is the least error there that explains the
  /// result, and so just that error where b is 1. A 16-bit result counts in its own ULP, apart from
  /// what the first step loses below f32's normal range.
  OCBLAS_ANYWHERE double composite_error(Real value, bool zeros_have_signs) const {
    const Format& to = problem_.to;
    const bool half = to.is_float() && to.bytes < 4;
    const Format compute = half ? Format{"", OCBLAS_F32, 4, 23} : to;
    const Real size = fabs(operands_.b);
    const Real exact = real_ * operands_.b;
    const bool near_crossing = fabs(operands_.a - zero_crossing(problem_.op)) <= 0.25;
    const Real step_ulp = compute.ulp(near_crossing ? Real{1} : real_);
    // Such a first step may come out as zero, and beside its crossing with either sign.
    const bool may_vanish = fabs(real_) <= 4 * step_ulp;
    if (may_vanish && is_infinite(size)) {
      const bool may_be_infinite = real_ != 0 && (near_crossing || value == exact);
      return value != value || (is_infinite(value) && may_be_infinite) ? 0 : kInfinity;
    }

    // Beside the crossing the sign may be either, so an overflow counts as the next power of two.
    if (near_crossing && is_infinite(value) && !is_infinite(exact) &&
        is_negative(value) != is_negative(exact)) {
      value = ldexp(Real{is_negative(value) ? -1.0 : 1.0}, to.bias() + 1);
    }
    const Real gap = distance(to, value, exact, zeros_have_signs && !(near_crossing && may_vanish));
    if (gap == 0 || is_infinite(gap)) return static_cast<double>(gap);
    if (half) {
      const Real relaxed = near_crossing ? to.ulp(Real{1}) * size : 0;
      const Real unit = reference::larger(to.ulp(exact), relaxed);
      return static_cast<double>(reference::larger(gap - 4 * compute.ulp(Real{0}) * size, Real{0}) /
                                 unit);
    }
    const Real rounding = size == 1 ? 0 : to.ulp(value) / 2;
    return gap <= rounding ? 0 : static_cast<double>((gap - rounding) / (step_ulp * size));
  }

  const Problem& problem_;
  Operands<Real> operands_{};
  Real real_ = 0;
  uint64_t integer_ = 0;
};

}  // namespace ocblas::test
