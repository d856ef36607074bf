// This file has the rules of docs/expressions.md for single values: their types and operations.
#pragma once

#include <span>
#include <string_view>

#include "expressions/row_evaluator.hpp"

namespace ocblas::test::rules {

using Values = std::span<const Value>;

/// This is thrown where the rules refuse the call.
struct Refusal {};

inline const Format& format_of(ocblas_dtype_t dtype) {
  return kAllFormats[static_cast<size_t>(dtype)];
}
inline bool is_scalar(const Value& x) { return !x.dtype; }
inline bool is_typed_float(const Value& x) { return x.is_real && x.dtype && !x.is_untyped; }

template <class Real>
Real as_real(const Value& x) {
  return x.is_real ? static_cast<Real>(x.real) : static_cast<Real>(x.whole);
}

/// An untyped real is worked in f64.
ocblas_dtype_t type_of_result(Values operands, bool must_be_real = false);
void check_fit(int64_t scalar, ocblas_dtype_t type);

Value literal(const std::string& text);
Value loaded(const Format& format, uint64_t bits);
uint64_t stored(const Format& format, const Value& x);

/// Applies an operation to operands that may have errors.
Value estimated(std::string_view op, Values x);

}  // namespace ocblas::test::rules
