#pragma once

#include "expressions/trial.hpp"

namespace ocblas::test {

/// The memories after the statements, by the rules of docs/expressions.md, or nothing if those
/// refuse the call. It knows the operations that are exactly rounded.
std::optional<std::vector<Bits>> evaluate(const Trial& trial);

}  // namespace ocblas::test
