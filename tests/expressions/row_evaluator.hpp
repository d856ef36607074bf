#pragma once

#include <array>
#include <span>

#include "expressions/estimates.hpp"
#include "expressions/trial.hpp"

/// These are the evaluator's functions of a whole row.
namespace ocblas::test {

inline constexpr std::array kReductions{"sum", "mean", "var", "max", "min", "argmax", "argmin"};

bool is_reduction(std::string_view word);
bool is_composite_of_rows(std::string_view word);

/// Returns the value as an operand of arithmetic in a float type.
Estimate estimate_of(const Value& x, ocblas_dtype_t dtype);
Value value_from(const Estimate& estimate, ocblas_dtype_t dtype, bool is_untyped = false);

Value reduced(std::string_view op, std::span<const Value> row);

/// Applies a composite, without the norms' weights.
void normalize(std::string_view op, std::span<Value> row, double eps);

}  // namespace ocblas::test
