#include "expressions/row_evaluator.hpp"

#include <algorithm>

namespace ocblas::test {
namespace {

using Row = std::span<const Value>;

ocblas_dtype_t float_type_of(Row row) { return row[0].is_real ? *row[0].dtype : OCBLAS_F64; }
bool gives_untyped(Row row) { return !row[0].is_real || row[0].is_untyped; }

double largest_error(Row row) { return std::ranges::max(row, {}, &Value::error).error; }

Estimates estimates_of(Row row) {
  Estimates all;
  all.reserve(row.size());
  for (const Value& x : row) all.push_back(estimate_of(x, float_type_of(row)));
  return all;
}

Value whole_sum(Row row) {
  uint64_t total = 0;
  for (const Value& x : row) total += static_cast<uint64_t>(x.whole);
  return {.dtype = OCBLAS_I64,
          .is_real = false,
          .whole = static_cast<int64_t>(total),
          .error = largest_error(row)};
}

/// As for two operands, max and min put -0 below +0.
Value extreme(std::string_view op, Row row) {
  const bool gives_place = op.starts_with("arg");
  const auto is_below = [&](const Value& a, const Value& b) {
    if (!a.is_real) return a.whole < b.whole;
    return a.real < b.real ||
           (!gives_place && a.real == b.real && std::signbit(a.real) && !std::signbit(b.real));
  };
  auto best = std::ranges::find_if(row, [](const Value& x) { return std::isnan(x.real); });
  if (best == row.end()) {
    best = op.ends_with("max") ? std::ranges::max_element(row, is_below)
                               : std::ranges::min_element(row, is_below);
  }
  Value result = gives_place ? Value{OCBLAS_I64, false, 0, best - row.begin()} : *best;
  result.in_f32.reset();
  result.choices = {};
  result.error = largest_error(row);
  if (gives_place && result.error > 0) result.error = kInfinity;
  return result;
}

}  // namespace

bool is_reduction(std::string_view word) {
  return std::ranges::find(kReductions, word) != kReductions.end();
}

bool is_composite_of_rows(std::string_view word) {
  return word.ends_with("softmax") || word.ends_with("_norm");
}

Estimate estimate_of(const Value& x, ocblas_dtype_t dtype) {
  const long double value = x.is_real ? x.real : static_cast<long double>(x.whole);
  if (x.error > 0 && x.is_untyped) return Arithmetic(dtype).rounded({value, x.error});
  if (x.error > 0) return {value, x.error};
  return {dtype == OCBLAS_F64 ? static_cast<double>(value) : static_cast<float>(value)};
}

Value value_from(const Estimate& estimate, ocblas_dtype_t dtype, bool is_untyped) {
  Value x{dtype, kAllFormats[static_cast<size_t>(dtype)].is_float(),
          static_cast<double>(estimate.value)};
  x.is_untyped = is_untyped;
  x.error = estimate.error;
  if (std::isfinite(x.real)) x.error += static_cast<double>(std::abs(estimate.value - x.real));
  return x;
}

Value reduced(std::string_view op, Row row) {
  if (op.ends_with("max") || op.ends_with("min")) return extreme(op, row);
  if (op == "sum" && !row[0].is_real) return whole_sum(row);
  const Arithmetic in(float_type_of(row));
  const Estimates all = estimates_of(row);
  return value_from(op == "sum"    ? in.sum(all)
                    : op == "mean" ? in.mean(all)
                                   : in.variance(all),
                    float_type_of(row), gives_untyped(row));
}

void normalize(std::string_view op, std::span<Value> row, double eps) {
  const ocblas_dtype_t type = float_type_of(row);
  const bool is_untyped = gives_untyped(row);
  const Arithmetic in(type);
  const Estimates all = estimates_of(row);
  const Estimates results = op == "softmax"       ? in.softmax(all)
                            : op == "log_softmax" ? in.log_softmax(all)
                            : op == "rms_norm"    ? in.rms_norm(all, eps)
                                                  : in.layer_norm(all, eps);
  for (size_t i = 0; i < row.size(); ++i) row[i] = value_from(results[i], type, is_untyped);
}

}  // namespace ocblas::test
