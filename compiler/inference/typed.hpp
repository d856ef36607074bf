#pragma once

#include <memory>
#include <optional>
#include <span>

#include "compiler/frontend/place.hpp"
#include "graph/graph.hpp"

/// The language's values, and how they convert.
namespace ocblas::compiler {

/// The same value worked in f32; see pixel_arithmetic.hpp.
struct InF32 {
  Term term;
  int exponent_bound;  ///< the value is about 2^-this to 2^this in size, or zero
  bool is_finite = true;
};

struct Choice;

/// One of three things: a value with a type; an untyped real, which is worked in f64 until it meets
/// a float; or an untyped integer, which is a term of literals and by-value scalars.
struct Typed {
  bool is_float() const { return dtype && kFloatTypes.has(*dtype); }
  /// A bool counts.
  bool is_integer() const { return dtype ? !is_float() : whole.has_value(); }
  /// Whether the host works it out.
  bool is_untyped_scalar() const { return is_scalar && !dtype; }
  bool is_bool() const { return is_truth || dtype == DType::boolean; }

  Term term;  ///< in computed_dtype(*dtype), or else in f64
  std::optional<DType> dtype{};
  std::optional<Term> whole{};  ///< of an untyped integer: the same term in i64, modulo 2^64
  bool is_scalar = false;       ///< no tensor has gone into it
  bool is_truth = false;        ///< it is a bool to the bit operators, whatever its type
  std::optional<InF32> in_f32{};
  std::shared_ptr<const Choice> choice{};
};

/// A `where` among scalars and integers. Each side can be converted or checked by itself.
struct Choice {
  /// More would make a text that chooses again and again slow to convert.
  static constexpr int kMostSides = 64;

  Term condition;
  Typed if_true;
  Typed if_false;
  int sides;  ///< counting those of the choices in it
};

/// From a term of any type.
Typed with_type(Term term);
Typed real_scalar(Term real);
Typed integer_scalar(Term whole);
Typed truth_scalar(Term truth);

bool are_untyped_scalars(std::span<const Typed> values);

/// The type that values meet in, where they need one. Reals without a float among them give f32.
DType common_type(std::span<const Typed> values);

Term integer_constant(Term beside, int64_t value);

/// Whether an untyped integer is in a type's range.
Term fits(const Typed& x, DType integer);
bool is_known_to_fit(const Typed& x, DType integer);
/// Whether an untyped integer is an i64 as it was given, and so cannot have wrapped.
bool is_plain(const Typed& x);
/// An untyped integer as the nearest i64 in a range.
Term clamped(const Typed& x, IntegerRange range);

/// What a cast makes of the value.
Term rounded(const Typed& x, DType dtype);

}  // namespace ocblas::compiler
