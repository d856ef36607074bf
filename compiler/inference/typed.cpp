#include "compiler/inference/typed.hpp"

#include <algorithm>

#include "graph/complex.hpp"

namespace ocblas::compiler {
namespace {

DType promoted(DType a, DType b) {
  if (a == b || b == DType::boolean) return a;
  if (a == DType::boolean) return b;
  if (kFloatTypes.has(a) != kFloatTypes.has(b)) return kFloatTypes.has(a) ? a : b;
  if (kFp8Types.has(a) && kFp8Types.has(b)) return a;
  const std::array wider =
      kFloatTypes.has(a) ? std::array{DType::f32, DType::f64} : std::array{DType::i32, DType::i64};
  for (const DType common : {a, b, wider[0]}) {
    if (holds_all_of(common, a) && holds_all_of(common, b)) return common;
  }
  return wider[1];
}

}  // namespace

Typed Typed::real_part() const {
  Typed part = *this;
  part.imaginary.reset();
  return part;
}

Typed Typed::imaginary_part() const {
  if (!imaginary) return integer_scalar(integer_constant(term, 0));
  return {.term = *imaginary, .dtype = dtype, .is_scalar = is_scalar};
}

Typed with_type(Term term) {
  const auto [real, imaginary] = parts_of(term);
  return {.term = cast(real, computed_dtype(real.dtype())),
          .dtype = is_nibble(real.dtype()) ? computed_dtype(real.dtype()) : real.dtype(),
          .imaginary = imaginary};
}

Typed with_parts(const Typed& real, const Typed& imaginary) {
  Typed value = real;
  value.imaginary = imaginary.term;
  return value;
}

Typed real_scalar(Term real) { return {.term = real, .is_scalar = true}; }

Typed integer_scalar(Term whole) {
  return {.term = cast(whole, DType::f64), .whole = whole, .is_scalar = true};
}

Typed truth_scalar(Term truth) {
  Typed result = integer_scalar(cast(truth, DType::i64));
  result.is_truth = true;
  return result;
}

Typed widened(Typed x) {
  if (x.dtype && kFp8Types.has(*x.dtype)) x.dtype = DType::f32;
  return x;
}

bool are_untyped_scalars(std::span<const Typed> values) {
  return std::ranges::all_of(values, &Typed::is_untyped_scalar);
}

bool has_complex(std::span<const Typed> values) {
  return std::ranges::any_of(values, &Typed::is_complex);
}

DType common_type(std::span<const Typed> values) {
  DType common = DType::boolean;
  for (const Typed& x : values) {
    if (x.dtype) common = promoted(common, *x.dtype);
  }
  if (kFloatTypes.has(common)) return kFp8Types.has(common) ? DType::f32 : common;
  if (!std::ranges::all_of(values, &Typed::is_integer)) return DType::f32;
  if (common != DType::boolean) return common;
  const bool are_small = std::ranges::all_of(values, [](const Typed& x) {
    return x.dtype || x.is_truth || is_known_to_fit(x, DType::i32);
  });
  return are_small ? DType::i32 : DType::i64;
}

Term integer_constant(Term beside, int64_t value) {
  return beside.graph->constant(Number::from_whole(value), DType::i64);
}

// The i64 form may have wrapped on the way, which the f64 form then shows.
Term fits(const Typed& x, DType integer) {
  const Term whole = x.whole.value();
  const auto [lowest, highest] = range_of(integer);
  const Term drift = apply(Primitive::abs, {cast(whole, DType::f64) - x.term});
  return both(
      both(whole >= integer_constant(whole, lowest), whole <= integer_constant(whole, highest)),
      drift < 0x1p62);
}

bool is_known_to_fit(const Typed& x, DType integer) {
  return fits(x, integer).constant().value_or(Number{0}).bits != 0;
}

bool is_plain(const Typed& x) { return x.term.node == cast(x.whole.value(), DType::f64).node; }

Term clamped(const Typed& x, IntegerRange range) {
  const Term lowest = integer_constant(x.term, range.lowest);
  const Term highest = integer_constant(x.term, range.highest);
  const Term inside = min(max(x.whole.value(), lowest), highest);
  if (is_plain(x)) return inside;
  return select(fits(x, DType::i64), inside, select(x.term < 0, lowest, highest));
}

Term rounded(const Typed& x, DType dtype) {
  if (is_complex(dtype)) {
    return joined({rounded(x, real_dtype(dtype)), rounded(x.imaginary_part(), real_dtype(dtype))});
  }
  if (x.whole) {
    const Term exact = cast(*x.whole, dtype);
    if (kIntegerTypes.has(dtype) || is_plain(x)) return exact;
    // The f64 form may have been rounded already, so it serves only past i64.
    if (dtype == DType::boolean) return either(exact, apply(Primitive::abs, {x.term}) >= 0x1p63);
    return select(fits(x, DType::i64), exact, cast(x.term, dtype));
  }
  if (x.dtype || dtype == DType::f64 || !kFloatTypes.has(dtype)) return cast(x.term, dtype);
  // Both of these keep f64 instructions out of a kernel that has no f64 tensor.
  if (x.choice) {
    const Term if_true = rounded(x.choice->if_true, dtype);
    return select(x.choice->condition, if_true, rounded(x.choice->if_false, dtype));
  }
  return cast(x.in_f32 ? x.in_f32->term : x.term, dtype);
}

}  // namespace ocblas::compiler
