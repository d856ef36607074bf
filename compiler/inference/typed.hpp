#pragma once

#include <memory>
#include <optional>
#include <span>

#include "compiler/frontend/place.hpp"
#include "graph/graph.hpp"

/// This file has the language's values and their conversions.
namespace ocblas::compiler {

/// This is the same value computed in f32; see pixel_arithmetic.hpp.
struct InF32 {
  Term term;
  /// The value is zero, or about 2^-exponent_bound to 2^exponent_bound in magnitude.
  int exponent_bound;
  bool is_finite = true;
};

struct Choice;

/// A value has a type, or is an untyped real, or is an untyped integer. An untyped real is computed
/// in f64 until it is combined with a float. An untyped integer is a term of literals and by-value
/// scalars. A complex value is described by its real part, which is an f32, an f64 or an untyped
/// real, and has a second term of that type.
struct Typed {
  bool is_float() const { return dtype && kFloatTypes.has(*dtype); }
  /// A bool counts as an integer.
  bool is_integer() const { return dtype ? !is_float() : whole.has_value(); }
  /// Returns true if the host computes the value.
  bool is_untyped_scalar() const { return is_scalar && !dtype; }
  bool is_bool() const { return is_truth || dtype == DType::boolean; }
  bool is_complex() const { return imaginary.has_value(); }
  Typed real_part() const;
  /// That of a real value is an untyped 0.
  Typed imaginary_part() const;

  /// The term is in computed_dtype(*dtype), or in f64 if there is no type.
  Term term;
  std::optional<DType> dtype{};
  /// An untyped integer has the same term here in i64, modulo 2^64.
  std::optional<Term> whole{};
  /// This is true if no tensor has gone into the value.
  bool is_scalar = false;
  /// If so, the bit operators treat the value as a bool, whatever its type.
  bool is_truth = false;
  std::optional<InF32> in_f32{};
  std::shared_ptr<const Choice> choice{};
  std::optional<Term> imaginary{};
};

/// A choice is a `where` among scalars and integers. Each side can be converted or checked by
/// itself.
struct Choice {
  /// More would make a text that chooses again and again slow to convert.
  static constexpr int kMostSides = 64;

  Term condition;
  Typed if_true;
  Typed if_false;
  /// The count includes the sides of nested choices.
  int sides;
};

/// Makes a value with a type from a term of any type.
Typed with_type(Term term);
Typed real_scalar(Term real);
Typed integer_scalar(Term whole);
Typed truth_scalar(Term truth);

/// Both are real values of one type, or of none.
Typed with_parts(const Typed& real, const Typed& imaginary);

/// Returns an FP8 value as the f32 that carries it, and any other as it is.
Typed widened(Typed x);

bool are_untyped_scalars(std::span<const Typed> values);
bool has_complex(std::span<const Typed> values);

/// Returns the type that values are promoted to, where they need one. Reals without a float among
/// them give f32. Of complex values it gives the type of the parts.
DType common_type(std::span<const Typed> values);

Term integer_constant(Term beside, int64_t value);

/// Returns a term that holds if an untyped integer is in a type's range.
Term fits(const Typed& x, DType integer);
bool is_known_to_fit(const Typed& x, DType integer);
/// Returns true if an untyped integer is an i64 as it was given, and so cannot have wrapped.
bool is_plain(const Typed& x);
/// Returns an untyped integer as the nearest i64 in a range.
Term clamped(const Typed& x, IntegerRange range);

/// Returns what a cast makes of the value. To a real type, that is of its real part.
Term rounded(const Typed& x, DType dtype);

}  // namespace ocblas::compiler
