#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "templates/language/error.hpp"
#include "templates/operations.hpp"

/// The language's rules for types: what each operation gives, and in what it is computed.
namespace ocblas::templates::language {

/// A value of the language.
struct Typed {
  Term term;  ///< in computed_dtype(*dtype), or else in f64
  /// Nothing for literals, by-value scalars and terms of those, which take their partner's type.
  std::optional<DType> dtype{};
  std::optional<Term> whole{};      ///< of such an integer: the same term in i64, which is exact
  std::optional<Term> unrounded{};  ///< of an f32 choice between scalars: the same choice in f64
};

/// The type that values meet in, if one of them has a type or a typed condition chooses among them.
DType common_type(std::span<const Typed> values);

/// From a term of any type.
Typed with_type(Term term);
Typed untyped_integer(Term whole);

/// Something that by-value scalars must satisfy for a call to be accepted.
struct Requirement {
  NodeId holds;
  NodeId shown;  ///< an f64 to put between the two parts of the message
  std::string before;
  std::string after;

  std::string message(double value) const { return format_text("{}{}{}", before, value, after); }
};

/// Applies the operations at one place in the text. Throws LanguageError.
class Promotion {
 public:
  Promotion(Place place, std::vector<Requirement>& requirements)
      : place_(place), requirements_(requirements) {}

  Typed apply(const Operation& operation, std::span<const Typed> x);
  /// Gives a bool, where `apply` gives 1 or 0 in the operands' type.
  Typed compare(const Operation& operation, std::span<const Typed> x);
  Typed power(const Typed& base, const Typed& exponent);
  /// What a user's function is called with.
  std::vector<Term> carried(std::span<const Typed> x);

 private:
  void require(Term holds, Term shown, const std::string& before, const std::string& after);
  Term as(const Typed& x, DType dtype);
  std::vector<Term> all_as(std::span<const Typed> x, DType dtype);
  Typed choose(std::span<const Typed> x);
  Typed whole_power(const Operation& powi, std::span<const Typed> x);

  Place place_;
  std::vector<Requirement>& requirements_;
};

/// `and`, `or` or `not`.
Typed logical(Primitive primitive, std::span<const Typed> x);

/// What a cast or a store makes of the value.
Term rounded(const Typed& x, DType dtype);

}  // namespace ocblas::templates::language
