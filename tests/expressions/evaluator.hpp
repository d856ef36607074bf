#pragma once

#include "expressions/estimates.hpp"
#include "expressions/trial.hpp"

namespace ocblas::test {

struct ExpectedMemory {
  Bits bits;
  std::vector<Estimate>
      estimates{};  ///< none, or one an element; with an error it replaces the bits
};

/// The memories after the statements, by the rules of docs/expressions.md, or nothing if those
/// refuse the call. It knows the operations that are exactly rounded, and the reductions and
/// composites of rows, and the products, that are not empty.
std::optional<std::vector<ExpectedMemory>> evaluate(const Trial& trial);

}  // namespace ocblas::test
