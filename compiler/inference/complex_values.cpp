#include "compiler/inference/complex_values.hpp"

#include <algorithm>

#include "compiler/inference/comparisons.hpp"
#include "compiler/inference/reductions.hpp"
#include "graph/complex.hpp"

namespace ocblas::compiler {
namespace {

using Kind = AstNode::Kind;
using Values = std::span<const Typed>;

constexpr auto kComplexFunctions = std::to_array<Operation>({
    {"conj", {"in"}, {}, kEveryType, nullptr, "the complex conjugate"},
    {"real", {"in"}, {}, kEveryType, nullptr, "the real part"},
    {"imag", {"in"}, {}, kEveryType, nullptr, "the imaginary part"},
    {"complex", {"a", "b"}, {}, kRealTypes, nullptr, "a + b i"},
});

using Z = std::span<const Parts>;

struct Rule {
  std::string_view operation;
  Parts (*define)(Z x);
};

constexpr auto kRules = std::to_array<Rule>({
    {"add", [](Z x) { return sum_of(x[0], x[1]); }},
    {"sub", [](Z x) { return sum_of(x[0], negated(x[1])); }},
    {"mul", [](Z x) { return product_of(x[0], x[1]); }},
    {"square", [](Z x) { return product_of(x[0], x[0]); }},
    {"fma", [](Z x) { return product_of(x[0], x[1], x[2]); }},
    {"/", [](Z x) { return quotient_of(x[0], x[1]); }},
    {"div", [](Z x) { return quotient_of(x[0], x[1]); }},
    {"neg", [](Z x) { return negated(x[0]); }},
    {"abs", [](Z x) { return Parts{magnitude_of(x[0])}; }},
    {"exp", [](Z x) { return exponential_of(x[0]); }},
    {"real", [](Z x) { return Parts{x[0].real}; }},
    {"imag", [](Z x) { return Parts{x[0].imaginary_or_zero()}; }},
    {"conj",
     [](Z x) {
       return Parts{x[0].real, apply(Primitive::neg, {x[0].imaginary_or_zero()})};
     }},
});

const Rule* find_rule(std::string_view operation) {
  const auto* found = std::ranges::find(kRules, operation, &Rule::operation);
  return found == kRules.end() ? nullptr : found;
}

/// These are operands whose parts have been brought to one type.
struct Promoted {
  explicit Promoted(Values x)
      : is_scalar(are_untyped_scalars(x)),
        has_type(std::ranges::any_of(x, &Typed::is_float)),
        worked_in(has_type ? computed_dtype(common_type(x)) : DType::f64) {
    for (const Typed& value : x) {
      parts.push_back({rounded(value, worked_in)});
      if (value.imaginary) parts.back().imaginary = cast(*value.imaginary, worked_in);
    }
  }

  Typed result(const Parts& value) const {
    Typed typed{.term = value.real, .is_scalar = is_scalar, .imaginary = value.imaginary};
    if (has_type) typed.dtype = worked_in;
    return typed;
  }

  bool is_scalar;
  bool has_type;
  DType worked_in;
  std::vector<Parts> parts;
};

Typed chosen(Values x) {
  const Term condition = rounded(x[0], DType::boolean);
  Promoted sides(x.subspan(1));
  sides.is_scalar = are_untyped_scalars(x);
  const Parts& a = sides.parts[0];
  const Parts& b = sides.parts[1];
  return sides.result({select(condition, a.real, b.real),
                       select(condition, a.imaginary_or_zero(), b.imaginary_or_zero())});
}

Typed compared(const Operation& operation, Values x) {
  const std::array parts{
      compare(operation, std::array{x[0].real_part(), x[1].real_part()}),
      compare(operation, std::array{x[0].imaginary_part(), x[1].imaginary_part()})};
  return logical(operation.name == "equal" ? Primitive::logical_and : Primitive::logical_or, parts);
}

Typed of_real_values(std::string_view function, Values x) {
  if (function == "complex") {
    const Promoted pair(x);
    return pair.result({pair.parts[0].real, pair.parts[1].real});
  }
  if (function != "imag") return x[0];
  return x[0].dtype ? with_type(rounded(x[0].imaginary_part(), *x[0].dtype))
                    : x[0].imaginary_part();
}

bool is_two(const Typed& x) {
  if (!x.is_untyped_scalar() || x.is_complex()) return false;
  const std::optional<Number> known = rounded(x, DType::f64).constant();
  return known && known->real() == 2;
}

[[noreturn]] void refuse(Place place, std::string_view what, std::string_view advice) {
  fail(place, format_text("{} a complex value; {}", what, advice),
       ExpressionError::Kind::not_supported);
}

}  // namespace

std::span<const Operation> complex_functions() { return kComplexFunctions; }

void check_complex_operands(const AstNode& node, Values x) {
  if (!has_complex(x)) return;
  const auto refuse_function = [&](std::string_view name) {
    refuse(node.place, quoted(name) + " does not take", "apply it to real(z), imag(z) or abs(z)");
  };
  switch (node.kind) {
    case Kind::operation:
      if (node.operation->name != "where") {
        if (find_rule(node.operation->name) == nullptr) refuse_function(node.operation->name);
      } else if (x[0].is_complex()) {
        refuse(node.place, "a condition cannot be", "write z != 0");
      }
      return;
    case Kind::comparison:
      if (node.operation->name == "equal" || node.operation->name == "not_equal") return;
      refuse(node.place, "only '==' and '!=' compare", "order real(z), imag(z) or abs(z)");
    case Kind::power:
      if (is_two(x[1])) return;
      refuse(node.place, "only z**2 is a power that takes",
             "multiply it out, or divide, as in 1/z");
    case Kind::cast:
      if (!is_complex(node.dtype)) refuse_function(name_of(node.dtype));
      return;
    case Kind::reduction:
      if (node.reduction->name != "sum" && node.reduction->name != "mean")
        refuse_function(node.reduction->name);
      return;
    case Kind::user_call: return refuse_function(node.function);
    case Kind::product: return;
    default: refuse(node.place, "a condition cannot be", "write z != 0");
  }
}

std::optional<Typed> complex_result(const AstNode& node, Values x) {
  const bool is_operation = node.kind == Kind::operation;
  if (!has_complex(x)) {
    if (!is_operation || node.operation->define != nullptr) return std::nullopt;
    return of_real_values(node.operation->name, x);
  }
  if (node.kind == Kind::comparison) return compared(*node.operation, x);
  if (!is_operation && node.kind != Kind::power) return std::nullopt;
  if (is_operation && node.operation->name == "where") return chosen(x);
  const Promoted operands(x);
  return operands.result(
      find_rule(is_operation ? node.operation->name : "square")->define(operands.parts));
}

}  // namespace ocblas::compiler
