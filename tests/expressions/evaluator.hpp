#pragma once

#include "expressions/estimates.hpp"
#include "expressions/trial.hpp"

namespace ocblas::test {

struct ExpectedMemory {
  Bits bits;
  /// This is empty, or has one entry an element. An estimate with an error replaces the bits.
  std::vector<Estimate> estimates{};
};

/// Returns the memories after the statements, by the rules of docs/expressions.md, or nothing if
/// those refuse the call. It knows the operations that are exactly rounded, and the reductions and
/// composites of rows, and the products, that are not empty.
std::optional<std::vector<ExpectedMemory>> evaluate(const Trial& trial);

}  // namespace ocblas::test
