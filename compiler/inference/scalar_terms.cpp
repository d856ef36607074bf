#include "compiler/inference/scalar_terms.hpp"

#include <algorithm>

namespace ocblas::compiler {
namespace {

/// Returns true if operands that have wrapped still give the right low bits.
bool survives_wrapping(const Operation& operation) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"add", "sub", "mul", "neg", "square", "scale", "add_scalar", "fill"});
  return std::ranges::find(kNames, operation.name) != kNames.end();
}

}  // namespace

Typed of_scalars(const Operation& operation, std::span<const Typed> x) {
  std::vector<Term> reals;
  std::vector<Term> wholes;
  for (const Typed& value : x) {
    reals.push_back(rounded(value, DType::f64));
    if (value.whole) wholes.push_back(*value.whole);
  }
  const Term real = operation.define(reals);
  const bool is_truth = real.dtype() == DType::boolean;
  if (wholes.size() < x.size() || !operation.dtypes.has(DType::i64))
    return is_truth ? truth_scalar(real) : real_scalar(real);

  Term whole = cast(operation.define(wholes), DType::i64);
  for (const Typed& value : x) {
    if (survives_wrapping(operation) || is_plain(value)) continue;
    whole = select(fits(value, DType::i64), whole, cast(real, DType::i64));
  }
  if (is_truth) return truth_scalar(whole);
  // An integer has no -0, and adding 0 takes that away.
  return {.term = real + 0, .whole = whole, .is_scalar = true};
}

std::optional<Typed> literal_power(const Typed& base, const Typed& exponent) {
  if (!base.whole || !exponent.whole) return std::nullopt;
  if (!is_known_to_fit(base, DType::i64) || !is_known_to_fit(exponent, DType::u8))
    return std::nullopt;
  // The limit is 2^64, so that 2**63 - 1 and 2**64 - 1 are integers too.
  __extension__ using Wide = __int128;
  constexpr Wide kLargest = Wide{1} << 64;
  Wide result = 1;
  for (int64_t i = exponent.whole->constant()->whole(); i > 0; --i) {
    const bool overflows = __builtin_mul_overflow(result, base.whole->constant()->whole(), &result);
    if (overflows || result > kLargest || result < -kLargest) return std::nullopt;
  }
  const Term real =
      base.term.graph->constant(Number::from_real(static_cast<double>(result)), DType::f64);
  return Typed{.term = real,
               .whole = integer_constant(real, static_cast<int64_t>(result)),
               .is_scalar = true};
}

Typed shifted_left(const Typed& x, const Typed& count) {
  const Term whole = apply(Primitive::shift_left, {x.whole.value(), clamped(count, {-1, 64})});
  const Term real = x.term * apply(Primitive::exp2, {count.term});
  return {.term = select(either(x.term == 0, count.term < 0), 0, real),
          .whole = whole,
          .is_scalar = true};
}

}  // namespace ocblas::compiler
