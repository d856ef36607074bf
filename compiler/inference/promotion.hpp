#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/place.hpp"
#include "compiler/inference/conditions.hpp"
#include "compiler/inference/typed.hpp"
#include "graph/operations.hpp"

/// This file has the language's rules for the type that each operation gives and is computed in.
namespace ocblas::compiler {

/// Applies the operations at one place in the text. Throws ExpressionError.
class Promotion {
 public:
  using Values = std::span<const Typed>;

  Promotion(Place place, Conditions& conditions) : place_(place), conditions_(conditions) {}

  Typed apply(const Operation& operation, Values x);
  /// Applies the operator `**`.
  Typed power(const Typed& base, const Typed& exponent);
  /// Returns the value as an output of this type holds it.
  Term stored(const Typed& x, DType dtype);
  /// Returns the values as a user's function is called with them.
  std::vector<Term> carried(Values x);

 private:
  void require(Term holds, Term shown, const std::string& before, const std::string& after);
  void require_fit(const Typed& x, DType dtype, std::string_view advice);
  Term as(const Typed& x, DType dtype);
  std::vector<Term> all_as(Values x, DType dtype);
  void check_integers(const Operation& operation, Values x) const;

  Typed arithmetic(const Operation& operation, Values x);
  Typed integer_division(const Operation& operation, Values x);
  Typed bitwise(const Operation& operation, Values x);
  Typed shift(const Operation& operation, Values x);
  Typed clamp(const Operation& operation, Values x);
  Typed choose(const Operation& operation, Values x);
  Typed exponentiate(const Operation& operation, Values x);

  Place place_;
  Conditions& conditions_;
};

}  // namespace ocblas::compiler
