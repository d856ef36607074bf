#include "compiler/inference/promotion.hpp"

#include <algorithm>
#include <utility>

#include "compiler/inference/comparisons.hpp"
#include "compiler/inference/pixel_arithmetic.hpp"
#include "compiler/inference/scalar_terms.hpp"

namespace ocblas::compiler {
namespace {

using Values = Promotion::Values;

bool has_float(Values x) { return std::ranges::any_of(x, &Typed::is_float); }
bool are_integers(Values x) { return std::ranges::all_of(x, &Typed::is_integer); }
bool are_bools(Values x) { return std::ranges::all_of(x, &Typed::is_bool); }

/// Returns the type of a result, or nothing for an untyped real.
std::optional<DType> result_type(Values x, bool takes_integers = true) {
  if (has_float(x) || (takes_integers && are_integers(x))) return common_type(x);
  return std::nullopt;
}

Typed as_result(Term term, std::optional<DType> dtype) {
  return {cast(term, computed_dtype(dtype.value_or(DType::f64))), dtype};
}

/// A comparison that is called by its name gives 1 or 0 in its operands' type.
Typed compare_as_number(const Operation& operation, Values x) {
  const Typed truth = compare(operation, x);
  return truth.is_scalar ? truth : as_result(truth.term, result_type(x));
}

/// Returns the exponent as an i32 or an i64. Past i64 every power has reached its limit, so only
/// the parity matters.
Term integer_exponent(const Typed& k) {
  if (k.dtype) return cast(k.term, holds_all_of(DType::i32, *k.dtype) ? DType::i32 : DType::i64);
  if (is_known_to_fit(k, DType::i32)) return cast(*k.whole, DType::i32);
  if (is_plain(k)) return *k.whole;
  const Term parity = apply(Primitive::bit_and, {*k.whole, integer_constant(k.term, 1)});
  const Term even = clamped(k, {INT64_MIN, INT64_MAX - 1});
  return select(fits(k, DType::i64), *k.whole, even + parity);
}

/// Returns null if a side is computed in floating point, where there would be nothing to gain.
std::shared_ptr<const Choice> choice_between(Term condition, Values sides) {
  int count = 0;
  for (const Typed& side : sides) {
    if (!side.is_untyped_scalar() && !side.is_integer() && !side.choice) return nullptr;
    count += side.choice ? side.choice->sides : 1;
  }
  if (count > Choice::kMostSides) return nullptr;
  return std::make_shared<const Choice>(Choice{condition, sides[0], sides[1], count});
}

bool is_one_of(const Operation& operation, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, operation.name) != names.end();
}

}  // namespace

void Promotion::require(Term holds, Term shown, const std::string& before,
                        const std::string& after) {
  Requirement requirement{holds.node, shown.node, at(place_, before), after};
  const std::optional<Number> known = holds.constant();
  if (known && known->bits != 0) return;
  if (known) {
    throw ExpressionError(ExpressionError::Kind::invalid,
                          requirement.message(shown.constant().value().real()));
  }
  conditions_.requirements.push_back(std::move(requirement));
}

void Promotion::require_fit(const Typed& x, DType dtype, std::string_view advice) {
  const auto [lowest, highest] = range_of(dtype);
  require(fits(x, dtype), x.term, "the scalar ",
          format_text(" is used as {0}, which holds {1} to {2}; {3}, or write {0}(...) to wrap it",
                      name_of(dtype), lowest, highest, advice));
}

Term Promotion::as(const Typed& x, DType dtype) {
  if (x.whole && kIntegerTypes.has(dtype)) {
    require_fit(x, dtype,
                dtype == DType::i64 ? "cast the other operand, as in f64(x)"
                                    : "cast the other operand, as in i64(x)");
  }
  return rounded(x, computed_dtype(dtype));
}

std::vector<Term> Promotion::all_as(Values x, DType dtype) {
  std::vector<Term> terms;
  for (const Typed& value : x) terms.push_back(as(value, dtype));
  return terms;
}

void Promotion::check_integers(const Operation& operation, Values x) const {
  const auto other = std::ranges::find_if_not(x, &Typed::is_integer);
  if (other == x.end()) return;
  const std::string_view advice =
      operation.name == "^"                     ? "write '**' for a power"
      : is_one_of(operation, {"<<", ">>", "~"}) ? "cast it, as in i32(x)"
      : other->dtype                            ? "bracket each comparison, as in (a < b) & (c < d)"
                     : "'/' and '**' give reals, so write '//' or 1 << n, or bracket a comparison, "
                       "as in (a < 0.5) & b";
  fail(place_,
       format_text("'{}' takes integers and bools, and an operand is {}; {}", operation.name,
                   other->dtype ? name_of(*other->dtype) : "a real", advice),
       ExpressionError::Kind::not_supported);
}

Typed Promotion::arithmetic(const Operation& operation, Values x) {
  if (are_untyped_scalars(x)) return of_scalars(operation, x);
  const std::optional<DType> dtype = result_type(x, operation.dtypes.has(DType::i64));
  Typed result = as_result(operation.define(all_as(x, dtype.value_or(DType::f64))), dtype);
  result.in_f32 = pixel_arithmetic(operation, x, result, conditions_);
  return result;
}

// An f64 could not tell what these give for a scalar past i64, so such a one is refused.
Typed Promotion::integer_division(const Operation& operation, Values x) {
  if (!are_untyped_scalars(x) || !are_integers(x)) return arithmetic(operation, x);
  const std::vector<Term> wholes = all_as(x, DType::i64);
  Typed result = integer_scalar(operation.define(wholes));
  // The lowest i64 over -1 wraps, which the f64 form must show.
  if (operation.name != "%") result.term = select(wholes[1] == -1, 0 - x[0].term, result.term);
  return result;
}

Typed Promotion::bitwise(const Operation& operation, Values x) {
  check_integers(operation, x);
  if (are_bools(x)) {
    if (operation.name == "^") return compare(*find_operation("not_equal"), x);
    if (operation.name == "~") return logical(Primitive::logical_not, x);
    return logical(operation.name == "&" ? Primitive::logical_and : Primitive::logical_or, x);
  }
  if (!are_untyped_scalars(x)) return arithmetic(operation, x);
  return integer_scalar(operation.define(all_as(x, DType::i64)));
}

Typed Promotion::shift(const Operation& operation, Values x) {
  check_integers(operation, x);
  if (!x[1].whole) return arithmetic(operation, x);
  if (x[0].whole && operation.name == "<<") return shifted_left(x[0], x[1]);
  // Every type holds 64, which shifts all its bits out.
  const Term nearest = clamped(x[1], {-1, 64});
  const Term count = select(nearest < 0, 64, nearest);
  // A bool has no width of its own to shift out of.
  const bool is_far = x[0].is_bool() && count.constant().value_or(Number{0}).whole() >= 31;
  const DType dtype = x[0].whole || is_far ? DType::i64 : common_type(x);
  const Term result = operation.define(std::array{as(x[0], dtype), cast(count, dtype)});
  return x[0].whole ? integer_scalar(result) : with_type(result);
}

Typed Promotion::clamp(const Operation& operation, Values x) {
  if (are_untyped_scalars(x.subspan(1))) {
    const Typed is_above = compare(*find_operation("greater"), x.subspan(1));
    require(is_above.whole.value() == 0, x[1].term, "lo is ", ", which is above hi");
  }
  if (are_untyped_scalars(x) || !are_integers(x)) return arithmetic(operation, x);
  // A bound beyond its own end of the type's range clamps nothing.
  const DType dtype = common_type(x);
  const auto [lowest, highest] = range_of(dtype);
  std::array<Typed, 3> held{x[0], x[1], x[2]};
  for (const size_t i : {size_t{1}, size_t{2}}) {
    if (!x[i].whole) continue;
    const Term is_slack = i == 1 ? x[i].term < 0 : x[i].term > 0;
    const Term end = integer_constant(x[i].term, i == 1 ? lowest : highest);
    const Term is_dropped =
        both(is_slack, graph::apply(Primitive::logical_not, {fits(x[i], dtype)}));
    held[i].whole = select(is_dropped, end, *x[i].whole);
    held[i].term = select(is_dropped, cast(end, DType::f64), x[i].term);
  }
  return with_type(operation.define(all_as(held, dtype)));
}

Typed Promotion::choose(const Operation& operation, Values x) {
  const Term condition = rounded(x[0], DType::boolean);
  const Values sides = x.subspan(1);
  if (are_untyped_scalars(x))
    return of_scalars(operation, std::array{truth_scalar(condition), x[1], x[2]});
  const std::optional<DType> dtype = result_type(sides);
  const std::vector<Term> terms = all_as(sides, dtype.value_or(DType::f64));
  Typed result{select(condition, terms[0], terms[1]), dtype};
  if (!result.is_float()) result.choice = choice_between(condition, sides);
  return result;
}

Typed Promotion::exponentiate(const Operation& operation, Values x) {
  if (!x[1].is_integer()) {
    if (operation.name != "powi") return arithmetic(operation, x);
    fail(place_, "powi takes an integer exponent; write powi(x, i32(k)) or pow(x, p)");
  }
  const std::optional<DType> dtype = result_type(x.first(1), false);
  const Term base = as(x[0], dtype.value_or(DType::f64));
  const Term result = graph::apply(Primitive::powi, {base, integer_exponent(x[1])});
  return are_untyped_scalars(x) ? real_scalar(result) : Typed{result, dtype};
}

Typed Promotion::apply(const Operation& operation, Values x) {
  if (is_one_of(operation, {"div", "//", "%"})) return integer_division(operation, x);
  if (is_one_of(operation, {"&", "|", "^", "~"})) return bitwise(operation, x);
  if (is_one_of(operation, {"<<", ">>"})) return shift(operation, x);
  if (is_one_of(operation, {"pow", "pow_scalar", "powi"})) return exponentiate(operation, x);
  if (is_one_of(operation, {"floor", "ceil", "round", "trunc"}) && x[0].is_integer()) return x[0];
  if (is_one_of(operation,
                {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}))
    return compare_as_number(operation, x);
  if (operation.name == "clamp") return clamp(operation, x);

  Typed result = operation.name == "where" ? choose(operation, x) : arithmetic(operation, x);
  if (is_one_of(operation, {"where", "min", "max", "mul", "abs"}))
    result.is_truth = are_bools(operation.name == "where" ? x.last(2) : x);
  return result;
}

Typed Promotion::power(const Typed& base, const Typed& exponent) {
  if (const std::optional<Typed> exact = literal_power(base, exponent)) return *exact;
  const std::optional<Number> known =
      exponent.is_untyped_scalar() ? rounded(exponent, DType::f64).constant() : std::nullopt;
  if (!known || known->real() != 2)
    return apply(*find_operation("pow"), std::array{base, exponent});
  Typed factor = base;
  if (base.is_integer() && !exponent.whole) {
    factor = {.term = rounded(base, DType::f64), .is_scalar = base.is_untyped_scalar()};
  } else if (base.is_integer() && base.dtype) {
    factor = with_type(rounded(base, DType::i64));
  }
  return apply(*find_operation("square"), {&factor, 1});
}

Term Promotion::stored(const Typed& x, DType dtype) {
  if (x.is_complex() && !is_complex(dtype)) {
    fail(place_,
         format_text("the value is complex, and its output is {}; store real(z), imag(z) or "
                     "abs(z), or bind an output of cf32 or cf64",
                     name_of(dtype)),
         ExpressionError::Kind::not_supported);
  }
  if (!kIntegerTypes.has(dtype)) return rounded(x, dtype);
  if (x.whole) require_fit(x, dtype, "bind a wider output");
  if (x.choice && x.is_integer()) {
    stored(x.choice->if_true, dtype);
    stored(x.choice->if_false, dtype);
  }
  return rounded(x, dtype);
}

std::vector<Term> Promotion::carried(Values x) {
  const bool has_partner = !are_untyped_scalars(x);
  std::vector<Term> terms;
  for (const Typed& value : x) {
    DType dtype = value.dtype.value_or(has_partner   ? common_type(x)
                                       : value.whole ? DType::i64
                                                     : DType::f64);
    if (kNarrowIntegerTypes.has(dtype)) dtype = DType::i32;
    terms.push_back(as(value, dtype));
  }
  return terms;
}

}  // namespace ocblas::compiler
