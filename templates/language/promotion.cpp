#include "templates/language/promotion.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ocblas::templates::language {
namespace {

using Values = std::span<const Typed>;

bool is_untyped(const Typed& x) { return !x.dtype; }
bool is_untyped_integer(const Typed& x) { return x.whole.has_value(); }
bool is_float(const Typed& x) { return x.dtype && kFloatTypes.has(*x.dtype); }

Term constant(Term beside, int64_t value) {
  return beside.graph->constant(Number::from_whole(value), DType::i64);
}

/// Whether an untyped integer is in a type's range. Its i64 form may have wrapped on the way,
/// which its f64 form then shows.
Term fits(const Typed& x, DType integer) {
  const Term whole = *x.whole;
  const auto [lowest, highest] = range_of(integer);
  const Term drift = apply(Primitive::abs, {cast(whole, DType::f64) - x.term});
  return both(both(whole >= constant(whole, lowest), whole <= constant(whole, highest)),
              drift < 0x1p62);
}

bool is_known_to_fit(const Typed& x, DType integer) {
  return fits(x, integer).constant().value_or(Number{0}).bits != 0;
}

/// Whether an untyped integer is an i64 as it was given, and so cannot have wrapped.
bool is_plain(const Typed& x) { return x.term.node == cast(*x.whole, DType::f64).node; }

/// An untyped integer's f64 form may have been rounded already, so it serves only past i64.
Term as_float(const Typed& x, DType dtype) {
  if (x.unrounded && dtype == DType::f64) return *x.unrounded;
  if (!x.whole) return cast(x.term, dtype);
  const Term exact = cast(*x.whole, dtype);
  return is_plain(x) ? exact : select(fits(x, DType::i64), exact, cast(x.term, dtype));
}

DType promoted(DType a, DType b) {
  if (a == b || b == DType::boolean) return a;
  if (a == DType::boolean) return b;
  if (kFloatTypes.has(a) != kFloatTypes.has(b)) return kFloatTypes.has(a) ? a : b;
  if (bytes_of(a) == bytes_of(b)) return kFloatTypes.has(a) ? DType::f32 : DType::i32;
  return bytes_of(a) > bytes_of(b) ? a : b;
}

Term truth_of(const Typed& x) { return rounded(x, DType::boolean); }

Typed from_truth(Term truth, Values operands) {
  if (!std::ranges::all_of(operands, is_untyped)) return with_type(truth);
  return untyped_integer(cast(truth, DType::i64));
}

/// Whether operands that have wrapped still give the right low bits.
bool survives_wrapping(const Operation& operation) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"add", "sub", "mul", "neg", "square", "scale", "add_scalar", "fill"});
  return std::ranges::find(kNames, operation.name) != kNames.end();
}

/// In f64, and for integers exactly in i64 as well. `7 / 2` is 3.5.
Typed of_scalars(const Operation& operation, Values x) {
  std::vector<Term> reals;
  std::vector<Term> wholes;
  for (const Typed& value : x) {
    reals.push_back(as_float(value, DType::f64));
    if (value.whole) wholes.push_back(*value.whole);
  }
  const Term real = operation.define(reals);
  const bool is_truth = real.dtype() == DType::boolean;
  const bool stays_whole =
      wholes.size() == x.size() && operation.dtypes.has(DType::i64) && operation.name != "div";
  if (!stays_whole) return is_truth ? from_truth(real, x) : Typed{real};

  Term whole = cast(operation.define(wholes), DType::i64);
  for (const Typed& value : x) {
    if (survives_wrapping(operation) || is_plain(value)) continue;
    whole = select(fits(value, DType::i64), whole, cast(real, DType::i64));
  }
  // An integer has no -0, and adding 0 takes that away.
  return is_truth ? untyped_integer(whole) : Typed{real + 0, std::nullopt, whole};
}

/// Of two integer literals, if that is an i64.
std::optional<int64_t> exact_power(const Typed& base, const Typed& exponent) {
  if (!base.whole || !exponent.whole) return std::nullopt;
  if (!is_known_to_fit(base, DType::i64) || !is_known_to_fit(exponent, DType::u8))
    return std::nullopt;
  int64_t result = 1;
  for (int64_t i = exponent.whole->constant()->whole(); i > 0; --i) {
    if (__builtin_mul_overflow(result, base.whole->constant()->whole(), &result))
      return std::nullopt;
  }
  return result;
}

}  // namespace

DType common_type(Values values) {
  DType common = DType::boolean;
  for (const Typed& x : values) {
    if (x.dtype) common = promoted(common, *x.dtype);
  }
  if (kFloatTypes.has(common)) return common;
  if (std::ranges::any_of(values, [](const Typed& x) { return !x.dtype && !x.whole; }))
    return DType::f32;
  if (common != DType::boolean) return common;
  const bool are_small = std::ranges::all_of(
      values, [](const Typed& x) { return x.dtype || is_known_to_fit(x, DType::i32); });
  return are_small ? DType::i32 : DType::i64;
}

Typed with_type(Term term) { return {cast(term, computed_dtype(term.dtype())), term.dtype()}; }

Typed untyped_integer(Term whole) { return {cast(whole, DType::f64), std::nullopt, whole}; }

Term rounded(const Typed& x, DType dtype) {
  if (kFloatTypes.has(dtype)) return as_float(x, dtype);
  if (!x.whole) return cast(x.term, dtype);
  return cast(select(fits(x, DType::i64), *x.whole, cast(x.term, DType::i64)), dtype);
}

Typed logical(Primitive primitive, Values x) {
  const Term first = truth_of(x[0]);
  return from_truth(
      x.size() == 1 ? apply(primitive, {first}) : apply(primitive, {first, truth_of(x[1])}), x);
}

void Promotion::require(Term holds, Term shown, const std::string& before,
                        const std::string& after) {
  Requirement requirement{holds.node, shown.node, at(place_, before), after};
  const std::optional<Number> known = holds.constant();
  if (known && known->bits != 0) return;
  if (known) {
    throw LanguageError(LanguageError::Kind::invalid,
                        requirement.message(shown.constant().value().real()));
  }
  requirements_.push_back(std::move(requirement));
}

Term Promotion::as(const Typed& x, DType dtype) {
  if (kFloatTypes.has(dtype)) return as_float(x, computed_dtype(dtype));
  if (!x.whole) return cast(x.term, computed_dtype(dtype));
  const auto [lowest, highest] = range_of(dtype);
  require(fits(x, dtype), x.term, "the scalar ",
          format_text(" is used as {}, which holds {} to {}; cast the other operand, as in {}(x)",
                      name_of(dtype), lowest, highest, dtype == DType::i64 ? "f64" : "i64"));
  return cast(*x.whole, dtype);
}

std::vector<Term> Promotion::all_as(Values x, DType dtype) {
  std::vector<Term> terms;
  for (const Typed& value : x) terms.push_back(as(value, dtype));
  return terms;
}

// The condition's type counts only where neither choice has one.
Typed Promotion::choose(Values x) {
  const Values choices = x.subspan(1);
  const bool takes_condition = std::ranges::all_of(choices, is_untyped) && is_float(x[0]);
  const DType dtype = common_type(takes_condition ? x : choices);
  const std::vector<Term> terms = all_as(choices, dtype);
  Typed result{select(truth_of(x[0]), terms[0], terms[1]), dtype};
  // The choices' real partner may come later, as in `where(x > 0, 0.1, 0.2) * x`.
  const auto is_scalar = [](const Typed& choice) { return is_untyped(choice) || choice.unrounded; };
  if (result.term.dtype() == DType::f32 && std::ranges::all_of(choices, is_scalar)) {
    result.unrounded = select(truth_of(x[0]), as(x[1], DType::f64), as(x[2], DType::f64));
  }
  return result;
}

Typed Promotion::whole_power(const Operation& powi, Values x) {
  const std::optional<DType> given = x[1].dtype;
  if (!x[1].whole && (!given || kFloatTypes.has(*given) || given == DType::i64)) {
    fail(place_, "powi takes an exponent that fits i32; write powi(x, i32(k)) or pow(x, p)");
  }
  const Term exponent = as(x[1], DType::i32);
  if (is_float(x[0])) return {powi.define(std::array{x[0].term, exponent}), x[0].dtype};
  const Term result = powi.define(std::array{as_float(x[0], DType::f64), exponent});
  return std::ranges::all_of(x, is_untyped) ? Typed{result} : with_type(cast(result, DType::f32));
}

Typed Promotion::apply(const Operation& operation, Values x) {
  if (operation.scalar_rule == ScalarRule::i32) return whole_power(operation, x);
  if (operation.scalar_rule == ScalarRule::ordered && is_untyped(x[1]) && is_untyped(x[2])) {
    require(templates::apply(Primitive::logical_not, {x[1].term > x[2].term}), x[1].term,
            format_text("{} is ", operation.scalars[0]),
            format_text(", which is above {}", operation.scalars[1]));
  }
  if (std::ranges::all_of(x, is_untyped)) return of_scalars(operation, x);
  if (operation.name == "where") return choose(x);

  DType dtype = common_type(x);
  if (!operation.dtypes.has(dtype)) dtype = DType::f32;
  // f32's pow is not exact, and 3**3 must not be stored to an integer as 26.
  const bool is_integer_power =
      operation.name.starts_with("pow") && std::ranges::none_of(x, is_float);
  const Term result = operation.define(all_as(x, is_integer_power ? DType::f64 : dtype));
  return {cast(result, computed_dtype(dtype)), dtype};
}

Typed Promotion::compare(const Operation& operation, Values x) {
  if (std::ranges::all_of(x, is_untyped)) return of_scalars(operation, x);
  DType dtype = common_type(x);
  // Any integer can be compared with any other, so `u8 < 300` is true.
  const auto may_not_fit = [&](const Typed& value) {
    return is_untyped_integer(value) && !is_known_to_fit(value, dtype);
  };
  if (kIntegerTypes.has(dtype) && std::ranges::any_of(x, may_not_fit)) dtype = DType::i64;
  return with_type(operation.define(all_as(x, dtype)));
}

Typed Promotion::power(const Typed& base, const Typed& exponent) {
  if (const std::optional<int64_t> exact = exact_power(base, exponent)) {
    return untyped_integer(constant(base.term, *exact));
  }
  const std::optional<Number> known =
      is_untyped(exponent) ? exponent.term.constant() : std::nullopt;
  // An integer to the real power 2.0 is a float, like any integer beside a real.
  if (known && known->real() == 2 && (exponent.whole || is_float(base))) {
    return apply(*find_operation("square"), {&base, 1});
  }
  return apply(*find_operation("pow"), std::array{base, exponent});
}

std::vector<Term> Promotion::carried(Values x) {
  const bool has_partner = !std::ranges::all_of(x, is_untyped);
  std::vector<Term> terms;
  for (const Typed& value : x) {
    DType dtype = value.dtype.value_or(has_partner   ? common_type(x)
                                       : value.whole ? DType::i64
                                                     : DType::f64);
    if (dtype == DType::i8 || dtype == DType::u8) dtype = DType::i32;
    terms.push_back(as(value, dtype));
  }
  return terms;
}

}  // namespace ocblas::templates::language
