#include "compiler/inference/pixel_arithmetic.hpp"

#include <algorithm>
#include <cmath>

namespace ocblas::compiler {
namespace {

/// These exponents bound what a by-value scalar is assumed to be, and what any operation may give.
/// The latter leaves room in f32's range for a quotient's remainder.
constexpr int kScalarExponent = 31;
constexpr int kMostExponent = 102;

bool has_byte_type(const Typed& x) { return x.dtype && x.is_integer() && digits_of(*x.dtype) <= 8; }

std::optional<InF32> scalar_in_f32(const Typed& x, bool is_divisor, Conditions& conditions) {
  const Term size = apply(Primitive::abs, {rounded(x, DType::f64)});
  if (const std::optional<Number> known = size.constant()) {
    if (!std::isfinite(known->real()) || (is_divisor && known->real() == 0)) return std::nullopt;
    return InF32{rounded(x, DType::f32),
                 known->real() == 0 ? 0 : std::abs(std::ilogb(known->real())) + 1};
  }
  if (conditions.range == ScalarRange::any) return std::nullopt;
  const Term is_moderate =
      both(size >= std::ldexp(1, -kScalarExponent), size <= std::ldexp(1, kScalarExponent));
  conditions.assumptions.push_back(
      (is_divisor ? is_moderate : either(is_moderate, size == 0)).node);
  return InF32{rounded(x, DType::f32), kScalarExponent};
}

/// Returns a / b for a finite a in three instructions, which estimate it and correct it by its
/// remainder. The host takes the reciprocal.
Term over_scalar(Term a, Term b) {
  const Term wide = cast(b, DType::f64);
  const Term size = apply(Primitive::abs, {wide});
  const Term inverse = cast(1 / size, DType::f32);
  const Term estimate = a * inverse;
  // With the signs this way round, a zero keeps its own.
  const Term excess =
      apply(Primitive::fma, {cast(size, DType::f32), estimate, apply(Primitive::neg, {a})});
  const Term quotient = apply(Primitive::fma, {apply(Primitive::neg, {excess}), inverse, estimate});
  if (b.constant() && b.constant()->real() > 0) return quotient;
  return quotient * cast(wide / size, DType::f32);
}

}  // namespace

std::optional<InF32> pixel_arithmetic(const Operation& operation, std::span<const Typed> x,
                                      const Typed& result, Conditions& conditions) {
  const bool divides = operation.name == "/";
  const bool multiplies = divides || operation.name == "mul";
  const bool adds = operation.name == "add" || operation.name == "sub" || operation.name == "neg";
  const auto may_enter = [](const Typed& value) {
    return value.in_f32 || value.is_untyped_scalar() || has_byte_type(value);
  };
  if (!(multiplies || adds) || !std::ranges::all_of(x, may_enter)) return std::nullopt;
  // An integer such as `1 - mask` is computed in its own type, and converted afterwards.
  if (result.dtype) return InF32{cast(result.term, DType::f32), 8 * bytes_of(*result.dtype)};

  std::vector<Term> terms;
  int bound = 0;
  bool is_finite = true;
  for (const Typed& value : x) {
    const std::optional<InF32> own =
        value.is_untyped_scalar() ? scalar_in_f32(value, divides && !terms.empty(), conditions)
                                  : value.in_f32.value_or(InF32{cast(value.term, DType::f32), 8});
    if (!own) return std::nullopt;
    terms.push_back(own->term);
    bound = multiplies ? bound + own->exponent_bound : std::max(bound, own->exponent_bound + 1);
    is_finite = is_finite && own->is_finite;
  }
  if (bound > kMostExponent) return std::nullopt;
  if (divides && is_finite && x[1].is_untyped_scalar())
    return InF32{over_scalar(terms[0], terms[1]), bound};
  return InF32{operation.define(terms), bound, is_finite && !divides};
}

}  // namespace ocblas::compiler
