#include "compiler/frontend/operators.hpp"

#include <algorithm>

namespace ocblas::compiler {
namespace {

using X = std::span<const Term>;
using P = Primitive;

template <Primitive kPrimitive>
Term binary(X x) {
  return apply(kPrimitive, {x[0], x[1]});
}

/// Returns what division toward zero leaves. It has the sign of the dividend.
Term truncated_remainder(Term a, Term b) {
  return kFloatTypes.has(a.dtype()) ? apply(P::fmod, {a, b}) : select(b == 0, 0, a - a / b * b);
}

/// The result holds if the quotient was negative and inexact, so that its floor is one lower.
Term was_rounded_up(Term remainder, Term b) {
  return either(both(remainder<0, b> 0), both(remainder > 0, b < 0));
}

Term modulo(X x) {
  const Term remainder = truncated_remainder(x[0], x[1]);
  const Term result = select(was_rounded_up(remainder, x[1]), remainder + x[1], remainder);
  if (!kFloatTypes.has(result.dtype())) return result;
  // A zero takes the divisor's sign too.
  const Term size = apply(P::abs, {result});
  return select(x[1] < 0, apply(P::neg, {size}), size);
}

// The floor of a rounded quotient would be wrong: 1 / 0.1 is 10, but 0.1 goes into 1 nine times.
Term floor_divide(X x) {
  const Term remainder = truncated_remainder(x[0], x[1]);
  const Term is_high = was_rounded_up(remainder, x[1]);
  const Term plain = x[0] / x[1];
  if (!kFloatTypes.has(plain.dtype())) return select(is_high, plain - 1, plain);
  const Term truncated = (x[0] - remainder) / x[1];
  const Term near = select(is_high, truncated - 1, truncated);
  const Term below = apply(P::floor, {near});
  const Term whole = select(near - below > 0.5, below + 1, below);
  return select(x[1] == 0, plain, select(near == 0, plain * 0, whole));
}

Term invert(X x) {
  const DType dtype = x[0].dtype();
  const Number ones = cast(Number::from_whole(-1), DType::i64, dtype);
  return apply(P::bit_xor, {x[0], x[0].graph->constant(ones, dtype)});
}

constexpr Names kTwo{"a", "b"};

constexpr auto kOperatorRows = std::to_array<Operation>({
    {"/", kTwo, {}, kFloatTypes, binary<P::div>, "the true quotient"},
    {"//", kTwo, {}, kNumberTypes, floor_divide, "the quotient, rounded down"},
    {"%", kTwo, {}, kNumberTypes, modulo, "the remainder, with the sign of b"},
    {"&", kTwo, {}, kIntegerTypes, binary<P::bit_and>, "the bits that both have"},
    {"|", kTwo, {}, kIntegerTypes, binary<P::bit_or>, "the bits that either has"},
    {"^", kTwo, {}, kIntegerTypes, binary<P::bit_xor>, "the bits that only one has"},
    {"~", {"a"}, {}, kIntegerTypes, invert, "the bits that a lacks"},
    {"<<", kTwo, {}, kIntegerTypes, binary<P::shift_left>, "a times 2^b, wrapped"},
    {">>", kTwo, {}, kIntegerTypes, binary<P::shift_right>, "a over 2^b, rounded down"},
});

}  // namespace

const Operation* operation_of_operator(std::string_view name) {
  const auto* found = std::ranges::find(kOperatorRows, name, &Operation::name);
  return found == kOperatorRows.end() ? find_operation(name) : found;
}

}  // namespace ocblas::compiler
